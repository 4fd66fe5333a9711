"""Running an exported base with a checkpoint's adapter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime as ort
import torch
from numpy.typing import NDArray
from scipy.linalg import block_diag

from gcsd.engines.onnx.graph import DecoderGraph
from gcsd.engines.onnx.weights import MAX_POSITIONS, PRODUCTS, TABLE_FILE, Weights
from gcsd.engines.runner import Floats
from gcsd.engines.together import Together
from gcsd.wording import GcsdError

GROWTH = 256  # Positions.
# Reading a large model's weights is most of a step, so several conversations cost little more than one.
# In a small model, the lanes that stand idle would cost more than they save.
LANES, WORTH_LANES_BYTES = 8, 10**9

Adapter = Mapping[str, tuple[Floats, Floats]]  # As `gcsd.model.policy.load_adapter` gives it.


class OnnxBase:
    """A base model in memory. All its checkpoints share it."""

    def __init__(self, folder: Path, threads: int, lanes: int | None = None) -> None:
        self.weights = Weights(folder)
        self.size = sum(int(np.prod(stored.shape)) for stored in self.weights.index.arrays.values())  # About, in bytes.
        self.lanes = lanes or (LANES if self.size > WORTH_LANES_BYTES else 1)
        self.session = DecoderGraph(self.weights, self.lanes).session(threads, folder)
        self.table = np.load(folder / TABLE_FILE, mmap_mode="r")  # Only the rows in use take memory.


@dataclass(frozen=True)
class Buffer:
    array: Floats  # [2 * layers, 1, heads, capacity, head_size]
    values: list[ort.OrtValue]

    @classmethod
    def empty(cls, weights: Weights, capacity: int) -> "Buffer":
        index = weights.index
        array = np.zeros((2 * len(index.rotary), 1, index.shared_heads, capacity, index.head_size), np.float32)
        return cls(array, [ort.OrtValue.ortvalue_from_numpy(part) for part in array])


@dataclass(frozen=True)
class Read:
    buffer: Buffer
    embeddings: Floats
    start: int
    rows: int


class OnnxMemory:
    def __init__(self, runner: "OnnxRunner") -> None:
        self._runner = runner
        self._buffer = Buffer.empty(runner.base.weights, 0)

    @property
    def size(self) -> int:
        return self._buffer.array.nbytes

    def _move_in(self, old: Floats, keep: int, needed: int) -> None:
        if needed > MAX_POSITIONS:
            raise GcsdError(
                f"The prompt is longer than {MAX_POSITIONS:,} tokens. Use fewer or shorter examples.",
                f"提示超過 {MAX_POSITIONS:,} 個詞元，請減少或縮短示例。",
            )
        buffer = Buffer.empty(self._runner.base.weights, (needed // GROWTH + 1) * GROWTH)
        buffer.array[:, :, :, :keep] = old[:, :, :, :keep]
        self._buffer = buffer

    def reserve(self, keep: int, length: int) -> None:
        if self._buffer.array.shape[3] < length <= MAX_POSITIONS:
            self._move_in(self._buffer.array, keep, length)

    def read(self, embeddings: Floats, start: int, rows: int) -> Floats:
        if start + len(embeddings) > self._buffer.array.shape[3]:
            self._move_in(self._buffer.array, start, start + len(embeddings))
        return self._runner.steps.take(Read(self._buffer, embeddings, start, rows))

    def copy(self, length: int) -> "OnnxMemory":
        twin = OnnxMemory(self._runner)
        twin._move_in(self._buffer.array, length, length)
        return twin


class OnnxRunner:
    name = "ONNX Runtime int8 (CPU)"

    def __init__(self, base: OnnxBase, adapter: Adapter | None = None) -> None:
        self.base = base
        self.steps = Together(self._step, base.lanes)
        self._binding = base.session.io_binding()
        self._idle = [Buffer.empty(base.weights, 1) for _ in range(base.lanes)]
        self._bound: list[Buffer | None] = [None] * base.lanes
        self._adapter = {
            name: ort.OrtValue.ortvalue_from_numpy(array) for name, array in _packed(base, adapter).items()
        }
        self.memory = {
            id(base): base.size,
            id(self): sum(value.tensor_size_in_bytes() for value in self._adapter.values()),
        }
        for name, value in self._adapter.items():
            self._binding.bind_ortvalue_input(name, value)

    def embed(self, ids: NDArray[np.int64]) -> Floats:
        return torch.from_numpy(self.base.table[ids]).float().numpy()  # NumPy widens 16 bits slowly.

    def new_memory(self) -> OnnxMemory:
        return OnnxMemory(self)

    def _step(self, reads: Sequence[Read]) -> list[Floats]:
        ends = np.cumsum([len(read.embeddings) for read in reads])
        inputs = {
            "embeddings": np.concatenate([read.embeddings for read in reads]),
            "wanted": np.concatenate([np.arange(end - read.rows, end) for read, end in zip(reads, ends, strict=True)]),
            "order": np.arange(ends[-1]),
        }
        for lane, idle in enumerate(self._idle):
            # An idle lane reads the step's first token into a buffer that nobody uses.
            read = reads[lane] if lane < len(reads) else Read(idle, inputs["embeddings"][:1], 0, 0)
            end, count = (ends[lane] if lane < len(reads) else 1), len(read.embeddings)
            inputs[f"tokens.{lane}"] = np.arange(end - count, end)[None]
            inputs[f"last_position.{lane}"] = np.array([read.start + count - 1], np.int32)
            inputs[f"length.{lane}"] = np.array(read.start + count, np.int32)
            self._bind(lane, read.buffer)
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        logits = np.empty((len(inputs["wanted"]), self.base.weights.shape("head.weight")[1]), np.float32)
        self._binding.bind_ortvalue_output("logits", ort.OrtValue.ortvalue_from_numpy(logits))
        self.base.session.run_with_iobinding(self._binding)
        return np.split(logits, np.cumsum([read.rows for read in reads[:-1]], dtype=int))

    def _bind(self, lane: int, buffer: Buffer) -> None:
        if self._bound[lane] is not buffer:
            # Past and present are one buffer, so a step writes only its own positions.
            for number, value in enumerate(buffer.values):
                self._binding.bind_ortvalue_input(f"past.{lane}.{number}", value)
                self._binding.bind_ortvalue_output(f"present.{lane}.{number}", value)
            self._bound[lane] = buffer


def _packed(base: OnnxBase, adapter: Adapter | None) -> dict[str, Floats]:
    """Each product's [inputs, rank] and [rank, outputs]. A base alone gets zeros."""
    arrays = {}
    for layer in range(len(base.weights.index.rotary)):
        for product, parts in PRODUCTS.items():
            inputs, outputs = base.weights.shape(f"{layer}.{product}.weight")
            down, up = np.zeros((inputs, 1)), np.zeros((1, outputs))
            if adapter is not None:
                downs, ups = zip(*(adapter[f"{layer}.{part}"] for part in parts), strict=True)
                down, up = np.concatenate(downs).T, block_diag(*ups).T
            if (len(down), up.shape[1]) != (inputs, outputs):
                raise ValueError(f"the adapter does not fit layer {layer}")
            arrays[f"{layer}.{product}.down"] = np.ascontiguousarray(down, np.float32)
            arrays[f"{layer}.{product}.up"] = np.ascontiguousarray(up, np.float32)
    return arrays
