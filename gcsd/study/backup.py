"""Snapshots of the database in a backup folder, and restoring from them (docs/sharing.md).

The folder may be a mounted bucket, where locks do not hold and a file is uploaded when it is closed. So SQLite never
opens anything there, and each snapshot is a new file whose name says where it belongs and what its bytes must be.
"""

import hashlib
import logging
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from gcsd.study.answers import merge_answers, stored_answers
from gcsd.study.conversations import get_conversation, list_conversations
from gcsd.study.database import DATABASE_NAME, Database, now
from gcsd.study.imported import store_sessions
from gcsd.study.mirror import FILES, replace_file
from gcsd.study.rows import Preference, Rating
from gcsd.wording import GcsdError

KEPT_SNAPSHOTS = 3
SNAPSHOT_NAME = re.compile(r"(\d+)-(\d+)-([0-9a-f]+)-([0-9a-f]+)\.sqlite")

log = logging.getLogger(__name__)


class Snapshot(NamedTuple):
    generation: int
    purges: int  # How many deletions came before it. One with fewer than the database may hold deleted words.
    lineage: str  # Which database it is of.
    checksum: str
    path: Path


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def snapshots(folder: Path) -> list[Snapshot]:
    """Newest first. A folder that cannot be listed is an error, never taken for an empty one."""
    try:
        paths = list((folder / "database").iterdir())
    except FileNotFoundError:
        return []
    names = filter(None, (SNAPSHOT_NAME.fullmatch(path.name) for path in paths))
    found = (Snapshot(int(name[1]), int(name[2]), name[3], name[4], folder / "database" / name[0]) for name in names)
    return sorted(found, reverse=True)


@contextmanager
def _fetched(snapshot: Snapshot, near: Path) -> Iterator[Path | None]:
    """A local copy, or None if the snapshot's bytes are not those that were written."""
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=near) as scratch:
        copy = Path(shutil.copyfile(snapshot.path, Path(scratch) / DATABASE_NAME))
        yield copy if _checksum(copy) == snapshot.checksum else None


def restore(folder: Path, annotations: Path) -> None:
    """Give `annotations`, which has no database, the newest sound snapshot. On failure neither folder has changed."""
    try:
        found = snapshots(folder)
        for number, snapshot in enumerate(found):
            with _fetched(snapshot, annotations) as copy:
                if copy is None:
                    continue
                with closing(sqlite3.connect(copy)) as connection, connection:
                    connection.execute("UPDATE backup SET generation = ?", (found[0].generation,))
                for suffix in ("-wal", "-shm"):  # A lost database's log must not be replayed into this one.
                    (annotations / f"{DATABASE_NAME}{suffix}").unlink(missing_ok=True)
                for damaged in found[:number]:
                    log.warning("The snapshot %s is damaged, so an earlier one is restored.", damaged.path)
                    damaged.path.rename(damaged.path.with_suffix(".damaged"))
                replace_file(annotations / DATABASE_NAME, copy)
                return
        if not found and not any((folder / "annotations" / name).exists() for name in FILES):
            return
        cause = "it has no sound snapshot"
    except (OSError, sqlite3.Error) as error:
        cause = str(error)
    raise GcsdError(
        f"The backup in {folder} could not be restored ({cause}), and it was left as it is. Start again to retry. To "
        "begin afresh, set GCSD_BACKUP to an empty folder; `gcsd merge` then brings in the old one's annotations.",
        f"無法還原 {folder} 的備份（{cause}），備份未有改動。請重新啟動再試，或把 GCSD_BACKUP 設為空白資料夾。",
    )


