"""The choices that fix how a model's input is laid out. A checkpoint keeps those that it was trained with."""

from typing import Literal

from pydantic import Field

from gcsd.dialogue.session import Frozen

Placement = Literal["inline", "prefix"]


class Layout(Frozen):
    # A script checkpoint has learned the board, cards, moves and elders' lines. A chat one has not, and gets none.
    frame: Literal["chat", "script"] = "chat"
    tuned: bool = True
    takes_questions: bool = False  # It has learned to ask a written question that its cue holds.
    soft_prompt: Placement | None = "inline"  # None leaves out the state model.
    history_tokens: int = Field(default=1536, ge=64)

    @property
    def is_script(self) -> bool:
        return self.frame == "script"

    @property
    def reads_cards(self) -> bool:
        return self.is_script or not self.tuned


PROMPTED = Layout(tuned=False, soft_prompt=None)
