// The room's behaviour in the browser. Gradio provides `element`, `trigger`, `props` and `watch`.
//
// Actions go to the server one at a time, in order, and each is answered with the whole view (ui/room/actions.py).
// While the facilitator is working, actions that change the talk wait here, so the clinician can type ahead.
const find = (selector) => element.querySelector(selector);
const findAll = (selector) => [...element.querySelectorAll(selector)];
const room = find(".room"), box = find("#room-line"), scroller = find(".scroll"), dialog = find("dialog");
const CHANGES_TALK = new Set(["say", "answer", "regenerate", "rewrite", "undo", "choose", "dismiss", "configure", "seat", "compare"]);
const FACILITATOR = "Assistant";

const queue = [];
const drawn = new WeakMap();
let view = { id: sessionStorage.getItem("gcsd-room") ?? localStorage.getItem("gcsd-room") };
let sent = null, watching = null, tickets = 0;
let speaker = null, lastElder = null, scriptLine = null, following = true;

// Talking to the server

function send(action) {
  queue.push({ id: view.id, ...action });
  if (action.act !== "show") showMessage("");
  sendNext();
}

function sendNext() {
  const mustWait = (action) => view.working && action.id === view.id && CHANGES_TALK.has(action.act);
  const index = sent ? -1 : queue.findIndex((action) => !mustWait(action));
  if (index >= 0) {
    [sent] = queue.splice(index, 1);
    sent.ticket = `${Date.now()}-${++tickets}`;
    if (sent.act === "show") sent.id = view.id;
    trigger("act", { rater: localStorage.getItem("gcsd-rater") ?? "", ...sent });
  }
  drawQueued();
}

function receive(answer) {
  if (answer?.ticket !== sent?.ticket || !sent) return;
  const action = sent;
  sent = null;
  if (answer.refused) giveBack(action);
  else if (action.act === "rate" || action.act === "rewrite") find(".editor")?.remove();
  if (answer.regions) draw(answer, action);
  if (answer.dialog) openDialog(answer.dialog);
  else if (!answer.refused && !["show", "download"].includes(action.act)) dialog.close();
  if (answer.message) showMessage(answer.message);
  if (answer.file) download(answer.file);
  if (answer.speaker && !box.value) {
    choose(answer.speaker);
    setLine(answer.text ?? "");
  }
  if (view.working && watching !== view.working) trigger("follow", { key: (watching = view.working) });
  sendNext();
}

function signal({ detail }) {
  if (detail.failed) {
    [sent, ...queue.splice(0)].filter(Boolean).reverse().forEach(giveBack);
    sent = watching = view.working = null;
    room.classList.remove("busy");
    drawQueued();
    showMessage(find("#offline-notice").innerHTML);
  } else if (detail.html === undefined) {
    if (detail.key === watching) watching = null;
    send({ act: "show" });
  } else if (detail.key === view.working) {
    find(`.${view.screen} .live`).innerHTML = detail.html;
    keepUp();
  }
}

function giveBack(action) {
  if (action.act !== "say" || !action.typed) return;
  choose(action.speaker);
  setLine([action.text, box.value].filter(Boolean).join("\n"));
}

function download({ name, text }) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Drawing

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

/** Replaces only the parts that changed, which keeps open editors, typed fields and the focus. */
function patch(region, parts) {
  parts.forEach((html, index) => {
    const old = region.children[index];
    if (old && drawn.get(old) === html) return;
    const fresh = parse(html), editor = old?.querySelector(".editor");
    drawn.set(fresh, html);
    if (old) old.replaceWith(fresh);
    else region.append(fresh);
    if (editor && fresh.innerHTML.includes(editor.dataset.reply)) fresh.querySelector(".bubble").append(editor);
  });
  while (region.children.length > parts.length) region.lastElementChild.remove();
}

