"""Refit classifiers: `python -m gcsd.facilitator.safety.fit [screen] [check] [upset] [needs] [board]`."""

import argparse

from gcsd.facilitator.needs import KINDS
from gcsd.facilitator.orientation import TOPICS
from gcsd.facilitator.safety.check import LEARNED_FAULTS
from gcsd.facilitator.safety.classifier import weights_path
from gcsd.facilitator.safety.examples import (
    HARMLESS,
    comforted_lines,
    corpus_lines,
    corpus_replies,
    lines_in_meetings,
    lot,
    written_examples,
    written_talk,
)
from gcsd.facilitator.safety.kinds import RISKS
from gcsd.facilitator.safety.learning import HELD_OUT, Task, fit
from gcsd.facilitator.safety.noise import Listener, Typist


def screen() -> Task:
    written, talk = written_examples("lines"), corpus_lines()
    typist = Typist([example for example in written + talk if lot(example) >= HELD_OUT])
    return Task(
        list(RISKS),
        written,
        false_alarms=(0.055, 0.09),
        plenty=talk,
        drawn=900,
        vary=typist,
        alone_margin=2,
        mined=lines_in_meetings() + written_talk(),
        second_opinion=True,
    )


def check() -> Task:
    written, replies = written_examples("replies"), corpus_replies()
    listener = Listener(written + replies)
    # After a line about forbidden food or tablets, any short reply looks a little like advice.
    return Task(
        LEARNED_FAULTS,
        written,
        false_alarms=(0.06, 0.07),
        plenty=replies,
        drawn=1600,
        epochs=3,
        vary=listener,
        context_margin=2.5,
    )


def upset() -> Task:
    """Comfort that nobody needs derails the talk, so few false alarms are allowed."""
    comforted, calm = comforted_lines()
    held = [example._replace(sets_threshold=True) for example in calm if lot(example) < HELD_OUT]
    plenty = [example for example in calm if lot(example) >= HELD_OUT]
    written = written_examples("upset") + comforted + held
    return Task(["upset"], written, false_alarms=(0.01, 0.01), plenty=plenty, drawn=1000, epochs=2)


def needs() -> Task:
    """Its odds are added to a facilitator's own, so its thresholds are only for the report."""
    return Task(KINDS, written_examples("needs"), false_alarms=(0.1, 0.1), epochs=3)


def board() -> Task:
    """Its chances are used as they are, so its thresholds are only for the report."""
    asks_nothing = (HARMLESS, "memory", "enjoy", "settle")  # Lines of other kinds may well ask for the day.
    remarks = [example for example in written_examples("needs") if example.label in asks_nothing]
    plenty = [example._replace(label=HARMLESS) for example in remarks]
    return Task(TOPICS, written_examples("board"), false_alarms=(0.1, 0.1), plenty=plenty, drawn=900, epochs=3)


TASKS = {"screen": screen, "check": check, "upset": upset, "needs": needs, "board": board}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=TASKS)
    for name in parser.parse_args().names:
        fit(TASKS[name]()).save(weights_path(name))


if __name__ == "__main__":
    main()
