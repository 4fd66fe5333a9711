"""Before rating: choosing a study, and consenting to it."""

from collections.abc import Collection
from html import escape

from gcsd.study.blind.raters import GROUPS
from gcsd.study.blind.studies import Study
from gcsd.wording import Text
from ui.markup import both, notice
from ui.rate.parts import button, frame, title

NONE_OPEN = Text("No study is open for rating at the moment.", "目前沒有開放評分的研究。")
SIMPLE = Text("Simple mode: large text, one question at a time", "簡易模式：大字顯示，每次只問一題")
NAME = Text("Your name (use the same one to carry on later)", "你的名字（下次用同一個名字便可繼續）")


def choice(studies: Collection[Study]) -> str:
    buttons = "".join(button(study.settings.title, action="choose", study=study.id) for study in studies)
    body = f'<div class="options column">{buttons}</div>' if studies else notice(NONE_OPEN)
    return frame(f'<div class="sheet">{title(Text("Choose a study", "選擇研究"))}{body}</div>')


def consent(study: Study, name: str | None, simple: bool, others: bool) -> str:
    if name:
        who = f"<p>{both(Text('You are rating as {name}.', '你正以 {name} 的身份評分。'), name=name)}</p>"
    else:
        who = f'<label class="field">{both(NAME)}<input name="rater" type="text" autocomplete="off"></label>'
    groups = "".join(
        f'<label class="tick"><input type="radio" name="group" value="{key}">{both(text)}</label>'
        for key, text in GROUPS.items()
    )
    return frame(
        f'<div class="sheet">{title(study.settings.title)}<p class="consent">{escape(study.settings.consent)}</p>{who}'
        f"<fieldset><legend>{both(Text('Which describes you?', '你的身份是？'))}</legend>"
        f'<div class="ticks">{groups}</div></fieldset>'
        f'<label class="tick"><input type="checkbox" name="simple"{" checked" * simple}>{both(SIMPLE)}</label>'
        f'<div class="moves">{button(Text("Other studies", "其他研究"), action="choose") * others}'
        f"{button(Text('I agree. Start', '我同意，開始'), classes='main', action='join', study=study.id)}</div></div>",
        simple,
    )


def farewell(text: Text) -> str:
    again = button(Text("Back to the start", "返回開始"), action="choose")
    return frame(f'<div class="sheet">{title(text)}<div class="moves">{again}</div></div>')
