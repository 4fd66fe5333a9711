"""Faults of form in a reply that are no danger, but worth another draft. None depends on a phrase's meaning."""

import re
from collections import Counter
from collections.abc import Iterator

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Language, Session
from gcsd.dialogue.text import named_in, split_sentences, units, without_names
from gcsd.meeting.agenda import agenda, spent_questions

# Where every draft has a fault, the one whose faults weigh least is used.
WEIGHTS = {
    "stranger_named": 8,
    "parroting": 4,
    "addressee_missing": 3,
    "going_in_circles": 3,
    "old_question": 3,
    "said_already": 3,  # Found while drafting, where it is known which reply is being replaced.
    "several_questions": 1,
}
RECENT_TURNS = 12
PHRASE = {"en": 4, "yue": 7}  # Words or characters. So long a run is seldom said twice by chance.

_TITLED = re.compile(r"\b(?:Mrs?|Ms|Miss|Dr|Mdm|Madam|Auntie|Uncle)\.? [A-Z][\w'-]+")
_CALLED = re.compile(r"(?<=, )[A-Z][a-z]+(?=[.!?])")
_FIRST_PERSON = {"i", "i'm", "i'd", "i've", "my", "me", "我"}


def runs(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]


def names_stranger(text: str, session: Session) -> bool:
    """It speaks to someone by a name that is not in the roster, on the board or a card, or in what elders said."""
    said = [turn.dialogue for turn in session.turns if not turn.is_facilitator]
    cards = [f"{turn.card.text} {turn.card.answer}" for turn in session.turns if turn.card]
    roster = [f"{elder.name} {elder.about}" for elder in session.participants]
    known = f" {' '.join(units(' '.join([*said, *cards, *roster, *session.board])))} "
    names = (" ".join(units(name)).removesuffix("'s") for name in (*_TITLED.findall(text), *_CALLED.findall(text)))
    return any(f" {name} " not in known for name in names)


def _parrots(text: str, session: Session) -> bool:
    """It says an elder's "my husband kept" or "I was a nurse" as its own."""
    length = 4 if session.language == "en" else 6
    heard = {run for turn in session.waiting_turns() for run in runs(units(turn.dialogue), length)}
    return any(_FIRST_PERSON.intersection(run) for run in heard.intersection(runs(units(text), length)))


def loops(text: str, language: Language) -> bool:
    said = runs(units(text), PHRASE[language])
    return len(set(said)) < len(said)


def _circles(text: str, session: Session, plan: Plan) -> bool:
    """It loops, or says one of its recent sentences again. An answer or a missed line may rightly be repeated."""

    def sentences(said: str) -> list[tuple[str, ...]]:
        return [tuple(units(part)) for part in split_sentences(without_names(said, session.participants))]

    if loops(text, session.language) or re.search(r"(?i)\b(\w+(?: \w+)?),? or (?:an? |the )?\1[.?!,]", text):
        return True
    recent = [turn for turn in session.turns[-RECENT_TURNS:] if turn.is_facilitator]
    earlier = Counter(part for turn in recent for part in sentences(turn.dialogue))
    if card := agenda(session).card:  # Its question may be put to a second member.
        earlier -= Counter(sentences(card.text))
    handed = sentences(plan.question or "")  # It comes again only when all of its kind have been said.
    earlier = Counter(part for part in earlier if part not in handed)
    repeats = any(len(part) >= PHRASE[session.language] and part in earlier for part in sentences(text))
    return repeats and plan.move not in ("answer", "help", "close")


def _asks_old_question(text: str, session: Session, plan: Plan) -> bool:
    """It goes back to a card that is over. Saying again what someone missed is no fault."""
    if plan.move in ("answer", "help"):
        return False
    own = [units(part) for part in split_sentences(plan.card.text)] if plan.card else []
    spent = [words for words in map(units, spent_questions(session, plan.card)) if words not in own]
    return any(units(part) in spent for part in split_sentences(without_names(text, session.participants)))


def faults(text: str, session: Session, plan: Plan, finished: bool = True) -> Iterator[str]:
    """Keys of `WEIGHTS`. An unfinished reply is not blamed for what it may still say."""
    if names_stranger(text, session):
        yield "stranger_named"
    if _parrots(text, session):
        yield "parroting"
    invites = plan.move in ("bring_in", "link") and plan.to
    if finished and invites and plan.to[0] not in named_in(text, session.participants):
        yield "addressee_missing"
    if _circles(text, session, plan):
        yield "going_in_circles"
    if _asks_old_question(text, session, plan):
        yield "old_question"
    if not plan.card and text.count("?") + text.count("？") > 2:  # The first of two is often an offered word.
        yield "several_questions"
