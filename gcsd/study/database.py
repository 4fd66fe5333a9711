"""The SQLite file, safe to share between threads and processes. What `write` has returned from is on the disk."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from gcsd import hosting
from gcsd.study.migrations import MIGRATIONS
from gcsd.wording import GcsdError

DATABASE_NAME = "gcsd.sqlite"
WAIT_SECONDS = 30


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def new_id(prefix: str) -> str:
    """Random, so that it tells a rater nothing; with a letter in front, so that Excel does not take it for a number."""
    return f"{prefix}-{secrets.token_hex(8)}"


def _explained(error: sqlite3.Error, path: Path) -> GcsdError | None:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return GcsdError(
                "Not saved: the disk is full or cannot be written to. Free some space, then try again.",
                "未能儲存：磁碟已滿或無法寫入。請騰出空間後再試。",
            )
        case sqlite3.SQLITE_BUSY:
            return GcsdError(
                f"Not saved: another program is holding {path.name}. Close it, then try again.",
                f"未能儲存：另一個程式正在佔用 {path.name}。請關閉該程式後再試。",
            )
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return GcsdError(
                f"Not saved: {path} cannot be written to. Check the folder's permissions and free space.",
                f"未能儲存：無法寫入 {path}。請檢查資料夾的權限和可用空間。",
            )
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return GcsdError(
                f"{path} is damaged. Move it elsewhere and start again: a backup, if there is one, is then restored.",
                f"{path} 已損壞。請把它移到別處再重新啟動；如有備份，便會自動還原。",
            )
    return None


class Database:
    """Opens or creates the database in `folder`. Outside tests use `record.open_record`, which keeps the CSV files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / DATABASE_NAME
        self._idle: list[sqlite3.Connection] = []
        self._current = threading.local()
        self._writing = threading.RLock()  # Threads queue here; SQLite's own waiting polls, and starves some.
        folder.mkdir(parents=True, exist_ok=True)
        self._migrate()

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """One consistent view, which blocks no writer."""
        return self._transaction("BEGIN")

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. A `read` or `write` inside it joins it, so several calls can be made one transaction."""
        with self._writing, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def check_collecting(self) -> None:
        """Refuses answers that would not outlast a restart."""
        if not hosting.collecting():
            raise GcsdError(*hosting.RATING_OFF)

    def scrub(self) -> None:
        """Rebuild the file and empty its log, so that no deleted text lingers in either."""
        with self._writing, self.connection() as connection:
            connection.execute("UPDATE backup SET purges = purges + 1")
            connection.execute("VACUUM")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A connection outside any transaction, whose storage faults are explained to the user."""
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                connection.rollback()
                self._idle.append(connection)
        except sqlite3.Error as error:
            if explained := _explained(error, self.path):
                raise explained from error
            raise

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if outer := getattr(self._current, "connection", None):
            yield outer
            return
        with self.connection() as connection:
            connection.execute(begin)
            self._current.connection = connection
            try:
                yield connection
                connection.commit()
            finally:
                self._current.connection = None

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _migrate(self) -> None:
        with FileLock(self.folder / ".migration.lock"), self.connection() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise GcsdError(
                    f"{self.path} was written by a newer release of GCSD. Update GCSD to open it.",
                    f"{self.path} 由較新版本的 GCSD 寫入，請先更新 GCSD。",
                )
            connection.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
