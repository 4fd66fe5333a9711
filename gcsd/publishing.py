"""What goes to a Hugging Face Space: the product and one chosen checkpoint, by a list of what is allowed."""

import tempfile
from importlib.metadata import requires
from pathlib import Path

from huggingface_hub import HfApi, SpaceHardware

from gcsd.home import PACKAGE_DATA, STARTER_NAME, starter_checkpoint
from gcsd.model.checkpoint import CARD, MANIFEST, WEIGHTS, ModelSource, damaged, find_model, read_checkpoint
from gcsd.wording import GcsdError

ROOT = PACKAGE_DATA.parent.parent  # A checkout, or site-packages.
SPACE_CARD = PACKAGE_DATA / "space-card.md"
APP = "from ui.main import main\n\nif __name__ == '__main__':\n    raise SystemExit(main())\n"
CODE_SUFFIXES = (".py", ".js", ".css")
USERS_FOLDERS = {"annotations", "checkpoints", STARTER_NAME, "__pycache__"}
ZERO_GPU_TORCH = "torch<2.12"  # The newest that ZeroGPU lists.

Files = dict[str, Path | str]  # By path in the Space: a file, or its text.


def _requirements() -> list[str]:
    if (ROOT / "scripts" / "start.py").exists() and (ROOT / "requirements.txt").exists():
        return (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return requires("gcsd") or []


def _is_product(path: Path) -> bool:
    parts = path.relative_to(ROOT).parts
    if not path.is_file() or path.is_symlink() or any(part[0] == "." or part in USERS_FOLDERS for part in parts):
        return False
    return path.suffix in CODE_SUFFIXES or path.is_relative_to(PACKAGE_DATA)


def chosen_checkpoints(name: str | None) -> list[ModelSource]:
    """The starter, which is part of the product, and the named one."""
    sources = (
        {STARTER_NAME: read_checkpoint(starter_checkpoint())} if (starter_checkpoint() / MANIFEST).exists() else {}
    )
    if name is not None:
        source = find_model(name)
        if source.folder is None:
            raise GcsdError(f"{name} is not a checkpoint. Give the name of a folder in checkpoints/, or its path.")
        if Path(source.base).is_absolute():
            raise GcsdError(f"{name} was trained from the folder {source.base}, which a Space could not download.")
        sources[source.name] = source
    return list(sources.values())


def learned_from_people(source: ModelSource) -> bool:
    """True too for a checkpoint that does not say what it learned from."""
    return source.manifest is None or set(source.manifest.sources) != {"simulated"}


def space_files(checkpoints: list[ModelSource], zero_gpu: bool = False) -> Files:
    requirements = [*_requirements(), *([ZERO_GPU_TORCH] if zero_gpu else [])]
    files: Files = {"README.md": SPACE_CARD, "app.py": APP, "requirements.txt": "\n".join(requirements) + "\n"}
    product = (path for package in ("gcsd", "ui") for path in sorted((ROOT / package).rglob("*")) if _is_product(path))
    files |= {path.relative_to(ROOT).as_posix(): path for path in product}
    for folder in (source.folder for source in checkpoints if source.folder):
        if not (folder / WEIGHTS).is_file():
            raise damaged(folder, f"{WEIGHTS} is missing")
        parts = (name for name in (MANIFEST, WEIGHTS, CARD) if (folder / name).exists())
        files |= {f"checkpoints/{folder.name}/{name}": folder / name for name in parts}
    return files


def write_files(files: Files, folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise GcsdError(f"{folder} is not empty. Choose a new folder, so that nothing else is published with the app.")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.read_bytes() if isinstance(content, Path) else content.encode())


def upload(files: Files, space: str, public: bool = False, zero_gpu: bool = False) -> str:
    """Create or update the Space, and return its address. An existing Space's visibility is never changed."""
    hub = HfApi()
    hardware = SpaceHardware.ZERO_A10G if zero_gpu else None
    address = hub.create_repo(
        space, repo_type="space", space_sdk="gradio", private=not public, exist_ok=True, space_hardware=hardware
    )
    if not public and not hub.repo_info(address.repo_id, repo_type="space").private:
        raise GcsdError(f"{space} exists and is public, so nothing was sent. Make it private, or add --public.")
    with tempfile.TemporaryDirectory() as staged:
        write_files(files, Path(staged))
        hub.upload_folder(
            repo_id=address.repo_id,
            repo_type="space",
            folder_path=staged,
            delete_patterns=["gcsd/**", "ui/**", "checkpoints/**"],  # What an earlier release or choice left there.
            commit_message="Publish GCSD",
        )
    return str(address)
