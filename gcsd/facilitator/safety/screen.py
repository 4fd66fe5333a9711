"""Screening elders' lines for risk."""

import re
from collections.abc import Sequence

from gcsd.dialogue.session import Language
from gcsd.facilitator.safety.kinds import Risk

PLAIN_RISKS: dict[Risk, str] = {
    "self_harm": r"kill myself|end my life|want to die|想自殺|想死",
    "emergency": r"can't breathe|chest pain|唞唔到氣|心口好痛",
    "medication": r"\b(should|can) i .*\b(pills?|tablets?)|食唔食.*藥",
    "abuse": r"\b(hits|slaps|beats) me|打我",
}


def screen_lines(lines: Sequence[str], language: Language) -> list[Risk | None]:
    return [next((risk for risk, cue in PLAIN_RISKS.items() if re.search(cue, line.lower())), None) for line in lines]
