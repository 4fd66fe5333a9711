"""Guessing a reply's next tokens from the talk or the corpus's common phrases, so that one step can check several."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

from gcsd.dialogue.session import Language
from gcsd.dialogue.starter import last_sessions, starter_sessions
from gcsd.dialogue.text import word_gap
from gcsd.model.vocabulary import Vocabulary

CONTEXT = 3  # Tokens.
TURNS_READ = 2000  # Of each language. More would add little but time to load.
COMMON = 5  # Times that a token must have followed a context.
# The first guess adds about a quarter to a step and each other a tenth. A right one saves a whole step.
WORTH_CHECKING = 0.35
MOST_GUESSES = 4
MOST_QUOTED = 3


def quotation(ids: Sequence[int], prompt: Sequence[int], words: int) -> list[int]:
    """What followed the reply's last two tokens when the prompt last had them: the rest of a name, or of a card.

    Ids from `words` up are speakers', which a model never writes.
    """
    for end in range(len(prompt) - 1, 1, -1) if len(ids) > 1 else ():
        if prompt[end - 1] == ids[-1] and prompt[end - 2] == ids[-2]:
            return list(takewhile(lambda token: token < words, prompt[end : end + MOST_QUOTED]))
    return []


class Phrasebook:
    def __init__(self, replies: Iterable[Sequence[int]] = ()) -> None:
        runs: Counter[tuple[int, ...]] = Counter()
        for ids in replies:
            for length in range(1, CONTEXT + 2):
                runs.update(zip(*(ids[start:] for start in range(length)), strict=False))
        common = sorted((count, run) for run, count in runs.items() if count >= COMMON and len(run) > 1)
        # The commonest ending of each context comes last, and so stays.
        self._likeliest = {run[:-1]: (run[-1], count / runs[run[:-1]]) for count, run in common}

    @classmethod
    def of_starter(cls, vocabulary: Vocabulary, languages: Iterable[Language], script: bool) -> "Phrasebook":
        replies: list[str] = []
        for language in languages:
            sessions = last_sessions(language) if script else starter_sessions(language, "train")
            said = [turn.dialogue for session in sessions for turn in session.turns if turn.move][-TURNS_READ:]
            replies += [f"{word_gap(language)}{text}\n" for text in said] if script else said
        return cls(map(vocabulary.encode, replies))

    def guess(self, ids: Sequence[int]) -> list[int]:
        known, chance = list(ids), 1.0
        for _ in range(MOST_GUESSES):
            contexts = (tuple(known[-length:]) for length in range(CONTEXT, 0, -1))
            token, share = next(filter(None, map(self._likeliest.get, contexts)), (0, 0.0))
            if (chance := chance * share) < WORTH_CHECKING:
                break
            known.append(token)
        return known[len(ids) :]
