"""What a run reports while it goes and when it ends."""

from gcsd.dialogue.session import Record
from gcsd.wording import Text

STAGES = {
    "before": Text("Measuring the old facilitator", "正在量度舊主持"),
    "simulated": Text("Learning from simulated dialogues", "正在學習模擬對話"),
    "real": Text("Learning from real and collected turns", "正在學習真實及收集到的回應"),
    "mrpo": Text("Refining with rewards (MRPO)", "正在以獎勵微調（MRPO）"),
    "after": Text("Measuring the new facilitator", "正在量度新主持"),
}


class Progress(Record):
    stage: str  # A key of `STAGES`.
    step: int  # Steps finished.
    steps: int
    share_done: float
    seconds_left: float | None = None
    figures: dict[str, float]  # "loss" and its parts in SFT; "reward" and its parts in MRPO.


class Measurement(Record):
    """Generation loss per token, where there was anything to measure it on."""

    trained_loss: float | None
    held_out_loss: float | None
    replies: tuple[str, ...]


class Comparison(Record):
    heard: str  # The line just before.
    reference: str
    old: str
    new: str


class Result(Record):
    before: Measurement
    after: Measurement
    comparisons: tuple[Comparison, ...]
    learned_turns: int  # Of the user's usable turns; a token budget may not reach them all.
