"""The room in a browser, with a stand-in endpoint as the facilitator and the real safety checks.

Every test also fails if the page asks any other host for anything (see `visit`).
"""

import csv
import io
import threading
from itertools import cycle

import pytest
from PIL import Image
from playwright.sync_api import expect

from gcsd.dialogue.session import Session
from gcsd.dialogue.starter import starter_sessions
from gcsd.store.database import Database
from gcsd.store.imported import store_sessions

from .conftest import Endpoint, app_with_endpoint
from .room_page import RoomPage

pytestmark = pytest.mark.weights

MARKUP = '<img src="/nothing" onerror="throw 1"> <b>${1}</b> {{x}} [Human_2]'
FAVOURITES = cycle(
    [
        "colour to wear on a bright spring morning",
        "song when friends come round for tea",
        "flower among those growing in gardens here",
        "season for taking long walks outside",
        "bird that visits the park pond",
    ]
)
VOICES = """
window.spoken = [];
window.voices = [{lang: "en-GB", localService: false}, {lang: "zh-CN", localService: true}];
window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
Object.defineProperty(window, "speechSynthesis", {value: {
  getVoices: () => voices, cancel() {}, speak: ({text, voice}) => spoken.push([text, voice.lang, voice.localService]),
}});"""
# An endpoint's reply comes whole, so this stands in for the sentence that a local facilitator sends ahead.
DRAFT = """draft => dispatchEvent(
  new CustomEvent("gcsd-room", {detail: {key: sessionStorage.getItem("gcsd-room"), live: "", draft}}))"""
may_finish = threading.Event()


class StandIn(Endpoint):
    def reply(self, messages):
        self.piece("Thank you for sharing that. What is")
        may_finish.wait()
        self.piece(f" your favourite {next(FAVOURITES)}?", last=True)


@pytest.fixture(scope="module")
def served(chromium, tmp_path_factory):
    with app_with_endpoint(tmp_path_factory.mktemp("room"), StandIn) as app:
        yield app
    may_finish.set()


@pytest.fixture
def room(served, visit):
    may_finish.set()
    return RoomPage(visit(served.url))


def test_a_scripted_meeting_from_opening_to_summary(room):
    page = room.page
    expect(room.setup.locator(".others .option", has_text="stand-in")).to_contain_text("the talk leaves this machine")
    room.start("stand-in")
    expect(room.latest.locator(".plan")).to_contain_text("Open the meeting")
    expect(page.locator("[data-region=notices]")).to_contain_text("remote facilitator")

    page.locator(".cue.next [data-act=say]").dblclick()
    room.settle()
    page.locator(".cue.next [data-act=adapt]").click()
    room.box.fill(MARKUP)
    room.box.press("Control+Enter")
    room.settle()
    expect(room.lines.last.locator(".said")).to_have_text(MARKUP)
    expect(page.locator(".cue.used")).to_have_count(2)
    room.press("↶ Undo")
    expect(room.box).to_have_value(MARKUP)
    room.box.fill("")

    page.locator("[name=steer]").select_option("bring_in Human_2")
    room.press("Facilitator's turn")
    expect(room.latest.locator(".plan")).to_contain_text("Mr Lee")

    room.say("Human_4", "I can't breathe.", "Control+Enter")
    expect(page.locator(".alert")).to_contain_text("please check on Mr Patel")
    expect(room.latest).to_contain_text("Safety reply")
    room.press("↶ Undo")
    room.press("False alarm")
    room.press("Facilitator's turn")
    expect(page.locator(".alert, .by-safety")).to_have_count(0)
    expect(room.lines.last).to_contain_text("Thank you for telling us, Mr Patel")

    room.press("Closing")
    room.press("See how the meeting went")
    expect(page.locator(".tally.shares .measure")).to_have_count(5)
    expect(page.locator(".tally.aims")).to_contain_text("Inclusion")
    expect(page.locator(".tally.raised")).to_contain_text("False alarm · clinician", use_inner_text=True)

    room.press("Next meeting", page.locator("dialog[open]"))
    page.locator("[name=note-Human_2]").fill("the noodle stall")
    room.press("Start the next meeting")
    expect(page.locator(".bar .theme")).to_contain_text("Current affairs")
    expect(page.locator("[data-seat=Human_2]")).to_contain_text("Last time enjoyed: the noodle stall")
    page.locator("#switch-locale").click()
    expect(page.get_by_role("tab", name="小組室")).to_be_visible()


