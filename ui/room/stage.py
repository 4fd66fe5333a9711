"""The meeting's screen: the bar, the members' cards, the steering and the script, around the transcript."""

import json
from html import escape

from gcsd.dialogue.cst import MOVES, THEMES
from gcsd.dialogue.session import ASSISTANT, Session
from gcsd.facilitator.catalog import Offer
from gcsd.model.planner import LONG_QUIET
from gcsd.model.state import ElderState, group_state
from gcsd.study.answering import engines
from gcsd.study.groups import ScriptLine, ready_made_groups
from gcsd.study.recap import FACILITATOR, theme_of
from gcsd.study.room import Room, Settings, offers
from gcsd.wording import Text
from ui.markup import LANGUAGE_TAGS, LANGUAGES, avatar, both, notice, profile, seat_class
from ui.room import talk
from ui.room.controls import badge, button, select
from ui.room.lobby import CONVERSATIONS, offer_badges, short_name

BRING_IN = Text("Bring in {name}", "邀請{name}發言")
REMOTE = Text(
    "A remote facilitator is in use: what is said here is sent to it, outside this machine.",
    "正在使用遠端主持：這裏的對話會傳送到本機以外。",
)
OTHER_THEME = Text("This script is about {theme}.", "這個劇本的主題是{theme}。")


def _bar(session: Session, settings: Settings) -> list[str]:
    group = ready_made_groups().get(settings.group or "")
    details = [both(group.title)] if group else []
    details += [both(LANGUAGES[session.language]), badge(Text("Practice", "練習")) * session.practice]
    about = f'<span class="muted">{" · ".join(filter(None, details))}</span>'
    title = f'<div class="grow"><b class="theme">{both(theme_of(session))}</b> {about}</div>'
    comparing = Text(
        "Two unnamed replies each turn; the one you choose continues", "每輪顯示兩個不具名的回應，由你選擇的繼續對話"
    )
    compare = button(
        Text("✓ Compare", "✓ 比較模式") if settings.rival else Text("Compare", "比較模式"),
        "compare",
        "on" * bool(settings.rival),
        comparing,
    )
    return [
        title,
        *([compare] if settings.facilitator else []),
        button(Text("Summary", "總結"), "summary"),
        button(Text("Edit group", "修改小組"), "members"),
        button(CONVERSATIONS, "history"),
        button(Text("New", "新對話"), "leave"),
    ]


def _card(seat: str, html: str, beside: str, tooltip: str = "") -> str:
    fields = escape(json.dumps({"seat": seat}))
    return (
        f'<div class="seat {seat_class(seat)}"><button type="button" class="card" data-act="speak" data-seat="{seat}" '
        f'data-fields="{fields}" title="{escape(tooltip)}">'
        f'{avatar(seat)}<span class="profile">{html}</span></button>{beside}</div>'
    )


def _facilitator_card(session: Session, settings: Settings, offer: Offer | None) -> str:
    html = f'<span class="who"><b>{both(FACILITATOR)}</b> <span class="tag">[{ASSISTANT}]</span></span>'
    if settings.facilitator is None:
        html += f'<span class="about">{both(Text("You type this part", "由你輸入"))}</span>'
    else:
        engine = f" · {engines[settings.facilitator]}" if settings.facilitator in engines else ""
        html += f'<span class="about"><b>{escape(short_name(settings.facilitator))}</b>{escape(engine)}</span>'
    if offer:
        html += f'<span class="about optional">{both(offer.description)}</span>{offer_badges(offer, session.language)}'
    return _card(ASSISTANT, html, button("⚙", "settings", "quiet corner", Text("Change the facilitator", "更換主持")))


