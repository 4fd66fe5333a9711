"""The exported models in `GCSD_HOME/cache/`. Anything there can be deleted, and is made again when needed."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from filelock import FileLock

import gcsd
from gcsd.engines.onnx.runner import OnnxBase
from gcsd.engines.onnx.weights import TABLE_FILE, WEIGHTS_FILE, Weights
from gcsd.home import home
from gcsd.model.download import check_disk
from gcsd.model.hub import local_folder, weight_bytes
from gcsd.wording import Text

FORMAT = 3  # Raise it whenever the files change.
DIVERGENCE_FILE = "divergence.txt"  # Written last.
MOST_DIVERGENCE = 0.03  # Nats, on the export's own short check. Sound exports are several times closer.
STORE_BYTES = 12_000_000_000
EXPORT_SHARE = 0.6  # Of the base's own size: its weights in 8 bits, and its embeddings in 16.
FAMILIES = ("llama", "smollm3", "qwen2", "qwen3")

PREPARING = Text(
    "Preparing this facilitator to run quickly. This is done once. {percent}%",
    "正在準備讓這位主持快速運行，只需進行一次。{percent}%",
)


class CannotExport(Exception):
    """The message says why, in a few words."""


def store_dir() -> Path:
    return home() / "cache" / "engines"


def _check_architecture(base: Path) -> None:
    config = json.loads((base / "config.json").read_bytes())
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if config.get("model_type") not in FAMILIES:
        raise CannotExport(f"architecture {config.get('model_type')}")
    if rope.get("rope_type", rope.get("type")) in ("dynamic", "longrope"):
        raise CannotExport("positions that depend on length")
    if config.get("use_sliding_window") or config.get("quantization_config"):
        raise CannotExport("sliding windows or quantised weights")


def export_folder(name: str) -> Path:
    """Named after the base's weights, so changed ones are exported again."""
    base = local_folder(name)
    digest = hashlib.sha256(f"{FORMAT}".encode() + (base / "config.json").read_bytes())
    for shard in sorted(base.glob("*.safetensors")):  # Gigabytes, so they are known by their size and date.
        digest.update(f"{shard.resolve()} {shard.stat().st_size} {shard.stat().st_mtime_ns}".encode())
    return store_dir() / digest.hexdigest()[:20]


def _export(base: str, folder: Path, progress: Callable[[Text], None]) -> None:
    def report(percent: str) -> None:
        progress(PREPARING.filled(percent=percent))

    shutil.rmtree(folder, ignore_errors=True)
    check_disk(folder, int(EXPORT_SHARE * weight_bytes(local_folder(base))), base)
    folder.mkdir(exist_ok=True)
    report("0")
    command = [sys.executable, "-m", f"{__package__}.export", base, str(folder)]
    paths = filter(None, [str(Path(gcsd.__file__).parent.parent), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONIOENCODING": "utf-8", "TQDM_DISABLE": "1"}
    last_words = "it was stopped, perhaps for lack of memory"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", env=environment
    ) as process:
        try:
            for line in filter(None, map(str.strip, process.stdout or ())):
                if line.isdigit():
                    report(line)
                else:
                    last_words = line
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        shutil.rmtree(folder, ignore_errors=True)
        raise CannotExport(f"the export failed: {last_words[:200]}")


def _forget_least_used(keep: Path) -> None:
    folders = sorted(store_dir().glob("*/"), key=lambda folder: folder.stat().st_mtime, reverse=True)
    total = 0
    for folder in folders:
        total += sum(file.stat().st_size for file in folder.iterdir())
        if total > STORE_BYTES and folder != keep and (folder / DIVERGENCE_FILE).exists():
            (folder / DIVERGENCE_FILE).unlink()
            shutil.rmtree(folder, ignore_errors=True)


def _check(folder: Path) -> None:
    measured = float((folder / DIVERGENCE_FILE).read_text(encoding="utf-8"))
    if not measured <= MOST_DIVERGENCE:
        raise CannotExport(f"8-bit weights change this model too much, KL {measured:.3f}")
    end = max(stored.offset for stored in Weights(folder).index.arrays.values())
    if (folder / WEIGHTS_FILE).stat().st_size <= end or not (folder / TABLE_FILE).exists():
        raise ValueError("the export is cut short")


def exported(base: str, progress: Callable[[Text], None]) -> Path:
    """The folder of the base's 8-bit weights. They are made first where there are none, or damaged ones."""
    _check_architecture(local_folder(base))
    folder = export_folder(base)
    store_dir().mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        try:
            _check(folder)
        except (OSError, ValueError):
            _export(base, folder, progress)
            _check(folder)
    with suppress(OSError):  # Another process may be tidying too.
        os.utime(folder)
        _forget_least_used(keep=folder)
    return folder


_in_memory: WeakValueDictionary[Path, OnnxBase] = WeakValueDictionary()


def load_exported(base: str, threads: int, progress: Callable[[Text], None]) -> OnnxBase:
    """A base that any facilitator still holds is not loaded again."""
    folder = exported(base, progress)
    with FileLock(folder.with_suffix(".lock")):
        if (loaded := _in_memory.get(folder)) is None:
            loaded = _in_memory[folder] = OnnxBase(folder, threads)
    return loaded
