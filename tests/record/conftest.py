import pytest
from argon2 import PasswordHasher, profiles

from gcsd.study import accounts
from tests.record.serving import free_port


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """The whole app, on loopback in this process. Each test gives it another home, and so another database."""
    from ui.main import launch
    from ui.shell import build_app

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("cache").resolve()))
        app = build_app()
        yield app, launch(app, "127.0.0.1", free_port())
        app.close(verbose=False)


@pytest.fixture
def url(served, record):
    return served[1]
