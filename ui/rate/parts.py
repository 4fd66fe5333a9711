"""Pieces that all of a rater's screens use."""

import secrets
from html import escape

from gcsd.wording import Text
from ui.markup import Words, both


def frame(html: str, simple: bool = False) -> str:
    """The random stamp makes each screen a change, even one that looks like the last."""
    return f'<div class="rating{" simple" * simple}" data-stamp="{secrets.token_hex(4)}">{html}</div>'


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
