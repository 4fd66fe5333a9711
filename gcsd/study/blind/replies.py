"""Filling a draft study with replies: asking the facilitators, or reading a table made elsewhere."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gcsd import limits
from gcsd.dialogue.session import ASSISTANT, Session, Turn
from gcsd.dialogue.tables import Columns, fault, read_tables
from gcsd.model.checkpoint import find_model
from gcsd.study.blind.items import Item, create_study, leave_out, list_items, models_of, store_reply
from gcsd.study.blind.studies import Settings, Study, check_model_count, get_draft
from gcsd.study.conversations import get_conversation
from gcsd.study.database import Database
from gcsd.study.results.summary import CHECK_MODEL
from gcsd.study.rows import escape_cell, unescape_cell
from gcsd.study.tree import CLINICIAN, THERAPIST, digest
from gcsd.wording import GcsdError

HEADINGS = {
    "dialogue_id": ("dialogue_id", "session_id"),
    "turn": ("turn",),
    "model": ("model", "facilitator"),
    "reply": ("reply", "response"),
}
COLUMNS = Columns(HEADINGS, tuple(HEADINGS), free_text="reply")
RESERVED_NAMES = (THERAPIST, CLINICIAN, CHECK_MODEL, "safety", "fallback")
EXCEL_CELL_CHARACTERS = 32_000


class Progress(NamedTuple):
    done: int
    total: int
    model: str


@dataclass(frozen=True)
class Uploaded:
    dialogue_id: str
    turn: int
    model: str
    reply: str


def missing_replies(study: Study, items: Sequence[Item]) -> list[tuple[str, Item]]:
    """Facilitator by facilitator, so that each model is loaded once."""
    kept = [item for item in items if not item.left_out]
    return [(name, item) for name in study.settings.facilitators for item in kept if name not in item.replies]


def generate_replies(db: Database, study_id: str) -> Iterator[Progress]:
    """Each reply is stored as it is made, so calling again resumes, and gives what an unbroken run would have."""
    from gcsd.facilitator.facilitator import load_facilitator  # Brings in the engines, which little else here needs.

    study, items = get_draft(db, study_id), list_items(db, study_id)
    missing = missing_replies(study, items)
    total = len(study.settings.facilitators) * sum(not item.left_out for item in items)
    for done, (name, item) in enumerate(missing, total - len(missing)):
        yield Progress(done, total, name)
        if not _awaits(db, item, name):
            continue
        seed = int(digest(study.settings.seed, item.context.id, item.turn), 16) % 2**31
        reply = load_facilitator(name).reply(item.context, seed=seed)
        if reply.source == "safety":
            leave_out(db, study_id, item.id, "safety")
            continue
        with db.write():
            if _awaits(db, item, name):
                _attach(db, item, reply.as_turn(), name, len(reply.rejected))


def _awaits(db: Database, item: Item, name: str) -> bool:
    """Meanwhile the item may have been dropped or deleted, or answered by a run in another browser."""
    with db.read() as connection:
        query = (
            "SELECT 1 FROM study_items WHERE id = :item AND left_out IS NULL"
            " AND NOT EXISTS (SELECT 1 FROM study_replies WHERE item = :item AND model = :name)"
        )
        return connection.execute(query, {"item": item.id, "name": name}).fetchone() is not None


def _attach(db: Database, item: Item, turn: Turn, name: str, resamples: int = 0) -> None:
    with db.write() as connection:
        row = (item.id, name, store_reply(db, item, turn, resamples))
        connection.execute("INSERT OR REPLACE INTO study_replies VALUES (?, ?, ?)", row)


def read_replies(path: Path) -> list[Uploaded]:
    """A row with no reply is one of the template's that was not filled in."""
    replies: dict[tuple[str, int, str], Uploaded] = {}
    spellings: dict[str, str] = {}
    for table in read_tables(path, COLUMNS)[0]:
        for row in table.rows:
            dialogue_id, turn, model, text = (unescape_cell(row.cells[column]).strip() for column in HEADINGS)
            if not text:
                continue
            try:
                model = spellings.setdefault(model.casefold(), model)
                reply = _checked(dialogue_id, turn, model, text)
                if replies.setdefault((dialogue_id, reply.turn, model), reply) != reply:
                    raise GcsdError(
                        f"{model} already has another reply to this turn. Keep one.",
                        f"{model} 在這一輪已有另一個回應，請只保留一個。",
                    )
            except GcsdError as error:
                raise fault(path, table.place(row.number), *error.text) from error
    if not replies:
        raise GcsdError(f"{path.name}: the reply column is empty.", f"{path.name}：reply 欄沒有內容。")
    return list(replies.values())