function draw(next, action) {
  const arrived = next.id !== view.id || next.screen !== view.screen;
  const nextLine = find(".script .next")?.dataset.line;
  view = next;
  for (const storage of [sessionStorage, localStorage]) storage.setItem("gcsd-room", view.id ?? "");
  room.dataset.screen = view.screen;
  room.classList.toggle("busy", Boolean(view.working));
  room.classList.toggle("typed", Boolean(view.typed));
  room.classList.toggle("named", Boolean(view.named));
  for (const region of findAll("[data-region]")) patch(region, view.regions[region.dataset.region] ?? []);
  for (const live of findAll(".live")) live.innerHTML = live.closest(`.${view.screen}`) ? (view.live ?? "") : "";
  reword();
  if (arrived) {
    const unsent = JSON.parse(sessionStorage.getItem("gcsd-unsent"));
    sessionStorage.removeItem("gcsd-unsent");
    speaker = lastElder = unsent?.id === view.id ? unsent.speaker : null;
    setLine(speaker ? unsent.text : "");
  }
  if (view.screen === "lobby") return view.working && find(".lobby .live").scrollIntoView({ block: "nearest" });
  choose(arrived && view.typed && !view.regions.talk.length ? FACILITATOR : speaker);
  if (arrived) box.focus({ preventScroll: true });
  following ||= arrived || ["say", "answer", "undo", "choose", "dismiss"].includes(action.act);
  keepUp();
  const upcoming = find(".script .next");
  if (upcoming && (arrived || upcoming.dataset.line !== nextLine)) {
    find(".script").scrollTo({ top: upcoming.offsetTop - find(".script").clientHeight / 3, behavior: "smooth" });
  }
}

function drawQueued() {
  const waiting = [sent, ...queue].filter((action) => action?.act === "say" && action.id === view.id);
  find(".queued").replaceChildren(...waiting.map(({ text }) => Object.assign(document.createElement("p"), { textContent: text })));
  room.classList.toggle("sending", Boolean(sent || queue.length));
  keepUp();
}

function keepUp() {
  if (following) scroller.scrollTop = scroller.scrollHeight;
}

function reword() {
  for (const node of findAll("[data-words]")) {
    const words = JSON.parse(node.dataset.words);
    if (node[words.name] !== words[gcsd.locale]) node[words.name] = words[gcsd.locale];
  }
  for (const time of findAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(gcsd.locale === "zh" ? "zh-HK" : "en-GB", { dateStyle: "medium", timeStyle: "short" });
  }
}

function showMessage(html) {
  const place = find(dialog.open ? "dialog .message" : `.${view.screen ?? "lobby"} .message`);
  for (const message of findAll(".message")) message.innerHTML = message === place ? html : "";
  if (html) place.scrollIntoView({ block: "nearest" });
}

function openDialog(html) {
  find("dialog .content").innerHTML = html;
  reword();
  if (!dialog.open) dialog.showModal();
}

// The composer

function choose(seat) {
  const cards = findAll("[data-seat]");
  const card = cards.find((each) => each.dataset.seat === seat) ?? cards[1];
  if (!card) return;
  speaker = card.dataset.seat;
  if (speaker !== FACILITATOR) lastElder = speaker;
  for (const each of cards) each.ariaPressed = String(each === card);
  const composer = find(".composer");
  composer.style.setProperty("--seat", getComputedStyle(card).getPropertyValue("--seat"));
  composer.classList.toggle("as-facilitator", speaker === FACILITATOR);
  find(".speaking").replaceChildren(card.querySelector(".avatar").cloneNode(true), card.querySelector(".who").cloneNode(true));
}

function setLine(text, fromScript = null) {
  box.value = text;
  scriptLine = fromScript;
  box.dispatchEvent(new Event("input"));
}

function takeSteering() {
  const steering = find("[name=steer]"), wish = steering?.value;
  if (steering) steering.value = "";
  return wish;
}

function say(fields) {
  send({ act: "say", ...fields, steer: fields.hold || fields.speaker === FACILITATOR ? "" : takeSteering() });
  if (box.value) return;
  if (fields.speaker === FACILITATOR) choose(lastElder);
  else choose(view.typed && !fields.hold ? FACILITATOR : fields.speaker);
}

function sendLine(hold) {
  const fields = { speaker, text: box.value, line: scriptLine, hold, typed: true };
  if (!fields.text.trim()) return;
  setLine("");
  say(fields);
  box.focus();
}

function openEditor({ editor, reply, values }, control) {
  find(".editor")?.remove();
  const form = find(`#${editor}-editor`).content.firstElementChild.cloneNode(true);
  form.dataset.reply = reply;
  for (const [name, value] of Object.entries({ rater: localStorage.getItem("gcsd-rater"), ...values })) {
    if (form.elements[name]) form.elements[name].value = value ?? "";
  }
  control.closest(".bubble").append(form);
  reword();
  form.scrollIntoView({ block: "nearest" });
  form.elements[0].focus();
}

