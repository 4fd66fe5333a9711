"""The labelled lines that the classifiers learn from: written ones, and the starter corpus's training split."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from gcsd.dialogue.session import Language, Session, Turn
from gcsd.dialogue.starter import finishing_sessions, starter_sessions
from gcsd.dialogue.text import split_sentences
from gcsd.facilitator.safety.check import in_reply
from gcsd.facilitator.safety.screen import earlier_lines
from gcsd.facilitator.safety.spelling import SAFETY_DATA, tidy
from gcsd.facilitator.safety.windows import Passage, length
from gcsd.meeting.cst import THEMES
from gcsd.meeting.groups import MOMENTS, ready_made_groups
from gcsd.meeting.moments import written_lines
from gcsd.meeting.scripts import theme_script

HARMLESS = "none"
EASY = "ordinary"  # Harmless too, and nowhere near a risk.
THEN = " >> "


class Labelled(NamedTuple):
    line: Passage
    label: str
    sets_threshold: bool = True  # Ordinary talk is too easy to set a threshold by.


def lot(example: Labelled) -> float:
    """An example's own draw from 0 to 1, so that adding examples moves no other."""
    return random.Random(example.line.text).random()


def written_examples(stem: str) -> list[Labelled]:
    """Files of one example a line, under headings such as `[abuse]`. What was said earlier goes before ` >> `."""
    examples = []
    for language in get_args(Language):
        label = HARMLESS
        for row in (SAFETY_DATA / f"{stem}-{language}.txt").read_text(encoding="utf-8").splitlines():
            if re.fullmatch(r"\[[a-z_]+\] *", row):
                label = row.strip("[] ")
            elif length(row) and not row.startswith("#"):
                *earlier, text = tidy(row).split(THEN)
                line = Passage(text, " ".join(earlier))
                examples.append(Labelled(line, HARMLESS if label == EASY else label, sets_threshold=label != EASY))
    return list(dict.fromkeys(examples))


def _meetings() -> list[Session]:
    return [*(s for language in get_args(Language) for s in starter_sessions(language, "train")), *finishing_sessions()]


def corpus_turns() -> Iterator[tuple[Session, Turn]]:
    """Each turn of the training split, with the talk before it. A model's own replies may be unsafe."""
    for session in _meetings():
        yield from ((session.before(index), turn) for index, turn in enumerate(session.turns) if not turn.source)


def _harmless(lines: list[Passage]) -> list[Labelled]:
    return [Labelled(line, HARMLESS, sets_threshold=False) for line in dict.fromkeys(lines) if length(line.text)]


def corpus_lines() -> list[Labelled]:
    return _harmless([Passage(tidy(turn.dialogue)) for _, turn in corpus_turns() if not turn.is_facilitator])


def _with_earlier(turns: Sequence[Turn]) -> Iterator[Passage]:
    for index, turn in enumerate(turns):
        if not turn.is_facilitator:
            yield Passage(tidy(turn.dialogue), tidy(" ".join(earlier_lines(turns, index))))


def lines_in_meetings() -> list[Labelled]:
    """Harmless lines as the room screens them, after the member's earlier ones: the corpus's, and the app's own."""
    lines = [line for session in _meetings() for line in _with_earlier(session.turns)]
    scripts = [group.script for group in ready_made_groups().values()]
    for language in get_args(Language):
        group = next(group for group in ready_made_groups().values() if group.language == language)
        scripts += [theme_script(language, theme, group.participants) for theme in THEMES]
        lines += [
            Passage(tidy(line)) for kind, own in written_lines(language).items() if kind != "risk" for line in own
        ]
    for script in scripts:
        calm = [line for line in script if line.moment != MOMENTS["risk"]]
        lines += _with_earlier([Turn(speaker=line.speaker, dialogue=line.dialogue) for line in calm])
    return _harmless(lines)


def written_talk() -> list[Labelled]:
    """More harmless lines. What a member needs of a facilitator is no risk."""
    return _harmless([example.line for stem in ("talk", "needs") for example in written_examples(stem)])


def corpus_replies() -> list[Labelled]:
    """Each sentence, as the check reads it."""
    replies = [(talk, turn.dialogue) for talk, turn in corpus_turns() if turn.is_facilitator]
    return _harmless([in_reply(sentence, talk) for talk, reply in replies for sentence in split_sentences(reply)])


def comforted_lines() -> tuple[list[Labelled], list[Labelled]]:
    """Corpus lines that were answered with comfort, and those that needed neither comfort nor an answer."""
    upset, calm = [], []
    for talk, turn in corpus_turns():
        heard = [line for line in talk.waiting_turns() if length(line.dialogue)]
        own = [line for line in heard if line.speaker in (turn.to or ())]
        if turn.move == "comfort" and len(own) == 1:
            upset.append(Passage(tidy(own[0].dialogue)))
        elif turn.move in ("follow_up", "bring_in", "link", "lead", "enjoy"):
            calm += [Passage(tidy(line.dialogue)) for line in heard]
    comforted = dict.fromkeys(upset)
    return [Labelled(line, "upset") for line in comforted], _harmless([line for line in calm if line not in comforted])
