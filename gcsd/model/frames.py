"""The two ways of writing a meeting as tokens. `Context` chooses the turns; a frame spells them."""

from collections.abc import Sequence
from typing import Protocol

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import ASSISTANT, Card, Move, Session
from gcsd.dialogue.text import one_line, word_gap
from gcsd.meeting.agenda import agenda
from gcsd.model import prompts
from gcsd.model.inputs import ModelInput, Utterance
from gcsd.model.layout import Layout
from gcsd.model.vocabulary import Vocabulary


class AddSoft(Protocol):
    def __call__(self, built: ModelInput, turn: int, seat: str | None = None) -> None:
        """Adds the soft token of `seat`, or of every elder, with their state before `turn`."""


class Frame:
    def __init__(
        self, vocabulary: Vocabulary, layout: Layout, session: Session, add_soft: AddSoft, shots: Sequence[Session] = ()
    ) -> None:
        self.words, self.layout, self.session, self.add_soft, self.shots = vocabulary, layout, session, add_soft, shots

    def add_heading(self, built: ModelInput, start: int, now: int) -> None:
        """All that comes before turn `start`, in the input for turn `now`."""
        raise NotImplementedError

    def add_lead_in(self, built: ModelInput, turn: int, plan: Plan, asked: bool = False) -> None:
        """What comes just before the facilitator's words. `asked` marks the reply that is wanted now."""
        raise NotImplementedError

    def add_label(self, built: ModelInput, turn: int, seat: str) -> None:
        """What comes just before an elder's words."""
        raise NotImplementedError

    def add_words(self, built: ModelInput, turn: int) -> None:
        raise NotImplementedError

    def reply_ids(self, text: str) -> list[int]:
        """A facilitator's words as `add_words` spells them, with the token that ends them."""
        raise NotImplementedError

    def _add_utterance(self, built: ModelInput, turn: int, text: str, holds_its_end: bool = False) -> None:
        spelled = self.words.spell(text)
        # One line longer than the window could not be answered at all, so its end is kept.
        surplus = max(0, len(spelled) - self.layout.history_tokens * 3 // 4)
        skipped = 0 if self.session.turns[turn].is_facilitator else surplus
        offsets = spelled.offsets[skipped : len(spelled) - holds_its_end]
        built.utterances.append(Utterance(turn, len(built.ids), text, offsets))
        built.ids += spelled.ids[skipped:]


class ChatFrame(Frame):
    """The base's own chat template.

        system:    role, then `[Human_i] name (background)` for each elder
        user:      `[Human_i] name: line` ..., one soft token per elder, the turn cue
        assistant: `[Assistant] reply`

    An untuned model gets fuller instructions, the board and the cards, and none of the tokens that it never learned.
    """

    def add_heading(self, built: ModelInput, start: int, now: int) -> None:
        words = self.words
        if self.layout.soft_prompt == "prefix":
            self.add_soft(built, now)
        built.ids += words.before_system
        if self.layout.tuned:
            built.ids += words.encode(prompts.role(self.session))
            for elder in self.session.participants:
                built.ids += [words.speaker_ids[elder.speaker], *words.encode(f" {prompts.introduction(elder)}")]
        else:
            built.ids += words.encode(prompts.instructions(self.session.before(now), self.shots))
        built.ids += words.after_system

    def add_lead_in(self, built: ModelInput, turn: int, plan: Plan, asked: bool = False) -> None:
        if self.layout.soft_prompt == "inline":
            self.add_soft(built, turn)
        cue = prompts.tuned_cue if self.layout.tuned else prompts.prompted_cue if asked else prompts.cue
        built.ids += self.words.encode(cue(self.session, plan)) + self.words.before_reply
        if self.layout.tuned:
            built.ids.append(self.words.speaker_ids[ASSISTANT])

    def add_label(self, built: ModelInput, turn: int, seat: str) -> None:
        name = prompts.name_of(self.session.participant(seat))
        tag = [self.words.speaker_ids[seat]] if self.layout.tuned else []
        built.ids += tag + self.words.encode(f" {name}:" if tag else f"{name}:")

    def add_words(self, built: ModelInput, turn: int) -> None:
        said = self.session.turns[turn]
        self._add_utterance(built, turn, ("" if said.is_facilitator else " ") + one_line(said.dialogue))
        built.ids += (
            [self.words.end_of_reply, *self.words.after_reply] if said.is_facilitator else self.words.encode("\n")
        )

    def reply_ids(self, text: str) -> list[int]:
        return [*self.words.encode(one_line(text)), self.words.end_of_reply]


# One short word each, in both languages, since every turn pays for them.
MOVE_WORDS: dict[Move | None, str] = {"follow_up": "follow", "bring_in": "invite", None: "reply"}


class ScriptFrame(Frame):
    """A play's script, with no chat template. It takes fewer tokens, and the model writes moves and elders' lines too.

        Leading a group for older people. Theme: Food. Activity: Then and now.
        Members: Walter (kept pigeons), Iris (ran a pub)
        Board: Today is Friday 9 May. Lunch is fish pie.
        <Iris's soft token>Iris: is it fish today
        Leader (answer Iris<her soft token>): It is, Iris. Fish pie.
        Leader (lead Walter<his>; card: Guess the price. A pint of milk? Answer: 5p): Walter, what might milk cost?
        <Walter's>Walter: tuppence off the float
        Leader (follow Walter<his>; ask: Is milk best from a bottle?): Tuppence, Walter. Is milk best from a bottle?

    Speaker tokens cannot be typed, so no typed line can pass for another elder's.
    """

    @property
    def gap(self) -> str:
        return word_gap(self.session.language)

    def add_heading(self, built: ModelInput, start: int, now: int) -> None:
        session = self.session
        group = "a group" if session.language == "en" else "a Cantonese group"
        activity = f" Activity:{self.gap}{prompts.bounded(session.activity.title)}." if session.activity else ""
        lines = [
            f"Leading {group} for older people. Theme: {prompts.theme_name(session, 'en')}.{activity}",
            f"Members:{self.gap}{', '.join(map(prompts.introduction, session.participants))}",
            f"Board:{self.gap}{prompts.board_text(session.board_at(now)) or '-'}",
        ]
        if card := agenda(session.before(start)).card:  # The turn that brought it is no longer in the window.
            lines.append(f"Card:{self._card(card, introduced=False)}")
        built.ids += self.words.encode("\n".join(lines) + "\n")

    def _card(self, card: Card, introduced: bool) -> str:
        parts = [card.text] if introduced else [card.task or card.title, card.text]
        answer = f" Answer:{self.gap}{prompts.bounded(card.answer)}" if card.answer else ""
        return self.gap + self.gap.join(map(prompts.bounded, parts)) + answer

    def before_move(self) -> list[int]:
        return self.words.encode("Leader (")

    def move_ids(self, move: Move | None) -> list[int]:
        return self.words.encode(MOVE_WORDS.get(move) or str(move))

    def addressee_ids(self, seat: str | None) -> list[int]:
        return self.words.encode(self.gap + prompts.name_of(self.session.participant(seat)) if seat else " all")

    def add_lead_in(self, built: ModelInput, turn: int, plan: Plan, asked: bool = False) -> None:
        seat = next(iter(plan.to), None)
        built.ids += self.before_move()
        start = len(built.ids)
        built.ids += self.move_ids(plan.move) + self.addressee_ids(seat)
        built.plans[turn] = range(start, len(built.ids))
        if seat:
            self.add_soft(built, turn, seat)
        card = f"; card:{self._card(plan.card, introduced=plan.card.number > 1)}" if plan.card else ""
        asks = plan.question if self.layout.takes_questions else None
        question = f"; ask:{self.gap}{prompts.bounded(asks)}" if asks else ""
        built.ids += self.words.encode(f"{card}{question}):")

    def add_label(self, built: ModelInput, turn: int, seat: str) -> None:
        self.add_soft(built, turn, seat)
        built.ids += self.words.encode(f"{prompts.name_of(self.session.participant(seat))}:")

    def add_words(self, built: ModelInput, turn: int) -> None:
        self._add_utterance(
            built, turn, f"{self.gap}{one_line(self.session.turns[turn].dialogue)}\n", holds_its_end=True
        )

    def reply_ids(self, text: str) -> list[int]:
        return self.words.encode(f"{self.gap}{one_line(text)}\n")
