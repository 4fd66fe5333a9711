"""Where the app is running, as the environment tells it (docs/sharing.md)."""

import ipaddress
import os
import socket
from pathlib import Path

import psutil

from gcsd.wording import Text

RATING_OFF = Text(
    "Rating is off, because this Space would lose the ratings when it restarts. To turn it on, its owner mounts a "
    "private Storage Bucket at /data and sets the variable GCSD_BACKUP to /data.",
    "評分功能已關閉，因為這個 Space 重新啟動時會遺失評分。如要開啟，擁有者須把私人 Storage Bucket 掛載到 /data，"
    "並把變數 GCSD_BACKUP 設為 /data。",
)
TRAIN_ELSEWHERE = Text(
    "This Space runs on ZeroGPU, whose quota is too small for training. Download the annotations, and on another "
    "computer run: gcsd train --annotations annotations --name my-facilitator",
    "這個 Space 使用 ZeroGPU，配額不足以訓練。請下載標註資料，再在另一部電腦執行："
    "gcsd train --annotations annotations --name my-facilitator",
)


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def backup_dir() -> Path | None:
    folder = os.environ.get("GCSD_BACKUP", "").strip()
    return Path(folder).expanduser().resolve() if folder else None


def collecting() -> bool:
    """Whether ratings would survive a restart. On a Space, a backup folder that does not exist is not mounted."""
    folder = backup_dir()
    return not on_space() or (folder is not None and folder.is_dir())


def network_addresses() -> list[str]:
    """This computer's addresses, as other devices would type them."""
    found = (entry for entries in psutil.net_if_addrs().values() for entry in entries if entry.family == socket.AF_INET)
    addresses = (ipaddress.ip_address(entry.address) for entry in found)
    return [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
