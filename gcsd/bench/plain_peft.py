"""Our SFT against plain peft on the same dialogue, as that library's own users would train."""

import gc
from functools import partial

import torch
from peft import LoraConfig, get_peft_model

from gcsd.bench.measure import seconds
from gcsd.bench.options import Figures, Options
from gcsd.bench.training import step_timer
from gcsd.dialogue.session import Example, Session
from gcsd.dialogue.starter import starter_sessions
from gcsd.model.checkpoint import Manifest
from gcsd.model.context import Context
from gcsd.model.hub import local_folder
from gcsd.model.kernels import fast_dtype
from gcsd.model.layout import PROMPTED, Layout
from gcsd.model.policy import LORA_SCALE, Policy, load_base
from gcsd.model.vocabulary import Vocabulary
from gcsd.training.int8 import freeze_in_int8
from gcsd.training.settings import DEFAULT_RANK, TrainingSettings
from gcsd.training.sft import sft_backward
from gcsd.training.windows import make_windows

IGNORED = -100  # transformers' label for a token with no loss.
TURNS = 16  # On the 3B, peft in fp32 cannot hold a whole meeting in 24 GB.


def _ours(base: str, example: Example, steps: int) -> Figures:
    policy = Policy(Manifest(format=2, base=base, lora_rank=DEFAULT_RANK, layout=Layout(frame="script")), "auto")
    freeze_in_int8(policy, first_trained=0)
    windows, timed = make_windows([example], policy.vocabulary, policy.manifest.layout), step_timer(policy)
    best = min(timed(partial(sft_backward, policy, windows, TrainingSettings(), seed=0)) for _ in range(steps))
    return {"tokens": sum(window.tokens for window in windows), "turns_per_s": len(example.targets) / best}


def _peft(base: str, example: Example, steps: int, dtype: torch.dtype) -> Figures:
    """The chat template, with the board, the cards and the cues as text, and a loss on the replies alone."""
    lora = LoraConfig(r=DEFAULT_RANK, lora_alpha=LORA_SCALE * DEFAULT_RANK, target_modules="all-linear")
    model = get_peft_model(load_base(base, dtype), lora)
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=1e-6)
    whole = PROMPTED.replace(history_tokens=8192)
    [built] = Context(Vocabulary(local_folder(base)), whole, example.session).windows(example.targets)
    ids, places = torch.tensor([built.ids]), [place for target in built.targets for place in target.places]
    labels = torch.full_like(ids, IGNORED)
    labels[0, places] = ids[0, places]

    def step() -> None:
        model(input_ids=ids, labels=labels, use_cache=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return {"tokens": len(built.ids), "turns_per_s": len(example.targets) / min(seconds(step) for _ in range(steps))}


def _typical_meeting() -> Session:
    with_cards = sorted((s for s in starter_sessions("en", "dev") if s.activity), key=lambda s: len(s.turns))
    return with_cards[len(with_cards) // 2].before(TURNS)


def against_peft(options: Options) -> Figures:
    example = Example.whole(_typical_meeting())
    figures = {"ours": _ours(options.train_model, example, options.steps)}
    for name, dtype in (("peft fp32", torch.float32), ("peft bf16", torch.bfloat16)):
        if dtype in (torch.float32, fast_dtype()):
            gc.collect()
            theirs = _peft(options.train_model, example, options.steps, dtype)
            figures[name] = theirs | {"ours_over_theirs": figures["ours"]["turns_per_s"] / theirs["turns_per_s"]}
    return {"model": options.train_model, "turns": len(example.targets), **figures}
