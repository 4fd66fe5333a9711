"""Play, rate, retrain and play again, on real weights."""

import json
import re

import pytest
from playwright.sync_api import expect

from gcsd.dialogue.files import read_sessions
from gcsd.store.answer_files import read_preferences, read_ratings

from .conftest import Endpoint, app_with_endpoint
from .room_page import LOADING_MS, RoomPage

pytestmark = pytest.mark.weights

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
REWRITE = "Noodles after work sound lovely, Bert. Cora, do you like yours in soup or fried?"
TRAINING_MS = 1_800_000


class Rival(Endpoint):
    """So small a model often copies its last reply, and then two samples of it are too alike to make a pair."""

    def reply(self, messages):
        self.piece("Alice, Bert and Cora, which fruit would fill a jar best on a rainy autumn afternoon?", last=True)


@pytest.fixture
def app(chromium, tmp_path):
    with app_with_endpoint(tmp_path, Rival) as own:
        yield own


def test_the_whole_loop(app, visit):
    room = RoomPage(page := visit(app.url)).start(BASE, ["Alice", "Bert", "Cora"])
    room.say("Human_1", "We had porridge every morning.", "Control+Enter")
    room.say("Human_3", "I liked toast with marmalade.")
    rated = room.latest.locator(".said").inner_text()
    room.rate(5, 4, 5)

    room.press("⚙")
    page.locator("dialog [name=rival]").select_option("model stand-in")
    room.press("Save")
    room.say("Human_1", "My mother made her own jam.")
    winner = page.locator(".side .said").last.inner_text()
    assert "SmolLM2" not in page.locator(".pair").inner_html()
    room.press("B is better")
    expect(room.latest.locator(".said")).to_have_text(winner)
    room.press("✓ Compare")

    room.say("Human_2", "I always had noodles after work.")
    room.rewrite(REWRITE)

    page.get_by_role("tab", name="Retrain").click()
    # So small a model may fail every check, and then what was rewritten is the neutral invitation.
    expect(page.locator("#train-left-out")).to_contain_text(re.compile("clinician's own wording|neutral invitation"))
    (rating,) = read_ratings(app.annotations / "ratings.csv")
    (preference,) = read_preferences(app.annotations / "preferences.csv")
    (session,) = read_sessions(app.annotations / "sessions.jsonl")
    assert (rating.reply, rating.model, rating.scores) == (rated, BASE, (5, 4, 5))
    assert (preference.winner, preference.reply_b) == ("b", winner)
    assert (session.turns[-1].dialogue, session.turns[-1].source) == (REWRITE, "clinician")
    assert {turn.speaker for turn in session.turns} == {"Assistant", "Human_1", "Human_2", "Human_3"}

    page.locator("#train-model input").click()
    page.get_by_role("option", name="SmolLM2-135M-Instruct").click()
    page.locator("#train-name input").fill("our own")
    expect(page.locator("#train-estimate")).to_contain_text("Estimated time")
    page.locator("#train-start").click()
    expect(page.locator(".curve.loss svg")).to_be_visible(timeout=LOADING_MS)
    page.locator("#train-stop").click()
    expect(page.locator("#train-resume")).to_be_visible(timeout=LOADING_MS)
    page.locator("#train-resume").click()
    expect(page.locator(".run")).to_have_attribute("data-state", "running")
    page.reload()
    page.get_by_role("tab", name="Retrain").click()
    expect(page.locator(".run:is([data-state=finished], [data-state=failed])")).to_be_visible(timeout=TRAINING_MS)
    expect(page.locator(".run")).to_contain_text("Finished")
    expect(page.locator("#train-turns")).to_contain_text(REWRITE)
    expect(page.locator(".side-by-side tbody tr")).to_have_count(2)
    assert json.loads((app.home / "checkpoints" / "our-own" / "gcsd.json").read_bytes())["base"] == BASE

    page.get_by_role("tab", name="Room").click()
    room.press("⚙")
    page.locator("dialog [name=facilitator][value=our-own]").check()
    room.press("Save")
    room.say("Human_3", "In soup, please.")
    expect(room.lines.last.locator(".plan")).to_be_visible()
    room.rate(3, 3, 3)
    room.press("Conversations")
    room.press("Delete")
    expect(page.locator("dialog .notice")).to_contain_text("our-own")
    app.stop()
    app.start()
    assert read_ratings(app.annotations / "ratings.csv")[-1].model == "our-own"
