"""A small convolutional network for 28x28 digits, and its training."""

import math
import pickle
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from paper_network import CLASSES, Frames

SIDE = 28
BATCH = 256
PEAK_RATE = 0.01


def untrained() -> nn.Sequential:
    torch.manual_seed(1)
    return nn.Sequential(
        *(nn.Conv2d(1, 8, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(8, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(16 * 4 * 4, 64), nn.ReLU(), nn.Linear(64, CLASSES)),
    )


def pictures(frames: Frames) -> torch.Tensor:
    return torch.tensor(frames).view(-1, 1, SIDE, SIDE) / 255


def train(frames: Frames, labels: NDArray[np.uint8], epochs: int) -> nn.Sequential:
    """Always on the CPU, so that both devices time the same weights."""
    network = untrained().to(memory_format=torch.channels_last)
    inputs, truths = pictures(frames), torch.tensor(labels).long()
    optimizer = torch.optim.AdamW(network.parameters())
    steps = epochs * math.ceil(len(frames) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, PEAK_RATE, total_steps=steps)
    for _ in range(epochs):
        for chosen in torch.randperm(len(frames)).split(BATCH):
            # A digit's margin is blank, so rolling it by a pixel shifts it.
            shifted = inputs[chosen].roll(torch.randint(-1, 2, (2,)).tolist(), dims=(2, 3))
            loss = nn.functional.cross_entropy(network(shifted), truths[chosen])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
    return network.to(memory_format=torch.contiguous_format).requires_grad_(False)


def load(path: Path) -> nn.Sequential:
    network = untrained()
    try:
        network.load_state_dict(torch.load(path, map_location="cpu", weights_only=True))
    except (EOFError, LookupError, RuntimeError, TypeError, pickle.UnpicklingError) as error:
        raise ValueError(f"{path} does not hold this network's weights") from error
    return network.requires_grad_(False)


def save(network: nn.Sequential, path: Path) -> None:
    with path.open("wb") as file:
        torch.save(network.state_dict(), file)


def answers(network: nn.Sequential, frames: Frames) -> NDArray[np.int64]:
    """In fp32, as the referee of every variant."""
    scores = torch.cat([network(some) for some in pictures(frames).split(BATCH)])
    return np.asarray(scores.argmax(dim=1))
