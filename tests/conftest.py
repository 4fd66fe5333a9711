"""No test touches real annotations or inherits a deployment's settings."""

import sys

import pytest

DEPLOYMENT_VARIABLES = (
    "GCSD_HOME",
    "GCSD_BACKUP",
    "GCSD_ACCOUNTS",
    "SPACE_ID",
    "SPACES_ZERO_GPU",
    "GRADIO_SERVER_NAME",
)


@pytest.fixture(scope="session", autouse=True)
def _no_real_deployment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in DEPLOYMENT_VARIABLES:
            patch.delenv(name, raising=False)
        patch.setenv("GCSD_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty GCSD_HOME."""
    monkeypatch.setenv("GCSD_HOME", str(tmp_path))
    yield tmp_path
    if record := sys.modules.get("gcsd.study.record"):
        record.close_records()


@pytest.fixture
def record(home):
    from gcsd.study.record import open_record

    return open_record()
