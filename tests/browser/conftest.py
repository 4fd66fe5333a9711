"""Browser fixtures. `page` is a fresh visitor to the one shared app; `start_app` gives a test an app of its own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from gcsd.engines.endpoints import save_endpoint

REPOSITORY = Path(__file__).parents[2]
PATIENCE_SECONDS = 60
START_SECONDS = 240

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


class App:
    """`python app.py` in a process of its own, keeping its files under `home`."""

    def __init__(self, home, **environment):
        self.home = home
        self.annotations = home / "annotations"
        self.log = home / "app.log"
        self.environment = {"GCSD_HOME": str(home), **environment}
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "app.py", "--port", str(self.port)],
                cwd=REPOSITORY,
                env=os.environ | self.environment,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.2)
        self.stop()
        pytest.fail(f"The app did not start:\n{self.log.read_text(errors='replace')}")

    def stop(self):
        with suppress(psutil.NoSuchProcess):  # A training run would outlive the app.
            for child in psutil.Process(self.process.pid).children(recursive=True):
                child.kill()
        self.process.kill()
        self.process.wait()


class Endpoint(BaseHTTPRequestHandler):
    """A stand-in whose `reply` streams each `piece` of its answer."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
        self.reply(asked["messages"])

    def piece(self, text, last=False):
        choice = {"index": 0, "delta": {"content": text}, "finish_reason": "stop" if last else None}
        with suppress(OSError):  # The app hangs up when a reply is stopped.
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode() + b"data: [DONE]\n\n" * last)

    def log_message(self, *_):
        pass


@contextmanager
def app_with_endpoint(home, handler):
    """A running app that has one saved endpoint, "stand-in", whose requests go to `handler`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        patch.setenv("GCSD_HOME", str(home))
        save_endpoint("stand-in", f"http://127.0.0.1:{server.server_port}/v1", "any")
        app = App(home).start()
        yield app
        app.stop()
        server.shutdown()


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    return path


@pytest.fixture(scope="package")
def browser(chromium):
    # Not for the whole session: Playwright keeps an event loop running, which would break later asyncio tests.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def app(chromium, tmp_path_factory):
    shared = App(tmp_path_factory.mktemp("app")).start()
    yield shared
    shared.stop()


@pytest.fixture
def start_app(chromium, tmp_path):
    """`start_app(NAME="value")` starts an app with that environment, in `tmp_path`."""
    started = []

    def start(home=tmp_path, **environment):
        started.append(App(home, **environment).start())
        return started[-1]

    yield start
    for own in started:
        own.stop()


@pytest.fixture
def visit(browser):
    """`visit(url, locale="zh-HK")` opens it in a new browser profile.

    A request to any other host is stopped, and fails the test; so does an uncaught script error.
    """
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    def open_page(url, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, "locale": "en-GB", **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.route(lambda asked: urlsplit(asked).netloc != urlsplit(url).netloc, refuse)
        context.on("weberror", lambda error: faults.append(f"script error: {error.error}"))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(app, visit):
    opened = visit(app.url)
    expect(opened.locator("#switch-locale")).to_be_visible()
    return opened
