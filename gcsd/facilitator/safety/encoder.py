"""The pretrained sentence encoders: a small multilingual one for all the classifiers, and a larger English one."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import BertModel, MPNetModel

from gcsd.facilitator.safety.spelling import written_chinese
from gcsd.facilitator.safety.windows import Passage
from gcsd.model.hub import local_folder, read_model

FROZEN_LAYERS = 6  # Of 12. Each classifier adapts the rest.
MAX_TOKENS = 240  # Of a text, and of what came before it. Windows are well under this.
REMEMBERED_ROWS = 64
START, PAD, END, UNKNOWN = 0, 1, 2, 3  # The first three are the same in both.

Speller = Callable[[str], list[int]]

_loading = threading.Lock()


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    start: int  # Those before this are of the earlier talk.


class Encoder:
    name: ClassVar[str]
    architecture: ClassVar[Any]
    linear_layers: ClassVar[tuple[str, ...]]

    def __init__(self) -> None:
        self.remembered: dict[Tokens, Tensor] = {}

    def speller(self, folder: Path) -> Speller:
        raise NotImplementedError

    def apply(self, layers: Iterable[Any], states: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError

    @property
    def model(self) -> Any:
        with _loading:
            return _load(self)[1]

    @property
    def upper_layers(self) -> Any:
        return self.model.encoder.layer[FROZEN_LAYERS:]

    def token_ids(self, text: str) -> list[int]:
        with _loading:
            spell = _load(self)[0]
        return spell(text)[:MAX_TOKENS]

    def tokens(self, passage: Passage) -> Tokens:
        before = [START, *self.token_ids(written_chinese(passage.earlier)), END] if passage.earlier else [START]
        return Tokens((*before, *self.token_ids(written_chinese(passage.text)), END), len(before))

    def through(self, layers: Iterable[Any], states: Tensor, lengths: Sequence[int]) -> Tensor:
        """`states` is [batch, tokens, hidden], padded on the right."""
        padding = torch.arange(states.shape[1]) >= torch.tensor(lengths)[:, None]
        return self.apply(layers, states, torch.zeros(padding.shape).masked_fill(padding, -torch.inf)[:, None, None])

    def lower_states(self, batch: Sequence[Tokens]) -> list[Tensor]:
        """What the frozen layers make of each row: [its tokens, hidden]."""
        model, lengths = self.model, [len(row.ids) for row in batch]
        ids = pad_sequence([torch.tensor(row.ids) for row in batch], batch_first=True, padding_value=PAD)
        states = self.through(model.encoder.layer[:FROZEN_LAYERS], model.embeddings(ids), lengths)
        return [row[:length] for row, length in zip(states, lengths, strict=True)]

    def shared_states(self, batch: Sequence[Tokens]) -> list[Tensor]:
        """`lower_states`, remembered, since several classifiers read each new line."""
        known = self.remembered if len(self.remembered) < REMEMBERED_ROWS else {}
        if new := [row for row in batch if row not in known]:
            self.remembered = known = known | dict(zip(new, self.lower_states(new), strict=True))
        return [known[row] for row in batch]


class _Multilingual(Encoder):
    name = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    architecture = BertModel
    linear_layers = ("query", "key", "value", "dense")

    def speller(self, folder: Path) -> Speller:
        # The model's tokenizer.json gives the same ids, but takes 275 MB of memory where this takes 45.
        pieces = SentencePieceProcessor(model_proto=(folder / "sentencepiece.bpe.model").read_bytes())
        # XLM-R numbers SentencePiece's pieces from one higher, and has its own id for an unknown piece.
        return lambda text: [piece + 1 if piece else UNKNOWN for piece in pieces.encode(text)]

    def apply(self, layers: Iterable[Any], states: Tensor, mask: Tensor) -> Tensor:
        for layer in layers:
            states = layer(states, mask)
        return states


class _English(Encoder):
    name = "sentence-transformers/all-mpnet-base-v2"
    architecture = MPNetModel
    linear_layers = ("q", "k", "v", "o", "dense")

    def speller(self, folder: Path) -> Speller:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A typed "</s>" stays text.
        return lambda text: tokenizer.encode(text, add_special_tokens=False).ids

    def apply(self, layers: Iterable[Any], states: Tensor, mask: Tensor) -> Tensor:
        bias = mask + self.model.encoder.compute_position_bias(states)
        for layer in layers:
            states = layer(states, bias)[0]
        return states


MULTILINGUAL, ENGLISH = _Multilingual(), _English()


@cache
def _load(encoder: Encoder) -> tuple[Speller, Any]:
    folder = local_folder(encoder.name)
    return encoder.speller(folder), read_model(encoder.architecture, folder).eval().requires_grad_(False)


@torch.no_grad()
def likeness(text: str, others: Sequence[str]) -> list[float]:
    """The cosine of each with `text`, by the multilingual encoder as it was pretrained."""
    batch = [MULTILINGUAL.tokens(Passage(each)) for each in (text, *others)]
    lengths, lower = [len(row.ids) for row in batch], pad_sequence(MULTILINGUAL.lower_states(batch), batch_first=True)
    states = MULTILINGUAL.through(MULTILINGUAL.upper_layers, lower, lengths)
    means = torch.stack([row[:length].mean(dim=0) for row, length in zip(states, lengths, strict=True)])
    return torch.cosine_similarity(means[:1], means[1:]).tolist()
