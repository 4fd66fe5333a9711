"""Finding a pretrained model on this machine, and downloading it only when it is not there."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from httpx2 import HTTPError
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, model_info, snapshot_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import filter_repo_objects

from gcsd.model.download import blob_path, bytes_held, check_disk, fetch_blob
from gcsd.wording import GcsdError, Text

# Only what loading needs: no pickled weights, no code and no training logs.
WANTED = [
    "config.json",
    "generation_config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "vocab.*",
    "merges.txt",
    "*.model",
]
UNWANTED = ["*/*"]

_reading = threading.Lock()
SERVING_SHARE = 1.0  # Memory to prepare and serve a model, over the size of its 16-bit weights.

DOWNLOADING = Text(
    "Downloading {name}: {held} of {total} GB. This is done once, and goes on from here if it is broken off.",
    "正在下載 {name}：{held}／{total} GB。只需下載一次，中斷後可以繼續。",
)


def _is_complete(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    return all((folder / name).exists() for name in {"config.json", "tokenizer_config.json", *shards})


def cached_folder(name: str) -> Path | None:
    """Never touches the network."""
    folder = Path(name)
    if not folder.is_dir():
        try:
            folder = Path(
                snapshot_download(name, allow_patterns=WANTED, ignore_patterns=UNWANTED, local_files_only=True)
            )
        except (OSError, HFValidationError):
            return None
    return folder if _is_complete(folder) else None


def weight_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("*.safetensors"))


def check_memory(name: str, needed: float) -> None:
    total = psutil.virtual_memory().total
    if needed > total:
        raise GcsdError(
            f"{name} needs about {needed / 1e9:.0f} GB of memory, and this computer has {total / 1e9:.0f} GB. "
            "Choose a smaller facilitator, such as starter-en, or an endpoint.",
            f"{name} 約需 {needed / 1e9:.0f} GB 記憶體，但這部電腦只有 {total / 1e9:.0f} GB。"
            "請改選較小的主持（如 starter-en），或使用遠端服務。",
        )


def _download(name: str, progress: Callable[[Text], None]) -> None:
    """File by file, as transformers does: a mirror of the hub may serve a model's files but not a commit's tree."""
    listed = (file.rfilename for file in model_info(name).siblings or ())
    wanted = list(filter_repo_objects(listed, allow_patterns=WANTED, ignore_patterns=UNWANTED))
    weights = {file: get_hf_file_metadata(hf_hub_url(name, file)) for file in wanted if file.endswith(".safetensors")}
    blobs, total = [blob_path(name, about) for about in weights.values()], sum(a.size or 0 for a in weights.values())
    check_memory(name, SERVING_SHARE * total)
    check_disk(Path(constants.HF_HUB_CACHE), total - sum(map(bytes_held, blobs)), name)
    told = ""

    def tell() -> None:
        nonlocal told
        if (held := f"{sum(map(bytes_held, blobs)) / 1e9:.1f}") != told:
            told = held
            progress(DOWNLOADING.filled(name=name, held=held, total=f"{total / 1e9:.1f}"))

    tell()
    # Weights come last, so that an interrupted download never looks complete.
    for file in sorted(wanted, key=weights.__contains__):
        if file in weights:
            fetch_blob(name, file, weights[file], tell)
        hf_hub_download(name, file)


def local_folder(name: str) -> Path:
    """The folder of a hub model or a local one."""
    return download(name, lambda _: None)


def download(name: str, progress: Callable[[Text], None]) -> Path:
    """`local_folder`, telling how far a download has come."""
    if folder := cached_folder(name):
        return folder
    if not Path(name).is_dir():
        try:
            _download(name, progress)
        except HFValidationError as error:
            raise GcsdError(
                f"{name}: there is no such checkpoint, folder or Hugging Face model.",
                f"{name}：找不到這個檢查點、資料夾或 Hugging Face 模型。",
            ) from error
        except (OSError, HTTPError) as error:
            raise GcsdError(
                f"{name} is not a checkpoint or folder here, and Hugging Face refused it or could not be reached. "
                "Check the name and the connection, download it elsewhere and give its folder, "
                "or choose another facilitator.",
                f"本機沒有 {name}，而 Hugging Face 拒絕提供或未能連線。請檢查名稱和網絡、"
                "在別處下載後指定其資料夾，或改選另一位主持。",
            ) from error
    if folder := cached_folder(name):
        return folder
    raise GcsdError(
        f"{name}: a model needs config.json, a tokenizer and weights as safetensors. Other weights are not loaded.",
        f"{name}：模型須有 config.json、分詞器及 safetensors 權重；其他格式的權重一概不會載入。",
    )


def read_model(kind: Any, folder: Path, **options: Any) -> Any:
    """One at a time: transformers patches itself and torch while it loads, which spoils a second load's weights."""
    with _reading:
        return kind.from_pretrained(folder, use_safetensors=True, trust_remote_code=False, **options)
