"""Helping a model to keep to written words. A small one begins a card well, garbles it halfway, and then runs on."""

from collections.abc import Callable, Iterable, Iterator

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Session
from gcsd.dialogue.text import named_in, split_sentences, units, word_gap
from gcsd.engines.runner import Floats
from gcsd.model.prompts import name_of
from gcsd.model.vocabulary import BROKEN, Vocabulary

BEGUN = 3  # Words or characters. Fewer are often said by chance.
LEAN = 6.0  # In log odds. A model that is surer than this of other words still says those.
STOPS = ".!?。！？"


def _sentences(words: str) -> list[str]:
    return [sentence.strip() for sentence in split_sentences(words) if units(sentence)]


def has_said(sentence: str, text: str) -> bool:
    return " ".join(units(sentence)) in " ".join(units(text))


def written_sentences(plan: Plan) -> list[str]:
    """The sentences that the reply is meant to end with."""
    if card := plan.card:
        return _sentences(card.task) * (card.number == 1) + _sentences(card.text)
    return _sentences(plan.question or "")


def _before_last(text: str, plan: Plan, session: Session) -> Iterator[str]:
    """A card's holder is named before its last sentence, unless they have been already."""
    written = written_sentences(plan)
    said = [has_said(sentence, text) for sentence in written]
    if not (plan.card and plan.to and text.endswith(tuple(STOPS)) and all(said[:-1]) and not all(said)):
        return
    if plan.to[0] not in named_in(text, session.participants):
        yield name_of(session.participant(plan.to[0]))
    elif said[:-1]:
        yield written[-1]


def rest_of_opening(text: str, plan: Plan, gap: str) -> Iterator[str]:
    """While the reply has kept to the plan's opening. It ends the turn where no written sentence follows."""
    if plan.opening and plan.opening.startswith(text):
        yield (plan.opening.removeprefix(text) if text else gap + plan.opening) + "\n" * (not written_sentences(plan))


def _rest_once_begun(sentence: str, text: str) -> str | None:
    begun = next((n for n in range(len(sentence), 0, -1) if text.lower().endswith(sentence[:n].lower())), 0)
    is_begun = len(units(sentence[:begun])) >= BEGUN and not has_said(sentence, text[: len(text) - begun])
    return sentence[begun:] if is_begun else None


def ending(text: str, plan: Plan) -> str | None:
    """All that is left of a reply which has begun its last written sentence. A first sentence may only sound alike."""
    written = written_sentences(plan)
    return _rest_once_begun(written[-1], text) if written and split_sentences(text)[1:] else None


def departs(reply: str, plan: Plan) -> bool:
    """Whether `ending` would have finished this reply otherwise."""
    rests = ((reply[end:], ending(reply[:end], plan)) for end in range(len(reply)))
    return any(rest is not None and rest != said for said, rest in rests)


def _continuations(text: str, plan: Plan, session: Session) -> Iterator[str]:
    gap, written = word_gap(session.language), written_sentences(plan)
    yield from rest_of_opening(text, plan, gap)
    for sentence in written:
        if (rest := _rest_once_begun(sentence, text)) is not None:
            yield rest + "\n" * (sentence == written[-1])  # A line break ends the turn.
    yield from (gap + words for words in _before_last(text, plan, session))


def going_on(ids: list[int], ways: Callable[[str], Iterable[str]], vocabulary: Vocabulary) -> Iterator[list[int]]:
    """The tokens after `ids`, for each of the `ways` in which their text may go on.

    A character can take several tokens, so the last of `ids` may be part of one.
    """
    whole = next(end for end in range(len(ids), -1, -1) if not vocabulary.decode(ids[:end]).endswith(BROKEN))
    begun, spelled = ids[whole:], map(vocabulary.encode, ways(vocabulary.decode(ids[:whole]).lstrip()))
    return (rest[len(begun) :] for rest in spelled if len(rest) > len(begun) and rest[: len(begun)] == begun)


def leaning(logits: Floats, ids: list[int], plan: Plan, session: Session, vocabulary: Vocabulary) -> Floats:
    """`ids` are the reply so far."""
    wanted = {rest[0] for rest in going_on(ids, lambda text: _continuations(text, plan, session), vocabulary)}
    raised = logits.copy()
    raised[list(wanted)] += LEAN
    return raised
