"""The Train tab: what there is to learn from, and a `gcsd train` subprocess that outlives the page."""

import itertools
from collections import Counter
from typing import Any

import gradio as gr

from gcsd import hosting
from gcsd.dialogue.session import Language
from gcsd.facilitator.catalog import offered
from gcsd.home import checkpoints_dir
from gcsd.study.collected import REASONS
from gcsd.study.record import open_record
from gcsd.study.room import check_offered
from gcsd.training.request import Recipe, Request, make_recipe
from gcsd.training.runs import Run, list_runs
from gcsd.wording import GcsdError, Text
from ui.access import requires
from ui.language import worded
from ui.markup import LANGUAGES, both, heading, notice, panel, table
from ui.page import Page
from ui.room.lobby import short_name
from ui.train.report import duration, report

TITLE = Text("Retrain the facilitator", "重新訓練主持")
LEAD = Text(
    "It learns from your own wordings, A/B winners, replies rated 4 or more, and imported transcripts, mixed with "
    "starter dialogues. The result is a new facilitator; the old one stays as it is.",
    "主持會學習你的說法、比較中的較佳回應、獲評 4 分或以上的回應及匯入的逐字稿，並混合入門對話。"
    "結果是一位新主持，舊主持保持不變。",
)
NOTHING = Text(
    "There is nothing to learn from yet. In the room, rewrite replies in your own words, rate good ones 4 or more, or "
    "pick winners in compare mode; or import a transcript. Ten rewrites are enough to start.",
    "暫時未有可供學習的資料。請在小組室用自己的說話改寫回應、為好的回應評 4 分或以上、在比較模式選出較佳者，"
    "或匯入逐字稿。改寫十句已足以開始。",
)
USABLE = Text("Usable turns: {turns} (conversations: {dialogues})", "可用回應：{turns} 個，來自 {dialogues} 段對話")
ESTIMATE = Text("Estimated time on this computer: about {time}.", "預計在這部電腦需時約 {time}。")
NO_ESTIMATE = Text(
    "This model has to be downloaded first, so there is no time estimate yet. “Get ready” in the room fetches it.",
    "須先下載這個模型，所以暫未能估計時間。可在小組室按「預備離線使用」下載。",
)
NO_RUNS = Text(
    "Progress, and then the old and new replies, will appear here.", "訓練進度及新舊回應的比較會在這裏顯示。"
)
SETTINGS = [
    (Text("Quick, to try it", "快速：用作試驗"), "quick"),
    (Text("Standard, on everything", "標準：學習全部資料"), "standard"),
]
REFRESH_SECONDS = 2

Update = dict[str, Any]


def _recipe(language: Language, model: str | None, preset: str, practice: bool) -> Recipe:
    check_offered(language, False, model)
    record = open_record()
    record.refresh()
    return make_recipe(Request(model, preset, annotations=record.folder, include_practice=practice, language=language))


def _free_name() -> str:
    taken = {folder.name.lower() for folder in checkpoints_dir().glob("*")} | {run.name for run in list_runs()}
    return next(name for number in itertools.count(1) if (name := f"my-facilitator-{number}") not in taken)


@requires("admin", quiet=True)
def list_models(language: Language, model: str | None, name: str) -> tuple[Update, str]:
    names = [offer.name for offer in offered(language) if not offer.remote]
    choices = [(short_name(each), each) for each in names]
    return gr.update(choices=choices, value=model if model in names else names[0]), name or _free_name()


@requires("admin", quiet=True)
def preview(language: Language, model: str | None, preset: str, practice: bool) -> tuple[str, str]:
    recipe = _recipe(language, model, preset, practice)
    dialogues = len({example.session.id for example in recipe.examples})
    html = f'<p class="usable">{both(USABLE, turns=recipe.usable_turns, dialogues=dialogues)}</p>'
    if not recipe.usable_turns:
        html += notice(NOTHING, "warn")
    reasons = [(REASONS[key], str(count)) for key, count in Counter(recipe.left_out).most_common()]
    return html, table((Text("Left out", "不採用的原因"), Text("Turns", "回應")), reasons) if reasons else ""


@requires("admin", quiet=True)
def estimate(language: Language, model: str | None, preset: str, practice: bool) -> tuple[str, Update]:
    recipe = _recipe(language, model, preset, practice)
    if not recipe.usable_turns:
        return "", gr.update(interactive=False)
    from gcsd.training.estimate import estimate_seconds  # It loads torch.

    seconds = estimate_seconds(recipe)
    html = notice(NO_ESTIMATE, "warn") if seconds is None else notice(ESTIMATE, time=duration(seconds))
    return html, gr.update(interactive=True)


