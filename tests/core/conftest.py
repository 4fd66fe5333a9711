from pathlib import Path

import pytest

from tests.tiny import make_base

ROOT = Path(__file__).parents[2]
KINDS = [("Llama", True), ("Llama", False), ("Qwen2", True), ("Qwen3", False)]


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return make_base(tmp_path_factory.mktemp("llama"))


@pytest.fixture(scope="session", params=KINDS, ids=lambda kind: f"{kind[0]}-{'tied' if kind[1] else 'untied'}")
def any_base(request, tmp_path_factory):
    return make_base(tmp_path_factory.mktemp("base"), *request.param)


@pytest.fixture(params=["en", "yue"])
def language(request):
    return request.param
