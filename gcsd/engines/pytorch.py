"""PyTorch as an engine: on a GPU, and for models that cannot be exported."""

import copy

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DynamicCache, PreTrainedModel

from gcsd.engines.runner import Floats
from gcsd.engines.traffic import TRAFFIC


class TorchMemory:
    def __init__(self, model: PreTrainedModel, cache: DynamicCache) -> None:
        self._model, self._cache = model, cache

    @property
    def size(self) -> int:
        return sum(layer.keys.nbytes + layer.values.nbytes for layer in self._cache.layers)

    def _keep(self, length: int) -> None:
        for layer in self._cache.layers:  # One by one, since a step that ran out of memory leaves them uneven.
            if surplus := layer.get_seq_length() - length:
                layer.crop(-surplus)

    @torch.no_grad()
    def read(self, embeddings: Floats, start: int, rows: int) -> Floats:
        inputs = torch.tensor(embeddings[None], device=self._model.device, dtype=self._model.dtype)
        with TRAFFIC.step:
            self._keep(start)
            output = self._model(inputs_embeds=inputs, cache=self._cache, use_cache=True, logits_to_keep=rows)
        return output.logits[0].float().cpu().numpy()

    def reserve(self, keep: int, length: int) -> None:
        """It grows at every step."""

    def copy(self, length: int) -> "TorchMemory":
        twin = TorchMemory(self._model, copy.deepcopy(self._cache))
        twin._keep(length)
        return twin


class TorchRunner:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model.eval()
        self.memory = {id(model): model.get_memory_footprint()}
        self.name = f"PyTorch ({'CPU' if model.device.type == 'cpu' else 'GPU'})"

    @torch.no_grad()
    def embed(self, ids: NDArray[np.int64]) -> Floats:
        return self._model.get_input_embeddings()(torch.tensor(ids, device=self._model.device)).float().cpu().numpy()

    def new_memory(self) -> TorchMemory:
        # Without the model's config every layer keeps all its positions, so a sliding window can be rewound too.
        return TorchMemory(self._model, DynamicCache())
