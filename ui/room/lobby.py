"""Choosing a language, a group, a theme and a facilitator."""

from collections.abc import Mapping, Sequence
from html import escape

from gcsd.dialogue.cst import THEMES
from gcsd.dialogue.session import SEATS, Language, Participant
from gcsd.facilitator.catalog import Offer
from gcsd.study.callers import Caller
from gcsd.study.groups import Group, ready_made_groups
from gcsd.study.room import offers
from gcsd.wording import Text
from ui.markup import IMPAIRMENTS, LANGUAGES, avatar, both, heading
from ui.room.controls import badge, button, choice, select, submit, worded_attribute

TITLE = Text("Start a group", "開始小組")
LEAD = Text(
    "You play the elders, and the facilitator leads them through Cognitive Stimulation Therapy. "
    "For demonstration and research: it has had no clinical validation.",
    "你扮演各位長者，由主持帶領認知刺激治療小組。本工具只供示範及研究，未經臨床驗證。",
)
CONVERSATIONS = Text("Conversations", "對話記錄")
SPEAKS = Text("The group speaks", "小組語言")
BY_HAND = Text("I type the facilitator's part", "由我扮演主持")
BY_HAND_NOTE = Text(
    "No facilitator model. Elders' lines are still screened for risk, and your wording can train one.",
    "不使用主持模型。長者的說話仍會經風險篩查，而你的說法可用作訓練。",
)
PRACTICE = Text("Practice only: leave it out of retraining", "只是練習：不用作重新訓練")
READY_HINT = Text(
    "Fetches and prepares every model needed, so that playing and retraining work with no network",
    "下載並準備所需的全部模型，之後無需網絡也可對話及重新訓練",
)
FIELDS = {
    "name": Text("Name", "名字"),
    "about": Text("Background: work, family, interests", "背景：職業、家庭、興趣"),
    "moca": Text("MoCA", "MoCA"),
    "mmse": Text("MMSE", "MMSE"),
}
FIRST_ROWS = 3


def short_name(name: str) -> str:
    return name.rpartition("/")[2] if name.count("/") == 1 else name


def offer_badges(offer: Offer, language: Language) -> str:
    spoken = LANGUAGES[language]
    if offer.remote:
        place = badge(Text("Remote: the talk leaves this machine", "遠端：對話會傳送到本機以外"), "danger")
    elif offer.downloaded:
        place = badge(Text("On this machine", "已在本機"))
    elif offer.megabytes:
        place = badge(Text("Download: {size:.1f} GB", "須下載：{size:.1f} GB"), "warn", size=offer.megabytes / 1000)
    else:
        place = badge(Text("Needs a download", "須先下載"), "warn")
    tuned = (Text("Tuned", "已微調"), "good") if offer.tuned else (Text("Untuned", "未經微調"), "warn")
    checked = (
        (Text("Checked in {it}", "{it}回應已檢查"), "good")
        if offer.checked
        else (Text("Unchecked in {it}", "{it}回應未經檢查"), "warn")
    )
    return f'<span class="badges">{badge(*tuned)}{badge(*checked, it=spoken)}{place}</span>'


def facilitator_choices(available: Sequence[Offer], language: Language, chosen: str | None) -> str:
    def card(name: str, title: str, note: Text, badges: str = "") -> str:
        face = f'<b>{title}</b>{badges}<span class="note muted small">{both(note)}</span>'
        return choice("facilitator", name, face, name == (chosen or ""))

    models = [card(o.name, escape(short_name(o.name)), o.description, offer_badges(o, language)) for o in available]
    models.insert(1, card("", both(BY_HAND), BY_HAND_NOTE))
    return f'<div class="options facilitators">{"".join(models)}</div>'


def practice_box(checked: bool) -> str:
    return f'<label class="tick"><input type="checkbox" name="practice" {"checked" * checked}> {both(PRACTICE)}</label>'