def _elder_card(state: ElderState, has_model: bool) -> str:
    if not state.lines:
        doing = both(Text("has not spoken yet", "尚未發言"))
    elif state.quiet_for == 0:
        doing = both(Text("just spoke", "剛剛發言"))
    elif state.quiet_for == 1:
        doing = both(Text("quiet for 1 turn", "已靜默 1 輪"))
    else:
        doing = both(Text("quiet for {n} turns", "已靜默 {n} 輪"), n=state.quiet_for)
    share = f"{both(Text('{share:.0%} of the talk', '發言佔 {share:.0%}'), share=state.share)} · " * bool(state.lines)
    invited = badge(Text("Invited", "獲邀發言"), "good") * (state.invited_ago == 0 and state.quiet_for > 0)
    html = (
        f'{profile(state.elder)}<span class="state">{share}'
        f'<span class="{"long-quiet" * (state.quiet_for >= LONG_QUIET)}">{doing}</span> {invited}</span>'
        f'<span class="share" style="width:{state.share:.0%}"></span>'
    )
    seat, hint = state.elder.speaker, BRING_IN.filled(name=state.elder.name)
    bring_in = button(Text("Bring in", "邀請"), "answer", "quiet corner bring", hint, steer=f"bring_in {seat}")
    return _card(seat, html, bring_in * has_model, state.elder.about or "")


def _steering(session: Session, has_model: bool) -> list[str]:
    undo = button(Text("↶ Undo", "↶ 撤銷"), "undo", "quiet")
    if not has_model:
        return [undo]
    wishes = [
        (Text("Next reply: the planner decides", "下一個回應：由規劃器決定"), ""),
        *((BRING_IN.filled(name=elder.name), f"bring_in {elder.speaker}") for elder in session.participants),
        *((text, move) for move, text in MOVES.items() if move not in ("open", "bring_in")),
    ]
    closing = button(Text("Start closing", "開始結束"), "answer", "quiet", steer="close")
    return [select("steer", wishes, label=Text("Steer the next reply", "指示下一個回應")), closing, undo]


def _script_line(session: Session, number: int, line: ScriptLine, state: str) -> str:
    fields = {"speaker": line.speaker, "text": line.dialogue, "line": number, "hold": line.hold}
    moment = badge(line.moment) if line.moment else ""
    if line.hold:
        moment = f'<span class="muted">{both(Text("no reply yet", "主持暫不回應"))}</span>'
    return (
        f'<div class="cue {seat_class(line.speaker)} {state}" data-line="{number}">'
        f'<button type="button" data-act="say" data-fields="{escape(json.dumps(fields))}"><span class="who">'
        f"<b>{escape(session.participant(line.speaker).name)}</b> {moment}</span>"
        f'<span class="words" lang="{LANGUAGE_TAGS[session.language]}">{escape(line.dialogue)}</span></button>'
        f"{button('✎', 'adapt', 'quiet corner', Text('Edit before sending', '先修改再送出'), **fields)}</div>"
    )


def _script(room: Room, session: Session, settings: Settings) -> list[str]:
    lines = room.script()
    if not lines:
        return []
    theme = ready_made_groups()[str(settings.group)].theme
    other = both(OTHER_THEME, theme=THEMES[theme]) * (theme != session.theme)
    how = both(Text("Click a line to send it.", "按一下即送出。"))
    furthest = max((number for number, _, said in lines if said), default=-1)
    upcoming = next((number for number, _, _ in lines if number > furthest), None)
    return [
        f'<div class="head"><b>{both(Text("Script", "劇本"))}</b> <span class="muted small">{how} {other}</span></div>',
        *(_script_line(session, n, line, "used" if said else "next" * (n == upcoming)) for n, line, said in lines),
    ]


def stage(room: Room, working: bool) -> dict[str, list[str]]:
    """Each region's parts. A part is one element, and the browser redraws only those that changed."""
    with room.db.read():
        conversation, settings, shown, pair = room.conversation(), room.settings(), room.shown(), room.pair()
        session, has_model = conversation.session, settings.facilitator is not None
        alert, script = talk.alert(session, room.alarm(), shown), _script(room, session, settings)
    available = {offer.name: offer for offer in offers(session.language, conversation.visitor)}
    remote = any(available[name].remote for name in (settings.facilitator, settings.rival) if name in available)
    if pair:
        upcoming = talk.pair(session, pair)
    else:
        upcoming = talk.after_closing(session) if has_model else talk.suggestion(session)
    return {
        "bar": _bar(session, settings),
        "cards": [
            _facilitator_card(session, settings, available.get(settings.facilitator or "")),
            *(_elder_card(state, has_model) for state in group_state(session)),
        ],
        "alert": [part for part in (notice(REMOTE, "warn") * remote, alert) if part],
        "talk": talk.lines(session, shown, has_model and not pair),
        "next": [upcoming] if upcoming and not working else [],
        "steering": _steering(session, has_model),
        "script": script,
    }
