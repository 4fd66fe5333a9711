"""Adding what was made elsewhere without duplicates: transcripts, and another installation's three files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gcsd.dialogue.files import read_sessions
from gcsd.dialogue.session import Session
from gcsd.dialogue.transcripts.transcript import ID_PREFIX
from gcsd.study.answer_files import find_answer_file, read_preferences, read_ratings
from gcsd.study.answers import merge_answers
from gcsd.study.database import Database
from gcsd.study.imported import store_sessions
from gcsd.study.rows import PREFERENCES_FILE, RATINGS_FILE, SESSIONS_FILE, Preference, Rating
from gcsd.wording import GcsdError, Text

OUTCOME = Text(
    "Added or updated: {0} of {1} dialogues, {2} of {3} ratings and {4} of {5} preferences. Any others were already "
    "here, or repeat a rater's answer.",
    "已新增或更新：{1} 段對話中的 {0} 段、{3} 項評分中的 {2} 項、{5} 項偏好中的 {4} 項。"
    "其餘的早已存在，或是同一評分者的重複答案。",
)


@dataclass(frozen=True)
class Annotations:
    sessions: list[Session]
    ratings: list[Rating]
    preferences: list[Preference]


@dataclass(frozen=True)
class Merged:
    """How many of the offered rows were new, or later than ours."""

    offered: Annotations
    sessions: int
    ratings: int
    preferences: int

    def summary(self) -> Text:
        offered = self.offered
        counts = (self.sessions, len(offered.sessions), self.ratings, len(offered.ratings))
        return Text(*(wording.format(*counts, self.preferences, len(offered.preferences)) for wording in OUTCOME))


def save_transcripts(db: Database, sessions: Sequence[Session], owner: str = "") -> int:
    """All or nothing; returns how many were new. A transcript is known again whatever its cast or pseudonyms were."""
    with db.write() as connection:
        query = "SELECT id, json_extract(head, '$.origin') FROM conversations WHERE kind = 'imported'"
        known = {origin or name for name, origin in connection.execute(query) if name.startswith(ID_PREFIX)}
        new = [s for s in sessions if not (s.id.startswith(ID_PREFIX) and s.family in known)]
        return sum(dialogue.added for dialogue in store_sessions(db, new, owner))


def files_in(folder: Path) -> list[Path]:
    """The folder may also be the installation itself, with `annotations/` inside."""
    for place in (folder, folder / "annotations"):
        if place.is_dir():
            found = [find_answer_file(place, name) for name in (RATINGS_FILE, PREFERENCES_FILE)]
            if files := [path for path in (place / SESSIONS_FILE, *found) if path and path.is_file()]:
                return files
    raise GcsdError(
        f"{folder}: this is not a folder with {RATINGS_FILE}, {PREFERENCES_FILE} or {SESSIONS_FILE} in it.",
        f"{folder}：這個資料夾內沒有 {RATINGS_FILE}、{PREFERENCES_FILE} 或 {SESSIONS_FILE}。",
    )


def read_annotations(files: Sequence[Path]) -> Annotations:
    """Files are told apart by a word in their names, so a download's `ratings (1).csv` will do."""
    annotations = Annotations([], [], [])
    for path in files:
        name = path.name.lower()
        if name.endswith(".jsonl"):
            annotations.sessions.extend(read_sessions(path))
        elif "preference" in name:
            annotations.preferences.extend(read_preferences(path))
        elif "rating" in name:
            annotations.ratings.extend(read_ratings(path))
        else:
            raise GcsdError(
                f"{path.name}: only {RATINGS_FILE}, {PREFERENCES_FILE} and {SESSIONS_FILE} can be merged.",
                f"{path.name}：只能合併 {RATINGS_FILE}、{PREFERENCES_FILE} 和 {SESSIONS_FILE}。",
            )
    return annotations


def merge(db: Database, annotations: Annotations, owner: str = "") -> Merged:
    """All or nothing. Answers follow a dialogue that has another id here, so that deleting it still deletes them."""
    with db.write():
        stored = store_sessions(db, annotations.sessions, owner)
        moved = {old.id: new.id for old, new in zip(annotations.sessions, stored, strict=True) if old.id != new.id}

        def following(answer: Rating | Preference) -> Rating | Preference:
            if not (here := moved.get(answer.dialogue_id)):
                return answer
            item_id = answer.item_id.replace(f"{answer.dialogue_id}#", f"{here}#", 1)
            return answer.replace(dialogue_id=here, item_id=item_id)

        return Merged(
            annotations,
            sum(dialogue.added for dialogue in stored),
            merge_answers(db, map(following, annotations.ratings)),
            merge_answers(db, map(following, annotations.preferences)),
        )
