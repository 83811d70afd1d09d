"""Times the CNN in compiled PyTorch, in fp16 and in CUDA graphs, with the frames on the card."""

import time
from collections.abc import Callable
from functools import cache

import torch

from cnn_readers import FORMS
from cnn_search import Digits, Row, Search, Variant, result
from torch_graphs import captured

FIRST_BATCH, OTHER_BATCHES = 32768, (8192, 65536)
BURST = 8  # replays between waits, so that the card is not left idle
COMPILING_SECONDS = 25  # after this, no further batch size is compiled

Reader = Callable[[torch.Tensor], torch.Tensor]


def compiled_reader(network: torch.nn.Sequential, form: str, device: str) -> Reader:
    reader = FORMS[form](network, pool_first=True).eval()
    reader = reader.to(device, torch.float16, memory_format=torch.channels_last)
    read: Reader = torch.compile(reader, dynamic=False, fullgraph=True)
    return read


class Graphs:
    """On a CPU the same code runs without graphs, which lets it be tested anywhere."""

    def __init__(self, network: torch.nn.Sequential, digits: Digits, device: str) -> None:
        self.network, self.digits, self.device = network, digits, device
        self.deadline = time.perf_counter() + COMPILING_SECONDS
        # The cache also keeps alive the weights and frames whose addresses a graph holds.
        self.prepared = cache(self._prepare)

    def _wait(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def _prepare(
        self, variant: Variant
    ) -> tuple[Callable[[], None], list[torch.Tensor], Callable[[], None]]:
        """A replay that reads every digit, the tensors that it answers into, and its source."""
        if variant.batch != FIRST_BATCH and time.perf_counter() > self.deadline:
            raise TimeoutError("compiling has taken too long")
        read = compiled_reader(self.network, variant.form, self.device)
        batches = [torch.tensor(b, device=self.device) for b in self.digits.batches(variant.batch)]
        answers: list[torch.Tensor] = []

        def read_all() -> None:
            with torch.no_grad():
                answers[:] = [read(batch) for batch in batches]

        return captured(read_all, self.device), answers, read_all

    def measure(self, variant: Variant, seconds: float) -> Row:
        replay, answers, _ = self.prepared(variant)
        replay()
        self._wait()
        replays, elapsed, start = 0, 0.0, time.perf_counter()
        while replays == 0 or elapsed < seconds:
            for _ in range(BURST):
                replay()
            self._wait()
            replays, elapsed = replays + BURST, time.perf_counter() - start
        given = torch.cat(answers).cpu().numpy()
        rate = round(replays * len(given) / elapsed, 1)
        return {"frames_per_second": rate, "accuracy": self.digits.accuracy(given)}


def time_gpu(network: torch.nn.Sequential, digits: Digits, reference: float, seconds: float) -> Row:
    torch.backends.cudnn.benchmark = True
    variants = [Variant("pytorch", "fp16", form, FIRST_BATCH) for form in FORMS]
    search = Search(Graphs(network, digits, "cuda").measure, reference)
    return result(None, search.run(variants, OTHER_BATCHES, 1, seconds))
