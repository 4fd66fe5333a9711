"""One row of ratings.csv and of preferences.csv (docs/formats.md). The fields are the columns."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from gcsd.dialogue.session import AnyCase, Record

RATINGS_FILE, PREFERENCES_FILE, SESSIONS_FILE = "ratings.csv", "preferences.csv", "sessions.jsonl"
DIMENSIONS = ("relevance", "empathy", "fluency")

# Text that already starts with apostrophes gains one more, so that unescaping is exact.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


def escape_cell(text: str) -> str:
    """An apostrophe in front of whatever a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _split(value: object) -> object:
    return tuple(flag.strip() for flag in value.split(";") if flag.strip()) if isinstance(value, str) else value


AnswerKind = Literal["room", "study", "check"]
Winner = Literal["a", "b", "tie", "both_bad"]
Flags = Annotated[tuple[str, ...], BeforeValidator(_split)]
Score = Annotated[int | None, Field(ge=1, le=5)]  # None is "can't say".


class Answer(Record):
    """To read a row, leave out its empty cells and validate the rest."""

    REQUIRED: ClassVar[tuple[str, ...]]

    item_id: str = Field(min_length=1)
    rater: str = Field(min_length=1)
    dialogue_id: str = ""
    kind: Annotated[AnswerKind, AnyCase] = "study"
    study_id: str = ""
    rater_group: str = ""
    flags: Flags = ()  # In a preference, about both replies.
    comment: str = ""
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)
    place: int | None = Field(None, ge=1)  # In the order that this rater was shown a study.
    time: str = ""  # ISO 8601, in UTC.
    training: bool = True  # False for checks, studies kept out, and visitors whom no admin has included.

    @classmethod
    def columns(cls) -> tuple[str, ...]:
        return (*cls.REQUIRED, *(name for name in cls.model_fields if name not in cls.REQUIRED))

    @property
    def subject(self) -> tuple[tuple[str, str], ...]:
        """What was judged. A rater has one answer per subject, in each study and in the room."""
        raise NotImplementedError


class Rating(Answer):
    REQUIRED = ("item_id", "model", "rater", *DIMENSIONS)

    model: str = Field(min_length=1)
    relevance: Score = None
    empathy: Score = None
    fluency: Score = None
    reply_id: str = ""
    reply: str = ""
    source: str = ""  # model, clinician, safety or fallback; empty for a turn that came with its dialogue.
    resamples: int | None = Field(None, ge=0)

    @property
    def scores(self) -> tuple[int, ...]:
        return tuple(score for score in (self.relevance, self.empathy, self.fluency) if score is not None)

    @property
    def subject(self) -> tuple[tuple[str, str], ...]:
        return ((self.model, self.reply_id),)


class Preference(Answer):
    REQUIRED = ("item_id", "rater", "model_a", "model_b", "winner")

    model_a: str = Field(min_length=1)  # Shown on the left.
    model_b: str = Field(min_length=1)
    winner: Annotated[Winner, AnyCase]
    reply_id_a: str = ""
    reply_id_b: str = ""
    reply_a: str = ""
    reply_b: str = ""
    flags_a: Flags = ()
    flags_b: Flags = ()
    source_a: str = ""
    source_b: str = ""

    @property
    def subject(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted([(self.model_a, self.reply_id_a), (self.model_b, self.reply_id_b)]))
