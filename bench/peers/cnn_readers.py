"""The trained CNN from 8-bit frames to answers, in two forms that compute the same scores."""

import copy
import itertools

import torch
from torch import nn

from cnn_network import SIDE

BLOCK = 4  # the side of the square of pixels that the two pools reduce to one place


class Plain(nn.Module):
    """The layers as trained.

    A bias and a ReLU commute with a max pool. The CPU's runtimes fuse them into the convolution.
    cuDNN does not, so with `pool_first` they wait until only a quarter of the values is left.
    """

    def __init__(self, network: nn.Sequential, pool_first: bool = False) -> None:
        super().__init__()
        network = copy.deepcopy(network)
        self.first, self.second, self.head = network[0], network[3], network[6:]
        self.pool_first = pool_first

    def arrange(self, frames: torch.Tensor) -> torch.Tensor:
        return frames.reshape(-1, 1, SIDE, SIDE)

    def pool(self, maps: torch.Tensor) -> torch.Tensor:
        return nn.functional.max_pool2d(maps, 2)

    def scores(self, frames: torch.Tensor) -> torch.Tensor:
        maps = self.arrange(frames).to(self.first.weight.dtype) / 255
        for layer in (self.first, self.second):
            if self.pool_first:
                maps = self.pool(nn.functional.conv2d(maps, layer.weight))
                maps = (maps + layer.bias[: maps.shape[1], None, None]).relu()
            else:
                maps = self.pool(layer(maps).relu())
        return self.head(maps)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.scores(frames).argmax(dim=1)


def on_blocks(layer: nn.Conv2d, block: int) -> nn.Conv2d:
    """The same convolution, for maps that hold each square of that side as channels.

    Its outputs are ordered by place in the pool's window, then by window, then by filter.
    """
    filters, channels, size, _ = layer.weight.shape
    span, windows = (size + block - 1) // block, block // 2
    weights = torch.zeros(2, 2, windows, windows, filters, channels, span * block, span * block)
    for y, x in itertools.product(range(block), repeat=2):
        weights[y % 2, x % 2, y // 2, x // 2, :, :, y : y + size, x : x + size] = layer.weight
    weights = weights.view(-1, channels, span, block, span, block).permute(0, 3, 5, 1, 2, 4)
    wide = nn.Conv2d(block * block * channels, block * block * filters, span).requires_grad_(False)
    wide.weight.copy_(weights.flatten(1, 3))
    wide.bias.copy_(layer.bias.repeat(block * block))
    return wide


class Blocked(Plain):
    """Space to depth: 16 and 32 input channels fill vector and matrix units, as 1 and 8 do not."""

    def __init__(self, network: nn.Sequential, pool_first: bool = False) -> None:
        super().__init__(network, pool_first)
        self.first, self.second = on_blocks(self.first, BLOCK), on_blocks(self.second, BLOCK // 2)

    def arrange(self, frames: torch.Tensor) -> torch.Tensor:
        side = SIDE // BLOCK
        squares = frames.reshape(-1, side, BLOCK, side, BLOCK).transpose(2, 3)
        return squares.reshape(-1, side, side, BLOCK * BLOCK).permute(0, 3, 1, 2)

    def pool(self, maps: torch.Tensor) -> torch.Tensor:
        # With channels last this moves nothing, and unlike a maximum a pool stays in int8.
        channels, height, width = map(int, maps.shape[1:])
        windows = maps.permute(0, 2, 3, 1).reshape(-1, height, width * 4, channels // 4)
        return nn.functional.max_pool2d(windows.permute(0, 3, 1, 2), (1, 4))


FORMS = {"plain": Plain, "blocked": Blocked}
