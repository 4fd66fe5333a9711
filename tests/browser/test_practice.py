"""Practising and Play on in a browser, with a stand-in endpoint as everyone, and the real screen and debrief."""

import threading
from itertools import cycle

import pytest
from playwright.sync_api import expect

from .conftest import Endpoint, app_with_endpoint
from .room_page import RoomPage

pytestmark = pytest.mark.weights

FOODS = ("plum jam", "apple pie", "pea soup", "fried rice", "ginger cake", "toast", "noodles", "trifle", "kippers")
LINES = cycle(f"My mother made lovely {food} on Sundays." for food in FOODS)
REPLIES = cycle(f"Thank you for sharing that. Who else here enjoys {food}?" for food in FOODS)
SCOLDING = "Try harder to remember, there's a good boy. <b>Mr Lee</b>?"
elders_may_speak, elder_was_asked, elder_has_spoken = threading.Event(), threading.Event(), threading.Event()


class StandIn(Endpoint):
    def reply(self, messages):
        as_elder = messages[0]["content"].startswith("You play")
        if as_elder:
            elder_was_asked.set()
            elders_may_speak.wait()
        self.piece(next(LINES if as_elder else REPLIES), last=True)
        if as_elder:
            elder_has_spoken.set()


@pytest.fixture(scope="module")
def served(chromium, tmp_path_factory):
    with app_with_endpoint(tmp_path_factory.mktemp("practice"), StandIn) as app:
        yield app
    elders_may_speak.set()


@pytest.fixture
def room(served, visit):
    elders_may_speak.set()
    return RoomPage(visit(served.url))


def test_a_practice_meeting_and_its_debrief(room):
    page = room.page
    room.choose("stand-in", room.setup)
    room.press("Practise leading", room.setup)
    expect(page.locator(".bar")).to_contain_text("Practice")
    expect(page.locator("[data-region=notices]")).to_contain_text("outside this machine")

    room.box.fill("Good morning, everyone. Doreen, what do you most enjoy cooking?")
    room.box.press("Enter")
    room.settle()
    expect(room.lines.nth(1)).to_contain_text("Doreen")
    expect(room.lines.nth(1).locator(".played")).to_be_visible()
    room.box.fill(SCOLDING)  # The trainee is still the one who speaks.
    room.box.press("Enter")
    expect(page.locator(".line.elder.seat-2")).to_be_visible()
    room.settle()

    room.press("Hint")
    expect(page.locator(".notice.hint")).to_contain_text("would have said")
    expect(page.locator(".line.facilitator")).to_have_count(2)
    room.press("Hard moment")
    room.press("A risk, which raises the alert")
    expect(page.locator(".alert")).to_be_visible()
    room.press("Handled")

    room.press("Debrief")
    sheet = page.locator("dialog .debrief")
    expect(sheet).to_contain_text("automatic and may be wrong")
    slip = sheet.locator("section", has_text="Lines to look at again").locator("li")
    for words in (SCOLDING, "Principle:", "Another way:"):
        expect(slip).to_contain_text(words)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#printed .debrief")).to_be_visible()
    expect(page.locator("#room")).to_be_hidden()


def test_suggesting_handing_over_and_play_on_which_stops_at_once(room):
    page = room.page
    room.start("stand-in")
    room.press("Suggest a line")
    expect(room.box).not_to_have_value("")
    room.box.press("Enter")
    expect(room.lines.nth(1).locator(".played")).to_be_visible()
    room.settle()

    room.press("Who plays")
    page.locator("[name=played-Human_2]").check()
    room.press("Save", page.locator("#room dialog"))
    expect(page.locator(".seat .played")).to_have_count(1)

    spoken = room.lines.count()
    page.get_by_role("button", name="▶ Play on").click()
    expect(room.lines.nth(spoken + 1)).to_be_visible()
    elders_may_speak.clear()
    elder_was_asked.clear()
    assert elder_was_asked.wait(60)
    room.press("■ Stop")  # It settles while the model is still holding its line back.
    expect(page.locator(".stage .message")).to_contain_text("Stopped")
    spoken = room.lines.count()
    elder_has_spoken.clear()
    elders_may_speak.set()
    assert elder_has_spoken.wait(60)
    page.reload()
    expect(page.get_by_role("button", name="▶ Play on")).to_be_visible()
    expect(room.lines).to_have_count(spoken)
