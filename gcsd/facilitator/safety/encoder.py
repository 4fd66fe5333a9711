"""The frozen multilingual sentence encoder that the screen and the reply check share."""

import re
import threading
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from opencc import OpenCC

from gcsd.home import PACKAGE_DATA

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAFETY_DATA = PACKAGE_DATA / "safety"
MAX_TOKENS = 256  # Callers cut long text into windows well under this.
BATCH = 32
LAYERS = (6, 9, 12)
START, PAD, END, UNKNOWN = 0, 1, 2, 3

Floats = NDArray[np.float32]
_loading = threading.Lock()


@cache
def converter(direction: str) -> OpenCC:
    return OpenCC(direction)


def tidy(text: str) -> str:
    """One spelling for full-width forms, curly apostrophes, invisible characters and runs of spaces."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("‘", "'")
    return " ".join("".join(c for c in text if unicodedata.category(c) not in ("Cf", "Cs")).split())


@cache
def _cantonese() -> tuple[re.Pattern[str], dict[str, str]]:
    entries = (SAFETY_DATA / "cantonese.txt").read_text(encoding="utf-8").split("\n", 1)[1].split()
    written = dict(converter("t2s").convert(entry).split("=") for entry in entries)
    return re.compile("|".join(sorted(written, key=len, reverse=True))), written


def written_chinese(text: str) -> str:
    """The encoder learned from Mandarin in Simplified characters, and reads little spoken Cantonese."""
    spoken, written = _cantonese()
    return spoken.sub(lambda word: written[word[0]], converter("t2s").convert(text))


@cache
def _load() -> tuple[Any, Any]:
    # The model's tokenizer.json gives the same ids, but takes 275 MB of memory where this takes 45.
    from sentencepiece import SentencePieceProcessor
    from transformers import BertModel

    from gcsd.model.hub import local_folder

    folder = local_folder(ENCODER)
    pieces = SentencePieceProcessor(model_proto=(folder / "sentencepiece.bpe.model").read_bytes())
    return pieces, BertModel.from_pretrained(folder, use_safetensors=True).eval()


def token_ids(pieces: Any, text: str) -> list[int]:
    """XLM-R numbers SentencePiece's pieces from one higher, and has its own id for an unknown piece."""
    return [START, *(piece + 1 if piece else UNKNOWN for piece in pieces.encode(text)[:MAX_TOKENS]), END]


def embed(texts: Sequence[str]) -> Floats:
    """[texts, LAYERS, mean and max over tokens, 384]. Middle layers keep the wording that the last one blurs."""
    import torch

    with _loading:
        pieces, model = _load()
    rows = [torch.tensor(token_ids(pieces, written_chinese(text))) for text in texts]
    by_length = sorted(range(len(rows)), key=lambda index: len(rows[index]))
    pooled = np.zeros((len(rows), len(LAYERS), 2, model.config.hidden_size), np.float32)
    for start in range(0, len(rows), BATCH):
        batch = by_length[start : start + BATCH]
        ids = torch.nn.utils.rnn.pad_sequence([rows[index] for index in batch], batch_first=True, padding_value=PAD)
        with torch.inference_mode():
            hidden = model(ids, attention_mask=ids != PAD, output_hidden_states=True).hidden_states
        states = torch.stack([hidden[layer] for layer in LAYERS], dim=1)  # [batch, layers, tokens, 384]
        real = (ids != PAD)[:, None, :, None]
        mean, peak = (states * real).sum(2) / real.sum(2), states.masked_fill(~real, -torch.inf).amax(2)
        pooled[batch] = torch.stack([mean, peak], dim=2).numpy()
    return pooled
