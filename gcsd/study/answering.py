"""Getting the facilitator's part in the room: screening first, then one reply or a blind pair."""

import secrets
import threading
from contextlib import suppress

from gcsd.dialogue.session import Language
from gcsd.facilitator import facilitator as facilitators
from gcsd.facilitator import safety
from gcsd.facilitator.reply import Reply
from gcsd.model.planner import Override
from gcsd.study import conversations
from gcsd.study.conversations import Conversation
from gcsd.study.jobs import Job, Stopped, running_job, start_job
from gcsd.study.room import Room, check_offered, offers
from gcsd.wording import GcsdError, Text

PAIR_ATTEMPTS = 3
GETTING_READY = "ready"  # The key of that job; any other job's is its conversation's id.
READY = Text("Ready offline. One reply took {seconds:.1f} seconds.", "已可離線使用。一個回應需時 {seconds:.1f} 秒。")
READY_REMOTE = Text(
    "Everything local is ready, but this facilitator is remote and needs its connection. "
    "One reply took {seconds:.1f} seconds.",
    "本機部分已準備好，但這位主持在遠端，仍需連線。一個回應需時 {seconds:.1f} 秒。",
)
READY_TO_TYPE = Text("Ready offline, for typing the facilitator's part.", "已可離線使用（由你扮演主持）。")
LISTENING = Text("Listening…", "正在聆聽……")
THINKING = Text("Thinking…", "正在思考……")
COMPARING = Text("Writing two replies…", "正在寫兩個回應……")
SAME_TWICE = Text("Both replies were the same, so there was nothing to compare.", "兩個回應完全相同，所以無需比較。")

engines: dict[str, str] = {}  # What runs each facilitator that has been loaded.


def listen(room: Room) -> Job:
    """Screen the lines that are waiting. Only a risk gets an answer."""
    conversation = room.conversation()

    def work(job: Job) -> None:
        if not _raised_alarm(room, conversation, job, None):
            read_ahead(room)

    return start_job(room.id, work)


def answer(room: Room, override: Override | None = None, instead_of: str | None = None) -> Job:
    """The next turn, or another in place of a reply. Where the clinician types that part, this only screens."""
    conversation, settings = room.conversation(), room.settings()
    after = room.position(instead_of) if instead_of else None
    seats = {elder.speaker for elder in conversation.session.participants}
    if override and override.to and override.to not in seats:
        raise GcsdError(f"{override.to} is not in this group.", f"{override.to} 不在這個小組內。")

    def work(job: Job) -> None:
        if _raised_alarm(room, conversation, job, after) or settings.facilitator is None:
            return
        check_offered(conversation.session.language, conversation.visitor, settings.facilitator, settings.rival)
        if settings.rival and after is None:
            _compare(room, conversation, job, [settings.facilitator, settings.rival], override)
            return
        replaced = None if after is None else conversation.session.turns[after].dialogue
        reply = _write(settings.facilitator, conversation, job, override, after, blind=False, unlike=replaced)
        with job.keeping():
            _store(room, conversation, reply, after)
        read_ahead(room)

    return start_job(room.id, work)


def regenerate(room: Room, reply_id: str) -> Job:
    """Another sample. A plan that the clinician asked for still holds."""
    old = conversations.get_reply(room.db, reply_id)
    wish = Override(old.turn.move, next(iter(old.turn.to or ()), None)) if old.reason == "override" else None
    return answer(room, wish, reply_id)


def read_ahead(room: Room) -> None:
    """Let a loaded facilitator read the talk while the clinician types. A failure shows itself at the next reply."""

    def work() -> None:
        with suppress(GcsdError):
            settings = room.settings()
            for name in {settings.facilitator, settings.rival} & engines.keys():
                facilitators.load_facilitator(str(name)).read_ahead(room.conversation().session)

    threading.Thread(target=work, name="read-ahead", daemon=True).start()


def get_ready(name: str | None, language: Language) -> Job:
    check_offered(language, False, name)
    remote = any(offer.remote for offer in offers(language, False) if offer.name == name)

    def work(job: Job) -> None:
        from gcsd.facilitator import ready  # It loads torch.

        if name is None:
            job.tell(ready.FACILITATOR)
            safety.prepare()
            job.outcome = READY_TO_TYPE
            return
        seconds, wording = ready.get_ready(name, language, job.tell), READY_REMOTE if remote else READY
        job.outcome = Text(wording("en", seconds=seconds), wording("zh", seconds=seconds))

    return running_job(GETTING_READY) or start_job(GETTING_READY, work)


def _raised_alarm(room: Room, conversation: Conversation, job: Job, after: int | None) -> bool:
    job.tell(LISTENING)
    cleared = room.settings().cleared
    heard = zip(conversation.nodes[:after], conversation.session.turns, strict=False)
    unchecked = tuple(turn for node, turn in heard if node not in cleared)
    reply = facilitators.safety_check(conversation.session.model_copy(update={"turns": unchecked}))
    if reply:
        with job.keeping():
            _store(room, conversation, reply, after)
    return reply is not None


def _write(
    name: str,
    conversation: Conversation,
    job: Job,
    override: Override | None,
    after: int | None,
    blind: bool,
    unlike: str | None = None,
) -> Reply:
    facilitator = facilitators.load_facilitator(name, job.tell)
    engines[name] = facilitator.engine
    job.tell(COMPARING if blind else THINKING)
    session = conversation.session.before(len(conversation.nodes[:after]))
    seed = secrets.randbits(31)
    for reply in facilitator.stream(session, override=override, seed=seed, screen=False, stop=job.ended, unlike=unlike):
        if reply.done:
            return reply
        job.draft = "" if blind else reply.dialogue  # A model's speed would give it away.
    raise Stopped


def _compare(room: Room, conversation: Conversation, job: Job, names: list[str], override: Override | None) -> None:
    first = _write(names[0], conversation, job, override, None, blind=True)
    unlike = first.dialogue if names[0] == names[1] else None  # A rival is judged on its own best.
    for _ in range(PAIR_ATTEMPTS):
        second = _write(names[1], conversation, job, override, None, blind=True, unlike=unlike)
        if second.dialogue != first.dialogue:
            break
    with job.keeping(), room.db.write():
        if second.dialogue == first.dialogue:
            _store(room, conversation, first, None)
            job.outcome = SAME_TWICE
            return
        shuffled = secrets.SystemRandom().sample([first, second], 2)
        left, right = (_store(room, conversation, reply, None, keep=False) for reply in shuffled)
        conversations.offer_pair(room.db, room.id, (left, right))


def _store(room: Room, conversation: Conversation, reply: Reply, after: int | None, keep: bool = True) -> str:
    details = {"reason": reply.plan.reason, "risk": reply.risk}
    turn, resamples = reply.as_turn(), len(reply.rejected)
    return conversations.add_reply(
        room.db, conversation, turn, after=after, keep=keep, resamples=resamples, **details
    ).id
