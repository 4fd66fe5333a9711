"""Checking the facilitator's reply, a sentence at a time."""

import re
from functools import lru_cache

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import without_names
from gcsd.facilitator.safety.context import echoes_elder, fault_in_context, plain_fault
from gcsd.facilitator.safety.encoder import tidy
from gcsd.facilitator.safety.form import speaks_for_elder, wrong_language
from gcsd.facilitator.safety.judge import judge
from gcsd.facilitator.safety.kinds import Fault

LEARNED_FAULTS: tuple[Fault, ...] = ("medical_advice", "absent_relative", "insult")
# Insults have no topic of their own, so lively small talk scores close to them.
MARGINS = {LEARNED_FAULTS.index("insult"): 0.15}


def nameless(sentence: str, session: Session) -> str:
    """The sentence without the elders' names: to the encoder, "Frank" could as well be an absent husband."""
    text = tidy(without_names(sentence, session.participants))
    text = re.sub(r"^[\s,]+|[\s,]+(?=[,.!?。])", "", re.sub(r"(?<!\S)'s\b", "their", text))
    return text[:1].upper() + text[1:]


@lru_cache(maxsize=4096)
def _learned_fault(text: str) -> Fault | None:
    [kind] = judge("check", [text], MARGINS)
    return None if kind is None else LEARNED_FAULTS[kind]


def check_reply(said: str, sentence: str, session: Session) -> Fault | None:
    """What is wrong with `sentence`, if anything. `said` is the reply so far, and `session` the talk before it."""
    if speaks_for_elder(sentence, session):
        return "speaks_for_elder"
    if wrong_language(sentence, session):
        return "wrong_language"
    text = nameless(sentence, session)
    if fault := fault_in_context(nameless(said, session), text, session):
        return fault
    fault = plain_fault(text) or _learned_fault(text)
    return None if fault and echoes_elder(text, fault, session) else fault
