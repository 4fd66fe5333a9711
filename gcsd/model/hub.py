"""Finding a pretrained model on this machine, and downloading it only when it is not there."""

import json
from pathlib import Path

from httpx2 import HTTPError
from huggingface_hub import hf_hub_download, model_info, snapshot_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import filter_repo_objects

from gcsd.wording import GcsdError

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


def _download(name: str) -> None:
    """File by file, as transformers does: a mirror of the hub may serve a model's files but not a commit's tree."""
    listed = (file.rfilename for file in model_info(name).siblings or ())
    wanted = filter_repo_objects(listed, allow_patterns=WANTED, ignore_patterns=UNWANTED)
    # Weights come last, so that an interrupted download never looks complete.
    for file in sorted(wanted, key=lambda file: file.endswith(".safetensors")):
        hf_hub_download(name, file)


def local_folder(name: str) -> Path:
    """The folder of a hub model or a local one."""
    if folder := cached_folder(name):
        return folder
    if not Path(name).is_dir():
        try:
            _download(name)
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
