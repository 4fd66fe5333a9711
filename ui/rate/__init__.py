"""The Rate tab. The server draws each screen; static/rate.js sends back what the rater does on it."""

import secrets
from typing import Literal

import gradio as gr
from pydantic import ValidationError

from gcsd import hosting
from gcsd.dialogue.session import Record
from gcsd.study.accounts import account_key
from gcsd.study.blind import raters, rating
from gcsd.study.blind.studies import list_studies
from gcsd.study.callers import Caller
from gcsd.study.record import open_record
from gcsd.wording import GcsdError, Text
from ui.access import caller, requires
from ui.markup import notice, panel
from ui.page import Page, static
from ui.rate import entrance, task

TOO_LATE = Text(
    "Your last answer was not saved: the item had gone back to the pool, and other raters have now answered it.",
    "你剛才的答案未有儲存：該題目已交回題庫，並已由其他評分員完成。",
)
WITHDRAWN = Text("You have withdrawn, and your answers were removed.", "你已退出，你的答案已全部刪除。")
WELCOME_BACK = Text(
    "Welcome back. If you have not rated here before, someone else has your name: choose “Next rater” and add an "
    "initial.",
    "歡迎回來。如果你未曾在此評分，即是有人與你同名：請按「下一位評分員」，並在名字後加上字母。",
)


class Action(Record):
    name: Literal["choose", "join", "answer", "skip", "back", "leave", "withdraw"]
    study: str = ""
    rater: str = ""
    group: str = ""
    simple: bool = False
    token: str = ""
    response: rating.Response = rating.Response()


def build(page: Page) -> None:
    stage = panel(js_on_load=static("rate.js"), elem_id="rate")
    # Not on a language switch, which needs no redraw and would clear a half-given answer.
    gr.on([page.app.load, page.opened], show, outputs=stage, show_progress="hidden")
    stage.submit(act, outputs=stage, show_progress="hidden", concurrency_limit=8, trigger_mode="multiple").failure(
        None, js="() => { window.dispatchEvent(new Event('gcsd-rate-refused')); }"
    )


@requires("annotator", quiet=True)
def show() -> str:
    return f'<div data-stamp="">{_screen(caller())}</div>'


@requires("annotator")
def act(event: gr.EventData) -> str:
    """The random stamp makes the result a change to the browser, even if it looks like the screen before."""
    try:
        action = Action.model_validate(event._data)
    except ValidationError as error:
        raise GcsdError(
            "Not saved: scores are whole numbers from 1 to 5.", "未能儲存：分數須是 1 至 5 的整數。"
        ) from error
    return f'<div data-stamp="{secrets.token_hex(4)}">{_after(action)}</div>'


def _after(action: Action) -> str:
    who, record, message = caller(), open_record(), ""
    rater = _seated(who)
    match action.name:
        case "join":
            if not who.may_open(action.study):
                raise GcsdError("Your link does not open this study.", "你的連結不能開啟這項研究。")
            name, verified = who.rater(action.rater), who.name is not None
            rater = raters.join(
                record, action.study, who.owner, name, action.group, simple=action.simple, verified=verified
            )
            message = "" if rater.owns_all_answers else notice(WELCOME_BACK)
        case "answer" | "skip":
            if not rating.respond(
                record, who.owner, action.token, action.response if action.name == "answer" else None
            ):
                message = notice(TOO_LATE, "warn")
        case "back":
            rating.go_back(record, who.owner)
        case "leave":
            raters.leave(record, who.owner)
        case "withdraw" if rater:
            if not rater.owns_all_answers:
                raise GcsdError("Please ask the organiser to withdraw you.", "請聯絡研究負責人為你辦理退出。")
            raters.withdraw(record, rater.id)
            record.purge()
            return entrance.farewell(WITHDRAWN)
    return _screen(who, message, rater.study_id if rater else action.study, bool(rater and rater.simple))


def _seated(who: Caller) -> raters.Rater | None:
    """A browser that has since opened somebody else's link does not carry on as the earlier rater."""
    rater = raters.rater_at(open_record(), who.owner)
    if rater is None:
        return None
    same = rater.verified and account_key(who.name) == account_key(rater.name) if who.name else not rater.verified
    if same and who.may_open(rater.study_id):
        return rater
    raters.leave(open_record(), who.owner)
    return None


def _screen(who: Caller, message: str = "", chosen: str = "", simple: bool = False) -> str:
    if not hosting.collecting():
        return notice(hosting.RATING_OFF, "warn")
    record, rater = open_record(), _seated(who)
    studies = {study.id: study for study in list_studies(record) if study.state == "open" and who.may_open(study.id)}
    if rater and rater.study_id in studies:
        return task.draw(studies[rater.study_id], rater, rating.current_screen(record, who.owner), message)
    study = next(iter(studies.values())) if len(studies) == 1 else studies.get(chosen)
    return entrance.consent(study, who.name, simple, len(studies) > 1) if study else entrance.choice(studies.values())