def _checked(dialogue_id: str, turn: str, model: str, text: str) -> Uploaded:
    whole, _, fraction = unicodedata.normalize("NFKC", turn).replace(",", ".").partition(".")
    if not whole.isdecimal() or len(whole) > 9 or fraction not in ("", "0", "00"):
        raise GcsdError(
            f"turn is {turn[:40]!r}, but must be a whole number.", f"turn 欄是「{turn[:40]}」，但必須是整數。"
        )
    if not dialogue_id or not model:
        raise GcsdError("dialogue_id and model must be filled in.", "必須填寫 dialogue_id 和 model 欄。")
    if model.casefold() in RESERVED_NAMES:
        raise GcsdError(
            f"the app uses the name {model} itself. Give the model another.",
            f"程式已使用 {model} 這個名稱，請改用另一個。",
        )
    limits.check_name(model)
    limits.check_line(text)
    return Uploaded(dialogue_id, int(whole), model, text.replace("\r\n", "\n"))


def add_uploaded(db: Database, study_id: str, replies: Sequence[Uploaded]) -> int:
    """All or nothing; uploading again corrects. Returns how many replies belong to the study's items."""
    with db.write():
        study, items = get_draft(db, study_id), list_items(db, study_id)
        names = list(dict.fromkeys(reply.model for reply in replies))
        if taken := next((name for name in names if name in study.settings.facilitators), None):
            raise GcsdError(
                f"The app makes {taken}'s replies in this study. Give the uploaded model another name.",
                f"這項研究中 {taken} 的回應由程式產生，請為上載的模型改用另一個名稱。",
            )
        check_model_count(len({*models_of(study, items), *names}))
        by_place = {(item.context.id, item.turn): item for item in items}
        matched = [(item, reply) for reply in replies if (item := by_place.get((reply.dialogue_id, reply.turn)))]
        if not matched:
            raise _unmatched(replies[0])
        for item, reply in matched:
            earlier = item.replies.get(reply.model)
            if earlier is None or earlier.dialogue != reply.reply:
                _attach(db, item, Turn(speaker=ASSISTANT, dialogue=reply.reply, model=reply.model), reply.model)
        checkpoints = [source for source in map(find_model, names) if source.manifest]
        for item in items if checkpoints else ():
            if any(source.saw(get_conversation(db, item.context.id).session) for source in checkpoints):
                leave_out(db, study_id, item.id, "seen")
    return len(matched)


def _unmatched(first: Uploaded) -> GcsdError:
    return GcsdError(
        f"No row matches an item; the first is for turn {first.turn} of {first.dialogue_id}. dialogue_id names one of "
        "the chosen dialogues, and turn is the number of the facilitator's turn that the reply stands in for.",
        f"沒有一列與題目相符；第一列是 {first.dialogue_id} 的第 {first.turn} 輪。dialogue_id 須是所選的對話，"
        "turn 是該回應所代替的主持發言輪次。",
    )


def create_with_uploaded(
    db: Database, settings: Settings, dialogue_ids: Sequence[str], replies: Sequence[Uploaded]
) -> tuple[Study, int]:
    """A draft whose items are among the turns that the table answers, and how many of its replies were used."""
    places = {(reply.dialogue_id, reply.turn) for reply in replies}
    if {dialogue_id for dialogue_id, _ in places}.isdisjoint(dialogue_ids):
        raise _unmatched(replies[0])
    with db.write():
        study = create_study(db, settings, dialogue_ids, places)
        return study, add_uploaded(db, study.id, replies)


def script(session: Session) -> str:
    """The roster and the turns as plain text, for a model outside the app."""
    names = {elder.speaker: elder.name for elder in session.participants}
    roster = [f"[{e.speaker}] {e.name}{f': {e.about}' if e.about else ''}" for e in session.participants]
    turns = [f"[{turn.speaker}] {names.get(turn.speaker, 'Facilitator')}: {turn.dialogue}" for turn in session.turns]
    return "\n".join([*roster, "", *turns])


def template(items: Sequence[Item]) -> bytes:
    """The items as CSV, with the model and reply left to fill in."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("dialogue_id", "turn", "context", "model", "reply"))
    for item in (item for item in items if not item.left_out):
        context = item.context
        while len(script(context)) > EXCEL_CELL_CHARACTERS and len(context.turns) > 1:
            context = context.model_copy(update={"turns": context.turns[len(context.turns) // 8 + 1 :]})
        writer.writerow((escape_cell(context.id), item.turn, escape_cell(script(context)), "", ""))
    return text.getvalue().encode("utf-8-sig")
