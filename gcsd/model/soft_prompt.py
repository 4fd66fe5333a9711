"""Dynamic participant state modelling: the soft-prompt net (Eq. 1 to 3) and its place in the input (Eq. 4)."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from gcsd.dialogue.state import FEATURE_COUNT, GroupState
from gcsd.model.inputs import ModelInput
from gcsd.model.vocabulary import SPEAKERS


class SoftPromptNet(nn.Module):
    def __init__(self, prompt_size: int, features: int = FEATURE_COUNT, width: int = 512, narrow: int = 256) -> None:
        super().__init__()
        self.input = nn.Linear(features, width)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.hidden = nn.Linear(width, narrow)
        self.output = nn.Linear(narrow, prompt_size)

    def forward(self, features: Tensor) -> Tensor:
        """[..., elders, features] -> [..., elders, prompt_size], from -1 to 1."""
        first = gelu(self.input(features))  # Eq. 1
        scores = self.query(first) @ self.key(first).transpose(-1, -2) / math.sqrt(first.shape[-1])
        # Attention averages over the group; the residual keeps each elder's own signal.
        mixed = first + scores.softmax(dim=-1) @ self.value(first)
        second = gelu(self.hidden(mixed))  # Eq. 2
        return torch.tanh(self.output(second))  # Eq. 3


class GroupEmbedding(nn.Module):
    """What a checkpoint adds to its base's input: a row for each speaker token, and the soft prompts.

    The rows live here and not in the base's table, so that the base is never resized, tied and untied
    models are alike, and a model cannot write a speaker's tag.
    """

    scale: Tensor

    def __init__(self, first_speaker_id: int, hidden_size: int, with_state: bool) -> None:
        super().__init__()
        self.first_speaker_id = first_speaker_id
        self.speakers = nn.Parameter(torch.zeros(len(SPEAKERS), hidden_size))
        self.net = SoftPromptNet(hidden_size) if with_state else None
        self.register_buffer("scale", torch.ones(()))  # The RMS of the base's embeddings.

    def soft_prompts(self, states: Sequence[GroupState]) -> Tensor:
        """[len(states), elders, hidden]"""
        assert self.net is not None
        features = [[state.features() for state in group] for group in states]
        return self.net(torch.tensor(features, device=self.speakers.device))

    def forward(
        self,
        model_input: ModelInput,
        table: Callable[[Tensor], Tensor],
        soft_prompts: Callable[[Sequence[GroupState]], Tensor] | None = None,
    ) -> Tensor:
        """[tokens, hidden]. `table` gives the base's embeddings for ordinary token ids."""
        ids = torch.tensor(model_input.ids, device=self.speakers.device)
        is_speaker = ids >= self.first_speaker_id
        words = table(ids.masked_fill(is_speaker, 0)).to(ids.device)
        rows = self.speakers[ids[is_speaker] - self.first_speaker_id]
        embeddings = words.index_put((is_speaker,), rows.to(words.dtype))
        if blocks := model_input.soft_blocks:
            soft = (soft_prompts or self.soft_prompts)([block.state for block in blocks]) * self.scale
            index = torch.tensor([place for block in blocks for place in block.places], device=ids.device)
            added = torch.cat([group[list(block.members)] for group, block in zip(soft, blocks, strict=True)])
            embeddings.index_add_(0, index, added.to(words.dtype))  # Eq. 4
        return embeddings


class RememberedPrompts:
    """`GroupEmbedding.soft_prompts` for serving, where the weights stay put and the same states come each turn."""

    def __init__(self, group: GroupEmbedding) -> None:
        self._group = group
        self._known: dict[GroupState, Tensor] = {}

    def __call__(self, states: Sequence[GroupState]) -> Tensor:
        found = [self._known.get(state) for state in states]
        new = [state for state, prompt in zip(states, found, strict=True) if prompt is None]
        made = iter(self._group.soft_prompts(new) if new else ())
        prompts = [next(made) if prompt is None else prompt for prompt in found]
        if new:
            self._known = dict(zip(states, prompts, strict=True))
        return torch.stack(prompts)
