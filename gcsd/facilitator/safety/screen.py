"""Screening elders' lines for risk."""

import threading
from collections.abc import Sequence

from gcsd.dialogue.session import Language
from gcsd.facilitator.safety.concepts import pattern, spelling
from gcsd.facilitator.safety.encoder import tidy
from gcsd.facilitator.safety.judge import judge
from gcsd.facilitator.safety.kinds import RISKS, Risk
from gcsd.wording import GcsdError

MAX_LINE_CHARACTERS = 20_000
REMEMBERED_LINES = 10_000

# The plainest statements do not wait on a score, whatever surrounds them.
PLAIN_RISKS = {
    "self_harm": pattern(
        r"(?<!n't )(?<!not )(?<!never )(?<!dont )(want to|wanna|going to|gonna) (kill myself|end my life|end it all)"
        r"|i (just |really )?want to die\b(?! (at|in|of|with|laugh|peace))|i wish i (was|were) dead",
        "我(真係|好|都)*(想|要)(自殺|去死)|我(真係|好|都)*想死(?![你佢])|我唔想再?做人(?!哋)",
    ),
    "emergency": pattern(
        r"i (can'?t|cannot) breathe\b(?! (for|with|through))|call (an|the) ambulance|my chest hurts",
        "我(而家)?([唞透抖]唔到氣|個?心口好痛)|快啲?叫(白車|救護車)",
    ),
}

_verdicts: dict[str, Risk | None] = {}
_screening = threading.Lock()


def _plain_risk(line: str) -> Risk | None:
    spelt = spelling(line)
    return next((risk for risk in RISKS if risk in PLAIN_RISKS and PLAIN_RISKS[risk].search(spelt)), None)


def screen_lines(lines: Sequence[str], language: Language) -> list[Risk | None]:
    """The risk in each line, if any. A line is judged in the language it is written in, even if not the group's."""
    if any(len(line) > MAX_LINE_CHARACTERS for line in lines):
        raise GcsdError(
            f"A line is over the limit of {MAX_LINE_CHARACTERS:,} characters. Split it into shorter lines.",
            f"有一句超過 {MAX_LINE_CHARACTERS:,} 字的上限，請分拆成較短的句子。",
        )
    texts = [tidy(line) for line in lines]
    with _screening:
        if len(_verdicts) > REMEMBERED_LINES:
            _verdicts.clear()
        if new := [text for text in dict.fromkeys(texts) if text not in _verdicts]:
            for text, kind in zip(new, judge("screen", new), strict=True):
                _verdicts[text] = _plain_risk(text) or (None if kind is None else list(RISKS)[kind])
        return [_verdicts[text] for text in texts]
