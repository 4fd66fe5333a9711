"""The paper's automatic metrics, from 0 to 1. They serve MRPO's rewards and evaluation alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from nltk.translate.bleu_score import SmoothingFunction, modified_precision, sentence_bleu
from rouge_chinese import Rouge

from gcsd.dialogue.session import Language
from gcsd.dialogue.text import units
from gcsd.hosting import on_zero_gpu
from gcsd.model.hub import local_folder, read_model
from gcsd.model.scorers import BERT_MODELS

MAX_UNITS = 800  # rouge-chinese's table grows with the product of the two lengths.


@dataclass(frozen=True)
class Pair:
    language: Language
    candidate: str
    reference: str


def rouge_l(pair: Pair) -> float:
    candidate, reference = units(pair.candidate)[:MAX_UNITS], units(pair.reference)[:MAX_UNITS]
    if not candidate or not reference:
        return 0.0
    return Rouge(metrics=["rouge-l"]).get_scores(" ".join(candidate), " ".join(reference))[0]["rouge-l"]["f"]


def bleu_counts(pair: Pair) -> list[int]:
    """The two lengths, then matched and written n-grams for n = 1 to 4. Corpus BLEU needs only their sums."""
    candidate, reference = units(pair.candidate), units(pair.reference)
    precisions = [modified_precision([reference], candidate, order) for order in range(1, 5)]
    return [len(candidate), len(reference), *(n for p in precisions for n in (p.numerator, p.denominator))]


def bleu_from_counts(counts: np.ndarray, order: int) -> np.ndarray:
    """[..., 10] -> [...]. nltk's unsmoothed `corpus_bleu`, in a form that is quick to resample."""
    precision = (counts[..., 2 : 2 + 2 * order : 2] / counts[..., 3 : 3 + 2 * order : 2]).prod(axis=-1) ** (1 / order)
    brevity = np.exp(np.minimum(0, 1 - counts[..., 1] / np.maximum(counts[..., 0], 1)))
    return brevity * precision


def bleu(pairs: Sequence[Pair], order: int) -> float:
    return float(bleu_from_counts(np.sum([bleu_counts(pair) for pair in pairs], axis=0), order))


def smoothed_bleu_4(pair: Pair) -> float:
    """For one short reply, where plain BLEU-4 is nearly always 0."""
    add_one = SmoothingFunction().method2
    return float(sentence_bleu([units(pair.reference)], units(pair.candidate), smoothing_function=add_one))


def distinct_2(texts: Sequence[str]) -> float:
    bigrams = [bigram for text in texts for bigram in pairwise(units(text))]
    return len(set(bigrams)) / len(bigrams) if bigrams else 0.0


@cache
def bert_encoder(language: Language) -> tuple[Any, Any]:
    """The tokenizer and the model. `BERTScorer` loads its own, with no way to give them these options."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    name, layers = BERT_MODELS[language]
    folder = local_folder(name)
    # bert-score asks RoBERTa for a leading space on each call, which transformers 5 heeds only on loading.
    spacing = {"add_prefix_space": True} if language == "en" else {}
    tokenizer = AutoTokenizer.from_pretrained(folder, model_max_length=512, **spacing)
    model = read_model(AutoModel, folder, add_pooling_layer=False).eval()
    model.encoder.layer = model.encoder.layer[:layers]
    # ZeroGPU reports a GPU, which exists only inside its own calls.
    return tokenizer, model.to("cuda" if torch.cuda.is_available() and not on_zero_gpu() else "cpu")


def _bert_f1(candidates: list[str], references: list[str], language: Language) -> list[float]:
    from bert_score.utils import bert_cos_score_idf  # It loads torch and matplotlib.

    tokenizer, model = bert_encoder(language)
    weights = defaultdict(lambda: 1.0, {tokenizer.cls_token_id: 0.0, tokenizer.sep_token_id: 0.0})
    scores = bert_cos_score_idf(model, references, candidates, tokenizer, weights, batch_size=16, device=model.device)
    return scores[:, 2].nan_to_num().clamp(0, 1).tolist()


def bertscores(pairs: Sequence[Pair]) -> list[float]:
    """F1 for each pair; 0 where either side is blank."""
    scores = [0.0] * len(pairs)
    for language in sorted({pair.language for pair in pairs}):
        chosen = [
            i for i, p in enumerate(pairs) if p.language == language and p.candidate.strip() and p.reference.strip()
        ]
        if not chosen:
            continue
        spell = str.lower if language == "yue" else str  # bert-base-chinese knows no capital letters.
        candidates, references = (
            [spell(pairs[i].candidate) for i in chosen],
            [spell(pairs[i].reference) for i in chosen],
        )
        for index, score in zip(chosen, _bert_f1(candidates, references, language), strict=True):
            scores[index] = score
    return scores


def score_all(pairs: Sequence[Pair]) -> dict[str, float]:
    """The paper's Table 2 metrics, from 0 to 100."""
    scores = {
        "rouge_l": sum(map(rouge_l, pairs)) / len(pairs),
        "bleu_2": bleu(pairs, 2),
        "bleu_4": bleu(pairs, 4),
        "bertscore": sum(bertscores(pairs)) / len(pairs),
        "distinct_2": distinct_2([pair.candidate for pair in pairs]),
    }
    return {name: round(100 * score, 2) for name, score in scores.items()}
