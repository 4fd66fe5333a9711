"""The room: a clinician plays the elders, and the facilitator answers."""

from gcsd.dialogue.cst import THEMES
from gcsd.wording import Text
from ui.markup import heading, panel
from ui.page import Page


def build(page: Page) -> None:
    panel(heading(Text("Start a group", "開始小組"), THEMES["Food"]))
