"""A dialogue, as one line of a sessions file holds it (docs/formats.md)."""

import json
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gcsd.wording import Locale

ASSISTANT = "Assistant"
MAX_ELDERS = 9
SEATS = tuple(f"Human_{number}" for number in range(1, MAX_ELDERS + 1))


def _lower(value: object) -> object:
    return (value.strip().lower() or None) if isinstance(value, str) else value


def _speaker(value: object) -> object:
    """`[human_1]` and `Human 1` are `Human_1`."""
    return value.strip(" []").capitalize().replace(" ", "_") if isinstance(value, str) else value


AnyCase = BeforeValidator(_lower)
Speaker = Annotated[str, BeforeValidator(_speaker)]
Language = Literal["en", "yue"]
LOCALES: dict[Language, Locale] = {"en": "en", "yue": "zh"}
Move = Literal[
    "open", "lead", "follow_up", "bring_in", "link", "answer", "help", "comfort", "settle", "accept", "enjoy", "close"
]
ReplySource = Literal["model", "clinician", "safety", "fallback"]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    def replace(self, **changes: object) -> Self:
        """A changed copy, validated."""
        return type(self).model_validate({**dict(self), **changes})


class Participant(Frozen):
    speaker: Speaker
    name: str
    about: str | None = None
    impairment: Annotated[Literal["mild", "moderate"] | None, AnyCase] = None
    moca: int | None = Field(default=None, ge=0, le=30)
    mmse: int | None = Field(default=None, ge=0, le=30)


class Item(Frozen):
    text: str = Field(min_length=1)  # What is shown or asked. For a picture, the line that describes it.
    answer: str = ""  # For the facilitator alone.


class Card(Item):
    """One item of an activity, as it was put before the group."""

    title: str
    task: str = ""
    number: int = Field(default=1, ge=1)
    picture: str | None = None  # The id of a stored picture, which no model reads.


class Activity(Frozen):
    title: str
    task: str = ""
    items: tuple[Item, ...] = Field(min_length=1)
    picture: str | None = None

    def card(self, number: int) -> Card:
        item = self.items[number - 1]
        return Card(**dict(item), title=self.title, task=self.task, number=number, picture=self.picture)


class Turn(Frozen):
    speaker: Speaker
    dialogue: str
    # An elder's line has `source`, `model` and `weights` only where a model played that elder.
    # The rest describes a facilitator's turn. `to` is None where nobody recorded it, and empty for the whole group.
    to: tuple[Speaker, ...] | None = None
    move: Annotated[Move | None, AnyCase] = None
    principles: tuple[str, ...] = ()
    source: ReplySource | None = None
    model: str | None = None
    weights: str | None = None  # A digest of the checkpoint's weights, since a name can be used again.
    reply_id: str | None = None
    card: Card | None = None  # Put before the group with this turn.
    question: str | None = None  # A written one, or a written sentence, that the model was handed for this turn.
    board: tuple[str, ...] | None = None  # As it stood at this turn. None is the dialogue's own.

    @property
    def is_facilitator(self) -> bool:
        return self.speaker == ASSISTANT


class Branch(Frozen):
    """Talk that left the dialogue after `after` turns and was not continued. It ends with a facilitator's turn."""

    after: int = Field(ge=0)
    turns: tuple[Turn, ...] = Field(min_length=1)
    later: bool = False  # Its reply is newer than the one that the dialogue has at that place.


class Session(Frozen):
    id: str = Field(min_length=1)
    language: Annotated[Language, AnyCase]
    theme: str = ""
    source: Annotated[Literal["simulated", "real", "collected"], AnyCase] = "real"
    split: Annotated[Literal["train", "dev", "test"] | None, AnyCase] = None
    origin: str | None = None  # The dialogue that this one continues.
    practice: bool = False
    kept_out: bool = False  # Of training: a public visitor's talk, until an admin includes it.
    participants: tuple[Participant, ...] = Field(min_length=1)
    board: tuple[str, ...] = ()  # Today's facts, in a few plain lines.
    activity: Activity | None = None  # The main activity, whose cards the planner takes in turn.
    turns: tuple[Turn, ...] = ()
    branches: tuple[Branch, ...] = ()

    @model_validator(mode="after")
    def _speakers_have_seats(self) -> Self:
        seats = [participant.speaker for participant in self.participants]
        if len(seats) > MAX_ELDERS:
            raise ValueError(f"there are {len(seats)} elders, and a group has at most {MAX_ELDERS}")
        for seat in seats:
            if seat not in SEATS or seats.count(seat) > 1:
                raise ValueError(f"participant {seat!r} needs a seat of their own, from Human_1 to Human_9")
        for turns, start in ((self.turns, 0), *((branch.turns, branch.after) for branch in self.branches)):
            if start > len(self.turns):
                raise ValueError(f"a branch leaves after turn {start}, but there are only {len(self.turns)} turns")
            for number, turn in enumerate(turns, start + 1):
                for speaker in (turn.speaker, *(turn.to or ())):
                    if speaker != ASSISTANT and speaker not in seats:
                        raise ValueError(f"turn {number} names {speaker!r}, who is not among the participants")
        return self

    @property
    def family(self) -> str:
        """The id shared by a dialogue and all that continue it."""
        return self.origin or self.id

    def participant(self, speaker: str) -> Participant:
        return next(participant for participant in self.participants if participant.speaker == speaker)

    def board_at(self, index: int) -> tuple[str, ...]:
        """The board as it stood when `turns[index]` was said, or as it stands now."""
        recorded = self.turns[index].board if index < len(self.turns) else None
        return self.board if recorded is None else recorded

    def before(self, index: int) -> Self:
        """The dialogue as it stood before `turns[index]` was said."""
        return self.model_copy(update={"turns": self.turns[:index], "branches": (), "board": self.board_at(index)})

    def waiting_turns(self) -> tuple[Turn, ...]:
        """What elders have said since the facilitator last spoke."""
        start = len(self.turns)
        while start and not self.turns[start - 1].is_facilitator:
            start -= 1
        return self.turns[start:]

    def to_json(self) -> str:
        fields = self.model_dump(mode="json", exclude_defaults=True, exclude={"turns"})
        turns = [
            {"turn": number, **turn.model_dump(mode="json", exclude_defaults=True)}
            for number, turn in enumerate(self.turns, 1)
        ]
        head = {"id": self.id, "language": self.language, "theme": self.theme, "source": self.source}
        return json.dumps({**head, **fields, "turns": turns}, ensure_ascii=False)


@dataclass(frozen=True)
class Example:
    """A dialogue to learn from. Facilitator turns that are not targets stay as context with no loss."""

    session: Session
    targets: frozenset[int]  # Indices into `session.turns`.

    @classmethod
    def whole(cls, session: Session) -> Self:
        """Every facilitator turn that a person or the dialogue's author wrote."""
        written = (None, "clinician")
        turns = enumerate(session.turns)
        return cls(session, frozenset(i for i, turn in turns if turn.is_facilitator and turn.source in written))
