"""The paper's cleaning rules. They apply to training only: what a user typed is stored as typed."""

import re
from collections import Counter
from dataclasses import dataclass

from gcsd.dialogue.session import Example, Turn
from gcsd.dialogue.text import one_line, word_gap

MAX_CHARACTERS = 1000

_MARKER = re.compile(r"\[(?:S|UNK|PAD|SEP|CLS|MASK)\]", re.IGNORECASE)
# Quotes and brackets are left alone, since they come in pairs.
_PUNCTUATION_RUN = re.compile(r"[.,!?;:~…。，！？；：、～]+([.,!?;:~…。，！？；：、～])")


@dataclass(frozen=True)
class Cleaned:
    example: Example
    raw_indices: tuple[int, ...]  # Where each cleaned turn began in the raw dialogue.
    counts: Counter[str]


def clean(example: Example) -> Cleaned:
    counts: Counter[str] = Counter()
    turns: list[Turn] = []
    raw_indices: list[int] = []
    targets: set[int] = set()
    transcribed = example.session.source == "real"
    for index, turn in enumerate(example.session.turns):
        text, markers = _MARKER.subn("", turn.dialogue)
        # Only a transcriber's marks: a typed "..." must reach training as it reaches the model in the room.
        text, runs = _PUNCTUATION_RUN.subn(r"\1", one_line(text)) if transcribed else (one_line(text), 0)
        counts.update({"markers removed": markers, "punctuation runs shortened": runs})
        if not text:
            counts["empty turns dropped"] += 1
            continue
        is_target = index in example.targets
        # A turn with a move of its own followed a silence.
        # Joining a target to a turn that is not one would either train on the second or lose the first.
        goes_on = turn.is_facilitator and not turn.move and turns and turns[-1].is_facilitator
        if goes_on and is_target == (len(turns) - 1 in targets):
            counts["facilitator turns joined"] += 1
            gap = word_gap(example.session.language)
            turns[-1] = Turn(speaker=turn.speaker, dialogue=turns[-1].dialogue + gap + text)
            continue
        if is_target:
            targets.add(len(turns))
        turns.append(turn.model_copy(update={"dialogue": text}))
        raw_indices.append(index)
    for index, turn in enumerate(turns):
        if len(turn.dialogue) > MAX_CHARACTERS:
            counts["long turns cut"] += 1
            turns[index] = turn.model_copy(update={"dialogue": turn.dialogue[:MAX_CHARACTERS]})
            targets.discard(index)  # It would teach the model to stop in mid-sentence.
    session = example.session.model_copy(update={"turns": tuple(turns), "branches": ()})
    return Cleaned(Example(session, frozenset(targets)), tuple(raw_indices), +counts)
