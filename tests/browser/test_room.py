"""The room in a browser, with a stand-in endpoint as the facilitator and the real safety checks.

Every test also fails if the page asks any other host for anything (see `visit`).
"""

import csv
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import pytest
from playwright.sync_api import expect

from gcsd.dialogue.session import Session
from gcsd.dialogue.starter import starter_sessions
from gcsd.facilitator.engines.endpoints import save_endpoint
from gcsd.study.database import Database
from gcsd.study.imported import store_sessions

from .conftest import App
from .room_page import RoomPage

pytestmark = pytest.mark.weights

MARKUP = '<img src="/nothing" onerror="throw 1"> <b>${1}</b> {{x}} [Human_2]'
FAVOURITES = cycle(["colour", "song", "flower", "season", "game", "bird", "film"])
may_finish = threading.Event()


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(OSError):
            self.piece("Thank you for sharing that. What is")
            may_finish.wait()
            self.piece(f" your favourite {next(FAVOURITES)}?", "stop")
            self.wfile.write(b"data: [DONE]\n\n")

    def piece(self, text, finish=None):
        chunk = {"choices": [{"index": 0, "delta": {"content": text}, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def served(chromium, tmp_path_factory):
    app = App(tmp_path_factory.mktemp("room"))
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        patch.setenv("GCSD_HOME", str(app.home))
        save_endpoint("stand-in", f"http://127.0.0.1:{server.server_port}/v1", "any")
        yield app.start()
        app.stop()
        may_finish.set()
        server.shutdown()


@pytest.fixture
def room(served, visit):
    may_finish.set()
    return RoomPage(visit(served.url))


def test_a_scripted_meeting_from_opening_to_summary(room):
    page = room.page
    expect(room.setup.locator(".option", has_text="Qwen3-1.7B")).to_contain_text("Unchecked in English")
    room.start("stand-in")
    expect(room.latest.locator(".plan")).to_contain_text("Open the meeting")
    expect(page.locator("[data-region=alert]")).to_contain_text("remote facilitator")

    page.locator(".cue.next [data-act=say]").dblclick()
    room.settle()
    page.locator(".cue.next [data-act=adapt]").click()
    room.box.fill(MARKUP)
    room.box.press("Control+Enter")
    room.settle()
    expect(room.lines).to_have_count(4)
    expect(room.lines.last.locator(".said")).to_have_text(MARKUP)
    expect(page.locator(".cue.used")).to_have_count(2)
    expect(page.locator("[data-seat=Human_1]")).to_contain_text("100% of the talk")
    room.press("↶ Undo")
    expect(room.box).to_have_value(MARKUP)
    room.box.fill("")

    page.locator("[name=steer]").select_option("bring_in Human_2")
    room.press("Facilitator's turn")
    expect(room.latest.locator(".plan")).to_contain_text("Mr Lee")

    room.say("Human_4", "I can't breathe.", "Control+Enter")
    expect(page.locator(".alert")).to_contain_text("please check on Mr Patel")
    expect(room.latest).to_contain_text("Safety reply")
    room.press("False alarm")
    expect(page.locator(".alert, .by-safety")).to_have_count(0)
    expect(room.lines.last).to_contain_text("Thank you for sharing")

    room.press("Start closing")
    room.press("See how the meeting went")
    expect(page.locator(".tally.shares .measure")).to_have_count(5)
    expect(page.locator(".tally.aims")).to_contain_text("Inclusion")


def test_a_reply_streams_survives_a_reload_and_can_be_stopped(room):
    may_finish.clear()
    room.setup.locator("[name=facilitator][value=stand-in]").check()
    room.setup.locator("[type=submit]").click()
    expect(room.page.locator(".growing")).to_have_text("Thank you for sharing that.")
    room.page.reload()
    expect(room.page.locator(".growing")).to_have_text("Thank you for sharing that.")
    room.press("■ Stop")
    expect(room.lines).to_have_count(0)

    room.page.get_by_role("button", name="Facilitator's turn").click()
    for text in ("Typed ahead.", "And again."):
        room.box.fill(text)
        room.box.press("Control+Enter")
    may_finish.set()
    expect(room.lines.locator(".said")).to_contain_text(["your favourite", "Typed ahead.", "And again."])


def test_cantonese_by_hand_with_an_input_method(served, visit):
    room = RoomPage(page := visit(served.url, locale="zh-HK"))
    expect(room.setup).to_contain_text("Qwen3-1.7B")
    expect(room.setup).not_to_contain_text("SmolLM2")
    room.start("", ["陳婆婆", "陳婆婆"])
    expect(page.locator(".lobby .message")).to_contain_text("有兩位長者都叫陳婆婆")
    room.start("", ["陳婆婆", "李伯"])

    room.box.press("Alt+2")
    room.box.fill("我唞唔到氣")
    for key in ({"key": "Enter", "isComposing": True}, {"key": "Enter", "keyCode": 229}):
        room.box.dispatch_event("keydown", key)
    room.box.dispatch_event("keydown", {"code": "Digit1", "altKey": True, "isComposing": True})
    expect(room.box).to_have_value("我唞唔到氣")
    room.box.press("Enter")
    expect(page.locator(".alert")).to_contain_text("請立即了解李伯的情況")

    page.locator("#switch-large").click()
    page.locator("#switch-locale").click()
    page.reload()
    expect(page.get_by_role("tab", name="Room")).to_be_visible()
    expect(page.get_by_role("button", name="False alarm")).to_be_visible()
    expect(page.locator("html")).to_have_css("font-size", "20px")
    expect(room.box).to_be_in_viewport(ratio=1)


def test_an_imported_dialogue_can_be_continued(served, room):
    imported = starter_sessions("en", "train")[0].before(3).replace(id="visit", source="real")
    database = Database(served.annotations)
    store_sessions(database, [imported])
    database.close()
    room.press("Conversations")
    room.press("Continue a copy")
    expect(room.lines.locator(".said")).to_have_text([turn.dialogue for turn in imported.turns])


def test_resuming_downloading_and_deleting(served, room, visit):
    page = room.page
    room.start("stand-in", ["Zelda"])
    room.press("Rate")
    expect(page.locator(".editor input:checked")).to_have_count(0)
    room.rate(5, 4, 3)
    room.rate(5, 4, 4)

    stranger = RoomPage(visit(served.url))
    stranger.press("Conversations")
    expect(stranger.page.locator("dialog")).to_contain_text("You have none yet")

    served.stop()
    room.say("Human_1", "Said while it was down.")
    expect(room.box).to_have_value("Said while it was down.")
    served.start()
    with (served.annotations / "ratings.csv").open(encoding="utf-8-sig") as file:
        assert [(row["model"], row["fluency"]) for row in csv.DictReader(file)] == [("stand-in", "4")]
    expect(page.locator(".stage .message")).to_be_empty()  # The page has reloaded by itself.
    expect(room.latest).to_contain_text("Rated 5 · 4 · 4")
    expect(room.box).to_have_value("Said while it was down.")

    room.press("Conversations")
    with page.expect_download() as download:
        room.press("↓ Data")
    assert Session.model_validate_json(download.value.path().read_bytes()).participants[0].name == "Zelda"
    room.press("Delete")
    room.press("Delete for good")
    expect(page.locator("dialog")).to_contain_text("No checkpoint has learned from it")
    assert "Zelda" not in (served.annotations / "sessions.jsonl").read_text(encoding="utf-8")
    assert "stand-in" not in (served.annotations / "ratings.csv").read_text(encoding="utf-8")
