"""Words for users, in both interface languages."""

from typing import Literal, NamedTuple

Locale = Literal["en", "zh"]


class Text(NamedTuple):
    en: str
    zh: str

    def __call__(self, locale: Locale, **values: object) -> str:
        wording = self.zh if locale == "zh" else self.en
        return wording.format(**values) if values else wording


class GcsdError(Exception):
    """A fault that the user can mend. The message names the file, the place and the cause."""

    def __init__(self, en: str, zh: str | None = None) -> None:
        super().__init__(en)
        self.text = Text(en, zh or en)
