"""What each control in the room does. An action returns whatever the browser needs besides the redrawn view."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gcsd.dialogue.cst import MOVES, THEMES
from gcsd.dialogue.session import ASSISTANT, Language, Session
from gcsd.facilitator.catalog import default_model
from gcsd.model.planner import Override
from gcsd.study import answering
from gcsd.study.callers import Caller
from gcsd.study.conversations import get_conversation
from gcsd.study.groups import ready_made_groups, typed_elders
from gcsd.study.jobs import running_job
from gcsd.study.recap import plain_transcript
from gcsd.study.record import Record, delete_conversation
from gcsd.study.room import Room, Settings
from gcsd.study.rows import DIMENSIONS
from gcsd.study.tree import not_found
from gcsd.wording import GcsdError, Locale, Text
from ui.markup import notice
from ui.room import dialogs
from ui.room.lobby import rows_of
from ui.room.summary import summary

UNNAMED_RATER = "clinician"
STOPPED = Text("Stopped. Nothing unfinished was kept.", "已停止，未完成的回應不會保留。")
BOTH_BAD = Text(
    "Noted. Type what the facilitator should say, or ask for two more.", "已記錄。請輸入主持應說的話，或再要兩個回應。"
)

Extras = dict[str, Any] | None


@dataclass
class Call:
    """One action from the browser. Changing `id` moves that browser to another conversation, or to the lobby."""

    db: Record
    who: Caller
    locale: Locale
    fields: dict[str, str]
    id: str

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def room(self) -> Room:
        return Room(self.db, self.who.owner, self.id)

    @property
    def target(self) -> Room:
        return Room(self.db, self.who.owner, self["target"])

    @property
    def rater(self) -> str:
        return self.who.rater(self["rater"]) or UNNAMED_RATER

    @property
    def language(self) -> Language:
        return "yue" if self["language"] == "yue" else "en"

    @property
    def override(self) -> Override:
        move, _, seat = self["steer"].partition(" ")
        return Override(move if move in MOVES else None, seat or None)  # type: ignore[arg-type]

    def enter(self, session: Session, settings: Settings) -> None:
        self.id = Room.start(self.db, self.who.owner, session, settings, self.who.is_visitor).id
        if settings.facilitator and not session.turns:
            answering.answer(self.room)


def _start(call: Call) -> None:
    group = ready_made_groups().get(call["group"])
    if call["theme"] not in THEMES or (group and group.language != call.language):
        raise GcsdError("Choose a theme, and a group that speaks this language.", "請選擇主題，以及說這種語言的小組。")
    elders = group.participants if group else typed_elders(rows_of(call.fields))
    session = Session(
        id="new", language=call.language, theme=call["theme"], participants=elders, practice=bool(call["practice"])
    )
    call.enter(session, Settings(facilitator=call["facilitator"] or None, group=group.id if group else None))


def _again(call: Call) -> None:
    session, old = call.target.conversation().session, call.target.settings()
    call.enter(session.before(0).replace(split=None), Settings(facilitator=old.facilitator, group=old.group))


def _continue(call: Call) -> None:
    call.who.check("clinician")
    imported = get_conversation(call.db, call["target"])
    if imported.kind != "imported":
        raise not_found()
    call.enter(imported.session, Settings(facilitator=default_model(imported.session.language)))


def _open(call: Call) -> None:
    call.id = call.target.conversation().id
    answering.read_ahead(call.room)


def _leave(call: Call) -> None:
    call.id = ""


def _say(call: Call) -> None:
    call.room.say(call["speaker"], call["text"], int(call["line"]) if call["line"].isdecimal() else None)
    if call["speaker"] == ASSISTANT:
        answering.read_ahead(call.room)
    elif call["hold"]:
        answering.listen(call.room)
    else:
        answering.answer(call.room, call.override)


def _answer(call: Call) -> None:
    answering.answer(call.room, call.override)


def _regenerate(call: Call) -> None:
    answering.regenerate(call.room, call["reply"])


def _stop(call: Call) -> Extras:
    job = running_job(call.room.conversation().id)
    if job:
        job.stop()
    return {"message": notice(STOPPED)} if job else None


def _undo(call: Call) -> Extras:
    turn = call.room.undo()
    answering.read_ahead(call.room)
    typed = turn and (not turn.is_facilitator or turn.source == "clinician")
    return {"speaker": turn.speaker, "text": turn.dialogue} if turn and typed else None


def _rewrite(call: Call) -> None:
    call.room.rewrite(call["reply"], call["text"])
    answering.read_ahead(call.room)


def _rate(call: Call) -> None:
    scores = {name: int(call[name]) if call[name].isdecimal() else None for name in DIMENSIONS}
    call.room.rate(call["reply"], call.rater, scores, call["comment"])


def _choose(call: Call) -> Extras:
    call.room.choose(call["left"], call.rater, call["winner"])
    answering.read_ahead(call.room)
    return {"message": notice(BOTH_BAD), "speaker": ASSISTANT} if call["winner"] == "both_bad" else None


def _dismiss(call: Call) -> None:
    call.room.dismiss(call["reply"])
    if call.room.conversation().session.waiting_turns():
        answering.answer(call.room)


def _compare(call: Call) -> None:
    old = call.room.settings()
    call.room.configure(
        old.facilitator, None if old.rival else old.facilitator, call.room.conversation().session.practice
    )


def _configure(call: Call) -> None:
    facilitator = call["facilitator"] or None
    rival = facilitator if call["rival"] == "same" else call["rival"].removeprefix("model ") or None
    call.room.configure(facilitator, rival, bool(call["practice"]))


def _download(call: Call) -> Extras:
    session = call.target.conversation().session
    kind, text = (
        ("txt", plain_transcript(session, call.locale))
        if call["kind"] == "txt"
        else ("jsonl", session.to_json() + "\n")
    )
    return {"file": {"name": f"gcsd-{session.id}.{kind}", "text": text}}


def _delete(call: Call) -> Extras:
    from gcsd.training.runs import forget

    doomed = call.target.conversation().id
    if job := running_job(doomed):
        job.stop()
    gone = delete_conversation(call.db, doomed, call.who.owner)
    return {"dialog": dialogs.deleted(gone, forget(gone.session)) + dialogs.history(call.db, call.who)}


def _get_ready(call: Call) -> None:
    call.who.check("clinician")
    answering.get_ready(call["facilitator"] or None, call.language)


ACTIONS: dict[str, Callable[[Call], Extras]] = {
    "show": lambda call: None,
    "start": _start,
    "again": _again,
    "continue": _continue,
    "open": _open,
    "leave": _leave,
    "ready": _get_ready,
    "say": _say,
    "answer": _answer,
    "regenerate": _regenerate,
    "stop": _stop,
    "undo": _undo,
    "rewrite": _rewrite,
    "rate": _rate,
    "choose": _choose,
    "dismiss": _dismiss,
    "acknowledge": lambda call: call.room.acknowledge(call["reply"]),
    "compare": _compare,
    "configure": _configure,
    "seat": lambda call: call.room.seat(typed_elders(rows_of(call.fields))),
    "download": _download,
    "delete": _delete,
    "ask_delete": lambda call: {"dialog": dialogs.ask_delete(call.target.conversation().session)},
    "history": lambda call: {"dialog": dialogs.history(call.db, call.who)},
    "settings": lambda call: {"dialog": dialogs.settings(call.room)},
    "members": lambda call: {"dialog": dialogs.members(call.room.conversation().session)},
    "summary": lambda call: {"dialog": summary(call.room.conversation().session)},
}
