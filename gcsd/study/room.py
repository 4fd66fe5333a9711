"""One conversation in the room: its settings, and all that a clinician does to it without waiting for a model."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from gcsd import hosting
from gcsd.dialogue.session import ASSISTANT, Language, Participant, Record, Session, Turn
from gcsd.facilitator import catalog
from gcsd.study import answers, conversations
from gcsd.study.conversations import Conversation, Reply
from gcsd.study.database import Database
from gcsd.study.groups import ScriptLine, ready_made_groups
from gcsd.study.jobs import check_idle
from gcsd.study.rows import Rating
from gcsd.study.tree import not_found
from gcsd.wording import GcsdError


class Settings(Record):
    facilitator: str | None = None  # None: the clinician types that part.
    rival: str | None = None  # Set in compare mode. The facilitator's own name gives two samples.
    group: str | None = None  # The ready-made group, for its script.
    # These two hold rows of turns, so that undoing a line undoes them too.
    scripted: dict[int, int] = Field(default_factory=dict)  # Where each script line was said.
    cleared: tuple[int, ...] = ()  # Lines whose alarm was dismissed.
    handled: tuple[str, ...] = ()  # Safety replies whose alert the clinician has acknowledged.


class Shown(NamedTuple):
    """A facilitator's turn with what the room shows beside it."""

    reason: str | None
    risk: str | None
    rating: Rating | None
    rewrite: str | None  # The clinician's wording, given after the talk had moved on.


def offers(language: Language, visitor: bool) -> list[catalog.Offer]:
    """The default first. A public visitor cannot spend an endpoint's key, or download more than the default."""
    default, *others = catalog.offered(language)
    return [default, *(offer for offer in others if not visitor or (offer.downloaded and not offer.remote))]


def check_offered(language: Language, visitor: bool, *names: str | None) -> None:
    for name in set(names) - {None, *(offer.name for offer in offers(language, visitor))}:
        raise GcsdError(
            f"The facilitator {name} is not available in this language. Choose another.",
            f"主持 {name} 不適用於這種語言或已不存在，請改選另一位。",
        )


