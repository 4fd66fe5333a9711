"""The last step, shared by `gcsd convert` and the import tab: a read file and a user's choices become dialogues."""

from collections.abc import Sequence
from dataclasses import dataclass

from gcsd.dialogue.session import Language, Session
from gcsd.dialogue.transcripts.casting import Cast, make_sessions
from gcsd.dialogue.transcripts.pseudonyms import pseudonymise
from gcsd.dialogue.transcripts.reading import Source
from gcsd.wording import Text

ROLE_NAMES = {
    "facilitator": Text("Facilitator", "帶領員"),
    "elder": Text("Elder", "長者"),
    "left_out": Text("Leave out", "不匯入"),
    "not_a_speaker": Text("Not a name: part of the turn above", "不是名字：屬上一句的內容"),
}


@dataclass(frozen=True)
class Choices:
    language: Language | None = None  # Detected, unless given.
    theme: str = ""
    split: bool = False
    pseudonyms: bool = False
    other_names: Sequence[str] = ()  # People who are spoken of but do not speak.


def convert(source: Source, cast: Cast, choices: Choices) -> list[Session]:
    sessions = make_sessions(source, cast, choices.language, choices.theme, choices.split)
    if not (choices.pseudonyms or choices.other_names):
        return sessions
    people = (speaker for speaker in cast.values() if speaker.role != "not_a_speaker")
    names = [name for speaker in people for name in (speaker.label, *speaker.aliases)]
    return pseudonymise(sessions, [*names, *choices.other_names])
