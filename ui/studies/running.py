"""A frozen study: inviting raters, withdrawing them, and closing."""

from html import escape
from urllib.parse import urlsplit

import gradio as gr

from gcsd import hosting
from gcsd.study.blind.raters import GROUPS, list_raters, withdraw
from gcsd.study.blind.studies import Study, get_study, set_open
from gcsd.study.links import create_link, link_url, list_links, qr_code, revoke_link
from gcsd.study.record import open_record
from gcsd.wording import GcsdError, Locale, Text
from ui.access import for_screen, requires
from ui.language import worded
from ui.markup import both, fill, notice, panel, table
from ui.studies.overview import confirming

HOW = Text(
    "Raters use the Rate tab on this computer, sign in with an account, or open a link that leads only to this study.",
    "評分者可使用這部電腦的「評分」分頁、以帳戶登入，或開啟只通往這項研究的連結。",
)
LINK_FOR = Text("Rater's name (leave empty for a shared tablet)", "評分者名字（共用平板電腦請留空）")
SHOWN_ONCE = Text("Copy or print this now: it is shown only once.", "連結只會顯示一次，請立即複製或列印。")
ONLY_HERE = Text(
    "This address works only on this computer, and a browser that opens it can then only rate. For a tablet, share "
    "the app on your network first (docs/sharing.md), and make the link at that address.",
    "這個網址只能在這部電腦使用，開啟後該瀏覽器便只可評分。如要用平板電腦，請先在網絡上分享程式（docs/sharing.md），"
    "再於該網址建立連結。",
)
WITHDRAW = Text("Remove this rater and all their answers for good?", "永久刪除這位評分者及其所有答案？")
SHARED = Text("Shared device", "共用裝置")


class Running:
    def __init__(self, chosen: gr.Dropdown) -> None:
        with gr.Column(visible=False) as self.group:
            panel(f"<h3>{both(Text('Invite raters', '邀請評分者'))}</h3><p class='muted'>{both(HOW)}</p>")
            with gr.Row(equal_height=True):
                name = worded(gr.Textbox, label=LINK_FOR, max_lines=1, scale=3)
                make = worded(gr.Button, value=Text("Make a link and QR code", "建立連結及 QR 碼"))
                self.links = worded(gr.Dropdown, label=Text("Links", "連結"), scale=2)
                revoke = worded(gr.Button, value=Text("Revoke link", "撤銷連結"))
            self.invitation = panel(elem_id="study-invitation")
            self.table = panel(elem_id="study-raters")
            with gr.Row(equal_height=True):
                self.raters = worded(gr.Dropdown, label=Text("Rater", "評分者"), scale=3, elem_id="study-rater")
                remove = worded(gr.Button, value=Text("Withdraw rater", "為評分者辦理退出"))
                self.switch = gr.Button()
        self.outputs = [self.group, self.links, self.table, self.raters, self.switch]
        self.changes = [
            make.click(invite, [chosen, name], [self.invitation, name]),
            revoke.click(revoke_chosen, self.links, self.invitation),
            remove.click(withdraw_chosen, self.raters, js=confirming(WITHDRAW)),
            self.switch.click(open_or_close, chosen),
        ]
        chosen.change(None, outputs=self.invitation, js="() => ''")

    def shown(self, study: Study, locale: Locale) -> dict[object, object]:
        raters = list_raters(open_record(), study.id)
        links = [link for link in list_links(open_record()) if link.study_id == study.id]
        header = (
            Text("Rater", "評分者"),
            Text("Group", "類別"),
            Text("Consented", "同意日期"),
            Text("Screens", "已完成題數"),
        )
        rows = [(r.name, GROUPS[r.rater_group], r.consented[:10], str(r.answered)) for r in raters]
        switch = Text("Close the study", "關閉研究") if study.state == "open" else Text("Open it again", "重新開放")
        labels = [(f"{link.rater or SHARED(locale)} · {link.created[:10]}", link.id) for link in links]
        return {
            self.group: gr.update(visible=study.state != "draft"),
            self.links: gr.update(choices=labels, value=None),
            self.table: table(header, rows) if rows else "",
            self.raters: gr.update(choices=[(rater.name, rater.id) for rater in raters], value=None),
            self.switch: switch(locale),
        }


@requires("admin")
def invite(study_id: str, name: str | None, request: gr.Request) -> tuple[str, str]:
    link, token = create_link(open_record(), get_study(open_record(), study_id).id, name or "")
    url = link_url(request.headers.get("origin") or str(request.base_url), token)
    warning = notice(ONLY_HERE, "warn") if hosting.is_loopback(urlsplit(url).hostname or "") else ""
    image = f'<img alt="QR" src="{qr_code(url).svg_data_uri(scale=5, light="white")}">'
    words = f"<h3>{both(link.rater or SHARED)}</h3><p><code>{escape(url)}</code></p><p>{both(SHOWN_ONCE)}</p>{warning}"
    return f'<div class="invitation">{image}<div>{words}</div></div>', ""


@requires("admin")
def revoke_chosen(link_id: str | None) -> str:
    if not link_id:
        raise GcsdError("Choose a link first.", "請先選擇連結。")
    revoke_link(open_record(), link_id)
    return notice(Text("The link no longer works.", "連結已失效。"), "good")


@requires("admin")
def withdraw_chosen(rater_id: int | None) -> None:
    if rater_id is not None:
        removed = withdraw(open_record(), rater_id)
        open_record().purge()
        gr.Info(for_screen(fill(Text("Answers removed: {n}.", "已刪除 {n} 個答案。"), n=removed)))


@requires("admin")
def open_or_close(study_id: str) -> None:
    set_open(open_record(), study_id, get_study(open_record(), study_id).state != "open")
