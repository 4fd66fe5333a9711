"""Where things are kept. `GCSD_HOME` moves everything that users make."""

import os
from pathlib import Path

PACKAGE_DATA = Path(__file__).parent / "data"
STARTER_NAME = "starter-en"


def home() -> Path:
    return Path(os.environ.get("GCSD_HOME") or ".").expanduser().resolve()


def annotations_dir() -> Path:
    return home() / "annotations"


def checkpoints_dir() -> Path:
    return home() / "checkpoints"


def starter_checkpoint() -> Path:
    """A wheel carries the starter inside the package; a checkout keeps it in `checkpoints/`."""
    packaged = PACKAGE_DATA / STARTER_NAME
    return packaged if packaged.is_dir() else Path(__file__).parent.parent / "checkpoints" / STARTER_NAME
