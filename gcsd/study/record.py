"""The record as the app and the commands use it: the database, with its files and its backup kept current."""

import atexit
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gcsd import hosting
from gcsd.dialogue.session import Session
from gcsd.home import annotations_dir, checkpoints_dir, home
from gcsd.study.answers import remove_answers
from gcsd.study.backup import Backup, restore
from gcsd.study.checkpoint_backup import CheckpointBackup
from gcsd.study.conversations import get_conversation
from gcsd.study.database import DATABASE_NAME, Database, new_id
from gcsd.study.mirror import FILES, Mirror
from gcsd.wording import GcsdError, Text

REFRESH_SECONDS = 0.5
BACKUP_SECONDS = 1.0

FILES_FAILED = Text("The CSV files cannot be updated: {}", "無法更新 CSV 檔案：{}")
BACKUP_FAILED = Text("The backup is failing, and will be tried again: {}", "備份失敗，稍後會再試：{}")
CHECKPOINTS_FAILED = Text("A checkpoint could not be backed up or restored: {}", "未能備份或還原檢查點：{}")

log = logging.getLogger(__name__)


class Record(Database):
    """With a `backup_folder`, an empty `folder` is restored from it, and every change is copied to it."""

    def __init__(self, folder: Path, backup_folder: Path | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".opening.lock"):
            _set_aside_strays(folder)
            if backup_folder and not (folder / DATABASE_NAME).exists():
                restore(backup_folder, folder)
            super().__init__(folder)
        self.backup_folder = backup_folder
        self.backup: Backup | None = None
        self.on_purge: list[Callable[[], None]] = []
        self._mirror = Mirror(self)
        self._checkpoints = backup_folder and CheckpointBackup(checkpoints_dir(), backup_folder / "checkpoints")
        self._faults: dict[Text, Text] = {}
        self._backing_up = threading.Lock()
        self._backup_duty = FileLock(folder / ".backup.lock", thread_local=False)
        self._closing = threading.Event()
        # Each has its own thread, so that a slow bucket holds up neither the files nor the next snapshot.
        chores = [self.refresh, self._snapshot, self._sync_checkpoints] if backup_folder else [self.refresh]
        self._threads = [threading.Thread(target=self._repeat, args=(chore,), daemon=True) for chore in chores]
        for chore in chores:
            chore()
        for thread in self._threads:
            thread.start()

    def refresh(self) -> None:
        """Bring the files up to date now, as before a download or a training run."""
        with self._noting(FILES_FAILED):
            self._mirror.refresh()

    def back_up(self) -> None:
        self.refresh()
        self._snapshot()

    def problems(self) -> list[Text]:
        """What keeps the files or the backup from being current."""
        return [*self._faults.copy().values(), *self._mirror.problems.copy().values()]

    def check_collecting(self) -> None:
        super().check_collecting()
        if hosting.on_space() and (fault := self._faults.get(BACKUP_FAILED)):
            raise GcsdError(f"Not saved, since this Space would lose it. {fault.en}", f"未能儲存。{fault.zh}")

    def purge(self) -> None:
        """After deleting rows: clear their traces from the database's files, the CSV files and the backup."""
        for forget in self.on_purge:
            forget()
        try:
            self.scrub()
        finally:
            self.back_up()

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()
        if self.path.exists():
            self.back_up()
            self._sync_checkpoints()
        if self.backup:
            self.backup.close()
        self._backup_duty.release(force=True)
        super().close()

    def _repeat(self, chore: Callable[[], None]) -> None:
        while (
            not self._closing.wait(REFRESH_SECONDS if chore == self.refresh else BACKUP_SECONDS) and self.path.exists()
        ):
            chore()

    @contextmanager
    def _noting(self, failure: Text) -> Iterator[None]:
        """A chore that fails is shown on the page and tried again; it never stops the app."""
        try:
            yield
        except Exception as error:
            fault = error.text if isinstance(error, GcsdError) else Text(*(say.format(error) for say in failure))
            if failure not in self._faults:
                log.warning("%s", fault.en)
            self._faults[failure] = fault
        else:
            self._faults.pop(failure, None)

    def _snapshot(self) -> None:
        if self.backup_folder is None:
            return
        with self._backing_up, self._noting(BACKUP_FAILED):
            if self.backup is None:
                try:
                    self._backup_duty.acquire(blocking=False)
                except Timeout:
                    return  # The running app backs up this process's changes too.
                self.backup = Backup(self, self.backup_folder)
            self.backup.save()

    def _sync_checkpoints(self) -> None:
        if self._checkpoints and self.backup and BACKUP_FAILED not in self._faults:
            with self._noting(CHECKPOINTS_FAILED):
                self._checkpoints.sync()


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
            _open[folder] = Record(folder, _backup_folder() if folder == annotations_dir().resolve() else None)
        return _open[folder]


def _backup_folder() -> Path | None:
    folder = hosting.backup_dir()
    if folder is None or not hosting.collecting():
        return None
    if folder == home() or any(map(folder.is_relative_to, (annotations_dir(), checkpoints_dir()))):
        raise GcsdError(f"GCSD_BACKUP is {folder}, where the data itself is kept. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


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
