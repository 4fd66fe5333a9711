"""The ONNX graph of a Llama, SmolLM3, Qwen2 or Qwen3 decoder.

It takes embeddings, since speaker rows and soft prompts have no token id. A checkpoint's adapter is an input too, so
one graph serves every checkpoint on a base. The tokens may belong to several conversations: all pass through the
weights together, and each conversation attends in a lane of its own, whose keys and values are updated in place.
"""

import numpy as np
from onnx import TensorProto

from gcsd.engines.onnx.nodes import MICROSOFT, Nodes
from gcsd.engines.onnx.weights import Weights


class DecoderGraph(Nodes):
    def __init__(self, weights: Weights, lanes: int) -> None:
        super().__init__()
        self._weights, self._index, self._lanes = weights, weights.index, lanes
        stream = self.input("embeddings", ["tokens", *weights.shape("norm")])
        self.input("wanted", ["wanted"], TensorProto.INT64)  # The tokens after which logits are given.
        self.input("order", ["tokens"], TensorProto.INT64)  # Each token's place among all the lanes' outputs.
        for lane in range(lanes):
            self.input(f"tokens.{lane}", [1, f"tokens.{lane}"], TensorProto.INT64)
            self.input(f"last_position.{lane}", [1], TensorProto.INT32)
            self.input(f"length.{lane}", [], TensorProto.INT32)
        for layer in range(len(self._index.rotary)):
            stream = self.node("Add", stream, self._attention(layer, self._norm(stream, f"{layer}.attention_norm")))
            if layer == len(self._index.rotary) - 1:  # No later layer attends to the other tokens.
                stream = self.node("Gather", stream, "wanted")
            stream = self.node("Add", stream, self._mlp(layer, self._norm(stream, f"{layer}.mlp_norm")))
        self._frozen(self._norm(stream, "norm"), "head")
        self.nodes[-1].output[0] = "logits"
        self.result("logits")

    def _mlp(self, layer: int, x: str) -> str:
        gate, up = self.outputs(2, "Split", self._linear(x, f"{layer}.widen"), axis=-1, num_outputs=2)
        gated = self.node("Mul", self.node("QuickGelu", gate, domain=MICROSOFT, alpha=1.0), up)  # SiLU
        return self._linear(gated, f"{layer}.narrow")

    def _attention(self, layer: int, x: str) -> str:
        packed = self._linear(x, f"{layer}.qkv")
        if f"{layer}.q_norm" in self._weights:  # Qwen3
            packed = self._norm_heads(layer, packed)
        lanes = [
            self._attend(layer, lane, self.node("Gather", packed, f"tokens.{lane}")) for lane in range(self._lanes)
        ]
        attended = self.reshape(self.node("Concat", *lanes, axis=1), -1, self._index.heads * self._index.head_size)
        return self._linear(self.node("Gather", attended, "order"), f"{layer}.attended")

    def _attend(self, layer: int, lane: int, packed: str) -> str:
        index = self._index
        names = [f"{lane}.{2 * layer}", f"{lane}.{2 * layer + 1}"]  # Keys, then values.
        past = [self.input(f"past.{name}", [1, index.shared_heads, f"room.{lane}", index.head_size]) for name in names]
        angles = [self._stored("cos"), self._stored("sin")] if index.rotary[layer] else []
        attended = self.node(
            "GroupQueryAttention",
            *(packed, "", "", *past, f"last_position.{lane}", f"length.{lane}", *angles),
            domain=MICROSOFT,
            num_heads=index.heads,
            kv_num_heads=index.shared_heads,
            scale=index.scale,
            do_rotary=int(index.rotary[layer]),
        )
        for name in names:
            self.nodes[-1].output.append(f"present.{name}")
            self.result(f"present.{name}")
        return attended

    def _norm_heads(self, layer: int, packed: str) -> str:
        index = self._index
        widths = [heads * index.head_size for heads in (index.heads, index.shared_heads, index.shared_heads)]
        *parts, value = self.outputs(3, "Split", packed, self.constant(np.array(widths)), axis=-1)
        normed = (
            self.reshape(self._norm(self.reshape(part, 0, -1, index.head_size), f"{layer}.{name}"), 0, -1)
            for part, name in zip(parts, ("q_norm", "k_norm"), strict=True)
        )
        return self.node("Concat", *normed, value, axis=-1)

    def _linear(self, x: str, name: str) -> str:
        inputs, outputs = self._weights.shape(f"{name}.weight")
        down = self.input(f"{name}.down", [inputs, f"{name}.rank"])
        up = self.input(f"{name}.up", [f"{name}.rank", outputs])
        adapted = self.node("Gemm", self.node("MatMul", x, down), up, self._frozen(x, name))
        return self.node("Add", adapted, self._stored(f"{name}.bias")) if f"{name}.bias" in self._weights else adapted

    def _frozen(self, x: str, name: str) -> str:
        parts = (self._stored(f"{name}.{part}") for part in ("balance", "weight", "steps"))
        return self.product(x, self._weights.shape(f"{name}.weight")[0], *parts)

    def _norm(self, x: str, name: str) -> str:
        return self.node("SimplifiedLayerNormalization", x, self._stored(name), epsilon=self._index.epsilon)

    def _stored(self, name: str) -> str:
        self.constants.setdefault(name, self._weights.reference(name))
        return name
