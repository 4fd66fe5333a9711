"""The parts of the room that are never redrawn, so that nothing being typed is lost, and the regions that are."""

from gcsd import limits
from gcsd.study.blind.rubric import RUBRIC, SCORES
from gcsd.wording import Text
from ui.markup import both
from ui.room.controls import CANCEL, SAVE, button, choice, submit, worded_attribute

KEYS = Text(
    "Enter sends · Ctrl+Enter adds a line without a reply · Alt+1 to 9, or ↑ ↓ in an empty box, changes speaker",
    "Enter 送出 · Ctrl+Enter 只加一句，主持暫不回應 · Alt+1 至 9，或在空白欄按 ↑ ↓，轉換說話者",
)
REWRITE = Text(
    "What would you have said? Retraining learns from your wording.", "你會怎樣說？重新訓練時會學習你的說法。"
)
PROMPT = Text("What do they say?", "說些甚麼？")
OFFLINE = Text(
    "The app could not be reached, or refused that. Nothing is lost: try again, or reload the page.",
    "未能連接程式，或操作被拒絕。資料並無遺失，請再試或重新載入頁面。",
)


def _scale(dimension: str) -> str:
    name, question, anchors = RUBRIC[dimension]
    scores = "".join(
        choice(
            dimension,
            str(score),
            f"<b>{score}</b> {both(word) if score in anchors else ''}",
            False,
            "segment",
            "required",
        )
        for score, word in SCORES.items()
    )
    return (
        f'<div class="scale" role="radiogroup" aria-labelledby="about-{dimension}"><span id="about-{dimension}">'
        f'<b>{both(name)}</b> <span class="muted small">{both(question)}</span></span>'
        f'<span class="segments">{scores}</span></div>'
    )


def _editors() -> str:
    cancel = button(CANCEL, "cancel")
    comment = worded_attribute("placeholder", Text("Comment (optional)", "意見（可不填）"))
    rater = worded_attribute("placeholder", Text("Your name (optional)", "你的名字（可不填）"))
    wording = worded_attribute("ariaLabel", Text("Your wording", "你的說法"))
    return f"""
    <template id="rate-editor"><form class="editor" data-act="rate">{"".join(map(_scale, RUBRIC))}
      <div class="row"><input type="text" name="comment" class="grow" {comment}>
      <input type="text" name="rater" maxlength="{limits.NAME_CHARACTERS}" {rater}>{submit(SAVE)}{cancel}</div>
    </form></template>
    <template id="rewrite-editor"><form class="editor" data-act="rewrite">
      <textarea name="text" rows="2" required {wording}></textarea>
      <div class="row"><span class="muted small grow">{both(REWRITE)}</span>{submit(SAVE)}{cancel}</div>
    </form></template>
    <template id="offline-notice"><p class="notice danger" role="alert">{both(OFFLINE)}</p></template>"""


def _composer() -> str:
    hold = Text("The facilitator waits, so that another elder can speak", "主持暫不回應，讓另一位長者接着說")
    return f"""
    <div class="composer">
      <div class="row">
        <label class="speaking" for="room-line"></label>
        <span class="grow"></span><span class="row" data-region="steering"></span>
      </div>
      <div class="row entry">
        <textarea id="room-line" rows="1" {worded_attribute("placeholder", PROMPT)}></textarea>
        {button(Text("Add line", "只加一句"), "add", "add", hold)}
        {button(Text("Send", "送出"), "send", "primary send")}
        {button(Text("Facilitator's turn", "請主持發言"), "answer", "primary prompt")}
        {button(Text("■ Stop", "■ 停止"), "stop", "stop")}
      </div>
      <p class="keys muted">{both(KEYS)}</p>
    </div>"""


def skeleton() -> str:
    close = button("✕", "close", "quiet close", Text("Close", "關閉"))
    return f"""
    <div class="room">
      <section class="lobby">
        <div data-region="lobby"></div>
        <div class="live" role="status"></div><div class="message"></div>
      </section>
      <section class="stage">
        <div class="bar" data-region="bar"></div>
        <div class="cards" data-region="cards"></div>
        <div class="floor">
          <div data-region="alert"></div>
          <div class="scroll" tabindex="0">
            <div class="transcript" data-region="talk" role="log"></div><div data-region="next"></div>
            <div class="live transcript"></div><div class="queued transcript"></div>
          </div>
          <div class="message"></div>{_composer()}
        </div>
        <div class="script" data-region="script"></div>
      </section>
      <dialog>{close}<div class="content"></div><div class="message"></div></dialog>{_editors()}
    </div>"""
