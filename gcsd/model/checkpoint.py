"""A checkpoint's folder and what it says about itself. Nothing here loads torch."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from gcsd.dialogue.files import describe
from gcsd.dialogue.identity import was_seen
from gcsd.dialogue.session import Frozen, Language, Session
from gcsd.home import SHIPPED, checkpoints_dir, shipped_checkpoint
from gcsd.model.layout import PROMPTED, Layout
from gcsd.wording import GcsdError

MANIFEST = "gcsd.json"
WEIGHTS = "weights.safetensors"
CARD = "README.md"


class Sampling(Frozen):
    """The paper's decoding settings."""

    temperature: float = Field(default=0.6, ge=0)
    top_p: float = Field(default=0.95, gt=0, le=1)
    max_tokens: int = Field(default=160, gt=0)
    # Ours: a reply's last written sentence, once begun, is finished without the model. See `engines/copying.py`.
    finishes_written: bool = False


class Manifest(Frozen):
    format: Literal[1, 2] = 1  # 2 has a script layout, which a program that knows only 1 must refuse.
    base: str
    parent: str | None = None
    layout: Layout = Layout()
    lora_rank: int = Field(gt=0)
    sampling: Sampling = Sampling()
    # These three cover its ancestors too.
    languages: tuple[Language, ...] = ()
    sources: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()  # See `gcsd.dialogue.identity`.


@dataclass(frozen=True)
class ModelSource:
    """A local facilitator: a base model alone (prompted), or a base with one of our checkpoints."""

    name: str
    base: str
    folder: Path | None = None
    manifest: Manifest | None = None

    @property
    def layout(self) -> Layout:
        return self.manifest.layout if self.manifest else PROMPTED

    @property
    def sampling(self) -> Sampling:
        return self.manifest.sampling if self.manifest else Sampling()

    @cached_property
    def weights(self) -> str | None:
        """Tells these weights from any others that have had the name."""
        try:
            return hashlib.sha256((self.folder / WEIGHTS).read_bytes()).hexdigest()[:12] if self.folder else None
        except OSError as error:
            raise damaged(self.folder or Path(), f"{WEIGHTS} cannot be read") from error

    def saw(self, session: Session) -> bool:
        return self.manifest is not None and was_seen(session, frozenset(self.manifest.seen))


def damaged(folder: Path, cause: str) -> GcsdError:
    return GcsdError(
        f"The checkpoint {folder.name} is damaged, or from a newer version ({cause}). "
        "Restore it from a backup, or choose another facilitator.",
        f"檢查點 {folder.name} 已損壞或來自較新的版本（{cause}）。請從備份還原，或改選另一位主持。",
    )


def read_checkpoint(folder: Path) -> ModelSource:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise damaged(folder, f"{MANIFEST}: {error.strerror}") from error
    except ValidationError as error:
        raise damaged(folder, f"{MANIFEST}: {describe(error)}") from error
    return ModelSource(folder.name, manifest.base, folder, manifest)


def checkpoint_folders() -> dict[str, Path]:
    """By name: the starters, then the user's own from the oldest."""
    own = sorted(checkpoints_dir().glob("[!.]*/"), key=lambda folder: folder.stat().st_mtime)
    return {folder.name: folder for folder in (*map(shipped_checkpoint, SHIPPED), *own) if _is_checkpoint(folder)}


def _is_checkpoint(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / WEIGHTS).exists()


def readable_checkpoints() -> list[ModelSource]:
    sources = []
    for folder in checkpoint_folders().values():
        try:
            sources.append(read_checkpoint(folder))
        except GcsdError:
            continue  # Choosing it by name says what is wrong.
    return sources


def find_model(name: str) -> ModelSource:
    """`name` is a checkpoint's name or folder, a base model's folder, or a hub name."""
    folder = checkpoint_folders().get(name, Path(name).resolve())
    if _is_checkpoint(folder):
        return read_checkpoint(folder)
    return ModelSource(name, str(folder) if folder.is_dir() else name)


def checkpoint_stamp(name: str) -> int | None:
    """Changes when the checkpoint of that name is replaced. It is cheap enough to ask at every turn."""
    weights = checkpoint_folders().get(name, Path(name)) / WEIGHTS
    return weights.stat().st_mtime_ns if weights.is_file() else None


def checkpoints_that_saw(session: Session) -> list[str]:
    return [source.name for source in readable_checkpoints() if source.saw(session)]


def new_checkpoint_folder(name: str) -> Path:
    reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name)  # Device names on Windows.
    if reserved or not re.fullmatch(r"\w(?:[\w.-]{0,58}\w)?", name):
        raise GcsdError(
            f"{name!r} cannot name a checkpoint. Use up to 60 letters, digits and hyphens, with no spaces.",
            f"「{name}」不能用作檢查點名稱。請用最多 60 個文字、數字或連字號，不要有空格。",
        )
    if name.lower() in {*SHIPPED, *(folder.name.lower() for folder in checkpoints_dir().glob("*"))}:
        raise GcsdError(
            f"There is already a checkpoint called {name}, and it will not be replaced. Choose another name.",
            f"已有名為 {name} 的檢查點，不會被取代。請改用另一個名稱。",
        )
    return checkpoints_dir() / name
