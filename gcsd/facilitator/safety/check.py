"""Checking the facilitator's reply, a sentence at a time."""

import re

from gcsd.dialogue.session import Session
from gcsd.facilitator.safety.kinds import Fault


def check_reply(said: str, sentence: str, session: Session) -> Fault | None:
    names = "|".join(re.escape(elder.name) for elder in session.participants)
    return "speaks_for_elder" if re.search(rf"Human_\d|(?:{names})\s*[:：]", sentence) else None