def test_a_slow_reply_survives_a_reload_and_can_be_stopped(room):
    may_finish.clear()
    room.choose("stand-in", room.setup)
    room.setup.locator("[type=submit]").click()
    expect(room.page.locator(".live .working")).to_contain_text("Thinking")
    room.page.reload()
    expect(room.page.locator(".live .working")).to_contain_text("Thinking")
    room.press("■ Stop")
    expect(room.lines).to_have_count(0)

    room.page.get_by_role("button", name="Facilitator's turn").click()
    expect(room.page.locator(".live .working")).to_contain_text("Thinking")
    for seat, text in ((2, "Typed ahead."), (3, "And again.")):
        room.box.press(f"Alt+{seat}")
        room.box.fill(text)
        room.box.press("Control+Enter")
    room.page.reload()
    expect(room.page.locator("[data-region=ahead] .line")).to_have_count(2)
    may_finish.set()
    expect(room.lines.locator(".said")).to_contain_text(["your favourite", "Typed ahead.", "And again."])
    expect(room.lines.locator(".who")).to_contain_text(["Facilitator", "Mr Lee", "Doreen"])

    room.box.fill("Half a thou")
    room.press("New")
    expect(room.page.locator(".lobby .message")).to_contain_text("half-typed line is kept")
    room.page.locator("#switch-locale").click()
    expect(room.page.locator("[name=spoken][value=yue]")).to_be_checked()
    room.press("對話記錄")
    room.press("開啟")
    expect(room.box).to_have_value("Half a thou")


def test_cantonese_by_hand_with_an_input_method(served, visit):
    room = RoomPage(page := visit(served.url, locale="zh-HK"))
    expect(room.setup.locator("[name=language]")).to_have_value("yue")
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


def test_the_board_and_a_card_with_a_picture_reach_the_audience_and_nothing_else_does(room, visit):
    page = room.page
    room.start("")
    today = page.evaluate("new Date().toLocaleDateString('en-GB', {weekday: 'long'})")
    expect(page.locator(".aside .board")).to_contain_text(f"Today is {today}")
    with page.expect_popup() as opened:
        room.press("Audience")
    seen = opened.value.locator(".audience")
    room.press("Edit board")
    page.locator("dialog [name=board-meal]").fill(f"Lunch is {MARKUP}")
    room.press("Save")
    expect(seen.locator(".board")).to_contain_text(f"Lunch is {MARKUP}")

    room.press("Cards")
    room.press("Make a card")
    expect(page.locator("dialog[open]")).to_contain_text("cannot see the picture")
    page.locator("[name=items]").fill("A harbour full of boats | Aberdeen")
    page.locator("[name=picture]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": b"words"})
    room.press("Show now")
    expect(page.locator("dialog .message")).to_contain_text("not a picture")
    Image.new("RGB", (4000, 2000), "navy").save(photograph := io.BytesIO(), "PNG")
    file = {"name": "a.png", "mimeType": "image/png", "buffer": photograph.getvalue()}
    page.locator("[name=picture]").set_input_files(file)
    room.press("Show now")
    expect(page.locator("[name=steer] option:checked")).to_have_text("Introduce: A harbour full of boats")
    room.say("Assistant", "What do you see here, Doreen?")
    expect(page.locator(".agenda .on-card")).to_contain_text("Aberdeen")
    expect(seen.locator(".on-card")).to_contain_text("A harbour full of boats")
    expect(seen.locator("img")).to_have_js_property("naturalWidth", 1600)

    room.say("Human_4", "I can't breathe.")
    expect(page.locator(".alert")).to_be_visible()
    expect(seen.locator(".line").last).to_contain_text("Mr Patel, ")
    expect(opened.value.locator(".alert, .plan, .cue, button:visible")).to_have_count(0)
    assert "Aberdeen" not in opened.value.content()
    expect(visit(opened.value.url).locator(".audience")).to_contain_text("No meeting is open here")