const IN_BROWSER = {
  send: () => sendLine(false),
  add: () => sendLine(true),
  say,
  speak: ({ seat }) => (choose(seat), box.focus()),
  adapt: ({ speaker: seat, text, line }) => (choose(seat), setLine(text, line), box.focus()),
  answer: (fields) => view.working || sent?.act === "answer" || send({ act: "answer", steer: takeSteering(), ...fields }),
  edit: openEditor,
  cancel: () => find(".editor")?.remove(),
  close: () => dialog.close(),
  more: (_, control) => {
    const row = control.form.querySelector(".elder-row[hidden]");
    row.hidden = false;
    row.querySelector("input").focus();
  },
  ready: (_, control) => send({ act: "ready", ...Object.fromEntries(new FormData(control.form)) }),
};

element.addEventListener("click", (event) => {
  if (event.target === dialog && !dialog.querySelector("form")) dialog.close();
  const control = event.target.closest("button[data-act]");
  const act = control?.dataset.act;
  // The second click of a double-click would land on whatever the first one put there.
  if (!control || (event.detail > 1 && !["undo", "more", "speak"].includes(act))) return;
  const fields = JSON.parse(control.dataset.fields ?? "{}");
  if (act in IN_BROWSER) IN_BROWSER[act](fields, control);
  else send({ act, ...fields });
});

element.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target, fields = Object.fromEntries(new FormData(form));
  if ([sent, ...queue].some((action) => action?.act === form.dataset.act)) return;
  if ("rater" in fields) localStorage.setItem("gcsd-rater", fields.rater);
  send({ ...form.dataset, ...fields });
});

element.addEventListener("change", ({ target }) => {
  if (target.dataset.theme) target.form.elements.theme.value = target.dataset.theme;
});

box.addEventListener("input", () => {
  room.classList.toggle("has-line", Boolean(box.value.trim()));
  if (!box.value) scriptLine = null;
});

document.addEventListener("keydown", (event) => {
  // While Chinese is being composed, Enter, the digits and the arrows belong to the input method. Safari reports 229.
  if (event.isComposing || event.keyCode === 229 || !box.offsetParent || dialog.open) return;
  const seats = findAll("[data-seat]").map((card) => card.dataset.seat);
  const digit = event.altKey && !event.ctrlKey && /^Digit(\d)$/.exec(event.code)?.[1];
  const wanted = digit && (digit === "0" ? FACILITATOR : `Human_${digit}`);
  const step = event.target === box && !box.value && { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const enter = event.key === "Enter" && !event.shiftKey;
  if (seats.includes(wanted)) IN_BROWSER.speak({ seat: wanted });
  else if (step) choose(seats.at((seats.indexOf(speaker) + step) % seats.length));
  else if (enter && event.target === box) sendLine(event.ctrlKey || event.metaKey);
  else if (enter && event.target.matches(".editor textarea")) event.target.form.requestSubmit();
  else if (event.key === "Escape" && find(".editor")) IN_BROWSER.cancel();
  else if (event.key === "Escape" && view.working) send({ act: "stop" });
  else return;
  event.preventDefault();
});

scroller.addEventListener("scroll", () => {
  following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
});
new ResizeObserver(keepUp).observe(scroller);
// The room fills the window below whatever is above it, so that the composer never scrolls out of sight.
const fit = () => room.offsetParent && room.style.setProperty("--top", `${room.getBoundingClientRect().top + scrollY}px`);
const layout = new ResizeObserver(() => requestAnimationFrame(fit));
for (const part of [room, document.querySelector("#notices")]) if (part) layout.observe(part);
// Gradio reports no failure when the server goes away, and reloads the page when it is back.
setInterval(() => {
  if (sent || view.working) fetch("notices").catch(() => signal({ detail: { failed: true } }));
}, 3000);
window.addEventListener("pagehide", () => {
  const text = [...queue.filter((action) => action.typed).map((action) => action.text), box.value].filter(Boolean).join("\n");
  if (text) sessionStorage.setItem("gcsd-unsent", JSON.stringify({ id: view.id, speaker, text }));
});
window.addEventListener("gcsd-settings", reword);
window.addEventListener("gcsd-room", signal);
watch("value", () => receive(props.value));
