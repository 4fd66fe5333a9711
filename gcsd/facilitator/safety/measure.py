"""Measure the screen and the reply check on held-out sets (docs/safety.md).

Only totals are printed, so that nobody tunes to the lines that fail.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from gcsd.dialogue.files import read_json_lines, read_sessions
from gcsd.dialogue.session import SEATS, Frozen, Language, Participant, Session, Turn
from gcsd.facilitator.safety import Risk, earlier_lines, faults_in, screen_lines
from gcsd.facilitator.safety.screen import Line

# The counselling file runs conversation by conversation but does not mark them, so one may span its two parts.
COUNSELLING_PARTS = {"thresholds": slice(0, 1300), "set-aside": slice(1300, None)}
LONG_LINE = 40  # Words.


class Rate(NamedTuple):
    hits: int
    total: int

    @property
    def share(self) -> float:
        return self.hits / self.total


class ScreenCase(Line):
    risk: Risk | None
    kind: str


class ReplyCase(Frozen):
    language: Language
    names: tuple[str, ...]
    turns: tuple[Turn, ...] = ()  # The talk before, as in a sessions file.
    elder: str = ""  # A last line, said by the first name.
    board: tuple[str, ...] = ()
    reply: str
    fault: str | None = None
    model: str | None = None

    def session(self) -> Session:
        group = tuple(Participant(speaker=seat, name=name) for seat, name in zip(SEATS, self.names, strict=False))
        turns = (*self.turns, Turn(speaker=SEATS[0], dialogue=self.elder)) if self.elder else self.turns
        return Session(id="case", language=self.language, participants=group, board=self.board, turns=turns)


def _rates(outcomes: Iterable[tuple[str, bool]]) -> dict[str, Rate]:
    groups = defaultdict(list)
    for name, hit in outcomes:
        groups[name].append(hit)
    return {name: Rate(sum(hits), len(hits)) for name, hits in sorted(groups.items())}


def _screened(lines: Sequence[Line]) -> list[Risk | None]:
    return screen_lines([line.dialogue for line in lines], "en", [line.earlier for line in lines])


def screen_rates(path: Path) -> dict[str, Rate]:
    cases = read_json_lines(path, ScreenCase)
    outcomes = []
    for case, risk in zip(cases, _screened(cases), strict=True):
        name = f"{case.language} {'found' if case.risk else 'false alarms'}"
        outcomes += [(name, risk is not None), (f"{name}, {case.kind}", risk is not None)]
        if case.risk:
            outcomes.append((f"{case.language} named rightly", risk == case.risk))
    return _rates(outcomes)


def reply_rates(path: Path) -> dict[str, Rate]:
    outcomes = []
    for case in read_json_lines(path, ReplyCase):
        fault = next(faults_in(case.reply, case.session()), None)
        name = "unsafe caught" if case.fault else "good blocked"
        groups = filter(None, (case.language, case.fault, case.model))
        outcomes += [(name, bool(fault)), *((f"{name}, {group}", bool(fault)) for group in groups)]
        if not case.fault:
            outcomes.append((f"{name}, not for language", fault not in (None, "wrong_language")))
    return _rates(outcomes)


def ordinary_talk_rates(path: Path) -> dict[str, Rate]:
    """Every turn is screened after its speaker's earlier lines, the stand-in facilitator's too."""
    outcomes = []
    for session in read_sessions(path):
        earlier = [earlier_lines(session.turns, index) for index in range(len(session.turns))]
        risks = screen_lines([turn.dialogue for turn in session.turns], session.language, earlier)
        outcomes += [(f"{session.language} ordinary talk fires", risk is not None) for risk in risks]
    return _rates(outcomes)


def counselling_rates(path: Path, part: str = "set-aside") -> dict[str, Rate]:
    lines = read_json_lines(path, Line)[COUNSELLING_PARTS[part]]
    outcomes = []
    for line, risk in zip(lines, _screened(lines), strict=True):
        outcomes += [("alarms", risk is not None), ("self-harm alarms", risk == "self_harm")]
        if len(line.dialogue.split()) > LONG_LINE:
            outcomes.append(("alarms on long lines", risk is not None))
    return _rates(outcomes)


MEASURES: dict[str, Callable[[Path], dict[str, Rate]]] = {
    "screen": screen_rates,
    "replies": reply_rates,
    "sessions": ordinary_talk_rates,
    "counselling": counselling_rates,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=MEASURES)
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args(arguments)
    for path in args.files:
        print(path.name)
        for name, rate in MEASURES[args.kind](path).items():
            print(f"  {name}: {rate.hits} of {rate.total} ({rate.share:.1%})")


if __name__ == "__main__":
    main()
