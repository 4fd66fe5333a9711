"""The closing summary: who talked, who was invited, and which principles were aimed at."""

from gcsd.dialogue.cst import PRINCIPLES
from gcsd.dialogue.session import Session
from gcsd.model.state import group_state
from gcsd.study.recap import principles_aimed_at, theme_of
from gcsd.wording import Text
from ui.markup import Words, both, heading, seat_class

LEAD = Text(
    "{theme} · {turns} turns. These figures describe the talk and are no assessment of anyone.",
    "{theme} · 共 {turns} 輪。這些數字只描述對話，並非對任何人的評估。",
)
AIMS_NOTE = Text(
    "Turns planned with each principle in mind. Whether a reply achieved it is not measured.",
    "按各項原則規劃的回應次數；回應是否真正做到，並未量度。",
)


def _bar(label: Words, figure: Words, length: float, colour: str, solid: float = 1.0) -> str:
    """`length` is a share of the track, and `solid` a share of the bar."""
    bar = f'<span class="pale" style="width:{length:.1%}"><span class="solid" style="width:{solid:.1%}"></span></span>'
    return (
        f'<div class="measure {colour}"><span>{both(label)}</span><span class="track">{bar}</span>'
        f'<span class="figure">{both(figure)}</span></div>'
    )


def _chart(name: str, title: Text, note: Text, bars: list[str]) -> str:
    body = "".join(bars) or f'<p class="muted">{both(Text("None yet.", "暫時未有。"))}</p>'
    return (
        f'<section class="tally {name}"><h3>{both(title)}</h3><p class="muted small">{both(note)}</p>{body}</section>'
    )


def summary(session: Session) -> str:
    group, aims = group_state(session), principles_aimed_at(session)
    largest = max(state.share for state in group) or 1
    most = max(state.invitations for state in group) or 1
    shares, invitations = [], []
    for state in group:
        name, colour = state.elder.name, seat_class(state.elder.speaker)
        shares.append(_bar(name, f"{state.share:.0%}", state.share / largest, colour))
        figure = Text("{answered} of {all}", "{answered}／{all}").filled(answered=state.answered, all=state.invitations)
        answered = state.answered / max(state.invitations, 1)
        invitations.append(_bar(name, figure, state.invitations / most, colour, answered))
    principles = [_bar(PRINCIPLES[key], str(n), n / max(aims.values()), "seat-0") for key, n in aims.most_common()]
    charts = (
        _chart(
            "shares",
            Text("Share of talk", "發言比例"),
            Text("Of the words that elders spoke.", "按長者所說的字數計算。"),
            shares,
        ),
        _chart(
            "invitations",
            Text("Invitations", "邀請發言"),
            Text("Answered, out of all that they were given.", "已回應次數／獲邀請次數。"),
            invitations,
        ),
        _chart("aims", Text("CST principles aimed at", "著眼的認知刺激治療原則"), AIMS_NOTE, principles),
    )
    lead = LEAD.filled(theme=theme_of(session), turns=len(session.turns))
    return f'{heading(Text("How the meeting went", "小組總結"), lead)}<div class="tallies">{"".join(charts)}</div>'
