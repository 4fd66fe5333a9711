"""What opens over the room: earlier conversations, deleting one, the facilitator's settings and the group's members."""

from html import escape

from gcsd.dialogue.session import Session
from gcsd.model.checkpoint import checkpoints_that_saw
from gcsd.study.callers import Caller
from gcsd.study.conversations import Summary, list_conversations
from gcsd.study.database import Database
from gcsd.study.recap import theme_of
from gcsd.study.record import Deleted
from gcsd.study.room import Room, offers
from gcsd.wording import Text
from ui.markup import LANGUAGES, both, heading, notice
from ui.room.controls import CANCEL, SAVE, badge, button, select, submit
from ui.room.lobby import CONVERSATIONS, elder_rows, facilitator_choices, practice_box, short_name

DELETE = Text("Delete", "刪除")
LEARNED = Text(
    "These checkpoints learned from it, and deleting the conversation does not make them forget: {names}. "
    "To be rid of it there too, remove their folders from checkpoints/ and retrain.",
    "以下檢查點曾學習這段對話，刪除對話不會令它們忘記：{names}。"
    "如要徹底移除，請從 checkpoints/ 刪除這些資料夾，再重新訓練。",
)
NONE_LEARNED = Text("No checkpoint has learned from it.", "沒有檢查點學習過這段對話。")
DELETED = Text("Deleted, with its ratings and choices ({answers}).", "已刪除對話及其評分和選擇（{answers} 項）。")
COPIES = Text("Conversations that continue it, and still hold its words: {n}.", "有 {n} 段延續它的對話，仍載有其內容。")
RUNS_ENDED = Text(
    "Unfinished training that used it was discarded: {names}.", "用到這段對話而未完成的訓練已被捨棄：{names}。"
)


def _entry(summary: Summary, tools: str) -> str:
    head = summary.head
    names = escape(", ".join(elder.name for elder in head.participants))
    length = both(Text("Turns: {n}", "{n} 輪"), n=summary.length)
    return (
        f'<li><div class="grow"><b>{both(theme_of(head))}</b> {badge(Text("Practice", "練習")) * head.practice} '
        f'<span class="muted small"><time datetime="{summary.updated}"></time> · {both(LANGUAGES[head.language])} · '
        f'{length}</span><div class="muted small">{names}</div></div><div class="row">{tools}</div></li>'
    )


def _own_tools(target: str) -> str:
    again = Text("A new conversation with the same group", "以同一小組開始新對話")
    return (
        button(Text("Open", "開啟"), "open", "primary", target=target)
        + button(Text("Same group", "同組再開"), "again", "quiet", again, target=target)
        + button(
            Text("↓ Text", "↓ 文字檔"),
            "download",
            "quiet",
            Text("Download to read", "下載以供閱讀"),
            target=target,
            kind="txt",
        )
        + button(
            Text("↓ Data", "↓ 數據檔"),
            "download",
            "quiet",
            Text("Download as a sessions file", "下載為對話數據檔"),
            target=target,
            kind="jsonl",
        )
        + button(DELETE, "ask_delete", "quiet danger", target=target)
    )


def history(db: Database, who: Caller) -> str:
    own = "".join(_entry(found, _own_tools(found.id)) for found in list_conversations(db, who.owner, "room"))
    html = heading(CONVERSATIONS, "" if own else Text("You have none yet.", "暫時未有對話。"))
    html += f'<ul class="entries">{own}</ul>'
    if who.may("clinician") and (imported := list_conversations(db, kind="imported")):
        resume = Text("Continue a copy", "複製並繼續")
        entries = "".join(_entry(found, button(resume, "continue", target=found.id)) for found in imported)
        html += f'<h3>{both(Text("Imported dialogues", "已匯入的對話"))}</h3><ul class="entries">{entries}</ul>'
    return html


def _learned(session: Session) -> str:
    names = checkpoints_that_saw(session)
    return notice(LEARNED, "warn", names=", ".join(names)) if names else notice(NONE_LEARNED)


def ask_delete(session: Session) -> str:
    title = Text("Delete this conversation?", "刪除這段對話？")
    lead = Text(
        "It is removed for good from the database and the CSV files, with its ratings.",
        "對話及其評分會從資料庫和 CSV 檔案中永久移除。",
    )
    names = escape(", ".join(elder.name for elder in session.participants))
    buttons = button(CANCEL, "history") + button(
        Text("Delete for good", "永久刪除"), "delete", "destroy", target=session.id
    )
    which = f"<p><b>{both(theme_of(session))}</b> · {names}</p>"
    return f'{heading(title, lead)}{which}{_learned(session)}<div class="row end">{buttons}</div>'


def deleted(gone: Deleted, runs_ended: list[str]) -> str:
    html = notice(DELETED, "good", answers=gone.answers) + _learned(gone.session)
    html += notice(COPIES, "warn", n=gone.continuations) * bool(gone.continuations)
    return html + notice(RUNS_ENDED, "warn", names=", ".join(runs_ended)) * bool(runs_ended)


def settings(room: Room) -> str:
    conversation, chosen = room.conversation(), room.settings()
    language = conversation.session.language
    available = offers(language, conversation.visitor)
    rivals: list[tuple[Text | str, str]] = [
        (Text("Off", "關閉"), ""),
        (Text("Two samples from this facilitator", "同一位主持的兩個回應"), "same"),
    ]
    for offer in available:
        name, size = short_name(offer.name), f"{(offer.megabytes or 0) / 1000:.1f} GB"
        en, zh = (
            (" (remote)", "（遠端）")
            if offer.remote
            else ("", "")
            if offer.downloaded
            else (f" (download: {size})", f"（須下載：{size}）")
        )
        rivals.append((Text(f"Against {name}{en}", f"與 {name} 比較{zh}"), f"model {offer.name}"))
    rival = chosen.rival and ("same" if chosen.rival == chosen.facilitator else f"model {chosen.rival}")
    return f"""{heading(Text("Facilitator", "主持"))}<form data-act="configure">
      {facilitator_choices(available, language, chosen.facilitator)}
      <div class="row">
      <label class="row"><b>{both(Text("Compare mode", "比較模式"))}</b>{select("rival", rivals, rival)}</label>
      {practice_box(conversation.session.practice)}<span class="grow"></span>{submit(SAVE)}</div></form>"""


def members(session: Session) -> str:
    lead = Text(
        "Changes apply from the next reply. Scores are optional. "
        "To remove someone who has had no part yet, clear their row.",
        "修改由下一個回應起生效。分數可不填。如要移除尚未參與的長者，請清空該行。",
    )
    form = f'<form data-act="seat">{elder_rows(session.participants)}<div class="row end">{submit(SAVE)}</div></form>'
    return heading(Text("The group", "小組成員"), lead) + form