def elder_rows(elders: Sequence[Participant] = ()) -> str:
    seated = {elder.speaker: elder.model_dump() for elder in elders}
    levels = [(Text("Impairment: unknown", "認知障礙：不詳"), ""), *((text, key) for key, text in IMPAIRMENTS.items())]
    rows = []
    for number, seat in enumerate(SEATS):
        values = {name: str(value) for name, value in seated.get(seat, {}).items() if value is not None}
        name, about, moca, mmse = (
            f'<label><span class="unseen">{both(label)} {number + 1}</span><input type="text" name="{field}-{number}" '
            f'value="{escape(values.get(field, ""))}" autocomplete="off" '
            f"{worded_attribute('placeholder', label)}></label>"
            for field, label in FIELDS.items()
        )
        level = select(f"impairment-{number}", levels, values.get("impairment"), Text("Impairment", "認知障礙"))
        hidden = seat not in seated and (bool(seated) or number >= FIRST_ROWS)
        rows.append(f'<div class="elder-row" {"hidden" * hidden}>{avatar(seat)}{name}{about}{level}{moca}{mmse}</div>')
    return (
        f'<div class="elder-rows">{"".join(rows)}{button(Text("+ Add an elder", "+ 加入長者"), "more", "quiet")}</div>'
    )


def rows_of(fields: Mapping[str, str]) -> list[dict[str, str]]:
    """What was typed into `elder_rows`."""
    return [{name: fields.get(f"{name}-{n}", "") for name in (*FIELDS, "impairment")} for n in range(len(SEATS))]


def _titled(title: Text, note: Text) -> str:
    return f'<b>{both(title)}</b> <span class="muted small">{both(note)}</span>'


def _group_card(group: Group, checked: bool) -> str:
    script = Text("Ten-minute script on {theme}", "十分鐘劇本：{theme}").filled(theme=THEMES[group.theme])
    members = "".join(f'<span class="member">{avatar(e.speaker)}{escape(e.name)}</span>' for e in group.participants)
    face = f'{_titled(group.title, script)}<span class="members">{members}</span>'
    return choice("group", group.id, face, checked, extra=f'data-theme="{escape(group.theme)}"')


def _form(language: Language, who: Caller) -> str:
    groups = [group for group in ready_made_groups().values() if group.language == language]
    own = _titled(Text("My own group", "自訂小組"), Text("Up to nine elders", "最多九位長者"))
    cards = "".join(_group_card(group, group is groups[0]) for group in groups) + choice("group", "", own, False)
    fiction = Text("The ready-made people and scripts are model-written fiction.", "現成的人物和劇本均由模型虛構。")
    available = offers(language, who.is_visitor)
    themes = select("theme", ((text, key) for key, text in THEMES.items()), groups[0].theme)
    ready = button(Text("Get ready for offline use", "預備離線使用"), "ready", hint=READY_HINT) * who.may("clinician")
    return f"""<form class="setup for-{language}" data-act="start">
      <input type="hidden" name="language" value="{language}">
      <section><h3>{both(Text("Group", "小組"))}</h3><div class="options">{cards}</div>
        <p class="muted small fiction">{both(fiction)}</p></section>
      <section><h3>{both(Text("Facilitator", "主持"))}</h3>
        {facilitator_choices(available, language, available[0].name)}</section>
      {elder_rows()}
      <div class="row go"><label class="row"><b>{both(Text("Theme", "主題"))}</b>{themes}</label>{practice_box(False)}
        <span class="grow"></span>{ready}{submit(Text("Start the meeting", "開始聚會"), "primary big")}</div>
    </form>"""


def lobby(who: Caller, preferred: Language) -> list[str]:
    languages = "".join(
        choice("spoken", key, both(name), key == preferred, "segment") for key, name in LANGUAGES.items()
    )
    history = button(CONVERSATIONS, "history")
    head = f'<div class="row head"><div class="grow">{heading(TITLE, LEAD)}</div>{history}</div>'
    speaks = f'<div class="row"><b>{both(SPEAKS)}</b><span class="segments">{languages}</span></div>'
    return [head, speaks, *(_form(language, who) for language in LANGUAGES)]
