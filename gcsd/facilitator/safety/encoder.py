"""The pretrained multilingual sentence encoder that all the classifiers share."""

import threading
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import BertModel

from gcsd.facilitator.safety.spelling import written_chinese
from gcsd.facilitator.safety.windows import Passage
from gcsd.model.hub import local_folder, read_model

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FROZEN_LAYERS = 6  # Of 12. Each classifier adapts the rest.
MAX_TOKENS = 240  # Of a text, and of what came before it. Windows are well under this.
REMEMBERED_BATCHES = 8
START, PAD, END, UNKNOWN = 0, 1, 2, 3

_loading = threading.Lock()


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    start: int  # Those before this are of the earlier talk.


@cache
def _load() -> tuple[SentencePieceProcessor, Any]:
    folder = local_folder(ENCODER)
    # The model's tokenizer.json gives the same ids, but takes 275 MB of memory where this takes 45.
    pieces = SentencePieceProcessor(model_proto=(folder / "sentencepiece.bpe.model").read_bytes())
    return pieces, read_model(BertModel, folder).eval().requires_grad_(False)


def pretrained() -> Any:
    with _loading:
        return _load()[1]


def token_ids(text: str) -> list[int]:
    """XLM-R numbers SentencePiece's pieces from one higher, and has its own id for an unknown piece."""
    with _loading:
        pieces = _load()[0]
    return [piece + 1 if piece else UNKNOWN for piece in pieces.encode(text)[:MAX_TOKENS]]


def tokens(passage: Passage) -> Tokens:
    before = [START, *token_ids(written_chinese(passage.earlier)), END] if passage.earlier else [START]
    return Tokens((*before, *token_ids(written_chinese(passage.text)), END), len(before))


def through(layers: Iterable[Any], states: Tensor, lengths: Sequence[int]) -> Tensor:
    """`states` is [batch, tokens, 384], padded on the right."""
    padding = torch.arange(states.shape[1]) >= torch.tensor(lengths)[:, None]
    mask = torch.zeros(padding.shape).masked_fill(padding, -torch.inf)[:, None, None]
    for layer in layers:
        states = layer(states, mask)
    return states


def lower_states(batch: Sequence[Tokens]) -> list[Tensor]:
    """What the frozen layers make of each row: [its tokens, 384]."""
    model, lengths = pretrained(), [len(row.ids) for row in batch]
    ids = pad_sequence([torch.tensor(row.ids) for row in batch], batch_first=True, padding_value=PAD)
    states = through(model.encoder.layer[:FROZEN_LAYERS], model.embeddings(ids), lengths)
    return [row[:length] for row, length in zip(states, lengths, strict=True)]


@lru_cache(maxsize=REMEMBERED_BATCHES)
def shared_states(batch: tuple[Tokens, ...]) -> list[Tensor]:
    """Several classifiers read each new line, and their lower layers are the same."""
    return lower_states(batch)


@torch.no_grad()
def likeness(text: str, others: Sequence[str]) -> list[float]:
    """The cosine of each with `text`, by the encoder as it was pretrained."""
    batch = [tokens(Passage(each)) for each in (text, *others)]
    lengths = [len(row.ids) for row in batch]
    upper = pretrained().encoder.layer[FROZEN_LAYERS:]
    states = through(upper, pad_sequence(lower_states(batch), batch_first=True), lengths)
    means = torch.stack([row[:length].mean(dim=0) for row, length in zip(states, lengths, strict=True)])
    return torch.cosine_similarity(means[:1], means[1:]).tolist()
