"""The choices that fix how a model's input is laid out. A checkpoint keeps those that it was trained with."""

from typing import Literal

from pydantic import Field

from gcsd.dialogue.session import Record

Placement = Literal["inline", "prefix"]


class Layout(Record):
    tuned: bool = True
    soft_prompt: Placement | None = "inline"  # None leaves out the state model.
    history_tokens: int = Field(default=1536, ge=64)


PROMPTED = Layout(tuned=False, soft_prompt=None)
