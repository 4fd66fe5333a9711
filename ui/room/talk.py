"""The transcript as the clinician sees it: each reply with its plan, marks and tools; the alert; the blind pair."""

from html import escape

from gcsd.dialogue.cst import MOVES
from gcsd.dialogue.session import ASSISTANT, Session, Turn
from gcsd.facilitator.facilitator import plan_reply
from gcsd.facilitator.safety import RISKS
from gcsd.model.planner import REASONS
from gcsd.study.conversations import Reply
from gcsd.study.jobs import Job
from gcsd.study.room import Shown
from gcsd.study.rows import DIMENSIONS
from gcsd.wording import Text
from ui.markup import FACILITATOR, LANGUAGE_TAGS, avatar, both, line
from ui.room.controls import badge, button, worded_attribute

PLANNER = Text("Planner", "規劃器")
PLAN_NOTE = Text(
    "Chosen by the planner's rules before the model wrote. It is not the model's reasoning.",
    "由規劃器按規則在模型寫作前決定，並非模型的思考過程。",
)
MARKS = {
    "safety": (Text("Safety reply: fixed wording, no model", "安全回應：固定字句，並非模型所寫"), "danger"),
    "fallback": (Text("Fallback: the model's drafts failed the check", "後備回應：模型的草稿未能通過檢查"), "warn"),
    "clinician": (Text("Your wording", "你的說法"), "good"),
}
ALERT = Text("{risk}: please check on {name} now.", "{risk}：請立即了解{name}的情況。")
BETTER = Text("{side} is better", "{side} 較好")
SIDES = {"a": Text("Reply A", "回應 A"), "b": Text("Reply B", "回應 B")}


def _plan(session: Session, move: str | None, to: tuple[str, ...] | None, reason: str | None) -> str:
    if move is None:
        return ""
    names = [session.participant(seat).name for seat in to or () if seat != ASSISTANT]
    words = both(MOVES[move]) + (f" → {escape(' + '.join(names))}" if names else "")
    why = f" · {both(REASONS[reason])}" if reason in REASONS else ""
    return f'<span class="plan" {worded_attribute("title", PLAN_NOTE)}><b>{both(PLANNER)}</b> {words}{why}</span>'


def _tools(turn: Turn, shown: Shown, may_regenerate: bool) -> str:
    scores = {name: getattr(shown.rating, name) for name in (*DIMENSIONS, "comment")} if shown.rating else {}
    rated = Text("✓ Rated {all}", "✓ 已評 {all}").filled(all=" · ".join(str(scores.get(name)) for name in DIMENSIONS))
    reply = turn.reply_id
    tools = [
        button(rated if scores else Text("Rate", "評分"), "edit", "quiet", editor="rate", reply=reply, values=scores),
        button(
            Text("Rewrite", "改寫"),
            "edit",
            "quiet",
            editor="rewrite",
            reply=reply,
            values={"text": shown.rewrite or turn.dialogue},
        ),
    ]
    if may_regenerate and turn.source != "safety":
        tools.append(button(Text("Regenerate", "重新生成"), "regenerate", "quiet", reply=reply))
    return f'<span class="tools">{"".join(tools)}</span>'


def _reply(session: Session, turn: Turn, shown: Shown, latest: bool, has_model: bool) -> str:
    about = badge(*MARKS[turn.source]) if turn.source in MARKS else ""
    if turn.source in ("model", "fallback"):
        about += _plan(session, turn.move, turn.to, shown.reason)
    html = f'<div class="under"><span class="about">{about}</span>{_tools(turn, shown, latest and has_model)}</div>'
    if shown.rewrite:
        kept = Text("Your wording, kept for retraining", "你的說法，留作重新訓練")
        html = f'<div class="rewritten">{badge(kept, "good")} {escape(shown.rewrite)}</div>{html}'
    return line(session, turn, html, f"by-{turn.source} {'latest' * latest}")


def lines(session: Session, shown: dict[str, Shown], has_model: bool) -> list[str]:
    latest = next(reversed(shown), None)
    return [
        _reply(session, turn, shown[str(turn.reply_id)], turn.reply_id == latest, has_model)
        if turn.is_facilitator
        else line(session, turn)
        for turn in session.turns
    ]


def alert(session: Session, alarm: Turn | None, shown: dict[str, Shown]) -> str:
    if alarm is None:
        return ""
    found = shown[str(alarm.reply_id)].risk
    risk = next((text for key, text in RISKS.items() if key == found), Text("Risk", "風險"))
    name = session.participant(alarm.to[0]).name if alarm.to else Text("the group", "組員")
    answers = button(Text("Handled", "已處理"), "acknowledge", reply=alarm.reply_id)
    answers += button(Text("False alarm", "誤報"), "dismiss", reply=alarm.reply_id)
    return f'<div class="alert" role="alert"><b class="grow">⚠ {both(ALERT, risk=risk, name=name)}</b>{answers}</div>'


def pair(session: Session, replies: list[Reply]) -> str:
    """Nothing here may tell which model wrote which."""
    left = replies[0]
    sides = "".join(
        f'<div class="side"><div class="who"><b>{both(title)}</b> '
        f"{badge(*MARKS['fallback']) if reply.turn.source == 'fallback' else ''}</div>"
        f'<div class="said" lang="{LANGUAGE_TAGS[session.language]}">{escape(reply.turn.dialogue)}</div>'
        f"{button(BETTER.filled(side=side.upper()), 'choose', 'primary', left=left.id, winner=side)}</div>"
        for (side, title), reply in zip(SIDES.items(), replies, strict=True)
    )
    neither = button(Text("About the same", "差不多"), "choose", left=left.id, winner="tie")
    neither += button(Text("Both are bad", "兩個都不好"), "choose", left=left.id, winner="both_bad")
    plan = _plan(session, left.turn.move, left.turn.to, left.reason)
    return f'<div class="pair seat-0">{sides}<div class="row"><span class="grow">{plan}</span>{neither}</div></div>'


def suggestion(session: Session) -> str:
    """For a clinician who types the facilitator's part."""
    if session.turns and not session.waiting_turns():
        return ""
    plan = plan_reply(session)
    turn = Text("Your turn as the facilitator.", "輪到你扮演主持。")
    return f'<p class="suggestion">{both(turn)} {_plan(session, plan.move, plan.to, plan.reason)}</p>'


def after_closing(session: Session) -> str:
    if not session.turns or session.turns[-1].move != "close":
        return ""
    return f'<p class="suggestion">{button(Text("See how the meeting went", "查看小組總結"), "summary", "primary")}</p>'


def working(job: Job) -> str:
    note = f'<span class="working muted">{both(job.note or "")}</span>'
    said = f'<div class="said growing">{escape(job.draft)}</div>' if job.draft else note
    who = f'<div class="who"><b>{both(FACILITATOR)}</b> <span class="tag">[{ASSISTANT}]</span></div>'
    return f'<div class="line facilitator seat-0">{avatar(ASSISTANT)}<div class="bubble">{who}{said}</div></div>'
