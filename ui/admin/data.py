"""What has been collected: the export, the backup, and everyone's conversations."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import gradio as gr

from gcsd.model.checkpoint import checkpoints_that_saw
from gcsd.study.answers import count_answers
from gcsd.study.conversations import Summary, get_conversation, list_conversations, set_kept_out
from gcsd.study.mirror import export_zip
from gcsd.study.record import Record, delete_conversation, open_record
from gcsd.wording import GcsdError, Locale, Text
from ui import markup
from ui.access import offer_file, requires
from ui.language import locale_of, worded
from ui.page import Trigger

COUNTS = Text(
    "Conversations: {conversations}. Ratings: {ratings}. A/B choices: {preferences}. They are kept in {folder}.",
    "共 {conversations} 段對話、{ratings} 項評分、{preferences} 項 A/B 選擇，存放於 {folder}。",
)
BACKED_UP = Text("Every change is backed up to {folder}.", "每項改動都會備份到 {folder}。")
NO_BACKUP = Text(
    "There is no backup. To keep one, set GCSD_BACKUP to a folder on another disk, and start the app again.",
    "目前沒有備份。如要備份，請把 GCSD_BACKUP 設為另一個磁碟上的資料夾，再重新啟動程式。",
)
REVIEW = Text(
    "Read, delete, or choose what may be used for training. A public visitor's talk is left out until you include it.",
    "查閱、刪除，或決定是否用作訓練。公開示範訪客的對話須經你選用才會用作訓練。",
)
VISITOR, LOCAL = Text("Visitor", "訪客"), Text("This computer", "本機")
KEPT_OUT, TURNS = Text("not for training", "不作訓練"), Text("{count} turns", "{count} 句")
DELETED = Text("Deleted, with {answers} ratings and choices.", "已刪除，連同 {answers} 項評分和選擇。")
LEARNED = Text(
    "These checkpoints learned from it, and still hold what they learned: {names}.",
    "以下檢查點曾用它訓練，所學內容仍在：{names}。",
)
CONTINUED = Text(
    "Conversations that continue it still hold its words: {count}.", "另有 {count} 段延續它的對話仍載有其內容。"
)
RUNS_ENDED = Text(
    "Unfinished training runs that held it were discarded: {names}.", "載有它而尚未完成的訓練已被捨棄：{names}。"
)
CHOOSE = Text("Choose a conversation, and tick the box to confirm.", "請先選擇對話，並剔選方格確認。")


def _title(summary: Summary, locale: Locale) -> str:
    kind, _, name = summary.owner.partition(":")
    who = VISITOR(locale) if summary.visitor else name if kind == "account" else LOCAL(locale)
    elders = ", ".join(elder.name for elder in summary.head.participants)
    facts = (summary.updated[:10], who, elders, TURNS(locale, count=summary.length))
    return " · ".join((*facts, KEPT_OUT(locale)) if summary.head.kept_out else facts)


def _backup_state(record: Record) -> str:
    if record.problems():
        return ""  # They are shown above the tabs.
    if record.backup_folder:
        return markup.notice(BACKED_UP, "good", folder=record.backup_folder)
    return markup.notice(NO_BACKUP, "warn")


@requires("admin", quiet=True)
def list_data(request: gr.Request) -> tuple[str, dict[str, Any]]:
    record = open_record()
    played = list_conversations(record, kind="room")
    counts = COUNTS.filled(conversations=len(played), folder=record.folder, **count_answers(record))
    choices = [(_title(summary, locale_of(request)), summary.id) for summary in played]
    return markup.heading(Text("Data and backup", "資料與備份"), counts) + _backup_state(record), gr.update(
        choices=choices
    )


@requires("admin")
def export_annotations() -> dict[str, Any]:
    return gr.update(value=offer_file(f"annotations-{date.today()}.zip", export_zip(open_record())))


@requires("admin")
def show_conversation(conversation_id: str | None) -> tuple[Any, ...]:
    if not conversation_id:
        return "", gr.update(visible=False), False, False
    session = get_conversation(open_record(), conversation_id).session
    html = markup.roster(session.participants) + markup.transcript(session)
    return html, gr.update(visible=True), not session.kept_out, False


@requires("admin")
def allow_training(conversation_id: str | None, allowed: bool) -> None:
    set_kept_out(open_record(), conversation_id or "", not allowed)


@requires("admin")
def delete_for_anyone(conversation_id: str | None, sure: bool) -> tuple[Any, ...]:
    from gcsd.training.runs import forget

    if not (conversation_id and sure):
        raise GcsdError(*CHOOSE)
    deleted = delete_conversation(open_record(), conversation_id)
    html = markup.notice(DELETED, "good", answers=deleted.answers)
    if names := checkpoints_that_saw(deleted.session):
        html += markup.notice(LEARNED, "warn", names=", ".join(names))
    if ended := forget(deleted.session):
        html += markup.notice(RUNS_ENDED, "warn", names=", ".join(ended))
    if deleted.continuations:
        html += markup.notice(CONTINUED, "warn", count=deleted.continuations)
    return html, gr.update(visible=False), None


def build(shown: Sequence[Trigger]) -> None:
    summary = markup.panel(elem_id="data-summary")
    label = Text("Download ratings, choices and dialogues (.zip)", "下載評分、選擇和對話（.zip）")
    export = worded(gr.Button, value=label, elem_id="data-export", elem_classes="admin-button")
    file = gr.File(visible="hidden")
    markup.panel(markup.heading(Text("Everyone's conversations", "所有人的對話"), REVIEW))
    chosen = worded(gr.Dropdown, label=Text("Conversation", "對話"), elem_id="data-chosen")
    with gr.Row(visible=False, elem_classes="admin-actions") as actions:
        allowed = worded(gr.Checkbox, label=Text("May be used for training", "可用作訓練"))
        sure = worded(gr.Checkbox, label=Text("Delete it and its ratings for good", "永久刪除這段對話及其評分"))
        delete = worded(gr.Button, value=Text("Delete", "刪除"), variant="stop")
    talk = markup.panel(elem_id="data-talk")

    save = "file => Object.assign(document.createElement('a'), {href: file.url, download: file.orig_name}).click()"
    export.click(export_annotations, None, file, show_progress="hidden").success(None, file, None, js=save)
    chosen.input(show_conversation, chosen, [talk, actions, allowed, sure], show_progress="hidden")
    changes = (
        allowed.input(allow_training, [chosen, allowed], None, show_progress="hidden"),
        delete.click(delete_for_anyone, [chosen, sure], [talk, actions, chosen], show_progress="hidden"),
    )
    for change in changes:
        change.success(list_data, None, [summary, chosen], show_progress="hidden")
    gr.on(shown, list_data, None, [summary, chosen], show_progress="hidden")
