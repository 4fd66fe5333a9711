"""Upload transcripts, then check and save them one at a time."""

import re
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from gcsd.dialogue.session import Session
from gcsd.dialogue.transcripts.casting import (
    NoFacilitatorError,
    Role,
    Speaker,
    TooManyEldersError,
    propose_cast,
    recast,
)
from gcsd.dialogue.transcripts.conversion import Choices, convert
from gcsd.dialogue.transcripts.reading import Source, read_source
from gcsd.study.merging import save_transcripts
from gcsd.study.record import open_record
from gcsd.wording import GcsdError, Text
from ui import markup
from ui.access import caller, requires
from ui.imports import preview
from ui.imports.uploads import reading_once
from ui.language import worded
from ui.page import Trigger

TITLE = Text("Import transcripts", "匯入逐字稿")
LEAD = Text(
    "Word, Excel, text, CSV, Teams or Zoom subtitles (.vtt, .srt), CHAT or JSON. "
    "Nothing is saved until you have checked it.",
    "支援 Word、Excel、純文字、CSV、Teams 或 Zoom 字幕（.vtt、.srt）、CHAT 及 JSON。核對後才會儲存。",
)
CHOOSE = Text("Choose transcripts…", "選擇逐字稿……")
CHECKING = Text("Check {name}", "核對 {name}")
WAITING = Text("Files waiting after this one: {count}", "其後還有 {count} 個檔案待核對")
ROLE_QUESTIONS: dict[Role, Text] = {
    "facilitator": Text("Who leads the group?", "誰是主持？"),
    "left_out": Text("Leave out these speakers' turns", "不匯入這些講者的發言"),
    "not_a_speaker": Text("These are not names, but the start of a sentence", "這些不是名字，而是句子的開頭"),
}
CORRECTIONS = Text("Leave out, join or correct speakers", "略去、合併或更正講者")
MISSPELT, MEANT = Text("This speaker…", "這位講者……"), Text("…is the same person as", "……與這位是同一人")
UNJOIN = Text("To undo it, choose the same name twice.", "如要還原，請兩邊選擇同一個名字。")
IN_PARTS = Text("With more than 9 elders, cut the talk into parts", "如多於 9 位長者，把對話分成數段")
PSEUDONYMS = Text("Replace names with pseudonyms, in the talk too", "以化名取代姓名（包括對話內容）")
OTHER_NAMES = Text("Other names to replace", "其他要取代的名字")
OTHER_NAMES_HINT = Text(
    "Relatives and nicknames, with commas between. Read the preview: places and dates can identify people too.",
    "例如家人的名字和暱稱，以逗號分隔。請細閱預覽：地點和日期也可能透露身份。",
)
HOLD_OUT = Text("Keep for testing: never train on it", "留作測試，不用於訓練")
LANGUAGE, DETECT, THEME = (
    Text("Language", "語言"),
    Text("Detect", "自動偵測"),
    Text("Theme (optional)", "主題（可不填）"),
)
SAVE, SKIP = Text("Save", "儲存"), Text("Skip this file", "略過這個檔案")
TICK_FACILITATOR = Text("Tick who leads the group to see the turns.", "請剔選誰是主持，然後便可預覽對話。")
WAYS_ON = Text(
    "Tick any staff as leading the group. Or open “{corrections}” to drop a visitor, join two spellings of a name, or "
    "keep everyone by cutting the talk into parts.",
    "請把職員剔選為主持；或打開「{corrections}」，略去訪客、合併同一人的不同寫法，或把對話分成數段以保留所有人。",
)
SAVED = Text(
    "{name} is saved (new dialogues: {added} of {total}). It can now be continued in the room, rated or trained on.",
    "已儲存 {name}（{total} 段對話中有 {added} 段是新的）。現在可以在小組室繼續、評分或用於訓練。",
)
ALREADY = Text(
    "{name} was imported before, so nothing was added. To import it differently, first delete it below.",
    "{name} 早前已匯入，所以沒有新增內容。如要以其他設定匯入，請先在下方刪除。",
)


