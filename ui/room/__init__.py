"""The room: a clinician plays the elders, and the facilitator answers.

It is one HTML component. static/room.js sends each click to `act`, which answers with the whole view, and `follow`
streams a reply while it is being written. The browser holds only the id of its conversation.
"""

import secrets
from collections.abc import Iterator
from typing import Any

import gradio as gr

from gcsd.study.answering import GETTING_READY
from gcsd.study.jobs import Job, collect_job, running_job
from gcsd.study.record import open_record
from gcsd.study.room import Room
from gcsd.wording import GcsdError
from ui.access import caller, requires
from ui.language import locale_of
from ui.markup import both, notice, panel
from ui.page import Page, static
from ui.room import talk
from ui.room.actions import ACTIONS, Call
from ui.room.lobby import lobby
from ui.room.skeleton import skeleton
from ui.room.stage import stage

POLL_SECONDS = 0.05
POLLS_PER_UPDATE = 20  # Yielding now and then hands the server's thread to other requests.
RELAY = """const relay = () => props.value && dispatchEvent(new CustomEvent('gcsd-room', {detail: props.value}));
watch('value', relay);
relay();"""
FAILED = "() => { dispatchEvent(new CustomEvent('gcsd-room', {detail: {failed: true}})); }"

View = dict[str, Any]


def _progress(key: str, job: Job) -> str:
    return f'<p class="notice working">{both(job.note or "")}</p>' if key == GETTING_READY else talk.working(job)


def _view(call: Call) -> View:
    try:
        key = call.room.conversation().id
    except GcsdError:  # None yet, deleted, or somebody else's.
        call.id, key = "", GETTING_READY if call.who.may("clinician") else ""
    # In this order, a job that ends meanwhile is still followed, and its reply is never missed.
    job = running_job(key)
    ended = None if job else collect_job(key)
    view: View = {"id": call.id, "working": job and key, "live": job and _progress(key, job)}
    if ended and (words := ended.error or ended.outcome):
        view["message"] = notice(words, "danger" if ended.error else "good")
    if not call.id:
        return view | {"screen": "lobby", "regions": {"lobby": lobby(call.who, "yue" if call.locale == "zh" else "en")}}
    typed, named = call.room.settings().facilitator is None, bool(call.who.rater())
    return view | {"screen": "stage", "regions": stage(call.room, job is not None), "typed": typed, "named": named}


def _fields(event: gr.EventData) -> dict[str, str]:
    sent = event._data if isinstance(event._data, dict) else {}
    return {name: str(value) for name, value in sent.items() if value is not None and value is not False}


@requires("visitor")
def act(event: gr.EventData, request: gr.Request) -> View:
    fields = _fields(event)
    call = Call(open_record(), caller(), locale_of(request), fields, fields.get("id", ""))
    try:
        extras = ACTIONS.get(call["act"], ACTIONS["show"])(call) or {}
    except GcsdError as error:
        extras = {"refused": True, "message": notice(error.text, "danger")}
    return _view(call) | extras | {"ticket": call["ticket"]}


@requires("visitor")
def follow(event: gr.EventData) -> Iterator[View]:
    key, who = _fields(event).get("key", ""), caller()
    if key == GETTING_READY:
        who.check("clinician")
    else:
        Room(open_record(), who.owner, key).conversation()
    job, shown, polls = running_job(key), None, 0
    while job and not job.ended.wait(POLL_SECONDS):
        polls += 1
        if (html := _progress(key, job)) != shown or polls % POLLS_PER_UPDATE == 0:
            yield {"key": key, "html": (shown := html)}
    yield wake() | {"key": key}


@requires("visitor", quiet=True)
def wake() -> View:
    """Makes the browser ask for the view. The value differs each time, or it would not notice."""
    return {"wake": secrets.token_hex(4)}


def build(page: Page) -> None:
    room = panel(html_template=skeleton(), js_on_load=static("room.js"), elem_id="room")
    signals = panel(html_template="<i></i>", js_on_load=RELAY, elem_id="room-signals")
    options: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "multiple", "concurrency_limit": None}
    room.act(act, outputs=room, **options).failure(None, js=FAILED)
    room.follow(follow, outputs=signals, **options).failure(None, js=FAILED)
    gr.on([page.app.load, page.opened], wake, outputs=signals, **options)
