"""The ONNX graph of a Llama, Qwen2 or Qwen3 decoder.

It takes embeddings, since speaker rows and soft prompts have no token id; updates its keys and values in place;
and gives logits for the last `rows` positions only.
"""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from transformers import PreTrainedModel

from gcsd.facilitator.engines.onnx.quantise import ACTIVATION_STEP, QuantisedLinear, quantise, rotation
from gcsd.facilitator.engines.onnx.runner import MAX_POSITIONS, WEIGHTS_FILE

MICROSOFT = "com.microsoft"
PAGE = 65536  # Windows maps a file in steps of this size.

Part = Any  # A module of a transformers model. Each family has its own classes, with the same attributes.


def _floats(weight: Tensor) -> np.ndarray:
    return weight.detach().float().numpy()


class GraphBuilder:
    """Large weights go straight to `weights`, so only one layer is held twice at any time."""

    def __init__(self, model: PreTrainedModel, input_sizes: Mapping[nn.Module, Tensor], weights: BinaryIO) -> None:
        self._model, self._config, self._input_sizes, self._weights = model, model.config, input_sizes, weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._memory_names: list[str] = []
        self._stream = "embeddings"  # The residual stream so far: [1, tokens, hidden].
        angles = model.model.rotary_emb(torch.zeros(1), torch.arange(MAX_POSITIONS)[None])
        self._cos_and_sin = [self._constant(_floats(half[0].chunk(2, dim=-1)[0])) for half in angles]

    def add_layer(self, layer: Part) -> None:
        attended = self._attention(layer.self_attn, self._norm(self._stream, layer.input_layernorm))
        self._stream = self._node("Add", self._stream, attended)
        mlp = layer.mlp
        both = self._linear(self._norm(self._stream, layer.post_attention_layernorm), mlp.gate_proj, mlp.up_proj)
        gate, up = self._outputs(2, "Split", both, axis=-1, num_outputs=2)
        gated = self._node("Mul", self._node("QuickGelu", gate, domain=MICROSOFT, alpha=1.0), up)  # SiLU
        self._stream = self._node("Add", self._stream, self._linear(gated, mlp.down_proj))

    def finish(self) -> onnx.ModelProto:
        end, axis = self._constant(np.array([MAX_POSITIONS])), self._constant(np.array([1]))
        wanted = self._node("Slice", self._stream, self._node("Neg", "rows"), end, axis)
        head = self._model.lm_head
        # What all the rows share moves every logit alike, so it need not take up any of the 8 bits.
        quantised = quantise(head.weight, self._input_sizes[head], offset=head.weight.mean(dim=0).float())
        logits = self._product(self._norm(wanted, self._model.model.norm), quantised)
        self._nodes.append(helper.make_node("Identity", [logits], ["logits"]))

        value, floats = helper.make_tensor_value_info, TensorProto.FLOAT
        shape = [1, self._config.num_key_value_heads, "capacity", self._model.model.layers[0].self_attn.head_dim]
        inputs = [
            value("embeddings", floats, [1, "tokens", self._config.hidden_size]),
            value("last_position", TensorProto.INT32, [1]),
            value("length", TensorProto.INT32, []),
            value("rows", TensorProto.INT64, [1]),
            *(value(f"past.{name}", floats, shape) for name in self._memory_names),
        ]
        outputs = [
            value("logits", floats, [1, "wanted", head.out_features]),
            *(value(f"present.{name}", floats, None) for name in self._memory_names),
        ]
        graph = helper.make_graph(self._nodes, "facilitator", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _attention(self, attention: Part, x: str) -> str:
        heads, shared_heads = self._config.num_attention_heads, self._config.num_key_value_heads
        packed = self._linear(x, attention.q_proj, attention.k_proj, attention.v_proj)
        query, key, value = packed, "", ""
        if hasattr(attention, "q_norm"):  # Qwen3
            widths = self._constant(np.array([heads, shared_heads, shared_heads]) * attention.head_dim)
            query, key, value = self._outputs(3, "Split", packed, widths, axis=-1)
            query, key = self._norm_heads(query, attention.q_norm), self._norm_heads(key, attention.k_norm)
        names = [f"{attention.layer_idx}.key", f"{attention.layer_idx}.value"]
        self._memory_names += names
        past = [f"past.{name}" for name in names]
        attended = self._node(
            "GroupQueryAttention",
            *(query, key, value, *past, "last_position", "length", *self._cos_and_sin),
            domain=MICROSOFT,
            num_heads=heads,
            kv_num_heads=shared_heads,
            scale=attention.scaling,
            do_rotary=1,
        )
        self._nodes[-1].output.extend(f"present.{name}" for name in names)
        return self._linear(attended, attention.o_proj)

    def _linear(self, x: str, *layers: nn.Linear) -> str:
        """Layers that share an input run as one product."""
        weight = torch.cat([layer.weight for layer in layers])
        product = self._product(x, quantise(weight, self._input_sizes[layers[0]]))
        if layers[0].bias is None:
            return product
        return self._node("Add", product, self._constant(_floats(torch.cat([layer.bias for layer in layers]))))

    def _product(self, x: str, linear: QuantisedLinear) -> str:
        width = len(linear.balance)
        left, right = (matrix.numpy() for matrix in rotation(width))
        balanced = self._node("Mul", x, self._constant(linear.balance.numpy()))
        ones = self._constant(np.ones(width, np.float32))
        unit, inverse_rms = self._outputs(2, "SimplifiedLayerNormalization", balanced, ones, epsilon=1e-20)
        folded = self._node("MatMul", self._reshape(unit, -1, len(left), len(right)), self._constant(right))
        turned = self._reshape(self._node("MatMul", self._constant(left), folded), 1, -1, width)
        step, zero = self._constant(np.array(ACTIVATION_STEP, np.float32)), self._constant(np.array(128, np.uint8))
        rounded = self._node("QuantizeLinear", turned, step, zero)
        weight, steps = self._constant(linear.weight.numpy()), self._constant(linear.steps.numpy())
        product = self._node("MatMulIntegerToFloat", rounded, weight, step, steps, zero, domain=MICROSOFT)
        return self._node("Div", product, inverse_rms)

    def _norm(self, x: str, norm: Part) -> str:
        weight = self._constant(_floats(norm.weight))
        return self._node("SimplifiedLayerNormalization", x, weight, epsilon=norm.variance_epsilon)

    def _norm_heads(self, x: str, norm: Part) -> str:
        return self._reshape(self._norm(self._reshape(x, 0, 0, -1, len(norm.weight)), norm), 0, 0, -1)

    def _reshape(self, x: str, *shape: int) -> str:
        return self._node("Reshape", x, self._constant(np.array(shape)))

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self._outputs(1, operator, *inputs, **attributes)[0]

    def _outputs(self, count: int, operator: str, *inputs: str, **attributes: Any) -> list[str]:
        outputs = [f"{operator}.{len(self._nodes)}.{number}" for number in range(count)]
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def _constant(self, array: np.ndarray) -> str:
        tensor = numpy_helper.from_array(array, f"constant.{len(self._constants)}")
        if array.nbytes >= PAGE:
            offset = self._weights.seek(-(-self._weights.tell() // PAGE) * PAGE)
            length = self._weights.write(tensor.raw_data)
            # A new tensor, since protobuf keeps the memory of a field that is cleared.
            tensor = TensorProto(
                name=tensor.name, data_type=tensor.data_type, dims=array.shape, data_location=TensorProto.EXTERNAL
            )
            for key, value in (("location", WEIGHTS_FILE), ("offset", offset), ("length", length)):
                tensor.external_data.add(key=key, value=str(value))
        self._constants.append(tensor)
        return tensor.name