class Backup:
    """For the one process that backs up a database."""

    def __init__(self, db: Database, folder: Path) -> None:
        self.db = db
        self.folder = folder
        # Its `data_version` moves when any other connection commits, in whichever process.
        self._connection = sqlite3.connect(db.path, 30, isolation_level=None, check_same_thread=False)
        self._saved_version: int | None = None
        self._copied: dict[str, int] = {}
        self._known: set[Path] | None = None
        self._alone_since = ""

    def close(self) -> None:
        self._connection.close()

    def save(self) -> None:
        """Write a snapshot if the database has changed, then the files that have."""
        present = snapshots(self.folder)
        self._check_ours(present)
        (version,) = self._connection.execute("PRAGMA data_version").fetchone()
        if version != self._saved_version or not present:
            self._write_snapshot(present)
            self._saved_version = version
        self._copy_files()

    def _check_ours(self, present: list[Snapshot]) -> None:
        lineage, generation = self._connection.execute("SELECT lineage, generation FROM backup").fetchone()
        ahead = self._known is None and present and present[0].generation > generation
        strays = self._known is None and not present and any((self.folder / "annotations").glob("[!.]*"))
        if ahead or strays or any(snapshot.lineage != lineage for snapshot in present):
            raise GcsdError(
                f"Nothing is being backed up: {self.folder} holds another or a newer record, which will not be "
                f"overwritten. Set GCSD_BACKUP to an empty folder, or move {self.db.folder} away to restore that one.",
                f"目前沒有備份：{self.folder} 存有另一份或較新的紀錄，不會被覆寫。請把 GCSD_BACKUP 設為空白資料夾，"
                f"或移走 {self.db.folder} 以還原該份紀錄。",
            )
        if self._known is None:
            self._known = {snapshot.path for snapshot in present}
            (self._alone_since,) = self._connection.execute("SELECT saved FROM backup").fetchone()
        for snapshot in present:
            if snapshot.path not in self._known:
                self._take_in(snapshot)
                self._known.add(snapshot.path)

    def _take_in(self, snapshot: Snapshot) -> None:
        """While a Space is replaced, the old copy goes on collecting for a moment after the new one has restored."""
        with _fetched(snapshot, self.db.folder) as copy:
            if copy is None:
                return
            with closing(Database(copy.parent)) as other:
                for summary in list_conversations(other):
                    if summary.updated >= self._alone_since:
                        store_sessions(self.db, [get_conversation(other, summary.id).session], summary.owner)
                answers: list[Rating | Preference] = [
                    *stored_answers(other, Rating),
                    *stored_answers(other, Preference),
                ]
                merge_answers(self.db, (answer for answer in answers if answer.time >= self._alone_since))

    def _write_snapshot(self, present: list[Snapshot]) -> None:
        ((generation, purges, lineage),) = self._connection.execute(
            "UPDATE backup SET generation = max(generation, ?) + 1, saved = ? RETURNING generation, purges, lineage",
            (present[0].generation if present else 0, now()),
        ).fetchall()
        local = self.db.folder / ".snapshot"
        local.unlink(missing_ok=True)
        try:
            self._connection.execute("VACUUM INTO ?", (str(local),))  # Reads every row, so damage is not passed on.
            path = self.folder / "database" / f"{generation:09d}-{purges}-{lineage}-{_checksum(local)}.sqlite"
            path.parent.mkdir(exist_ok=True)
            for unfinished in path.parent.glob(".*.part"):
                unfinished.unlink(missing_ok=True)
            self._known = {path, *(snapshot.path for snapshot in present)}
            replace_file(path, local)
        finally:
            local.unlink(missing_ok=True)
        for number, older in enumerate(present, 2):
            if number > KEPT_SNAPSHOTS or older.purges < purges:
                older.path.unlink(missing_ok=True)
        for damaged in path.parent.glob("*.damaged"):
            if int(damaged.name.split("-")[1]) < purges:
                damaged.unlink()

    def _copy_files(self) -> None:
        (self.folder / "annotations").mkdir(exist_ok=True)
        for name in FILES:
            source = self.db.folder / name
            if source.exists() and self._copied.get(name) != (stamp := source.stat().st_mtime_ns):
                content = source.read_bytes()  # At once: on Windows an open file cannot be replaced.
                replace_file(self.folder / "annotations" / name, content)
                self._copied[name] = stamp
