"""From ten rewrites to the retrained facilitator's first reply."""

import time

from gcsd.bench.measure import peak_memory
from gcsd.bench.options import Figures, Options
from gcsd.bench.replies import plain_reply
from gcsd.bench.serving import load
from gcsd.bench.trials import trial
from gcsd.bench.workload import meetings
from gcsd.dialogue.session import Branch, Language, Session
from gcsd.facilitator.facilitator import Facilitator
from gcsd.model.checkpoint import find_model
from gcsd.training.collected import select
from gcsd.training.request import Request, make_recipe

REWRITES = 10


def rewritten(language: Language) -> Session:
    """A meeting's first replies stand for a clinician's words, each in place of a reply from other meetings."""
    meeting, *others = meetings("train", language, cards=True)
    worse = (turn.dialogue for other in others for turn in other.turns if turn.is_facilitator)
    places = [index for index, turn in enumerate(meeting.turns) if turn.is_facilitator]
    turns, branches = list(meeting.turns[: places[REWRITES - 1] + 1]), []
    for place in places[:REWRITES]:
        old = turns[place].replace(dialogue=next(worse), source="model", reply_id=f"old{place}")
        turns[place] = turns[place].replace(source="clinician", reply_id=f"new{place}")
        branches.append(Branch(after=place, turns=(old,)))
    return meeting.replace(id="rewritten", turns=turns, branches=branches, source="collected", split=None)


def quick(options: Options) -> Figures:
    """In Cantonese where the model speaks it, since that takes more tokens."""
    manifest, start = find_model(options.model).manifest, time.perf_counter()
    session = rewritten("yue" if manifest and "yue" in manifest.languages else "en")
    with peak_memory() as peak:
        recipe = make_recipe(Request(options.model, "quick"), select([session], [], []))
        with trial(recipe) as run:
            training_gb, result = peak.gigabytes, run.status().result
            writer = load(run.name)
            Facilitator("bench", writer).reply(session.before(len(session.turns) - 1), seed=0)
    took, plain = time.perf_counter() - start, plain_reply(writer, options.history)["whole_reply_s"]
    assert result
    return {
        "language": session.language,
        "rewrites": recipe.usable_turns,
        "rejected": recipe.rejected_turns,
        "loss_on_rewrites": {"before": result.before.trained_loss, "after": result.after.trained_loss},
        "held_out_loss": {"before": result.before.held_out_loss, "after": result.after.held_out_loss},
        "to_first_reply_s": took,
        "plain_reply_s": plain,
        "in_plain_replies": took / plain,
        "training_peak_gb": training_gb,
    }
