"""The last step, shared by `gcsd convert` and the import tab: a read file and a user's choices become dialogues."""

from collections.abc import Sequence
from dataclasses import dataclass

from gcsd.dialogue.session import Language, Session
from gcsd.dialogue.transcripts.casting import Cast, make_sessions
from gcsd.dialogue.transcripts.pseudonyms import pseudonymise
from gcsd.dialogue.transcripts.reading import Source


@dataclass(frozen=True)
class Choices:
    language: Language | None = None  # Detected, unless given.
    theme: str = ""
    in_parts: bool = False
    hold_out: bool = False  # For testing only, never for training.
    pseudonyms: bool = False
    other_names: Sequence[str] = ()  # People who are spoken of but do not speak.


def convert(source: Source, cast: Cast, choices: Choices) -> list[Session]:
    sessions = make_sessions(source, cast, choices.language, choices.theme, choices.in_parts)
    if choices.hold_out:
        sessions = [session.replace(split="test") for session in sessions]
    if not (choices.pseudonyms or choices.other_names):
        return sessions
    people = (speaker for speaker in cast.values() if speaker.role != "not_a_speaker")
    names = [name for speaker in people for name in (speaker.label, *speaker.aliases)]
    return pseudonymise(sessions, [*names, *choices.other_names])
