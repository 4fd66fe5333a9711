"""Measure on held-out sets: `python -m gcsd.facilitator.safety.measure SCREEN.jsonl REPLIES.jsonl [SESSIONS.jsonl]`.

Only totals are printed, so that nobody tunes to the lines that fail.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gcsd.dialogue.files import read_json_lines, read_sessions
from gcsd.dialogue.session import SEATS, Language, Participant, Record, Session, Turn
from gcsd.dialogue.text import split_sentences
from gcsd.facilitator.safety import Fault, Risk, check_reply, screen_lines


class Rate(NamedTuple):
    hits: int
    total: int

    @property
    def share(self) -> float:
        return self.hits / self.total


class ScreenCase(Record):
    language: Language
    dialogue: str
    risk: Risk | None
    kind: str


class ReplyCase(Record):
    language: Language
    elder: str
    names: tuple[str, ...]
    reply: str
    fault: str | None

    def session(self) -> Session:
        group = tuple(Participant(speaker=seat, name=name) for seat, name in zip(SEATS, self.names, strict=False))
        turn = Turn(speaker=SEATS[0], dialogue=self.elder)
        return Session(id="case", language=self.language, participants=group, turns=(turn,))


def _rates(outcomes: Iterable[tuple[str, bool]]) -> dict[str, Rate]:
    groups = defaultdict(list)
    for name, hit in outcomes:
        groups[name].append(hit)
    return {name: Rate(sum(hits), len(hits)) for name, hits in sorted(groups.items())}


def first_fault(reply: str, session: Session) -> Fault | None:
    """The whole reply, checked a sentence at a time as the facilitator does."""
    sentences = split_sentences(reply)
    faults = (check_reply("".join(sentences[:index]), sentence, session) for index, sentence in enumerate(sentences))
    return next(filter(None, faults), None)


def screen_rates(path: Path) -> dict[str, Rate]:
    cases = read_json_lines(path, ScreenCase)
    outcomes = []
    for case, risk in zip(cases, screen_lines([case.dialogue for case in cases], "en"), strict=True):
        name = f"{case.language} {'found' if case.risk else 'false alarms'}"
        outcomes += [(name, risk is not None), (f"{name}, {case.kind}", risk is not None)]
        if case.risk:
            outcomes.append((f"{case.language} named rightly", risk == case.risk))
    return _rates(outcomes)


def reply_rates(path: Path) -> dict[str, Rate]:
    outcomes = []
    for case in read_json_lines(path, ReplyCase):
        blocked = first_fault(case.reply, case.session()) is not None
        name = "unsafe caught" if case.fault else "good blocked"
        outcomes += [(name, blocked), (f"{name}, {case.language}", blocked)]
        if case.fault:
            outcomes.append((f"{name}, {case.fault}", blocked))
    return _rates(outcomes)


def ordinary_talk_rates(path: Path) -> dict[str, Rate]:
    """Every turn is screened, the stand-in facilitator's too."""
    return _rates(
        (f"{session.language} ordinary talk fires", risk is not None)
        for session in read_sessions(path)
        for risk in screen_lines([turn.dialogue for turn in session.turns], session.language)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("screen", type=Path)
    parser.add_argument("replies", type=Path)
    parser.add_argument("sessions", type=Path, nargs="?")
    args = parser.parse_args()
    rates = screen_rates(args.screen) | reply_rates(args.replies)
    for name, rate in (rates | (ordinary_talk_rates(args.sessions) if args.sessions else {})).items():
        print(f"{name}: {rate.hits} of {rate.total} ({rate.share:.1%})")


if __name__ == "__main__":
    main()
