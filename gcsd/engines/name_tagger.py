"""People's names in English text, found on this computer by a model trained on CoNLL-2003."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from gcsd.wording import GcsdError

MODEL = "dslim/bert-base-NER"
LIKELY = 0.15  # A name that is missed costs more than a word that has to be unticked.
WINDOW, OVERLAP, BATCH = 128, 16, 16  # Tokens, tokens, windows.


class NoTaggerError(GcsdError):
    pass


@cache
def _load() -> tuple[Any, Any]:
    from transformers import AutoModelForTokenClassification, AutoTokenizer
    from transformers.utils import logging

    from gcsd.model.hub import local_folder, read_model

    try:
        folder = local_folder(MODEL)
    except GcsdError as error:
        raise NoTaggerError(
            f"The model that finds names ({MODEL}, 430 MB) could not be downloaded. Check the connection.",
            f"未能下載用來尋找姓名的模型（{MODEL}，430 MB），請檢查網絡。",
        ) from error
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return AutoTokenizer.from_pretrained(folder), read_model(AutoModelForTokenClassification, folder).eval()


def people_in(texts: Sequence[str]) -> list[list[str]]:
    """The names in each text, as they are written there."""
    import torch

    tokenizer, model = _load()
    person = [model.config.label2id[label] for label in ("B-PER", "I-PER")]
    words: list[set[tuple[int, int]]] = [set() for _ in texts]
    windows = tokenizer(list(texts), truncation=True, max_length=WINDOW, stride=OVERLAP, return_overflowing_tokens=True)
    by_length = sorted(range(len(windows["input_ids"])), key=lambda window: len(windows["input_ids"][window]))
    for start in range(0, len(by_length), BATCH):
        batch = by_length[start : start + BATCH]
        padded = tokenizer.pad({"input_ids": [windows["input_ids"][window] for window in batch]}, return_tensors="pt")
        with torch.inference_mode():
            chances = model(**padded).logits.softmax(-1)[..., person].sum(-1)  # (window, token)
        for window, row in zip(batch, chances.tolist(), strict=True):
            for word, chance in zip(windows.word_ids(window), row, strict=False):
                if word is not None and chance > LIKELY:
                    span = windows.word_to_chars(window, word)
                    words[windows["overflow_to_sample_mapping"][window]].add((span.start, span.end))
    return [_joined(text, sorted(spans)) for text, spans in zip(texts, words, strict=True)]


def _joined(text: str, words: Sequence[tuple[int, int]]) -> list[str]:
    names: list[tuple[int, int]] = []
    for start, end in words:
        if names and not text[names[-1][1] : start].strip():
            start = names.pop()[0]
        names.append((start, end))
    return [text[start:end] for start, end in names]
