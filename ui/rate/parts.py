"""Pieces that all of a rater's screens use."""

from html import escape

from gcsd.wording import Text
from ui.markup import Words, both


def frame(html: str, simple: bool = False) -> str:
    return f'<div class="rating{" simple" * simple}">{html}</div>'


def title(text: Words, **values: object) -> str:
    """Takes the focus when a screen appears, so that the keyboard and a screen reader start from the top."""
    return f'<h2 class="title" tabindex="-1" data-start>{both(text, **values)}</h2>'


def button(label: Text | str, key: str = "", classes: str = "", pressed: bool | None = None, **data: object) -> str:
    """`key` is its shortcut, and `data` tells rate.js what it does."""
    attributes = "".join(f' data-{name}="{escape(str(value))}"' for name, value in data.items())
    if pressed is not None:
        attributes += f' aria-pressed="{str(pressed).lower()}"'
    if key:
        attributes += f' aria-keyshortcuts="{key}"'
    hint = f'<kbd aria-hidden="true">{key}</kbd>' if key else ""
    return f'<button type="button" class="press {classes}"{attributes}>{hint}<span>{both(label)}</span></button>'
