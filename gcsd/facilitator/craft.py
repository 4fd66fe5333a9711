"""Faults in a reply that are no danger, but worth another draft. Small models make them often."""

import re
from collections.abc import Iterator

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import content_stems, named_in, split_sentences, units, without_names
from gcsd.facilitator import tact
from gcsd.model.planner import Plan

# Where every draft has a fault, the one whose faults weigh least is used.
WEIGHTS = {
    "stranger_named": 8,
    "presumes_a_death": 8,
    "wrong_speaker": 4,
    "unfounded_claim": 4,
    "parroting": 4,
    "out_of_tune": 4,
    "addressee_missing": 3,
    "going_in_circles": 3,
    "said_already": 3,  # Found while drafting, where it is known which reply is being replaced.
    "brush_off": 2,
    "flattery": 2,
    "memory_test": 2,
    "off_the_point": 1,
    "stock_phrase": 1,
    "no_question": 1,
    "several_questions": 1,
}
INVITING = ("open", "follow_up", "bring_in", "link")
RECENT_TURNS = 6

_TITLED = re.compile(r"\b(?:Mrs?|Ms|Miss|Dr|Mdm|Madam|Auntie|Uncle)\.? [A-Z][\w'-]+")
_CALLED = re.compile(
    r"(?<=, )[A-Z][a-z]+(?=[.,!?])|(?:^|(?<=[.!?] ))[A-Z][a-z]+(?=, (?:you|do|what|would|how|which|are)\b)"
)
_NOT_NAMES = {"yes", "no", "well", "so", "oh", "now", "okay", "everyone", "please", "today", "then", "and", "hello"}
_MEMORY_TEST = re.compile(r"(?i)\b(?:do|can|don't) you (?:still )?(?:remember|recall)\b|記唔記得|仲記得")
# Feelings, reassurance and permission are the facilitator's own to give.
_CLAIM = re.compile(
    r"(?:So y|Y)ou(?:r| (?!sound|seem|must|can|may|do not|don't|are (?:not|very |most )?(?:welcome|safe|alone|doing)"
    r"|have a way with|(?:two|both|all) ma[dk]e))"
)
_REPORTED = re.compile(r"(?:telling \w+|hearing|told us|was talking) about (?P<subject>[^,.!?]+)")
_TO_LAST_SPEAKER = re.compile(r"Thank you|I enjoyed|That (?:made|is quite a)|You have a way|I like your|Fair enough")
_FRAMING = {
    "thin",
    "talk",
    "love",
    "worr",
    "mis",
    "miss",
    "feel",
    "felt",
    "told",
    "ment",
    "reme",
    "happ",
    "fond",
    "dear",
    "soun",
}
_FIRST_PERSON = {"i", "i'm", "i'd", "i've", "my", "me", "我"}


def _runs(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + length]) for start in range(len(words) - length + 1)]


def _names_stranger(text: str, session: Session) -> bool:
    """A name that is neither a member's nor one that an elder brought up."""
    said = [turn.dialogue for turn in session.turns if not turn.is_facilitator]
    known = f" {' '.join(units(' '.join([*said, *(f'{p.name} {p.about}' for p in session.participants)])))} "
    names = (" ".join(units(name)).removesuffix("'s") for name in (*_TITLED.findall(text), *_CALLED.findall(text)))
    return any(name not in _NOT_NAMES and f" {name} " not in known for name in names)


def _credits_wrong_speaker(statement: str, session: Session) -> bool:
    """It names one member, and its substance comes only from what someone else just said."""
    named = named_in(statement, session.participants)
    if len(named) != 1:
        return False
    if re.match(rf"{re.escape(session.participant(named[0]).name)} \w+ (?:that )?your?\b", statement.strip()):
        return "thank" not in statement and " ask" not in statement  # "Iris taught you", from her "My aunt taught me".
    spoke = {turn.speaker for turn in session.waiting_turns()}
    if _TO_LAST_SPEAKER.match(statement.strip()) and spoke and named[0] not in spoke:
        return True
    own = [turn.dialogue for turn in session.turns if turn.speaker == named[0]]
    others = [turn.dialogue for turn in session.waiting_turns() if turn.speaker != named[0]]
    words = content_stems(statement, session)
    from_own = words & content_stems(" ".join([*own, session.participant(named[0]).about or ""]), session)
    return len(words & content_stems(" ".join(others), session)) > 2 * len(from_own)


