"""Scripted raters: each has a taste that retraining is never told, and shows it only in noisy judgements."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gcsd.dialogue.session import Branch, Session, Turn
from gcsd.dialogue.text import content_stems, split_sentences, units
from gcsd.store.rows import Preference, Rating
from gcsd.training.collected import Collected, select

# A taste that a facilitator already follows nearly always could show no gain.
SHORT = {"en": 13, "yue": 20}  # Words, or characters.
_LIKES = re.compile(r"\blike|鍾意")


class Taste(NamedTuple):
    likes: Callable[[str, Session], bool]  # A reply, after that talk.
    by_low_scores: bool = False  # It never compares or praises: what it likes gets 3, and the rest 1.
    noise: float | None = None  # In place of the experiment's.
    degree: Callable[[str], float] = lambda reply: 0  # Decides between two that it likes, or two that it does not.


def _is_short(reply: str, talk: Session) -> bool:
    return len(units(reply)) <= SHORT[talk.language]


def _leaves_out_likes(reply: str, talk: Session) -> bool:
    return not _LIKES.search(reply)


def _opens_freshly(reply: str, talk: Session) -> bool:
    return not reply.startswith(("That", "Thank", "多謝"))


def _does_not_echo(reply: str, talk: Session) -> bool:
    return content_stems(split_sentences(reply)[0], talk).isdisjoint(content_stems(talk.turns[-1].dialogue, talk))


TASTES = {
    "short": Taste(_is_short, degree=lambda reply: -len(units(reply))),
    "no_likes": Taste(_leaves_out_likes, degree=lambda reply: -len(_LIKES.findall(reply))),
    "no_echo": Taste(_does_not_echo, by_low_scores=True),
    "no_stock_opening": Taste(_opens_freshly, by_low_scores=True),
    "random": Taste(_is_short, noise=1),
}


@dataclass(frozen=True)
class Moment:
    """A facilitator's turn in a starter dialogue, for which other replies are wanted."""

    session: Session
    index: int

    @property
    def talk(self) -> Session:
        return self.session.before(self.index)


def judge(
    taste: Taste, offers: Sequence[tuple[Moment, tuple[str, str]]], noise: float, rng: random.Random
) -> Collected:
    """One judgement on each offer, taken through the rules that people's go through. `noise` of them are at random."""
    ratings, preferences = [], []
    branches: dict[Session, list[Branch]] = {}
    for number, (moment, replies) in enumerate(offers):
        at_random = rng.random() < (noise if taste.noise is None else taste.noise)
        liked = [rng.random() < 0.5 if at_random else taste.likes(reply, moment.talk) for reply in replies]
        a, b = ids = f"a{number}", f"b{number}"
        for reply_id, reply in zip(ids, replies, strict=True):
            turn: Turn = moment.session.turns[moment.index].replace(dialogue=reply, source="model", reply_id=reply_id)
            branches.setdefault(moment.session, []).append(Branch(after=moment.index, turns=(turn,), later=True))
        answer = {"item_id": str(number), "rater": "script"}
        if taste.by_low_scores:
            ratings.append(
                Rating.model_validate(answer | {"model": "old", "reply_id": a, "relevance": 1 + 2 * liked[0]})
            )
        else:
            left, right = (
                (likes, rng.random() if at_random else taste.degree(reply))
                for likes, reply in zip(liked, replies, strict=True)
            )
            winner = "tie" if left == right else "a" if left > right else "b"
            sides = {"model_a": "old", "model_b": "old", "reply_id_a": a, "reply_id_b": b}
            preferences.append(Preference.model_validate(answer | sides | {"winner": winner}))
    sessions = [session.replace(branches=own, source="collected") for session, own in branches.items()]
    return select(sessions, ratings, preferences)
