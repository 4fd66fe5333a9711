"""Guessing a reply's next token from the talk or the corpus's common phrases, so that one step can check several."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gcsd.dialogue.session import Language
from gcsd.dialogue.starter import last_sessions, starter_sessions
from gcsd.dialogue.text import word_gap
from gcsd.model.vocabulary import Vocabulary

CONTEXT = 3  # Tokens.
TURNS_READ = 2000  # Of each language. More would add little but time to load.
COMMON = 5  # Times that a token must have followed a context.
# A token that is read on a guess costs about a sixth of a step, and a right one saves part of a step.
WORTH_CHECKING = 0.4
MOST_GUESSES = 32
QUOTED = 0.5  # The chance that is assumed for the prompt's own sequel.


class Guess(NamedTuple):
    chance: float
    token: int


def likely_run(ids: Sequence[int], guesses: Callable[[list[int]], Iterable[Guess]]) -> Iterator[int]:
    """The best guess after `ids`, then the best after that, while all of them together are likely enough."""
    known, chance = list(ids), 1.0
    for _ in range(MOST_GUESSES):
        best = max(guesses(known), default=Guess(0, 0))
        if (chance := chance * best.chance) < WORTH_CHECKING:
            return
        known.append(best.token)
        yield best.token


def quotation(ids: Sequence[int], prompt: Sequence[int], words: int) -> list[Guess]:
    """What followed the reply's last two tokens when the prompt last had them: the rest of a name, or of a card.

    Ids from `words` up are speakers', which a model never writes.
    """
    for end in range(len(prompt) - 1, 1, -1) if len(ids) > 1 else ():
        if prompt[end - 1] == ids[-1] and prompt[end - 2] == ids[-2]:
            return [Guess(QUOTED, prompt[end])] if prompt[end] < words else []
    return []


class Phrasebook:
    def __init__(self, replies: Iterable[Sequence[int]] = ()) -> None:
        runs: Counter[tuple[int, ...]] = Counter()
        for ids in replies:
            for length in range(1, CONTEXT + 2):
                runs.update(zip(*(ids[start:] for start in range(length)), strict=False))
        common = sorted((count, run) for run, count in runs.items() if count >= COMMON and len(run) > 1)
        # The commonest ending of each context comes last, and so stays.
        self._likeliest = {run[:-1]: Guess(count / runs[run[:-1]], run[-1]) for count, run in common}

    @classmethod
    def of_starter(cls, vocabulary: Vocabulary, languages: Iterable[Language], script: bool) -> "Phrasebook":
        replies: list[str] = []
        for language in languages:
            sessions = last_sessions(language) if script else starter_sessions(language, "train")
            said = [turn.dialogue for session in sessions for turn in session.turns if turn.move][-TURNS_READ:]
            replies += [f"{word_gap(language)}{text}\n" for text in said] if script else said
        return cls(map(vocabulary.encode, replies))

    def guess(self, ids: Sequence[int]) -> list[Guess]:
        contexts = (tuple(ids[-length:]) for length in range(CONTEXT, 0, -1))
        return [self._likeliest[context] for context in contexts if context in self._likeliest][:1]