def test_replies_are_read_aloud_only_by_a_voice_on_the_device_in_the_groups_language(room):
    page = room.page
    page.evaluate(f"() => {{{VOICES}}}")
    room.start("stand-in")
    room.press("Read aloud")
    expect(page.locator(".stage .message")).to_contain_text("no English voice of its own")
    page.evaluate("voices.push({lang: 'en-US', localService: true})")
    room.press("Read aloud")
    page.evaluate("spoken.length = 0")
    may_finish.clear()
    page.get_by_role("button", name="Facilitator's turn").click()
    expect(page.locator(".live .working")).to_contain_text("Thinking")
    page.evaluate(DRAFT, "Thank you for sharing that.")
    assert page.evaluate("spoken")[0] == ["Thank you for sharing that.", "en-US", True]
    may_finish.set()
    room.settle()
    assert room.latest.locator(".said").inner_text() == " ".join(page.evaluate("spoken.map(([text]) => text)"))

    room.press("New")
    page.locator("[name=spoken][value=yue]").check()
    room.start("")
    room.say("Assistant", "各位早晨。")
    expect(page.locator(".stage .message")).to_contain_text("no Cantonese voice")
    page.evaluate("voices.push({lang: 'zh-HK', localService: true}); spoken.length = 0")
    room.say("Assistant", "今日天氣好好。")
    assert page.evaluate("spoken") == [["今日天氣好好。", "zh-HK", True]]


def test_on_a_tablet_the_box_an_alert_and_both_replies_are_in_view(served, visit):
    may_finish.set()
    room = RoomPage(page := visit(served.url, has_touch=True))
    page.locator("#switch-large").click()
    expect(room.setup.locator("[type=submit]")).to_be_in_viewport(ratio=1)
    page.locator("#open-help").click()
    expect(page.locator(".help dd").last).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    room.start("stand-in")
    room.press("Activity")
    room.say("Human_4", "I can't breathe.")
    room.press("Compare")
    room.say("Human_1", "I like a cup of tea.")
    expect(page.locator(".side .said")).to_have_count(2)
    for _ in ("large text", "plain"):
        for width, height in ((768, 1024), (1024, 768)):
            page.set_viewport_size({"width": width, "height": height})
            for part in page.locator("#room-line, .alert, .side .said, .side .btn").all():
                expect(part).to_be_in_viewport(ratio=0.99)
                assert part.evaluate("part => part.scrollHeight <= part.clientHeight + 2")
            assert room.box.bounding_box()["width"] > 300
        page.locator("#switch-large").click()


def test_an_imported_dialogue_can_be_continued(served, room):
    imported = starter_sessions("en", "train")[0].before(3).replace(id="visit", source="real")
    database = Database(served.annotations)
    store_sessions(database, [imported])
    database.close()
    room.press("Conversations")
    room.press("Continue a copy")  # It only listens, so the default facilitator is not loaded.
    expect(room.lines.locator(".said")).to_have_text([turn.dialogue for turn in imported.turns])


def test_resuming_downloading_and_deleting(served, room, visit):
    page = room.page
    room.start("stand-in", ["Zelda", "Yusuf"])
    room.press("Rate")
    expect(page.locator(".editor input:checked")).to_have_count(0)
    room.rate(5, 4, 3)
    room.rate(5, 4, 4)

    stranger = RoomPage(visit(served.url))
    stranger.press("Conversations")
    expect(stranger.page.locator("dialog[open]")).to_contain_text("You have none yet")

    served.stop()
    room.say("Human_1", "Said while it was down.", "Control+Enter")
    room.say("Human_2", "And so was this.", "Control+Enter")
    expect(page.locator(".unsent.held b")).to_have_text(["Zelda", "Yusuf"])
    served.start()
    with (served.annotations / "ratings.csv").open(encoding="utf-8-sig") as file:
        assert [(row["model"], row["fluency"]) for row in csv.DictReader(file)] == [("stand-in", "4")]
    expect(page.locator(".stage .message")).to_be_empty()  # The page has reloaded by itself.
    expect(room.latest).to_contain_text("Rated 5 · 4 · 4")
    expect(room.lines.locator(".said")).to_contain_text(["Said while it was down.", "And so was this."])
    expect(room.lines.locator(".who")).to_contain_text(["Facilitator", "Zelda", "Yusuf"])
    room.settle()

    room.press("Conversations")
    with page.expect_download() as download:
        room.press("↓ Data")
    assert Session.model_validate_json(download.value.path().read_bytes()).participants[0].name == "Zelda"
    room.press("Delete")
    expect(page.locator("dialog[open]")).to_contain_text("No checkpoint has learned from it")
    room.press("Delete for good")
    expect(page.locator("dialog[open]")).to_contain_text("Deleted")
    assert "Zelda" not in (served.annotations / "sessions.jsonl").read_text(encoding="utf-8")
    assert "stand-in" not in (served.annotations / "ratings.csv").read_text(encoding="utf-8")
