"""What each part of the method adds: held-out loss without it, paired by seed and by meeting.

No real meetings can be shipped, so those of one finishing stage stand in for them, and another stage's are held out.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gcsd.bench.options import Figures
from gcsd.bench.states import reply_loss
from gcsd.bench.trials import trial
from gcsd.dialogue.session import Language, Session
from gcsd.dialogue.starter import finishing_stage
from gcsd.dialogue.state import states_over_time
from gcsd.engines.loading import load_local
from gcsd.evaluation.contestants import random_plan
from gcsd.facilitator.facilitator import turn_seed
from gcsd.training.collected import Collected
from gcsd.training.lessons import Lesson
from gcsd.training.request import Request, make_recipe
from gcsd.wording import notice

AS_REAL, HELD_OUT = 5, 6
SETTINGS = {"epochs": 1, "min_steps": 0, "batch_turns": 4, "learning_rate": 1e-3, "replay": 0, "mrpo_steps": 0}
UNMEASURED = {"check_tokens": 0, "judged_tokens": 0, "shown_replies": 0}
MRPO_STEPS = 10
RESAMPLES = 5000

Losses = dict[str, list[float]]  # For each variant, one for each held-out meeting.


def _unplanned(session: Session, seed: int) -> Session:
    """Its turns under cues drawn by chance. A card's turn keeps its cue, which holds the words that it reads out."""
    turns = list(session.turns)
    for index, turn in enumerate(turns):
        if turn.is_facilitator and not turn.card:
            plan = random_plan(session.before(index), turn_seed(seed, session.before(index)))
            turns[index] = turn.replace(move=plan.move, to=plan.to)
    return session.replace(turns=turns)


def _losses(model: str, meetings: Sequence[Session], cued: Sequence[Session]) -> list[float]:
    writer = load_local(model, (), lambda text: None)
    return [reply_loss(writer, shown, states_over_time(own)) for own, shown in zip(meetings, cued, strict=True)]


def losses_for_seed(base: str, language: Language, tokens: int, seed: int) -> Losses:
    """`sft` is the whole of SFT. The others leave one part out of it, or add MRPO."""
    held_out = finishing_stage(HELD_OUT, language)
    lessons = [Lesson.whole(session.replace(source="real")) for session in finishing_stage(AS_REAL, language)]
    real = Collected(lessons, Counter())
    variants: dict[str, dict[str, object]] = {
        "with_mrpo": {"mrpo_steps": MRPO_STEPS},
        "no_simulated_stage": {"simulated_stage": False, "token_budget": tokens // 2},  # The second stage's share.
        "no_state_model": {"soft_prompt": "none"},
        "no_csfal": {"gamma_csfal": 0},
    }
    losses = {}
    for name, own in variants.items():
        notice(f"Seed {seed}: {name}…")
        changes = {**SETTINGS, **UNMEASURED, "seed": seed, "token_budget": tokens, **own}
        recipe = make_recipe(Request(base, starter=(language,), keep_sft=True, changes=changes), real)
        with trial(recipe) as run:
            losses[name] = _losses(run.name, held_out, held_out)
            if recipe.settings.mrpo_steps:
                losses["sft"] = _losses(f"{run.name}-sft", held_out, held_out)
                losses["no_planner"] = _losses(f"{run.name}-sft", held_out, [_unplanned(s, seed) for s in held_out])
    return losses


def summarise(by_seed: Sequence[Losses]) -> Figures:
    """Each variant's loss less `sft`'s, with a 95% interval from resampling both seeds and meetings."""
    full = np.array([losses["sft"] for losses in by_seed])  # [seeds, meetings]
    draws = np.random.default_rng(0)
    seeds, meetings = (draws.multinomial(size, np.full(size, 1 / size), RESAMPLES) / size for size in full.shape)
    figures: Figures = {"seeds": len(full), "meetings": full.shape[1], "sft_loss": float(full.mean())}
    for name in (name for name in by_seed[0] if name != "sft"):
        gaps = np.array([losses[name] for losses in by_seed]) - full
        low, high = np.percentile(np.einsum("rs,sm,rm->r", seeds, gaps, meetings), [2.5, 97.5])
        figures[name] = {"minus_sft": float(gaps.mean()), "low": float(low), "high": float(high)}
    return figures
