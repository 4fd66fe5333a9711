"""One conversation's rows, as a tree of turns that only ever grows. For use inside a transaction."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gcsd.dialogue.session import Branch, Participant, Session, Turn
from gcsd.study.database import new_id, now
from gcsd.wording import GcsdError

CLINICIAN = "clinician"  # The `model` of a person's wording.
THERAPIST = "therapist"  # The `model` of a facilitator's turn that came with its dialogue.


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def with_turn(words: str, turn: Turn) -> str:
    """The digest of some talk, after one more turn."""
    return digest(words, turn.speaker, turn.dialogue)


def item_name(dialogue_id: str, position: int, words: str) -> str:
    """Names the context of a reply: its dialogue, its turn's number, and what was said before it."""
    return f"{dialogue_id}#{position + 1}-{words[:6] or 'start'}"


def head_json(session: Session) -> str:
    return session.model_dump_json(exclude={"turns", "branches"})


def not_found() -> GcsdError:
    return GcsdError(
        "This conversation is no longer there. It may have been deleted.", "找不到這段對話，可能已被刪除。"
    )


@dataclass(frozen=True)
class Node:
    parent: int | None
    turn: Turn
    depth: int  # Turns up to and including this one.
    words: str  # A digest of those turns.


class Tree:
    def __init__(self, connection: sqlite3.Connection, conversation_id: str) -> None:
        self.connection = connection
        self.id = conversation_id
        self.row = connection.execute("SELECT * FROM conversations WHERE id = ?", (conversation_id,)).fetchone()
        if self.row is None:
            raise not_found()
        self.head = Session.model_validate_json(self.row["head"])
        self.tip: int | None = self.row["tip"]
        self.nodes: dict[int, Node] = {}
        self._children: dict[tuple[int | None, Turn], int] = {}
        self._rosters: dict[tuple[Participant, ...], int] = {}
        query = "SELECT id, parent, turn FROM turns WHERE conversation_id = ? ORDER BY id"
        for node, parent, turn in connection.execute(query, (conversation_id,)):
            self._remember(node, parent, Turn.model_validate_json(turn))

    @classmethod
    def plant(
        cls,
        connection: sqlite3.Connection,
        session: Session,
        kind: str,
        owner: str,
        visitor: bool = False,
        words: str | None = None,
    ) -> "Tree":
        connection.execute(
            "INSERT INTO conversations (id, kind, owner, visitor, head, digest, revision, created, updated)"
            " VALUES (?, ?, ?, ?, ?, ?, '', ?, ?)",
            (session.id, kind, owner, visitor, head_json(session), words, now(), now()),
        )
        return cls(connection, session.id)

    def path(self, node: int | None) -> list[int]:
        """From the first turn to `node`."""
        nodes = []
        while node is not None:
            nodes.append(node)
            node = self.nodes[node].parent
        return nodes[::-1]

    def turns(self, nodes: Iterable[int]) -> tuple[Turn, ...]:
        return tuple(self.nodes[node].turn for node in nodes)

    def session(self) -> Session:
        talk = self.path(self.tip)
        spoken = set(talk)
        branches = []
        for node, found in self.nodes.items():
            if found.turn.is_facilitator and node not in spoken:
                aside = [step for step in self.path(node) if step not in spoken]
                after = found.depth - len(aside)
                later = len(aside) == 1 and after < len(talk) and node > talk[after]
                branches.append(Branch(after=after, turns=self.turns(aside), later=later))
        return self.head.model_copy(update={"turns": self.turns(talk), "branches": tuple(branches)})

    def grow(
        self,
        parent: int | None,
        turn: Turn,
        participants: Sequence[Participant] | None = None,
        reason: str | None = None,
        risk: str | None = None,
        resamples: int = 0,
    ) -> int:
        """Hang a turn under `parent`, unless it is there already. A facilitator's turn is also recorded as a reply."""
        if turn.is_facilitator:
            model = turn.model or {None: THERAPIST, "clinician": CLINICIAN}.get(turn.source, turn.source)
            turn = turn.replace(reply_id=turn.reply_id or new_id("r"), model=model)
        if (parent, turn) in self._children:
            return self._children[parent, turn]
        (node,) = self.connection.execute(
            "INSERT INTO turns (conversation_id, parent, turn) VALUES (?, ?, ?) RETURNING id",
            (self.id, parent, turn.model_dump_json(exclude_defaults=True)),
        ).fetchone()
        self._remember(node, parent, turn)
        if turn.is_facilitator:
            position = self.nodes[node].depth - 1
            item_id = item_name(self.id, position, self.nodes[parent].words if parent else "")
            roster = self._roster(tuple(participants or self.head.participants))
            self.connection.execute(
                "INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (turn.reply_id, self.id, node, roster, item_id, position, reason, risk, resamples, now()),
            )
        return node

    def extend(self, parent: int | None, turns: Iterable[Turn]) -> int | None:
        for turn in turns:
            parent = self.grow(parent, turn)
        return parent

    def continue_from(self, reply: int) -> None:
        """Put a reply into the talk, in place of the one that followed the same turns, if any.

        Elders' lines that came after are kept. Where the facilitator has spoken again since, or the reply's context was
        undone, the talk stays as it is and the reply is a branch.
        """
        talk, context = self.path(self.tip), self.path(self.nodes[reply].parent)
        if talk[: len(context)] != context:
            return
        later = self.turns(talk[len(context) :])
        if later and later[0].is_facilitator:
            later = later[1:]
        if not any(turn.is_facilitator for turn in later):
            self.tip = self.extend(reply, later)

    def save(self) -> None:
        """A pair that waited for a choice lapses when the talk moves on."""
        length = self.nodes[self.tip].depth if self.tip else 0
        self.connection.execute(
            "UPDATE conversations SET head = :head, pair = iif(tip IS :tip, pair, NULL), tip = :tip, length = :length,"
            " revision = :revision, updated = :now WHERE id = :id",
            {"head": head_json(self.head), "tip": self.tip, "length": length}
            | {"revision": new_id("v"), "now": now(), "id": self.id},
        )

    def _remember(self, node: int, parent: int | None, turn: Turn) -> None:
        depth, words = (self.nodes[parent].depth, self.nodes[parent].words) if parent else (0, "")
        self.nodes[node] = Node(parent, turn, depth + 1, with_turn(words, turn))
        self._children[parent, turn] = node

    def _roster(self, participants: tuple[Participant, ...]) -> int:
        if participants not in self._rosters:
            (self._rosters[participants],) = self.connection.execute(
                "INSERT INTO rosters (conversation_id, participants) VALUES (?, ?)"
                " ON CONFLICT DO UPDATE SET participants = participants RETURNING id",
                (self.id, json.dumps([participant.model_dump() for participant in participants], ensure_ascii=False)),
            ).fetchone()
        return self._rosters[participants]
