"""Training on a CPU with the frozen layers in 8 bits: a quarter of the memory, and products twice as fast.

The forward pass uses the very weights that serving does. The backward pass rounds each `W.T` in the same way.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime import OrtValue
from safetensors.numpy import load_file
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn.functional import silu

from gcsd.disk import replace_file
from gcsd.engines.onnx.nodes import Nodes
from gcsd.engines.onnx.quantise import quantise
from gcsd.engines.onnx.store import CannotExport, exported
from gcsd.engines.onnx.weights import PRODUCTS, Weights
from gcsd.model.hub import local_folder, weight_bytes
from gcsd.model.kernels import LeanLora
from gcsd.model.policy import Policy
from gcsd.model.shards import Shards
from gcsd.training.process import without_holes
from gcsd.wording import GcsdError

WORTH_IT_BYTES = 500_000_000  # Of a base's files. A smaller one is quick enough as it is.
ROWS_PER_THREAD = 160  # Few enough for an MLP's wide activations to stay in the cache, and be allocated cheaply.
HEAD_COLUMNS = 6144  # The tokens of the vocabulary that hold nearly all of a window's gradient.

PARTS = ("balance", "weight", "steps")

Linear = Callable[[Tensor], Tensor]  # [tokens, inputs] -> [tokens, outputs]


def wants_int8(base: str, asked: bool | None) -> bool:
    large = weight_bytes(local_folder(base)) > WORTH_IT_BYTES
    if not (large if asked is None else asked):
        return False
    try:
        exported(base, lambda _: None)
    except CannotExport as cause:
        if asked:
            raise GcsdError(f"{base} cannot be trained in 8 bits ({cause}). Use --no-int8.") from cause
        return False
    return True


@cache
def _threads() -> ThreadPoolExecutor:
    """Shared, since a pool in each of several hundred sessions would be thousands of threads."""
    return ThreadPoolExecutor(torch.get_num_threads())


def _product(balance: np.ndarray, weight: np.ndarray, steps: np.ndarray) -> Linear:
    graph = Nodes()
    parts = graph.constant(balance), graph.lend(weight), graph.constant(steps)
    graph.result(name := graph.product(graph.input("x", ["tokens", len(balance)]), len(balance), *parts))
    session, outputs = graph.session(threads=1, shares_arena=True), len(steps)

    def run(rows: Tensor, into: Tensor) -> None:
        binding = session.io_binding()
        binding.bind_cpu_input("x", rows.numpy())
        binding.bind_ortvalue_output(name, OrtValue.ortvalue_from_numpy(into.numpy()))
        session.run_with_iobinding(binding)

    def product(x: Tensor) -> Tensor:
        result, threads = torch.empty(len(x), outputs), torch.get_num_threads()
        own, *others = zip(x.detach().contiguous().chunk(threads), result.chunk(threads), strict=True)
        helping = [_threads().submit(run, *share) for share in others]
        run(*own)
        for share in helping:
            share.result()
        return result

    return product


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: "FrozenLinear") -> Tensor:
        ctx.layer = layer
        return layer.product(x) if layer.bias is None else layer.product(x).add_(layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.transposed(gradient), None


class FrozenLinear(nn.Module):
    def __init__(self, product: Linear, transposed: Linear | None, bias: Tensor | None = None) -> None:
        super().__init__()
        self.product, self.transposed, self.bias = product, transposed, bias

    def forward(self, x: Tensor) -> Tensor:
        result = _Frozen.apply(x.flatten(0, -2), self)
        return result if x.dim() == 2 else result.unflatten(0, x.shape[:-1])


def _lora(layer: LeanLora) -> tuple[Tensor, Tensor]:
    [adapter] = layer.active_adapters
    return layer.lora_A[adapter].weight, layer.lora_B[adapter].weight


def _back_through(layer: LeanLora, x: Tensor, gradient: Tensor, sums: list[Tensor]) -> Tensor:
    """The gradient of `x`. Those of the adapter's two matrices are added to `sums`."""
    (down, up), [scale] = _lora(layer), layer.scaling.values()
    narrow = gradient @ up * scale  # [tokens, rank]
    sums[0].addmm_(narrow.T, x)
    sums[1].addmm_(gradient.T, x @ down.T, alpha=scale)
    return layer.base_layer.transposed(gradient).addmm_(narrow, down)


