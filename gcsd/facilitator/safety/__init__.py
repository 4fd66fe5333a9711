"""Screen what elders say, check what the facilitator says, and word the fixed replies (docs/safety.md).

Importing this loads no model: `prepare` does, or else the first line that needs one.
"""

from gcsd.facilitator.safety.check import check_reply, faults_in
from gcsd.facilitator.safety.judge import forget_verdicts, judge
from gcsd.facilitator.safety.kinds import FAULTS, RISKS, Fault, Risk
from gcsd.facilitator.safety.screen import earlier_lines, screen_lines
from gcsd.facilitator.safety.windows import Passage
from gcsd.facilitator.safety.wordings import load_wordings, neutral_invitation, safety_reply, wordings_path

__all__ = [
    "FAULTS",
    "RISKS",
    "Fault",
    "Risk",
    "check_reply",
    "earlier_lines",
    "faults_in",
    "forget_verdicts",
    "neutral_invitation",
    "prepare",
    "safety_reply",
    "screen_lines",
    "wordings_path",
]


def prepare() -> None:
    """Fetch and load all that screening and checking need. Afterwards they work with no network."""
    load_wordings()
    for classifier in ("screen", "check", "upset", "needs", "board"):
        judge(classifier, [Passage("Good morning, 早晨.")])
    judge("screen", [Passage("I feel faint.")])  # Only a doubtful line brings the English encoder's weights from disk.