@dataclass
class Draft:
    """One browser tab's files that wait to be checked. The first is on show."""

    sources: list[Source] = field(default_factory=list)
    same: dict[str, str] = field(default_factory=dict)  # From a speaker's key to the key of the person meant.


class Form:
    def __init__(self) -> None:
        self.draft = gr.State(Draft())
        markup.panel(markup.heading(TITLE, LEAD))
        self.upload = worded(gr.UploadButton, label=CHOOSE, file_count="multiple", elem_id="import-upload")
        self.outcome = markup.panel(elem_id="import-outcome")
        with gr.Column(visible=False, elem_id="import-check") as self.check:
            self.heading = markup.panel()
            with gr.Row():
                with gr.Column(min_width=340):
                    self._questions()
                with gr.Column(min_width=340):
                    self.turns = markup.panel(elem_id="import-turns")
                    with gr.Row():
                        self.save = worded(gr.Button, value=SAVE, variant="primary", elem_id="import-save")
                        self.skip = worded(gr.Button, value=SKIP)
                    self.skipped = markup.panel(elem_id="import-skipped")

    def _questions(self) -> None:
        def ask(role: Role) -> gr.CheckboxGroup:
            return worded(gr.CheckboxGroup, label=ROLE_QUESTIONS[role], elem_id=f"import-{role}")

        self.roles: dict[Role, gr.CheckboxGroup] = {"facilitator": ask("facilitator")}
        self.who = markup.panel(elem_id="import-who")
        with worded(gr.Accordion, label=CORRECTIONS, open=False) as self.corrections:
            self.roles |= {"left_out": ask("left_out"), "not_a_speaker": ask("not_a_speaker")}
            with gr.Row():
                self.misspelt = worded(gr.Dropdown, label=MISSPELT, elem_id="import-misspelt")
                self.meant = worded(gr.Dropdown, label=MEANT, info=UNJOIN, elem_id="import-meant")
            self.in_parts = worded(gr.Checkbox, label=IN_PARTS)
        self.pseudonyms = worded(gr.Checkbox, label=PSEUDONYMS)
        self.other_names = worded(gr.Textbox, label=OTHER_NAMES, info=OTHER_NAMES_HINT, visible=False, max_lines=1)
        self.hold_out = worded(gr.Checkbox, label=HOLD_OUT)
        languages = [(DETECT, ""), *((name, code) for code, name in markup.LANGUAGES.items())]
        self.language = worded(gr.Radio, label=LANGUAGE, choices=languages, value="")
        self.theme = worded(gr.Textbox, label=THEME, max_lines=1, max_length=200)

    @property
    def ticks(self) -> list[Any]:
        return [*self.roles.values(), self.in_parts, self.pseudonyms, self.hold_out, self.language]

    def cast(self, values: dict[Any, Any]) -> dict[str, Speaker]:
        draft = values[self.draft]
        cast = propose_cast(draft.sources[0])
        roles: dict[str, Role] = dict.fromkeys(cast, "elder")
        for role in ("not_a_speaker", "facilitator", "left_out"):  # A later tick outranks an earlier one.
            roles |= {key: role for key in values[self.roles[role]] if key in cast}
        return recast(cast, roles, draft.same)

    def sessions(self, values: dict[Any, Any]) -> list[Session]:
        others = re.split("[,，、;]", values[self.other_names] or "") if values[self.pseudonyms] else []
        choices = Choices(
            language=values[self.language] or None,
            theme=(values[self.theme] or "").strip(),
            in_parts=values[self.in_parts],
            hold_out=values[self.hold_out],
            pseudonyms=values[self.pseudonyms],
            other_names=[name.strip() for name in others],
        )
        return convert(values[self.draft].sources[0], self.cast(values), choices)

    def previewed(self, values: dict[Any, Any]) -> dict[Any, Any]:
        ready = False
        try:
            turns, ready = preview.dialogues(self.sessions(values)), True
        except NoFacilitatorError:
            turns = markup.notice(TICK_FACILITATOR, "warn")
        except TooManyEldersError as error:
            turns = markup.notice(error.text, "warn") + markup.notice(WAYS_ON, corrections=CORRECTIONS)
        except GcsdError as error:
            turns = markup.notice(error.text, "warn")
        return {
            self.turns: turns,
            self.who: preview.who_is_who(self.cast(values)),
            self.save: gr.update(interactive=ready),
            self.other_names: gr.update(visible=values[self.pseudonyms]),
        }

    def opened(self, values: dict[Any, Any], sources: list[Source], outcome: str) -> dict[Any, Any]:
        """Show the first of `sources`. Choices that suit a whole batch, such as pseudonyms, carry over."""
        draft = Draft(sources)
        updates = {self.draft: draft, self.outcome: outcome, self.check: gr.update(visible=bool(sources))}
        if not sources:
            return updates | dict.fromkeys((self.turns, self.who, self.skipped), "")
        cast = propose_cast(sources[0])
        people = [(speaker.label, key) for key, speaker in cast.items()]
        ticked = {box: [key for key in cast if cast[key].role == role] for role, box in self.roles.items()}
        waiting = WAITING.filled(count=len(sources) - 1) if sources[1:] else ""
        return {
            **updates,
            **self.previewed({**values, **ticked, self.draft: draft, self.theme: ""}),
            **{box: gr.update(choices=people, value=keys, visible=bool(cast)) for box, keys in ticked.items()},
            **{box: gr.update(choices=people, value=None) for box in (self.misspelt, self.meant)},
            self.corrections: gr.update(visible=bool(cast)),
            self.heading: markup.heading(CHECKING.filled(name=sources[0].name), waiting),
            self.skipped: preview.skipped(sources[0].remarks),
            self.theme: "",
        }