@dataclass(frozen=True)
class Room:
    """Every method checks that the conversation is `owner`'s."""

    db: Database
    owner: str
    id: str

    @classmethod
    def start(cls, db: Database, owner: str, session: Session, settings: Settings, visitor: bool = False) -> "Room":
        """If `session` has turns, the room continues a copy of them."""
        check_offered(session.language, visitor, settings.facilitator, settings.rival)
        with db.write():
            room = cls(db, owner, conversations.start_conversation(db, session, owner, visitor).id)
            copied = (turn.reply_id for turn in room.conversation().session.turns if turn.source == "safety")
            room._save(settings.replace(handled=tuple(copied)))
        return room

    def conversation(self) -> Conversation:
        conversation = conversations.get_conversation(self.db, self.id, self.owner)
        if conversation.kind != "room":
            raise not_found()
        return conversation

    def settings(self) -> Settings:
        with self.db.read() as connection:
            row = connection.execute("SELECT settings FROM rooms WHERE conversation_id = ?", (self.id,)).fetchone()
        return Settings.model_validate_json(row["settings"]) if row else Settings()

    def _save(self, settings: Settings) -> None:
        with self.db.write() as connection:
            connection.execute("INSERT OR REPLACE INTO rooms VALUES (?, ?)", (self.id, settings.model_dump_json()))

    def _idle(self) -> Conversation:
        conversation = self.conversation()
        check_idle(self.id)
        return conversation

    def configure(self, facilitator: str | None, rival: str | None, practice: bool) -> None:
        conversation = self._idle()
        check_offered(conversation.session.language, conversation.visitor, facilitator, rival)
        with self.db.write():
            self._save(self.settings().replace(facilitator=facilitator, rival=facilitator and rival))
            conversations.set_practice(self.db, self.id, practice)

    def seat(self, elders: tuple[Participant, ...]) -> None:
        self._idle()
        conversations.set_participants(self.db, self.id, elders)

    def script(self) -> list[tuple[int, ScriptLine, bool]]:
        """Each line's number, and whether it has been said. An elder who was removed takes their lines along."""
        settings, conversation = self.settings(), self.conversation()
        group = ready_made_groups().get(settings.group or "")
        seats = {elder.speaker for elder in conversation.session.participants}
        lines = enumerate(group.script if group else ())
        return [(n, line, settings.scripted.get(n) in conversation.nodes) for n, line in lines if line.speaker in seats]

    def say(self, speaker: str, text: str, script_line: int | None = None) -> None:
        """An elder's line, or the facilitator's in the clinician's own words."""
        with self.db.write():
            conversation = self._idle()
            if speaker == ASSISTANT:
                conversations.add_reply(self.db, conversation, _own_words(text))
                return
            node = conversations.add_line(self.db, self.id, speaker, text).nodes[-1]
            if script_line in {number for number, _, _ in self.script()}:
                settings = self.settings()
                self._save(settings.replace(scripted={**settings.scripted, script_line: node}))

    def undo(self) -> Turn | None:
        """Take back a pair that waits for a choice, or else the last turn, which is returned."""
        conversation = self._idle()
        if conversation.pair:
            conversations.offer_pair(self.db, self.id, None)
            return None
        conversations.undo(self.db, self.id)
        return conversation.session.turns[-1] if conversation.session.turns else None

    def position(self, reply_id: str) -> int:
        for index, turn in enumerate(self.conversation().session.turns):
            if turn.is_facilitator and turn.reply_id == reply_id:
                return index
        raise GcsdError("That reply has been undone or replaced.", "該回應已被撤銷或取代。")

    def rewrite(self, reply_id: str, text: str) -> None:
        """The new wording replaces the latest reply; for an earlier one it is kept beside it, to learn from."""
        with self.db.write():
            conversation, index = self._idle(), self.position(reply_id)
            if text.split() == conversation.session.turns[index].dialogue.split():
                raise GcsdError(
                    "The wording is unchanged. To approve of a reply as it is, rate it.",
                    "字句沒有改動。如認為原來的回應合適，請為它評分。",
                )
            conversations.add_reply(self.db, conversation, _own_words(text), after=index)

    def rate(self, reply_id: str, rater: str, scores: dict[str, int | None], comment: str = "") -> None:
        """The rating belongs to `reply_id`, even if that reply has left the talk since it was shown."""
        if conversations.get_reply(self.db, reply_id).dialogue_id != self.conversation().id:
            raise not_found()
        answers.rate(self.db, reply_id, rater, kind="room", comment=comment, **scores)

    def pair(self) -> list[Reply]:
        return [conversations.get_reply(self.db, reply_id) for reply_id in self.conversation().pair or ()]

    def choose(self, left_id: str, rater: str, winner: str) -> None:
        """A tie continues from the left, which was drawn at random. "both_bad" continues from neither."""
        with self.db.write():
            pair = self._idle().pair
            if not pair or pair[0] != left_id:
                return  # A second click, or a page that is out of date.
            if hosting.collecting():  # Where rating is off, the choice still moves the talk on.
                answers.prefer(self.db, *pair, rater, winner)
            if winner == "both_bad":
                conversations.offer_pair(self.db, self.id, None)
            else:
                conversations.continue_from(self.db, pair[winner == "b"])

    def alarm(self) -> Turn | None:
        """The latest safety reply that nobody has acknowledged. The talk moving on does not clear it."""
        turns, handled = self.conversation().session.turns, self.settings().handled
        return next((t for t in reversed(turns) if t.source == "safety" and t.reply_id not in handled), None)

    def acknowledge(self, reply_id: str) -> None:
        with self.db.write():
            self.position(reply_id)
            settings = self.settings()
            self._save(settings.replace(handled=tuple({*settings.handled, reply_id})))

    def dismiss(self, reply_id: str) -> None:
        """A false alarm: the safety reply leaves the talk, and that elder's lines do not raise it again."""
        with self.db.write():
            conversation, alarm = self._idle(), self.alarm()
            if alarm is None or alarm.reply_id != reply_id:
                raise GcsdError("That alert is no longer showing.", "該警示已不再顯示。")
            index, turns = self.position(reply_id), conversation.session.turns
            if any(later.is_facilitator for later in turns[index + 1 :]):
                self.acknowledge(reply_id)  # Too late to replace it.
                return
            waiting = range(index - len(conversation.session.before(index).waiting_turns()), index)
            cleared = [conversation.nodes[i] for i in waiting if turns[i].speaker in (alarm.to or ())]
            for _ in turns[index:]:
                conversations.undo(self.db, self.id)
            for later in turns[index + 1 :]:
                conversations.add_line(self.db, self.id, later.speaker, later.dialogue)
            settings = self.settings()
            self._save(settings.replace(cleared=(*settings.cleared, *cleared)))

    def shown(self) -> dict[str, Shown]:
        """By reply id, for each facilitator's turn in the talk."""
        with self.db.read() as connection:
            session = self.conversation().session
            query = "SELECT id, reason, risk, item_id, rowid FROM replies WHERE conversation_id = ?"
            rows = {row["id"]: row for row in connection.execute(query, (self.id,))}
            ratings = answers.stored_answers(self.db, Rating, dialogue_id=self.id, kind="room")
        rated = {rating.reply_id: rating for rating in sorted(ratings, key=lambda rating: rating.time)}
        aside = (branch.turns[-1] for branch in session.branches)
        rewrites = {rows[turn.reply_id]["item_id"]: turn for turn in aside if turn.source == "clinician"}
        shown = {}
        for row in (rows[turn.reply_id] for turn in session.turns if turn.is_facilitator):
            rewrite = rewrites.get(row["item_id"])
            later = rewrite.dialogue if rewrite and rows[rewrite.reply_id]["rowid"] > row["rowid"] else None
            shown[row["id"]] = Shown(row["reason"], row["risk"], rated.get(row["id"]), later)
        return shown


def _own_words(text: str) -> Turn:
    """With no plan: whom it addresses is read from its words, so that the cue agrees with it."""
    return Turn(speaker=ASSISTANT, dialogue=text, source="clinician")
