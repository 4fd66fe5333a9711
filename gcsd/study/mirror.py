"""ratings.csv, preferences.csv and sessions.jsonl, kept equal to the database."""

import csv
import io
import os
import shutil
import sqlite3
import zipfile
from pathlib import Path

from filelock import FileLock

from gcsd.study.answers import TABLES
from gcsd.study.database import Database
from gcsd.study.rows import PREFERENCES_FILE, RATINGS_FILE, SESSIONS_FILE, Answer, Preference, Rating, escape_cell
from gcsd.study.tree import Tree
from gcsd.wording import Text

FILES = (SESSIONS_FILE, RATINGS_FILE, PREFERENCES_FILE)
SHAPES: dict[str, type[Answer]] = {RATINGS_FILE: Rating, PREFERENCES_FILE: Preference}


def replace_file(path: Path, content: bytes | Path) -> None:
    """`path` changes only once the new content is whole and on the disk. One pass, as a mounted bucket needs."""
    scratch = path.with_name(f".{path.name}.part")
    try:
        with (
            content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source,
            scratch.open("wb") as file,
        ):
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _table(connection: sqlite3.Connection, shape: type[Answer]) -> bytes:
    columns = shape.columns()
    cells = ", ".join("iif(training, 'yes', 'no')" if name == "training" else name for name in columns)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    for row in connection.execute(f"SELECT {cells} FROM {TABLES[shape]} ORDER BY rowid"):
        writer.writerow([escape_cell(cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode("utf-8-sig")


def _stamp(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


class Mirror:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.problems: dict[str, Text] = {}  # By file, for as long as it is out of date.
        self._written: dict[str, tuple[int, int | None]] = {}
        self._lines: dict[str, bytes] = {}  # By a conversation's revision: most are unchanged.
        self._lock = FileLock(db.folder / ".files.lock")

    def refresh(self) -> None:
        """Rewrite the files that are out of date. One that cannot be written is noted, and tried again next time."""
        with self._lock, self.db.read() as connection:
            revisions = dict(connection.execute("SELECT name, revision FROM files").fetchall())
            for name in FILES:
                path = self.db.folder / name
                if self._written.get(name) == (revisions[name], _stamp(path)):
                    continue
                content = self.content(connection, name)
                try:
                    if not (path.exists() and path.read_bytes() == content):
                        replace_file(path, content)
                except OSError as error:
                    self.problems[name] = _out_of_date(name, error)
                else:
                    self._written[name] = (revisions[name], _stamp(path))
                    self.problems.pop(name, None)

    def content(self, connection: sqlite3.Connection, name: str) -> bytes:
        if name in SHAPES:
            return _table(connection, SHAPES[name])
        rows = connection.execute("SELECT id, revision FROM conversations ORDER BY rowid").fetchall()
        self._lines = {
            revision: self._lines.get(revision) or f"{Tree(connection, dialogue_id).session().to_json()}\n".encode()
            for dialogue_id, revision in rows
        }
        return b"".join(self._lines.values())


def export_zip(db: Database) -> bytes:
    """The three files as of one moment, from the database: those on the disk may be held back by Excel."""
    packed, mirror = io.BytesIO(), Mirror(db)
    with db.read() as connection, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in FILES:
            archive.writestr(name, mirror.content(connection, name))
    return packed.getvalue()


def _out_of_date(name: str, error: OSError) -> Text:
    if isinstance(error, PermissionError):
        return Text(
            f"{name} is open in another program, such as Excel. Everything is saved in the database, and the file "
            "will catch up when you close it.",
            f"{name} 正在 Excel 等程式中開啟。所有資料已存入資料庫，關閉該檔案後便會自動更新。",
        )
    return Text(
        f"{name} cannot be updated ({error.strerror}). What was saved is in the database, and the file will catch up.",
        f"無法更新 {name}（{error.strerror}）。已儲存的資料都在資料庫內，檔案稍後會自動更新。",
    )
