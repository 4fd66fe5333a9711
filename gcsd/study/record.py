"""The record as the app and the commands use it: the database, with its files kept current in the background."""

import atexit
import logging
import threading
from dataclasses import dataclass
from pathlib import Path

from gcsd.dialogue.session import Session
from gcsd.home import annotations_dir
from gcsd.study.answers import remove_answers
from gcsd.study.conversations import get_conversation
from gcsd.study.database import DATABASE_NAME, Database, new_id
from gcsd.study.mirror import FILES, Mirror
from gcsd.wording import GcsdError, Text

REFRESH_SECONDS = 0.5

log = logging.getLogger(__name__)


class Record(Database):
    def __init__(self, folder: Path) -> None:
        _set_aside_strays(folder)
        super().__init__(folder)
        self._mirror = Mirror(self)
        self._fault: Text | None = None
        self._closing = threading.Event()
        self.refresh()
        self._keeper = threading.Thread(target=self._keep_current, name="record", daemon=True)
        self._keeper.start()

    def refresh(self) -> None:
        """Bring the files up to date now, as before a download or a training run."""
        try:
            self._mirror.refresh()
            self._fault = None
        except (GcsdError, OSError) as error:
            self._fault = Text(f"The CSV files cannot be updated: {error}", f"無法更新 CSV 檔案：{error}")

    def problems(self) -> list[Text]:
        """What keeps the files from being current."""
        return [problem for problem in (self._fault, *list(self._mirror.problems.values())) if problem]

    def purge(self) -> None:
        """After deleting rows: clear their traces from the database's files, the CSV files and the backup."""
        self.scrub()
        self.refresh()

    def close(self) -> None:
        self._closing.set()
        self._keeper.join()
        if self.path.exists():
            self.refresh()
        super().close()

    def _keep_current(self) -> None:
        while not self._closing.wait(REFRESH_SECONDS) and self.path.exists():
            self.refresh()


def _set_aside_strays(folder: Path) -> None:
    """Files that were copied here without their database would be overwritten by a new, empty one."""
    strays = [folder / name for name in FILES if (folder / name).exists()]
    if strays and not (folder / DATABASE_NAME).exists():
        aside = folder / new_id("found")
        aside.mkdir()
        for stray in strays:
            stray.rename(aside / stray.name)
        log.warning('Files without a database were moved to %s. Add them with: gcsd merge "%s"', aside, aside)


_open: dict[Path, Record] = {}
_opening = threading.Lock()


def open_record(folder: Path | None = None) -> Record:
    """This process's one handle on `annotations/`. The files are brought up to date once more at exit."""
    folder = (folder or annotations_dir()).resolve()
    with _opening:
        if folder not in _open:
            _open[folder] = Record(folder)
        return _open[folder]


@atexit.register
def close_records() -> None:
    with _opening:
        while _open:
            _open.popitem()[1].close()


@dataclass(frozen=True)
class Deleted:
    session: Session  # For `checkpoints_that_saw`.
    answers: int
    continuations: int  # Conversations that began as a copy of it, and still hold its words.


def delete_conversation(record: Record, conversation_id: str, owner: str | None = None) -> Deleted:
    """Remove a conversation with its replies and answers, beyond recovery. With `owner`, only their own."""
    with record.write() as connection:
        session = get_conversation(record, conversation_id, owner).session
        answers = remove_answers(record, dialogue_id=conversation_id)
        connection.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,))
        query = "SELECT count(*) FROM conversations WHERE json_extract(head, '$.origin') = ?"
        (continuations,) = connection.execute(query, (conversation_id,)).fetchone()
    record.purge()
    return Deleted(session, answers, continuations)
