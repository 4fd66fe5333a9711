"""The strip above the tabs: who is signed in, what a visitor should know, and anything that puts data at risk."""

from html import escape

from gcsd import hosting
from gcsd.study.callers import Caller
from gcsd.study.record import open_record
from gcsd.wording import Text
from ui.markup import both, notice, panel

NOTICES_PATH = "notices"
ROLE_NAMES = {
    "annotator": Text("Annotator", "評分員"),
    "clinician": Text("Clinician", "治療師"),
    "admin": Text("Admin", "管理員"),
}
HOSTED = Text(
    "This app is hosted on Hugging Face. No details of real patients belong here.",
    "這個程式寄存於 Hugging Face，請勿輸入真實病人的任何資料。",
)
PUBLIC = Text(
    "Public demonstration. What you type, the replies and your ratings are stored on this server, where its admin can "
    "read them, and a cookie tells your conversations from other people's. They are not used for training unless an "
    "admin includes them. You can delete your conversations. Please invent your elders.",
    "這是公開示範。你輸入的內容、回應和評分會儲存在這個伺服器，管理員可以查閱；程式以 cookie 分辨你的對話。"
    "除非管理員選用，否則不會用作訓練。你可以刪除自己的對話。請使用虛構的長者。",
)
SIGNED_OUT = Text("You are no longer signed in. Reload the page.", "你已登出，請重新載入頁面。")
SIGN_OUT = Text("Sign out", "登出")
# Outside Gradio's queue, so that it costs no place there and stays silent while the server restarts.
POLLING = f"""let shown = null;
const poll = () => fetch('{NOTICES_PATH}').then(reply => reply.ok ? reply.text() : shown).then(html => {{
  if (html !== shown) element.querySelector('.notices').innerHTML = shown = html;
}}).catch(() => {{}});
poll();
setInterval(() => document.hidden || poll(), 3000);"""


def notices_html(who: Caller | None) -> str:
    if who is None:
        return notice(SIGNED_OUT, "danger")
    parts = []
    if who.way in ("account", "link"):
        name = f"<b>{escape(who.name)}</b> · " if who.name else ""
        parts.append(
            f'<form class="signed-in" method="post" action="sign-out"><span>{name}{both(ROLE_NAMES[who.role])}</span>'
            f'<button id="sign-out">{both(SIGN_OUT)}</button></form>'
        )
    if hosting.on_space():
        parts.append(notice(HOSTED, "warn"))
    if who.is_visitor:
        parts.append(notice(PUBLIC))
    if not hosting.collecting():
        parts.append(notice(hosting.RATING_OFF, "warn"))
    if who.may("clinician"):
        parts += [notice(problem, "danger") for problem in open_record().problems()]
    return "".join(parts)


def build() -> None:
    panel('<div class="notices"></div>', js_on_load=POLLING, elem_id="notices")
