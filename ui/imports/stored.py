"""The imported dialogues, and deleting one that was imported by mistake."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from gcsd.study.conversations import Summary, get_conversation, list_conversations
from gcsd.study.record import delete_conversation, open_record
from gcsd.wording import GcsdError, Text
from ui import markup
from ui.access import requires
from ui.imports import preview
from ui.language import worded
from ui.page import Page, Trigger

TITLE = Text("Imported dialogues", "已匯入的對話")
COUNT = Text("Dialogues: {dialogues}. Turns: {turns}.", "共 {dialogues} 段對話，{turns} 句。")
CHOOSE = Text("Read or delete a dialogue", "查看或刪除對話")
SURE = Text("Delete it and its ratings for good", "永久刪除這段對話及其評分")
DELETE = Text("Delete", "刪除")
TICK_FIRST = Text("Choose a dialogue, and tick the box to confirm.", "請先選擇對話，並剔選方格確認。")
DELETED = Text(
    "Deleted. Facilitators already trained on it are unchanged. Room conversations that continue it: {copies}.",
    "已刪除。已用它訓練的主持不會改變。小組室內延續它的對話：{copies} 段。",
)


def _title(summary: Summary) -> str:
    names = ", ".join(elder.name for elder in summary.head.participants)
    return " · ".join(filter(None, (summary.created[:10], summary.head.theme, names, str(summary.length))))


@requires("admin", quiet=True)
def list_imported() -> tuple[str, dict[str, Any]]:
    found = list_conversations(open_record(), kind="imported")
    count = COUNT.filled(dialogues=len(found), turns=sum(summary.length for summary in found))
    choices = [(_title(summary), summary.id) for summary in found]
    return markup.heading(TITLE, count), gr.update(choices=choices, value=None, visible=bool(found))


@requires("admin")
def show_imported(dialogue_id: str | None) -> tuple[str, dict[str, Any], bool]:
    talk = preview.dialogues([get_conversation(open_record(), dialogue_id).session]) if dialogue_id else ""
    return talk, gr.update(visible=bool(dialogue_id)), False


@requires("admin")
def delete_imported(dialogue_id: str | None, sure: bool) -> tuple[str, dict[str, Any]]:
    if not (dialogue_id and sure):
        raise GcsdError(*TICK_FIRST)
    copies = delete_conversation(open_record(), dialogue_id).continuations
    return markup.notice(DELETED, "good", copies=copies), gr.update(visible=False)


def build(page: Page, additions: Sequence[Trigger]) -> None:
    heading = markup.panel(markup.heading(TITLE), elem_id="import-stored", elem_classes=["markup", "import-section"])
    chosen = worded(gr.Dropdown, label=CHOOSE, visible=False, elem_id="import-chosen")
    talk = markup.panel(elem_id="import-talk")
    with gr.Row(visible=False) as deleting:
        sure = worded(gr.Checkbox, label=SURE)
        delete = worded(gr.Button, value=DELETE, variant="stop")
    chosen.input(show_imported, chosen, [talk, deleting, sure], show_progress="hidden")
    deleted = delete.click(delete_imported, [chosen, sure], [talk, deleting], show_progress="hidden").success
    for after in (*additions, deleted):
        after(list_imported, None, [heading, chosen], show_progress="hidden")
    gr.on(page.shown, list_imported, None, [heading, chosen], show_progress="hidden")
