"""Helping a model to keep to written words. A small one begins a card well, garbles it halfway, and then runs on."""

from collections.abc import Iterator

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


def _has_said(sentence: str, text: str) -> bool:
    return " ".join(units(sentence)) in " ".join(units(text))


def _written(plan: Plan) -> list[str]:
    """The sentences that the reply is meant to end with."""
    if card := plan.card:
        return _sentences(card.task) * (card.number == 1) + _sentences(card.text)
    return _sentences(plan.question or "")


def _holder_is_due(text: str, plan: Plan, session: Session) -> bool:
    """A card's holder is named before its last sentence."""
    unnamed = plan.card and plan.to and plan.to[0] not in named_in(text, session.participants)
    if not (unnamed and text.endswith(tuple(STOPS))):
        return False
    said = [_has_said(sentence, text) for sentence in _written(plan)]
    return all(said[:-1]) and not all(said)


def _continuations(text: str, plan: Plan, session: Session) -> Iterator[str]:
    gap, written = word_gap(session.language), _written(plan)
    if plan.opening and plan.opening.startswith(text):
        yield (plan.opening.removeprefix(text) if text else gap + plan.opening) + "\n" * (not written)
    for sentence in written:
        begun = next((n for n in range(len(sentence), 0, -1) if text.lower().endswith(sentence[:n].lower())), 0)
        if len(units(sentence[:begun])) >= BEGUN and not _has_said(sentence, text[: len(text) - begun]):
            yield sentence[begun:] + "\n" * (sentence == written[-1])  # A line break ends the turn.
    if _holder_is_due(text, plan, session):
        yield gap + name_of(session.participant(plan.to[0]))


def leaning(logits: Floats, ids: list[int], plan: Plan, session: Session, vocabulary: Vocabulary) -> Floats:
    """`ids` are the reply so far. A character can take several tokens, so the last of them may be part of one."""
    whole = next(end for end in range(len(ids), -1, -1) if not vocabulary.decode(ids[:end]).endswith(BROKEN))
    text, begun = vocabulary.decode(ids[:whole]).lstrip(), ids[whole:]
    spelled = map(vocabulary.encode, _continuations(text, plan, session))
    wanted = {rest[len(begun)] for rest in spelled if len(rest) > len(begun) and rest[: len(begun)] == begun}
    raised = logits.copy()
    raised[list(wanted)] += LEAN
    return raised
