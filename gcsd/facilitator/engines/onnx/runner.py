"""Running an exported model."""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from gcsd.facilitator.engines.runner import Floats
from gcsd.wording import GcsdError

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.weights"
TABLE_FILE = "embeddings.npy"
MAX_POSITIONS = 32768
GROWTH = 256  # Positions.


class OnnxMemory:
    def __init__(self, session: ort.InferenceSession) -> None:
        self._session = session
        past = [given for given in session.get_inputs() if given.name.startswith("past.")]
        self._names = [given.name.removeprefix("past.") for given in past]
        _, heads, _, head_size = past[0].shape
        # [2 * layers, 1, heads, capacity, head_size]
        self._buffer = np.zeros((len(past), 1, heads, 0, head_size), np.float32)
        self._binding = session.io_binding()

    @property
    def size(self) -> int:
        return self._buffer.nbytes

    def _move_in(self, old: Floats, keep: int, needed: int) -> None:
        if needed > MAX_POSITIONS:
            raise GcsdError(
                f"The prompt is longer than {MAX_POSITIONS:,} tokens. Use fewer or shorter examples.",
                f"提示超過 {MAX_POSITIONS:,} 個詞元，請減少或縮短示例。",
            )
        self._buffer = np.zeros((*old.shape[:3], (needed // GROWTH + 1) * GROWTH, old.shape[4]), np.float32)
        self._buffer[:, :, :, :keep] = old[:, :, :, :keep]
        # Past and present are one buffer, so a step writes only its own positions.
        for name, array in zip(self._names, self._buffer, strict=True):
            value = ort.OrtValue.ortvalue_from_numpy(array)
            self._binding.bind_ortvalue_input(f"past.{name}", value)
            self._binding.bind_ortvalue_output(f"present.{name}", value)

    def read(self, embeddings: Floats, start: int, rows: int) -> Floats:
        length = start + len(embeddings)
        if length > self._buffer.shape[3]:
            self._move_in(self._buffer, start, length)
        inputs = {
            "embeddings": np.ascontiguousarray(embeddings[None]),
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
            "rows": np.array([rows], np.int64),
        }
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        logits = np.empty((1, rows, self._session.get_outputs()[0].shape[-1]), np.float32)
        self._binding.bind_ortvalue_output("logits", ort.OrtValue.ortvalue_from_numpy(logits))
        self._session.run_with_iobinding(self._binding)
        return logits[0]

    def copy(self, length: int) -> "OnnxMemory":
        twin = OnnxMemory(self._session)
        twin._move_in(self._buffer, length, length)
        return twin


class OnnxRunner:
    name = "ONNX Runtime int8 (CPU)"

    def __init__(self, folder: Path, threads: int) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        # Waking a thread for each of a token's many small products is slow. But one that spins for long takes its
        # core from a training run, so it spins only across the gaps within a step.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL  # It is written as it should run.
        options.enable_mem_pattern = False  # One would be kept for every length of input.
        options.log_severity_level = 4  # Failures are raised.
        self._session = ort.InferenceSession(folder / GRAPH_FILE, options, providers=["CPUExecutionProvider"])
        self._table = np.load(folder / TABLE_FILE, mmap_mode="r")  # Only the rows in use take memory.

    def embed(self, ids: NDArray[np.int64]) -> Floats:
        return self._table[ids].astype(np.float32)

    def new_memory(self) -> OnnxMemory:
        return OnnxMemory(self._session)
