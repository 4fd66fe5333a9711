"""Writing an ONNX graph, the 8-bit product of `quantise.py` in it, and opening it as a session."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from gcsd.engines.onnx.quantise import ACTIVATION_STEP, rotation

MICROSOFT = "com.microsoft"


@cache
def _register_arena() -> None:
    """Hundreds of sessions cannot each keep scratch memory, and fresh pages for every product are slow."""
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({"arena_extend_strategy": 1}))


class Nodes:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: dict[str, TensorProto] = {}
        self.lent: dict[str, ort.OrtValue] = {}
        self.inputs: list[ValueInfoProto] = []
        self.results: list[ValueInfoProto] = []

    def input(self, name: str, shape: Sequence[int | str], kind: int = TensorProto.FLOAT) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def result(self, name: str) -> None:
        self.results.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def constant(self, array: np.ndarray) -> str:
        name = f"constant.{len(self.constants)}"
        self.constants[name] = numpy_helper.from_array(array, name)
        return name

    def lend(self, array: np.ndarray) -> str:
        """A large constant, which the session copies once. In the graph itself it would be copied six times."""
        name, kind = f"lent.{len(self.lent)}", helper.np_dtype_to_tensor_dtype(array.dtype)
        self.constants[name] = TensorProto(
            name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL
        )
        self.constants[name].external_data.add(key="location", value=name)
        self.lent[name] = ort.OrtValue.ortvalue_from_numpy(np.ascontiguousarray(array))
        return name

    def outputs(self, count: int, operator: str, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [f"{operator}.{len(self.nodes)}.{number}" for number in range(count)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.outputs(1, operator, *inputs, **attributes)[0]

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.constant(np.array(shape)))

    def product(self, x: str, width: int, balance: str, weight: str, steps: str) -> str:
        """[tokens, width] -> [tokens, outputs]. The last three name the parts of a `QuantisedLinear`."""
        first, middle, last = (matrix.numpy() for matrix in rotation(width))
        ones = self.constant(np.ones(width, np.float32))
        balanced = self.node("Mul", x, balance)
        unit, inverse_rms = self.outputs(2, "SimplifiedLayerNormalization", balanced, ones, epsilon=1e-30)
        folded = self.node("MatMul", self.reshape(unit, -1, len(middle), len(last)), self.constant(last))
        folded = self.reshape(self.node("MatMul", self.constant(middle), folded), -1, len(first), width // len(first))
        turned = self.reshape(self.node("MatMul", self.constant(first), folded), -1, width)
        step, zero = self.constant(np.array(ACTIVATION_STEP, np.float32)), self.constant(np.array(128, np.uint8))
        rounded = self.node("QuantizeLinear", turned, step, zero)
        product = self.node("MatMulIntegerToFloat", rounded, weight, step, steps, zero, domain=MICROSOFT)
        return self.node("Div", product, inverse_rms)

    def session(
        self, threads: int, weights_folder: Path | None = None, shares_arena: bool = False
    ) -> ort.InferenceSession:
        graph = helper.make_graph(self.nodes, "gcsd", self.inputs, self.results, list(self.constants.values()))
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        # Waking a thread for each of a token's many small products is slow. But one that spins for long takes its
        # core from a training run, so it spins only across the gaps within a step.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if weights_folder:
            options.add_session_config_entry(
                "session.model_external_initializers_file_folder_path", str(weights_folder)
            )
        if self.lent:
            options.add_external_initializers(list(self.lent), list(self.lent.values()))
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL  # It is written as it should run.
        options.enable_mem_pattern = False  # One would be kept for every length of input.
        if shares_arena:
            _register_arena()
            options.add_session_config_entry("session.use_env_allocators", "1")
            options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        options.log_severity_level = 4  # Failures are raised.
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
