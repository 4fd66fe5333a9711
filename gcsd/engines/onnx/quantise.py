"""8-bit linear layers that keep close to the original.

Plain int8 matrix products, with one scale per row, read a prompt about three times as fast as ONNX Runtime's
block-scaled ones. Used naively they ruin a language model, whose activations have a few huge channels. Two exact
rewrites of `x @ W.T` remove those first:

1. Each channel's size is shared evenly between x and W (SmoothQuant, Xiao et al. 2023).
2. Both are turned by one rotation, which spreads what is left over all channels (QuaRot, Ashkboos et al. 2024).
   The rotation is a Kronecker product of three small matrices, so applying it to each token is cheap.

A rotated row is close to Gaussian, so its RMS is its scale, and no token's rounding depends on another token.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.fft import dct
from torch import Tensor

ACTIVATION_STEP = 4 / 127  # For 8 bits, clipping a Gaussian at four deviations loses least.
SMALLEST_CHANNEL = 0.02  # Of the row's RMS: a channel that was idle during calibration may not always be.
# Without VNNI, x86 adds two neighbouring products in 16 bits. This bound makes an overflow rare and slight.
LARGEST_PAIR = 170
LAST_AXIS = 32  # Wide enough for vector instructions.
ROWS_AT_ONCE = 128  # Few enough to stay in the processor's cache.


@dataclass(frozen=True)
class QuantisedLinear:
    balance: Tensor  # [inputs], multiplies x before the rotation.
    weight: Tensor  # [inputs, outputs], int8
    steps: Tensor  # [outputs]


@cache
def rotation(width: int) -> list[Tensor]:
    """Three orthogonal, symmetric matrices. A row is folded to their sizes, and each turns its own axis."""
    last = math.gcd(width, LAST_AXIS)
    first = max(size for size in range(1, math.isqrt(width // last) + 1) if width // last % size == 0)
    sizes = first, width // last // first, last
    return [torch.tensor(dct(np.eye(size), type=4, norm="ortho")).float() for size in sizes]


def _rotated(columns: Tensor) -> Tensor:
    """[inputs, columns]"""
    turned, before = columns, 1
    for matrix in rotation(len(columns)):
        turned, before = matrix @ turned.view(before, len(matrix), -1), before * len(matrix)
    return turned.view(columns.shape)


def channel_sizes(inputs: Tensor) -> Tensor:
    """[tokens, inputs] -> [inputs]. Every token counts alike, although the first is often far larger."""
    return torch.nn.functional.rms_norm(inputs, inputs.shape[-1:], eps=1e-20).square().mean(dim=0).sqrt()


def quantise(weight: Tensor, input_sizes: Tensor, offset: Tensor | float = 0.0) -> QuantisedLinear:
    """`weight` is [outputs, inputs], and `offset` is taken from each of its rows."""
    width = weight.shape[1]
    blocks = weight.split(ROWS_AT_ONCE)
    squares = torch.stack([(block.float() - offset).square_().sum(dim=0) for block in blocks]).sum(dim=0)
    weight_sizes = (squares / squares.mean()).sqrt()
    signs = torch.randint(2, (width,), generator=torch.Generator().manual_seed(0)) * 2 - 1
    balance = signs * (weight_sizes.clamp(min=1e-3) / (input_sizes + SMALLEST_CHANNEL)).sqrt()
    rounded, steps = torch.empty(width, len(weight), dtype=torch.int8), torch.empty(len(weight))
    for block, columns, step in zip(blocks, rounded.split(ROWS_AT_ONCE, dim=1), steps.split(ROWS_AT_ONCE), strict=True):
        turned = _rotated((block.float() - offset).div_(balance).T.contiguous())  # [inputs, rows]
        pairs = (turned[0::2] + turned[1::2]).abs_().amax(dim=0)
        step.copy_(torch.maximum(turned.abs().amax(dim=0) / 127, pairs / LARGEST_PAIR).clamp(min=1e-20))
        columns.copy_(turned.div_(step).round_())
    return QuantisedLinear(balance, rounded, steps)
