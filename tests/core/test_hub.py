from types import SimpleNamespace

import httpx2
import pytest

from gcsd.model import hub
from gcsd.wording import GcsdError

LISTED = ["all_results.json", "config.json", "model.safetensors", "modeling.py", "onnx/config.json", "vocab.json"]


def test_only_what_loading_needs_is_fetched_and_a_broken_download_is_an_error(monkeypatch):
    fetched = []

    def download(name, file):
        fetched.append(file)
        if file.endswith(".safetensors"):
            raise httpx2.ReadError("connection lost")

    siblings = [SimpleNamespace(rfilename=file) for file in LISTED]
    monkeypatch.setattr(hub, "model_info", lambda name: SimpleNamespace(siblings=siblings))
    monkeypatch.setattr(hub, "hf_hub_download", download)
    with pytest.raises(GcsdError, match="refused it or could not be reached"):
        hub.local_folder("nobody/model")
    assert fetched == ["config.json", "vocab.json", "model.safetensors"]
