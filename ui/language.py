"""The English / Traditional Chinese switch.

| To word | Use |
|---|---|
| A component | `worded(gr.Button, value=Text(...))`, `worded(gr.Radio, label=Text(...), choices=[(Text(...), "a")])` |
| HTML | `markup.both(Text(...))` |
| Anything that a handler makes | `text(locale_of(request))`, and redo it on `page.shown` |

`gr.I18n` is not used because it shows English to a zh-HK browser.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import gradio as gr

from gcsd.wording import Locale, Text
from ui.access import LOCALE_COOKIE

Component = TypeVar("Component")
_wordings: WeakKeyDictionary[Any, dict[str, object]] = WeakKeyDictionary()


def locale_of(request: gr.Request) -> Locale:
    return "zh" if dict(request.cookies).get(LOCALE_COOKIE) == "zh" else "en"


def _has_text(value: object) -> bool:
    return isinstance(value, Text) or (isinstance(value, list | tuple) and any(map(_has_text, value)))


def in_locale(value: Any, locale: Locale) -> Any:
    """`value` with each `Text` in it, however nested in lists, put in one language."""
    if isinstance(value, Text):
        return value(locale)
    return type(value)(in_locale(item, locale) for item in value) if _has_text(value) else value


def worded(make: Callable[..., Component], **options: Any) -> Component:
    """A component whose options that hold a `Text` follow the switch. A handler should not change those options."""
    component = make(**{name: in_locale(value, "en") for name, value in options.items()})
    _wordings[component] = {name: value for name, value in options.items() if _has_text(value)}
    return component


def follow_switch(app: gr.Blocks, triggers: Sequence[Callable[..., object]]) -> None:
    """Reword the app's components in the browser, with no call to the server."""
    components = [block for block in app.blocks.values() if block in _wordings]
    updates = {
        locale: [
            {"__type__": "update", **{name: in_locale(value, locale) for name, value in _wordings[component].items()}}
            for component in components
        ]
        for locale in ("en", "zh")
    }
    pick = "[0]" if len(components) == 1 else ""
    gr.on(triggers, None, outputs=components, js=f"() => ({json.dumps(updates)})[window.gcsd.locale]{pick}")