def build() -> Trigger:
    """Returns the event of having saved."""
    form = Form()
    inputs = {form.draft, *form.ticks, form.other_names, form.theme}
    shown = [form.turns, form.who, form.save, form.other_names]
    outputs = [*shown, form.draft, form.outcome, form.check, form.heading, form.skipped, form.theme, form.corrections]
    outputs += [*form.roles.values(), form.misspelt, form.meant]

    @requires("admin")
    def read_uploads(values: dict[Any, Any]) -> dict[Any, Any]:
        sources, refusals = [], ""
        with reading_once(values[form.upload]) as paths:
            for path in paths:
                try:
                    sources.append(read_source(path))
                except GcsdError as error:
                    refusals += markup.notice(error.text, "danger")
        return form.opened(values, [*sources, *values[form.draft].sources], refusals)

    @requires("admin")
    def preview_import(values: dict[Any, Any]) -> dict[Any, Any]:
        return form.previewed(values) if values[form.draft].sources else gr.skip()

    @requires("admin")
    def join_speakers(values: dict[Any, Any]) -> dict[Any, Any]:
        if not (values[form.draft].sources and values[form.misspelt] and values[form.meant]):
            return gr.skip()
        values[form.draft].same[values[form.misspelt]] = values[form.meant]
        return {**form.previewed(values), form.misspelt: None, form.meant: None}

    @requires("admin")
    def save_import(values: dict[Any, Any]) -> dict[Any, Any]:
        if not (sources := values[form.draft].sources):
            return gr.skip()
        sessions = form.sessions(values)
        added = save_transcripts(open_record(), sessions, caller().owner)
        counts = {"name": sources[0].name, "added": added, "total": len(sessions)}
        outcome = markup.notice(SAVED, "good", **counts) if added else markup.notice(ALREADY, "info", **counts)
        return form.opened(values, sources[1:], outcome)

    @requires("admin")
    def skip_import(values: dict[Any, Any]) -> dict[Any, Any]:
        return form.opened(values, values[form.draft].sources[1:], "")

    form.upload.upload(read_uploads, {*inputs, form.upload}, outputs, show_progress_on=form.outcome)
    edits = [*(box.input for box in form.ticks), form.theme.input, form.other_names.input]
    gr.on(edits, preview_import, inputs, shown, trigger_mode="always_last", show_progress="hidden")
    pair = [form.misspelt, form.meant]
    gr.on([box.input for box in pair], join_speakers, {*inputs, *pair}, [*shown, *pair], show_progress="hidden")
    form.skip.click(skip_import, inputs, outputs, show_progress="hidden")
    return form.save.click(save_import, inputs, outputs, show_progress_on=form.turns).then
