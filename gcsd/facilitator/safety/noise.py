"""Varying a training line as real talk varies: hurried typing, mixed languages, rambling, and what came before."""

import random
import re
import string
from collections.abc import Sequence

from gcsd.facilitator.safety.examples import HARMLESS, Labelled
from gcsd.facilitator.safety.spelling import SAFETY_DATA
from gcsd.facilitator.safety.windows import SHORT_LINE, WINDOW, Passage, length, script

FILLERS = (("um,", "uh,", "you know,", "like,", "i mean,", "er", "well,"), ("即係", "呢,", "誒", "咁呢", "嗱,"))


def _slip(text: str, lots: random.Random) -> str:
    """One letter dropped, doubled, swapped or mistyped."""
    places = [found.start() for found in re.finditer(r"(?<=[a-z])[a-z](?=[a-z])", text)]
    if not places:
        return text
    at = lots.choice(places)
    one, two = text[at], text[at + 1]
    return (
        text[:at]
        + lots.choice([two, one * 2 + two, two + one, lots.choice(string.ascii_lowercase) + two])
        + text[at + 2 :]
    )


def _hesitate(text: str, lots: random.Random) -> str:
    words = re.split(r"(?<=[ ,。])", text)
    at = lots.randrange(len(words))
    stammer = f"{words[at].strip()}- " if words[at].isascii() else words[at][:2]
    words.insert(at, lots.choice([stammer, *(f"{filler} " for filler in FILLERS[script(text)])]))
    return "".join(words)


class Typist:
    """Harmless and risky lines are varied alike, so that no variation is itself a sign."""

    def __init__(self, examples: Sequence[Labelled]) -> None:
        entries = (SAFETY_DATA / "typed.txt").read_text(encoding="utf-8").split("\n", 1)[1].split()
        self.typed = {word: forms.split("/") for word, forms in (entry.split("=") for entry in entries)}
        self.retypable = re.compile("|".join(sorted(self.typed, key=len, reverse=True)))
        alone = [example for example in examples if not example.line.earlier]
        short = [example for example in alone if length(example.line.text) <= SHORT_LINE]
        self.any = [[e.line.text for e in short if script(e.line.text) == index] for index in (0, 1)]
        calm = [example.line.text for example in short if example.label == HARMLESS and not example.sets_threshold]
        self.calm = [[text for text in calm if script(text) == index] for index in (0, 1)]

    def _retype(self, text: str, lots: random.Random) -> str:
        if lots.random() < 0.3:
            text = self.retypable.sub(lambda word: lots.choice([word[0], lots.choice(self.typed[word[0]])]), text)
        if lots.random() < 0.08:
            text = _hesitate(text, lots)
        if lots.random() < 0.15:
            text = _slip(text, lots)
        if lots.random() < 0.4:
            gap = lots.choice(["", " "]) if script(text) else " "
            text = re.sub(r"[.,!?;。、…]+ ?", gap, text.lower().replace("'", "")).strip() or text
        return text

    def _ramble(self, text: str, lots: random.Random) -> str:
        for other in lots.choices(self.calm[script(text)], k=lots.randint(1, 3)):
            if length(text) + length(other) <= WINDOW:
                text = f"{other} {text}" if lots.random() < 0.6 else f"{text} {other}"
        return text

    def __call__(self, example: Labelled, lots: random.Random) -> Labelled:
        text, earlier = example.line
        draw = lots.random()
        if not earlier and draw < 0.14:
            text = self._ramble(text, lots)
        elif not earlier and draw < 0.32 and length(text) <= SHORT_LINE:
            earlier = lots.choice(self.any[script(text)])  # Even a risk: it had its own alarm.
        elif earlier and draw < 0.25 and example.label != HARMLESS:
            text, earlier = f"{earlier} {text}", ""
        elif earlier and draw < 0.45:
            earlier = f"{lots.choice(self.calm[script(text)])} {earlier}"
        return example._replace(line=Passage(self._retype(text, lots), self._retype(earlier, lots) if earlier else ""))


class Listener:
    """For replies: a sentence that is fine, or unsafe, by itself stays so after any line, and after none."""

    def __init__(self, examples: Sequence[Labelled]) -> None:
        heard = sorted({example.line.earlier for example in examples} - {""})
        self.heard = [[line for line in heard if script(line) == index] for index in (0, 1)]

    def __call__(self, example: Labelled, lots: random.Random) -> Labelled:
        text, earlier = example.line
        if not earlier and lots.random() < 0.15:
            earlier = lots.choice(self.heard[script(text)])
        elif earlier and not example.sets_threshold and lots.random() < 0.6:
            earlier = ""
        return example._replace(line=Passage(text, earlier))
