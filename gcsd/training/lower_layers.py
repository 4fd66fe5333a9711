"""Reading each window through the frozen lower layers once, however many steps learn from it."""

from typing import Any

import torch
from torch import Tensor, nn

MOST_BYTES = 500_000_000


class RememberedLayers(nn.Module):
    """Stands in for a run of frozen layers, as the first of them. The others then only pass its result on."""

    def __init__(self, layers: list[nn.Module]) -> None:
        super().__init__()
        self._forwards = [layer.forward for layer in layers]
        self._known: list[tuple[Tensor, Tensor]] = []  # Inputs and results: [1, tokens, hidden]

    @torch.no_grad()  # To recompute activations, transformers asks for a gradient on the embeddings.
    def forward(self, hidden: Tensor, *args: Any, **options: Any) -> Tensor:
        plain = options.get("cache") is None  # Sampling needs every layer's keys and values.
        # A rejected reply's place in the talk shows only in its positions.
        key = torch.cat([hidden[:1], options["position_ids"][:1, :, None].to(hidden.dtype)], dim=-1)
        for given, result in self._known if plain else ():
            if torch.equal(given, key):
                return result
        result = hidden
        for forward in self._forwards:
            result = forward(result, *args, **options)
        if plain and sum(2 * known.nbytes for known, _ in self._known) < MOST_BYTES:
            self._known.append((key, result))
        return result


def remember_lower_layers(decoder: Any, count: int) -> None:
    """The layers stay where they are, so that a saved adapter's names do not change."""
    first, *others = lower = list(decoder.layers[:count])
    first.forward = RememberedLayers(lower).forward
    for layer in others:
        layer.forward = lambda hidden, *_, **__: hidden
