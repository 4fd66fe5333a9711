"""A draft study: generating or uploading its replies, looking through them, and freezing."""

import time
from collections.abc import Iterator
from html import escape

import gradio as gr

from gcsd.study.blind.freezing import freeze
from gcsd.study.blind.items import LEFT_OUT, Item, leave_out, list_items
from gcsd.study.blind.replies import add_uploaded, generate_replies, missing_replies, read_replies, template
from gcsd.study.blind.studies import Study, get_study
from gcsd.study.record import open_record
from gcsd.wording import Text
from ui.access import for_screen, offer_file, requires
from ui.imports.uploads import reading_once
from ui.language import worded
from ui.markup import LANGUAGE_TAGS, both, notice, panel, transcript
from ui.rate.parts import button
from ui.studies.form import USED
from ui.studies.overview import confirming, overview

PER_PAGE = 5
FREEZE = Text(
    "Freeze the study and open it to raters? Its items and replies can then no longer change.",
    "凍結研究並開放評分？之後題目和回應都不能再更改。",
)
PROGRESS = Text(
    "{done} of {total} replies made; now asking {model}. {left} Each is saved, so you can stop and resume.",
    "已產生 {done}／{total} 個回應，正在使用 {model}。{left}每個回應都會即時儲存，可隨時停止再繼續。",
)
LOADING = Text("A model's first reply waits for it to load.", "模型須先載入，第一個回應會較慢。")
MINUTES_LEFT = Text("About {n} min left.", "尚餘約 {n} 分鐘。")
CLICKS = """element.addEventListener('click', ({target}) => {
  const pressed = target.closest('button');
  if (pressed) trigger('select', {...pressed.dataset});
});"""


class Draft:
    def __init__(self, chosen: gr.Dropdown, status: gr.HTML) -> None:
        with gr.Column(visible=False) as self.group:
            with gr.Row():
                self.generate = worded(gr.Button, value=Text("Generate replies", "產生回應"), variant="primary")
                self.stop = worded(gr.Button, value=Text("Stop", "停止"), visible=False)
                items = worded(gr.Button, value=Text("Download items", "下載題目"))
                upload = worded(gr.UploadButton, label=Text("Upload replies", "上載回應"), elem_id="study-add-replies")
                self.freeze = worded(gr.Button, value=Text("Freeze and open", "凍結並開放"), variant="primary")
            self.file = worded(gr.File, label=Text("Items", "題目"), visible=False, interactive=False)
        self.review = panel(js_on_load=CLICKS, elem_id="study-review")
        self.outputs = [self.group, self.generate, self.stop, self.freeze, self.file, self.review]

        making = self.generate.click(generate, chosen, [status, self.generate, self.stop], show_progress="hidden")
        items.click(download_items, chosen, self.file)
        self.changes = [
            making,
            self.stop.click(None, js="() => {}", cancels=making),
            upload.upload(upload_replies, [chosen, upload]),
            self.freeze.click(freeze_study, chosen, js=confirming(FREEZE)),
        ]
        self.review.select(turn_page_or_drop, chosen, [self.review, status], show_progress="hidden")

    def shown(self, study: Study) -> dict[object, object]:
        items = list_items(open_record(), study.id) if study.state == "draft" else []
        missing = bool(missing_replies(study, items))
        return {
            self.group: gr.update(visible=study.state == "draft"),
            self.generate: gr.update(visible=missing),
            self.stop: gr.update(visible=False),
            self.freeze: gr.update(interactive=not missing),
            self.file: gr.update(visible=False),
            self.review: _review(items, 0),
        }


@requires("admin")
def generate(study_id: str) -> Iterator[tuple[object, ...]]:
    times: dict[str, list[float]] = {}
    for done, total, model in generate_replies(open_record(), study_id):
        times.setdefault(model, []).append(time.monotonic())
        paced = times[model][1:]  # The first reply includes loading.
        left = LOADING
        if len(paced) > 1:
            left = MINUTES_LEFT.filled(n=int((paced[-1] - paced[0]) / (len(paced) - 1) * (total - done) / 60) + 1)
        words = notice(PROGRESS, done=done, total=total, model=model, left=left)
        bar = f'<progress aria-hidden="true" style="width:100%" value="{done}" max="{total}"></progress>'
        yield words + bar, gr.update(visible=False), gr.update(visible=True)


@requires("admin")
def download_items(study_id: str) -> object:
    return gr.update(value=offer_file("items.csv", template(list_items(open_record(), study_id))), visible=True)


@requires("admin")
def upload_replies(study_id: str, upload: str) -> None:
    with reading_once([upload]) as (path,):
        replies = read_replies(path)
    gr.Info(for_screen(USED.filled(used=add_uploaded(open_record(), study_id, replies), all=len(replies))))


@requires("admin")
def freeze_study(study_id: str | None) -> None:
    if study_id:
        freeze(open_record(), study_id)


@requires("admin")
def turn_page_or_drop(study_id: str, event: gr.EventData) -> tuple[str, str]:
    record, pressed = open_record(), event._data
    if "item" in pressed:
        leave_out(record, study_id, int(pressed["item"]), "dropped" if pressed["drop"] == "yes" else None)
    return _review(list_items(record, study_id), int(pressed["start"])), overview(get_study(record, study_id))


def _review(items: list[Item], start: int) -> str:
    if not items:
        return ""
    end = min(len(items), start + PER_PAGE)
    earlier = button(Text("Previous", "上一頁"), classes="quiet", start=start - PER_PAGE) if start else "<span></span>"
    later = button(Text("Next", "下一頁"), classes="quiet", start=end) if end < len(items) else "<span></span>"
    place = both(Text("Items {a} to {b} of {n}", "第 {a} 至 {b} 題，共 {n} 題"), a=start + 1, b=end, n=len(items))
    pager = f'<div class="pager">{earlier}<span>{place}</span>{later}</div>'
    return f"{pager}{''.join(_item(item, start) for item in items[start:end])}{pager}"


def _item(item: Item, start: int) -> str:
    if item.left_out in (None, "dropped"):
        label = Text("Put back", "放回") if item.left_out else Text("Drop", "剔除")
        action = button(label, classes="quiet", item=item.id, start=start, drop="no" if item.left_out else "yes")
    else:
        action = f"<span>{both(LEFT_OUT[item.left_out])}</span>"
    fallback = f" · {both(Text('fallback', '後備回應'))}"
    replies = "".join(
        f'<div class="candidate"><h3>{escape(model)}{fallback * (turn.source == "fallback")}</h3>'
        f'<p class="said" lang="{LANGUAGE_TAGS[item.context.language]}">{escape(turn.dialogue)}</p></div>'
        for model, turn in item.replies.items()
    )
    place = both(Text("{id}, turn {n}", "{id}，第 {n} 輪"), id=item.context.id, n=item.turn)
    return (
        f'<div class="review{" out" * bool(item.left_out)}"><header><b>{place}</b>{action}</header>'
        f'{transcript(item.context, 2)}<div class="candidates">{replies}</div></div>'
    )