@requires("admin", quiet=True)
def show_run(name: str | None) -> tuple[Update, str, Update, Update, Update, Update]:
    """The chooser, the report, the stop, resume and discard buttons, and the timer."""
    names = [run.name for run in list_runs()]
    name = name if name in names else next(iter(names), None)
    status = Run(name).status() if name else None
    state = status.state if status else None
    idle = gr.update(visible=state in ("stopped", "failed"))
    return (
        gr.update(choices=names, value=name, visible=bool(names)),
        report(name, status) if name and status else f'<p class="muted placeholder">{both(NO_RUNS)}</p>',
        gr.update(visible=state == "running"),
        idle,
        dict(idle),
        gr.update(active=state in ("running", "stopping")),
    )


@requires("admin", quiet=True)
def follow_run(name: str | None) -> tuple[object, ...]:
    return gr.skip(), *show_run(name)[1:]


@requires("admin")
def start(language: Language, model: str | None, preset: str, practice: bool, name: str) -> tuple[Update, str]:
    if hosting.on_zero_gpu():
        raise GcsdError(*hosting.TRAIN_ELSEWHERE)
    run = Run.create("-".join(name.split()), _recipe(language, model, preset, practice))
    try:
        run.start()
    except GcsdError:
        run.discard()
        raise
    return gr.update(choices=[each.name for each in list_runs()], value=run.name), _free_name()


@requires("admin")
def stop(name: str) -> None:
    Run(name).stop()


@requires("admin")
def resume(name: str) -> None:
    Run(name).start()


@requires("admin")
def discard(name: str) -> None:
    Run(name).discard()


def build(page: Page) -> None:
    panel(heading(TITLE, LEAD))
    if hosting.on_zero_gpu():
        panel(notice(hosting.TRAIN_ELSEWHERE, "warn"))
        return
    with gr.Row(elem_id="train"):
        with gr.Column(scale=2, min_width=340):
            usable = panel(elem_id="train-usable")
            with gr.Row():
                languages = [(text, key) for key, text in LANGUAGES.items()]
                language = worded(
                    gr.Dropdown,
                    label=Text("Language", "語言"),
                    choices=languages,
                    value="en",
                    min_width=120,
                    filterable=False,
                )
                model = worded(
                    gr.Dropdown,
                    label=Text("Start from", "由哪位主持開始"),
                    choices=[],
                    scale=2,
                    elem_id="train-model",
                    filterable=False,
                )
            preset = worded(gr.Radio, label=Text("Setting", "設定"), choices=SETTINGS, value="quick")
            practice = worded(gr.Checkbox, label=Text("Include practice conversations", "包括練習對話"))
            name = worded(
                gr.Textbox, label=Text("Name of the new facilitator", "新主持的名稱"), max_lines=1, elem_id="train-name"
            )
            time = panel(elem_id="train-estimate")
            go = worded(
                gr.Button,
                value=Text("Start training", "開始訓練"),
                variant="primary",
                interactive=False,
                elem_id="train-start",
            )
            left_out = panel(elem_id="train-left-out")
        with gr.Column(scale=3, min_width=340):
            chosen = worded(gr.Dropdown, label=Text("Training run", "訓練"), visible=False, filterable=False)
            progress = panel(elem_id="train-run")
            with gr.Row():
                buttons = {
                    stop: worded(
                        gr.Button, value=Text("Stop", "停止"), variant="stop", visible=False, elem_id="train-stop"
                    ),
                    resume: worded(
                        gr.Button,
                        value=Text("Resume", "繼續"),
                        variant="primary",
                        visible=False,
                        elem_id="train-resume",
                    ),
                    discard: worded(gr.Button, value=Text("Discard this run", "捨棄這次訓練"), visible=False),
                }
    timer = gr.Timer(REFRESH_SECONDS, active=False)

    quiet: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
    asked, shown = [language, model, preset, practice], [chosen, progress, *buttons.values(), timer]
    listed = gr.on([page.opened, language.input], list_models, [language, model, name], [model, name], **quiet)
    for changed in (listed.success, model.input, preset.input, practice.input):
        changed(preview, asked, [usable, left_out], **quiet).success(
            estimate, asked, [time, go], trigger_mode="always_last"
        )
    gr.on([page.opened, chosen.input], show_run, chosen, shown, **quiet)
    timer.tick(follow_run, chosen, shown, show_progress="hidden")
    go.click(start, [*asked, name], [chosen, name], show_progress="minimal").success(show_run, chosen, shown, **quiet)
    for handler, button in buttons.items():
        button.click(handler, chosen).then(show_run, chosen, shown, **quiet)