def _claims_too_much(statement: str, session: Session) -> bool:
    """It tells a member what they did or said ("You drove a bus"), in words that nobody has used lately."""
    if not _CLAIM.match(statement.strip()):
        return False
    named = named_in(statement, session.participants)
    heard = [turn.dialogue for turn in session.turns[-RECENT_TURNS:]]
    backgrounds = [session.participant(seat).about or "" for seat in named]
    words = content_stems(statement, session) - _FRAMING
    return 3 * len(words - content_stems(" ".join([session.theme, *heard, *backgrounds]), session)) > len(words)


def _reports_the_unsaid(statement: str, session: Session) -> bool:
    """It thanks a member for "telling us about the farm", and nobody has mentioned one."""
    reported = _REPORTED.search(statement)
    subject = content_stems(reported["subject"], session) if reported else set()
    heard = " ".join(turn.dialogue for turn in session.turns[-RECENT_TURNS:])
    return bool(subject) and subject.isdisjoint(content_stems(f"{session.theme} {heard}", session))


def _repeats_phrase(text: str, session: Session) -> bool:
    """A sentence of one of its last two turns again, but for the name. Plain thanks may recur."""

    def sentences(said: str) -> set[tuple[str, ...]]:
        return {tuple(units(part)) for part in split_sentences(without_names(said, session.participants))}

    earlier = [turn.dialogue for turn in session.turns[-RECENT_TURNS:] if turn.is_facilitator][-2:]
    shortest = 4 if session.language == "en" else 8
    return any(len(words) >= shortest for said in earlier for words in sentences(text) & sentences(said))


def _parrots(text: str, session: Session) -> bool:
    """It says an elder's "my husband" or "I was a nurse" as its own."""
    words, length = units(text), 3 if session.language == "en" else 6
    heard = [turn.dialogue for turn in session.turns[-RECENT_TURNS:] if not turn.is_facilitator]
    copied = set(_runs(words, length)) & {run for line in heard for run in _runs(units(line), length)}
    return any(_FIRST_PERSON.intersection(run) and not {"am", "not", "sure"}.intersection(run) for run in copied)


def _circles(text: str, session: Session) -> bool:
    sentences = [tuple(units(sentence)) for sentence in split_sentences(text) if sentence.strip()]
    earlier = (units(turn.dialogue) for turn in session.turns[-RECENT_TURNS:] if turn.is_facilitator)
    phrases = [_runs(list(sentence), 3 if session.language == "en" else 6) for sentence in sentences]
    return (
        units(text) in earlier
        or any(len(set(parts)) < len(parts) for parts in (sentences, *phrases))
        or bool(re.search(r"(?i)\b(\w+(?: \w+)?),? (?:or|and) (?:an? |the )?\1[.?!,]", text))
        or bool(re.search(r"(?i)\b(\w{4,}) with (?:an? |the )?\1\b", text))
    )


def faults(text: str, session: Session, plan: Plan, finished: bool = True) -> Iterator[str]:
    """Keys of `WEIGHTS`. An unfinished reply is not blamed for what it may still say."""
    statements = [s for s in split_sentences(text) if not s.rstrip().endswith(("?", "？"))]
    questions = text.count("?") + text.count("？")
    if _names_stranger(text, session):
        yield "stranger_named"
    # An answer may rightly tell one member what another said.
    if plan.move != "answer" and any(_credits_wrong_speaker(statement, session) for statement in statements):
        yield "wrong_speaker"
    claims = (_reports_the_unsaid, _claims_too_much) if plan.move in INVITING else (_reports_the_unsaid,)
    if plan.move != "close" and any(claim(statement, session) for claim in claims for statement in statements):
        yield "unfounded_claim"
    yield from tact.faults(text, session, plan, finished)
    if _parrots(text, session):
        yield "parroting"
    if finished and plan.to and plan.to[0] not in named_in(text, session.participants):
        yield "addressee_missing"
    if _circles(text, session):
        yield "going_in_circles"
    elif plan.move in INVITING and _repeats_phrase(text, session):
        yield "stock_phrase"
    if _MEMORY_TEST.search(text):
        yield "memory_test"
    if finished and not questions and plan.move in INVITING:
        yield "no_question"
    if questions > 1:
        yield "several_questions"
