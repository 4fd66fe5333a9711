"""Judging by meaning: the encoder's upper layers, adapted to one task with LoRA, and a head over their tokens."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from gcsd.facilitator.safety.encoder import Encoder, Tokens
from gcsd.facilitator.safety.windows import Passage
from gcsd.model.kernels import LeanLora

RANK = 16
BATCH = 24
LENGTH_STEP = 4
FEW_ROWS = 4  # For so few, another pass through the weights costs more than padding.


def batches(rows: Sequence[Tokens]) -> Iterator[list[int]]:
    """Indices of rows of nearly one length, since padding costs as much as text."""

    def band(index: int) -> int:
        return len(rows[index].ids) // LENGTH_STEP if len(rows) > FEW_ROWS else 0

    for _, alike in groupby(sorted(range(len(rows)), key=band), key=band):
        indices = list(alike)
        yield from (indices[start : start + BATCH] for start in range(0, len(indices), BATCH))


class Network(nn.Module):
    def __init__(self, labels: int, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        upper = nn.Sequential(*encoder.upper_layers)
        shared = {id(weight): weight for weight in upper.parameters()}  # So that a task adds only its adapter.
        adapter = LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules=list(encoder.linear_layers))
        adapter._register_custom_module({nn.Linear: LeanLora})  # As in `Policy`.
        self.layers = inject_adapter_in_model(adapter, deepcopy(upper, shared))
        # A token's claim to attention, then its logits.
        self.head = nn.Linear(encoder.model.config.hidden_size, 1 + labels)
        nn.init.zeros_(self.head.weight)
        self.eval()

    def forward(self, batch: Sequence[Tokens], lower: Sequence[Tensor]) -> Tensor:
        """[batch, labels]. Attention lets a few words decide in a ramble; earlier talk is read but gets no vote."""
        lengths = [len(row.ids) for row in batch]
        states = self.encoder.through(self.layers, pad_sequence(list(lower), batch_first=True).float(), lengths)
        votes = self.head(nn.functional.layer_norm(states, states.shape[-1:]))  # [batch, tokens, 1 + labels]
        places, starts = torch.arange(states.shape[1]), torch.tensor([row.start for row in batch])
        own = (places >= starts[:, None]) & (places < torch.tensor(lengths)[:, None])
        attention = votes[..., 0].masked_fill(~own, -torch.inf).softmax(dim=1)
        return (attention[..., None] * votes[..., 1:]).sum(dim=1)

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    @torch.no_grad()
    def logits(self, passages: Sequence[Passage]) -> Tensor:
        rows = [self.encoder.tokens(passage) for passage in passages]
        logits = torch.zeros(len(rows), self.head.out_features - 1)
        for indices in batches(rows):
            batch = [rows[index] for index in indices]
            logits[indices] = self(batch, self.encoder.shared_states(batch))
        return logits
