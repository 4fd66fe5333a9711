"""Uploaded files, which hold real names and so leave the server's cache as soon as they are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def reading_once(uploads: list[str] | None) -> Iterator[list[Path]]:
    paths = [Path(upload) for upload in uploads or ()]
    try:
        yield paths
    finally:
        for path in paths:
            path.unlink(missing_ok=True)
