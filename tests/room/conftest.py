"""A room whose facilitators and risk screen are stand-ins, so that only the room's own rules are tested."""

import itertools
import threading
from dataclasses import replace

import pytest

from gcsd.dialogue.session import Session
from gcsd.facilitator import catalog, facilitator, safety
from gcsd.facilitator.reply import Reply
from gcsd.model.planner import plan_turn
from gcsd.study import answering
from gcsd.study.groups import ready_made_groups
from gcsd.study.room import Room, Settings
from gcsd.wording import Text


class StandIn:
    engine = "stand-in"

    def __init__(self, name):
        self.name, self.numbers, self.heard = name, itertools.count(1), []
        self.halfway, self.may_finish, self.read = threading.Event(), threading.Event(), threading.Event()
        self.may_finish.set()

    def read_ahead(self, session):
        self.read.set()

    def stream(self, session, override, **_):
        self.heard.append(session)
        reply = Reply("Well.", plan_turn(session, override), model=self.name, done=False)
        yield reply
        self.halfway.set()
        self.may_finish.wait()
        yield replace(reply, dialogue=f"Well. {self.name} says {next(self.numbers)}.", done=True)


@pytest.fixture
def models(monkeypatch):
    loaded = {name: StandIn(name) for name in ("first", "second", "far")}
    offers = [catalog.Offer(name, Text("", ""), False, False, remote=name == "far") for name in loaded]
    monkeypatch.setattr(catalog, "offered", lambda language: offers)
    monkeypatch.setattr(facilitator, "load_facilitator", lambda name, progress=None: loaded[name])
    monkeypatch.setattr(safety, "screen_lines", lambda lines, _: ["emergency" if "help" in s else None for s in lines])
    monkeypatch.setattr(answering, "engines", {})
    yield loaded
    for thread in threading.enumerate():
        if thread.name in ("room", "read-ahead"):
            thread.join()


@pytest.fixture
def session():
    return Session(
        id="new", language="en", theme="Food", participants=ready_made_groups()["kitchen-table"].participants
    )


@pytest.fixture
def room(record, models, session):
    return Room.start(record, "ann", session, Settings(facilitator="first", group="kitchen-table"))