class _Mlp(torch.autograd.Function):
    """A gated MLP, a few rows at a time, that keeps only its input and two 16-bit activations."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, mlp: "FrozenMlp", *_adapters: Tensor) -> Tensor:
        ctx.mlp, wide, results = mlp, [], []
        for rows in x.chunk(max(1, round(len(x) / ROWS_PER_THREAD / torch.get_num_threads()))):
            gate, up = mlp.gate_proj(rows), mlp.up_proj(rows)
            if any(ctx.needs_input_grad):
                wide += [gate.bfloat16(), up.bfloat16()]
            results.append(mlp.down_proj(silu(gate, inplace=True).mul_(up)))
        ctx.save_for_backward(x, *wide)
        return torch.cat(results)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        mlp, (x, *wide) = ctx.mlp, ctx.saved_tensors
        sums = [[torch.zeros_like(weight) for weight in _lora(layer)] for layer in mlp.layers]
        size, results = len(wide[0]), []
        for rows, of_result, *kept in zip(x.split(size), gradient.split(size), wide[0::2], wide[1::2], strict=True):
            gate, up = (part.float() for part in kept)
            opened = silu(gate)
            inner = _back_through(mlp.down_proj, opened * up, of_result, sums[2])
            of_gate = torch.ops.aten.silu_backward(up.mul_(inner), gate)
            through_gate = _back_through(mlp.gate_proj, rows, of_gate, sums[0])
            results.append(through_gate.add_(_back_through(mlp.up_proj, rows, opened.mul_(inner), sums[1])))
        return torch.cat(results), None, *(part for pair in sums for part in pair)


class FrozenMlp(nn.Module):
    def __init__(self, mlp: Any) -> None:
        super().__init__()
        self.gate_proj, self.up_proj, self.down_proj = self.layers = mlp.gate_proj, mlp.up_proj, mlp.down_proj

    def forward(self, x: Tensor) -> Tensor:
        adapters = (
            weight if torch.is_grad_enabled() else weight.detach() for part in self.layers for weight in _lora(part)
        )
        return _Mlp.apply(x.flatten(0, -2), self, *adapters).unflatten(0, x.shape[:-1])


def _head(weights: Weights, table: Tensor) -> FrozenLinear:
    """`table` is the original output layer: [vocabulary, hidden]."""
    shared = sum(block.float().sum(dim=0) for block in table.split(HEAD_COLUMNS)) / len(table)

    def transposed(gradient: Tensor) -> Tensor:
        # Each row of the gradient sums to 0, so the tokens left out count as the mean token.
        columns = torch.linalg.vector_norm(gradient, dim=0).topk(min(HEAD_COLUMNS, len(table))).indices
        return gradient[:, columns] @ (table[columns].float() - shared)

    return FrozenLinear(_product(*(weights.array(f"head.{part}") for part in PARTS)), transposed)


def _transposed(folder: Path, shards: Shards, name: str) -> list[np.ndarray]:
    """Kept beside the export, so that only the first run on a base waits for them."""
    path = folder / f"transposed.{name}.safetensors"
    if not path.exists():
        weight = shards.read(f"model.layers.{name}.weight").T
        replace_file(path, save(vars(quantise(weight, torch.ones(weight.shape[1])))))
    stored = load_file(path)
    return [stored[part] for part in PARTS]


def _freeze_layer(layer: nn.Module, number: int, weights: Weights, shards: Shards | None) -> None:
    """With `shards`, gradients can pass through it."""
    for product, parts in PRODUCTS.items():
        balance, packed, steps = (weights.array(f"{number}.{product}.{part}") for part in PARTS)
        start = 0
        for part in parts:
            lora: Any = layer.get_submodule(part)
            columns = slice(start, start := start + lora.out_features)
            transposed = _product(*_transposed(weights.folder, shards, f"{number}.{part}")) if shards else None
            bias = lora.base_layer.bias
            forward = _product(balance, packed[:, columns], steps[columns])
            lora.base_layer = FrozenLinear(forward, transposed, None if bias is None else bias.detach().float())


@torch.no_grad()
@without_holes()
def freeze_in_int8(policy: Policy, first_trained: int) -> None:
    """For a policy whose base was loaded as it is stored. It is left computing in 32 bits."""
    base = policy.manifest.base
    weights, shards = Weights(exported(base, lambda _: None)), Shards(local_folder(base))
    model = policy.lm.get_base_model()
    model.lm_head = _head(weights, model.lm_head.weight.detach())  # First, since it is copied on its way.
    for number, layer in enumerate(policy.decoder.layers):
        _freeze_layer(layer, number, weights, shards if number >= first_trained else None)
        layer.mlp = FrozenMlp(layer.mlp)
        layer.float()
    policy.decoder.norm.float()
    model.get_input_embeddings().register_forward_hook(lambda _table, _ids, rows: rows.float())
