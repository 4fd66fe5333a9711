"""Reading text files, and the JSON lines files that hold dialogues."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import chardet
from pydantic import BaseModel, ValidationError

from gcsd.dialogue.session import Session
from gcsd.wording import GcsdError

MAX_FILE_BYTES = 500_000_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "big5hkscs", "gb18030", "cp1252")

Line = TypeVar("Line", bound=BaseModel)


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    if path.stat().st_size > limit:
        raise GcsdError(
            f"{path.name}: the file is over the limit of {limit // 10**6} MB. Split it into smaller files.",
            f"{path.name}：檔案超過 {limit // 10**6} MB 的上限，請分拆成較小的檔案。",
        )
    raw = path.read_bytes()
    encoding = chardet.detect(raw, include_encodings=ENCODINGS, max_bytes=len(raw) or 1, compat_names=False)["encoding"]
    try:
        return raw.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        raise GcsdError(
            f"{path.name}: byte {error.start} is not text in a known encoding. Save the file as UTF-8.",
            f"{path.name}：第 {error.start} 個位元組不是可辨認的文字，請以 UTF-8 儲存檔案。",
        ) from error


def describe(error: ValidationError) -> str:
    """The first fault, as `turns 3 dialogue: Field required`."""
    fault = error.errors()[0]
    place = " ".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause


def read_json_lines(path: Path, shape: type[Line]) -> list[Line]:
    lines = []
    # Not `splitlines`: JSON strings may hold separators such as U+2028.
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            lines.append(shape.model_validate(json.loads(line)))
        except json.JSONDecodeError as error:
            cause = f"{error.msg} at column {error.colno}. Each line must be one whole JSON object."
            raise GcsdError(f"{path.name}, line {number}: {cause}") from error
        except ValidationError as error:
            raise GcsdError(f"{path.name}, line {number}: {describe(error)}") from error
    return lines


def read_sessions(path: Path) -> list[Session]:
    return read_json_lines(path, Session)


def session_lines(sessions: Iterable[Session]) -> str:
    return "".join(f"{session.to_json()}\n" for session in sessions)
