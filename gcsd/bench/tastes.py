"""Whether retraining picks up a rater's taste: judge, retrain by each method, and count it in replies to new talk."""

import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, groupby

from gcsd.bench.options import Figures
from gcsd.bench.raters import TASTES, Moment, Taste, judge
from gcsd.bench.trials import trial
from gcsd.dialogue.plan import describe_turn
from gcsd.dialogue.session import Language
from gcsd.dialogue.starter import Split, starter_sessions
from gcsd.engines import load_writer
from gcsd.engines.onnx.runner import LANES
from gcsd.engines.writer import CutOff, Steer
from gcsd.facilitator import craft
from gcsd.facilitator.facilitator import turn_seed
from gcsd.training.agreement import change, share
from gcsd.training.collected import Collected
from gcsd.training.request import Request, make_recipe
from gcsd.wording import notice

MOMENTS_PER_DIALOGUE = 4


@dataclass(frozen=True)
class Experiment:
    model: str
    language: Language = "en"
    tastes: Sequence[str] = tuple(TASTES)
    methods: Sequence[str] = ("dpo",)  # Each is set against the old model, and against learning from winners alone.
    judgements: int = 100
    noise: float = 0.15
    fresh: int = 120  # Replies counted.
    preset: str = "standard"
    seed: int = 0
    changes: dict[str, object] = field(default_factory=dict)  # To the preset's settings.


def moments(language: Language, split: Split, count: int, seed: int) -> list[Moment]:
    """The first few answers to elders in each dialogue, which have least to read."""
    sessions = starter_sessions(language, split)
    each = max(MOMENTS_PER_DIALOGUE, -(-count // len(sessions)))
    found = []
    for session in random.Random(seed).sample(sessions, len(sessions)):
        turns = session.turns
        answers = [i for i in range(1, len(turns)) if turns[i].is_facilitator and not turns[i - 1].is_facilitator]
        found += [Moment(session, index) for index in answers[:each]]
    return found[:count]


def first_drafts(model: str, asked: Sequence[Moment], seed: int, unlike: Sequence[str] = ()) -> list[str]:
    """Under the dialogue's own cue, and with no check, so that nothing but the weights differs between models.

    Each leaves its reply in `unlike`, as the second of a pair does in the room.
    """
    writer = load_writer(model)

    def draft(place: int) -> str:
        moment, steer = asked[place], Steer(tried=tuple(unlike[place : place + 1]))
        pieces: list[str] = []
        plan = describe_turn(moment.session, moment.index)
        with suppress(CutOff):
            pieces.extend(writer.write(moment.talk, plan, turn_seed(seed, moment.talk) >> 1, steer))
        return "".join(pieces).strip()

    # Dialogues share the model's steps. Within one, each turn goes on from what the last one read.
    dialogues = [[*places] for _, places in groupby(range(len(asked)), lambda place: asked[place].session.id)]
    with ThreadPoolExecutor(LANES) as threads:
        return list(chain.from_iterable(threads.map(lambda places: [*map(draft, places)], dialogues)))


def _retrained_drafts(
    experiment: Experiment, method: str, collected: Collected, asked: Sequence[Moment]
) -> tuple[list[str] | None, Figures]:
    """No drafts if the judgements give this method nothing to learn."""
    changes = {"seed": experiment.seed, "shown_replies": 0, "mrpo_steps": 0, **experiment.changes, "contrast": method}
    recipe = make_recipe(Request(experiment.model, experiment.preset, changes=changes), collected)
    figures: Figures = {"usable_turns": recipe.usable_turns, "rejected_turns": recipe.rejected_turns}
    if not recipe.usable_turns:
        return None, figures
    with trial(recipe) as run:
        if result := run.status().result:
            figures["held_out_loss"] = {"before": result.before.held_out_loss, "after": result.after.held_out_loss}
        return first_drafts(run.name, asked, experiment.seed), figures


def _figures(taste: Taste, asked: Sequence[Moment], drafts: list[str], rivals: dict[str, list[str]]) -> Figures:
    def follows(replies: list[str]) -> list[bool]:
        return [bool(reply) and taste.likes(reply, m.talk) for reply, m in zip(replies, asked, strict=True)]

    talks = [moment.session.id for moment in asked]
    faulty = [
        not reply or any(craft.faults(reply, m.talk, describe_turn(m.session, m.index)))
        for reply, m in zip(drafts, asked, strict=True)
    ]
    return {
        "follows_taste": share(follows(drafts), talks).model_dump(),
        **{f"against_{name}": change(follows(theirs), follows(drafts), talks) for name, theirs in rivals.items()},
        "faulty": share(faulty, talks).model_dump(),
        "replies": drafts,
    }


def run_experiment(experiment: Experiment) -> Iterator[Figures]:
    """The talk that replies are counted on, and then the figures for each taste and model as they are known."""
    make_recipe(Request(experiment.model, experiment.preset, changes=experiment.changes))  # Refuses a wrong setting.
    judged = moments(experiment.language, "train", experiment.judgements, experiment.seed)
    fresh = moments(experiment.language, "dev", experiment.fresh, experiment.seed)
    yield {"model": experiment.model, "moments": [{"id": m.session.id, "turn": m.index + 1} for m in fresh]}
    notice("Writing the replies to be judged…")
    left = first_drafts(experiment.model, judged, experiment.seed + 1)
    compared = not all(TASTES[name].by_low_scores for name in experiment.tastes)
    right = first_drafts(experiment.model, judged, experiment.seed + 2, unlike=left) if compared else left
    offers = list(zip(judged, zip(left, right, strict=True), strict=True))
    old = first_drafts(experiment.model, fresh, experiment.seed)
    for name in experiment.tastes:
        taste, rivals = TASTES[name], {"old": old}
        yield {"taste": name, "method": "old", **_figures(taste, fresh, old, {})}
        collected = judge(taste, offers, experiment.noise, random.Random(f"{experiment.seed}/{name}"))
        for method in dict.fromkeys(("winners", *experiment.methods)):
            notice(f"Retraining on {name} by {method}…")
            drafts, learned = _retrained_drafts(experiment, method, collected, fresh)
            yield {"taste": name, "method": method, **learned, **_figures(taste, fresh, drafts or old, rivals)}
            rivals.setdefault("winners", drafts or old)
