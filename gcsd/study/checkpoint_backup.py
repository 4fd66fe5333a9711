"""Keeping trained checkpoints in the backup folder. A checkpoint never changes, so each is copied once."""

import json
import shutil
from pathlib import Path

from gcsd.home import STARTER_NAME
from gcsd.model.checkpoint import MANIFEST, WEIGHTS, read_checkpoint
from gcsd.study.mirror import replace_file

# Lies beside the checkpoints, and so tells one that a user deleted from one that was lost with the whole folder.
LEDGER = ".backed-up.json"


def _finished(folder: Path) -> dict[str, int]:
    """By name, when each was written."""
    whole = (path for path in folder.glob("[!.]*/") if (path / MANIFEST).exists() and (path / WEIGHTS).exists())
    return {path.name: (path / MANIFEST).stat().st_mtime_ns for path in whole if path.name != STARTER_NAME}


def _copy(source: Path, target: Path) -> None:
    """The manifest goes last, so that an unfinished copy is known and done again. Subfolders hold only caches."""
    target.mkdir(parents=True, exist_ok=True)
    (target / MANIFEST).unlink(missing_ok=True)
    for file in sorted((path for path in source.iterdir() if path.is_file()), key=lambda path: path.name == MANIFEST):
        replace_file(target / file.name, file)


class CheckpointBackup:
    def __init__(self, local: Path, backup: Path) -> None:
        self.local = local
        self.backup = backup
        self._synced: dict[str, int] | None = None

    def sync(self) -> None:
        here = _finished(self.local)
        if here == self._synced:
            return
        ledger = self.local / LEDGER
        listed = json.loads(ledger.read_bytes()) if ledger.exists() else {}
        there = _finished(self.backup)
        for name, written in here.items():
            if name not in there or listed.get(name, written) != written:  # New, or deleted and trained again.
                read_checkpoint(self.local / name)  # A damaged one must not replace its good copy.
                _copy(self.local / name, self.backup / name)
        for name in there.keys() - here.keys():
            if name in listed and not (self.local / name).exists():
                shutil.rmtree(self.backup / name)
            else:
                _copy(self.backup / name, self.local / name)
                here[name] = _finished(self.local)[name]
        if here != listed:
            replace_file(ledger, json.dumps(here).encode())
        self._synced = here
