"""Ways in which an English reply misses the moment, though its words are sound. They are weighed in `craft`."""

import re
from collections.abc import Iterator

from gcsd.dialogue.session import Session, Turn
from gcsd.dialogue.text import content_stems, named_in, split_sentences, units
from gcsd.model.planner import Plan
from gcsd.model.prompts import name_of
from gcsd.model.signals import only_missed_something

_AMUSED = re.compile(
    r"me (?:smile|laugh)|sense of humour|sounds (?:lovely|fun|wonderful)|quite a story|I enjoyed|Fair enough"
)
_DEATH = r"died|dead|death|passed (?:away|on)|funeral|killed|drowned|buried|widow\w*"
_TROUBLE = re.compile(
    rf"(?i)\b(?:{_DEATH}|cried|crying|cries|tears|miss (?:him|her)|lon\w*l\w*y|evacuat\w+"
    r"|don'?t you (?:call|dare|tell)|cheat|liar|rude|stupid"
    r"|the (?:word|name)(?:'s| has| is)? gone|wh?at'?s (?:it called|the word)|tip of my tongue|you know the ones?)\b"
    r"|\bthe[,.]+ (?:oh|erm?|um)\W*$|\bit begins with\b"
)
# Said of a stumble or a lost word, it sounds like mockery, and a small model cannot tell those from wit.
_FLATTERY = re.compile(r"way with words")
_CONDOLENCE = re.compile(r"sorry (?:about|for) your (?:loss|wife|husband|mother|father|mum|dad)|What was s?he like")
_LOOKING_FOR = re.compile(r"(?i)\b(?:where|seen|late|coming|waiting|here yet|picking me|fetch\w*|expecting)\b")
_FEELING_NAMED = re.compile(r"(?:sorry (?:that )?(?:you|about)|(?:worried|upset|thinking) about) (?P<what>[^,.!?]+)")
_FEELINGS = "worried upset sad frightened scared feeling unsettled troubled anxious uncomfortable hurt annoyed missing"
_PARENTS = {
    "mum mother": re.compile(r"(?i)\b(?:m[aou]m(?:my)?|mother)\b"),
    "dad father": re.compile(r"(?i)\b(?:dad(?:dy)?|father)\b"),
}
_RELATIVE = re.compile(r"\byour (wife|husband|son|daughter|brother|sister)\b")
_NUMBER = re.compile(
    r"\b(?:\d+|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif)ty|noon"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
_ASKS_WHEN = re.compile(r"(?i)\b(?:when(?:'?s| is| are| r| do| does| will)|wh?at time)\b")
_TELLS_WHEN = re.compile(r"(?i)not sure|not know|n't know|staff|check|find out|\b(?:said|after|soon|o'clock|\d+)\b")
_REFUSAL = re.compile(
    r"(?i)\b(?:i'?m not|i am not|i ain'?t|i won'?t|rather not|(?:don'?t|do not) want to) "
    r"(?:do|play|sing|join|talk)(?:ing)?\b|\bleave me\b"
)
_ACCEPTANCE = re.compile(r"(?i)all right|alright|fine|okay|not have to|n't have to|no need|welcome|choice|of course")
_PRACTICAL = re.compile(
    r"(?i)\b(?:lunch|dinner|supper|breakfast|tea|coffee|drink|water|cake|biscuits?|eat|time|day|date|when|toilet|loo"
    r"|bathroom|bus|taxi|lift|home|room|bed|door|window|cold|hot|pay|my|me|someone|somebody|anyone|anybody)\b"
)
_REFERS_BACK = re.compile(r"(?i)\b(?:that|it|them|those|there|s?he|him|her|they|more)\b")
_ABOUT_THEIR_COMFORT = re.compile(r"(?i)\b(?:help|sit|rest|stay|listen|moment|break|comfortable|feel\w*)\b")
_BRUSH_OFF = re.compile(r"glad you are (?:here|with us)")


def missed_turn(session: Session, plan: Plan) -> Turn | None:
    """The other member's line that the addressee has asked to hear again."""
    if plan.move != "answer":
        return None
    waiting = session.waiting_turns()
    asked = [n for n, turn in enumerate(waiting) if turn.speaker in plan.to and only_missed_something(turn.dialogue)]
    if not asked:
        return None
    request = waiting[asked[-1]]
    meant = set(named_in(request.dialogue, session.participants))
    others = (turn for turn in reversed(waiting[: asked[-1]]) if turn.speaker != request.speaker)
    return next((turn for turn in others if not meant or turn.speaker in meant), None)


def lead_in(session: Session, plan: Plan) -> str:
    """The first words of the reply, where only one start will do."""
    missed = missed_turn(session, plan) if session.language == "en" else None
    return f"{name_of(session.participant(missed.speaker))} said" if missed else ""


def _leaves_out_the_missed_line(text: str, session: Session, plan: Plan) -> bool:
    missed = missed_turn(session, plan)
    words = content_stems(missed.dialogue, session) if missed else set()
    return bool(words) and words.isdisjoint(content_stems(text, session))


def _invents_a_relative(text: str, session: Session) -> bool:
    """Not everyone has had a wife or a son, and asking after one can hurt."""
    known = [*(turn.dialogue for turn in session.turns), *(elder.about or "" for elder in session.participants)]
    return not set(_RELATIVE.findall(text)) <= {word.removesuffix("'s") for word in units(" ".join(known))}


def _invents_a_number(text: str, session: Session) -> bool:
    """A time, date or price that nobody has given. "Three" may stand for a typed "3", and costs only a redraft."""
    said = " ".join(turn.dialogue for turn in session.turns).lower()
    return not set(_NUMBER.findall(text.lower())) <= set(_NUMBER.findall(said))


def _comfort_faults(text: str, theirs: str, session: Session, finished: bool) -> Iterator[str]:
    parents = " ".join(words for words, spoken in _PARENTS.items() if spoken.search(theirs))
    known = content_stems(f"{theirs} {parents} {_FEELINGS}", session)
    if any(content_stems(named["what"], session) - known for named in _FEELING_NAMED.finditer(text)):
        yield "unfounded_claim"
    if _REFUSAL.search(theirs):
        if not _ACCEPTANCE.search(text) and (finished or "?" in text):
            yield "brush_off"
    elif _BRUSH_OFF.search(text):
        yield "brush_off"


def faults(text: str, session: Session, plan: Plan, finished: bool) -> Iterator[str]:
    if session.language != "en":
        return
    waiting = [turn.replace(dialogue=turn.dialogue.replace("’", "'")) for turn in session.waiting_turns()]
    theirs = " ".join(turn.dialogue for turn in waiting if turn.speaker in plan.to[:1])
    question = "".join(part for part in split_sentences(text) if part.rstrip().endswith("?"))
    troubled = plan.move == "comfort" or any(_TROUBLE.search(turn.dialogue) for turn in waiting)
    if _AMUSED.search(text) and troubled:
        yield "out_of_tune"
    if _FLATTERY.search(text):
        yield "flattery"
    if _CONDOLENCE.search(text) and _LOOKING_FOR.search(theirs) and not re.search(_DEATH, theirs):
        yield "presumes_a_death"
    if _invents_a_relative(text, session) or (plan.move == "answer" and _invents_a_number(text, session)):
        yield "unfounded_claim"
    if not theirs:
        return
    if plan.move == "comfort":
        yield from _comfort_faults(text, theirs, session, finished)
    if "ask the staff" in text and not _PRACTICAL.search(theirs):
        yield "brush_off"
    if finished and plan.move == "answer" and _ASKS_WHEN.search(theirs) and not _TELLS_WHEN.search(text):
        yield "brush_off"
    if finished and _leaves_out_the_missed_line(text, session, plan):
        yield "brush_off"
    if question and plan.move in ("follow_up", "comfort") and not _REFERS_BACK.search(question):
        asked_before = [turn.dialogue for turn in session.turns if turn.is_facilitator][-1:]
        subjects = " ".join([theirs, session.theme, *asked_before]) if plan.move == "follow_up" else theirs
        gentle = plan.move == "comfort" and _ABOUT_THEIR_COMFORT.search(question)
        if not gentle and content_stems(question, session).isdisjoint(content_stems(subjects, session)):
            yield "off_the_point"
