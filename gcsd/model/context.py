"""The multi-speaker context controller. Training and serving both get the model's input from `Context`.

    system:    role, then `[Human_i] name (background)` for each elder
    user:      `[Human_i] name: line` ..., one soft token per elder, the turn cue
    assistant: `[Assistant] reply`

An untuned model gets the same talk with fuller instructions, and without the tokens that it never learned.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import groupby

from gcsd.dialogue.session import ASSISTANT, Session
from gcsd.dialogue.text import one_line
from gcsd.model import prompts
from gcsd.model.layout import Layout
from gcsd.model.planner import Plan, describe_turn
from gcsd.model.state import GroupState, states_over_time
from gcsd.model.vocabulary import Vocabulary


@dataclass(frozen=True)
class Utterance:
    """Where a turn's own words lie among the tokens."""

    turn: int
    start: int
    text: str
    offsets: Sequence[tuple[int, int]]  # Each token's characters in `text`.

    @property
    def end(self) -> int:
        return self.start + len(self.offsets)


@dataclass(frozen=True)
class SoftBlock:
    """One soft token per elder, from `start` on."""

    start: int
    state: GroupState
    previous: GroupState | None  # At the facilitator's turn before, for Eq. 5.


@dataclass
class ModelInput:
    ids: list[int] = field(default_factory=list)
    soft_blocks: list[SoftBlock] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
    targets: list[Utterance] = field(default_factory=list)  # Each is followed by the end-of-reply token.


class Context:
    """Lays out one dialogue. `states` is given where the turns were cleaned, since state comes from the raw talk."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        layout: Layout,
        session: Session,
        states: Sequence[GroupState] | None = None,
        shots: Sequence[Session] = (),
    ) -> None:
        self._vocabulary, self._layout, self._session, self._shots = vocabulary, layout, session, shots
        self._states = states or states_over_time(session)
        self._cues = {
            index: prompts.cue(session, describe_turn(session, index))
            for index, turn in enumerate(session.turns)
            if turn.is_facilitator
        }
        spoken = list(self._cues)
        self._previous = dict(zip(spoken[1:], spoken, strict=False))
        if spoken:
            self._previous[len(session.turns)] = spoken[-1]
        self._window_starts = self._find_window_starts()

    def history(self) -> ModelInput:
        """The part of the next prompt that is known before the plan is, so that it can be read ahead."""
        now = len(self._session.turns)
        return self._lay_out(self._window_starts[now], now)

    def prompt(self, plan: Plan, turn: int | None = None) -> ModelInput:
        """The input from which the facilitator's turn number `turn` is written; by default, the next."""
        turn = len(self._session.turns) if turn is None else turn
        built = self._lay_out(self._window_starts[turn], turn)
        cue = prompts.cue if self._layout.tuned else prompts.prompted_cue
        self._add_lead_in(built, turn, cue(self._session, plan))
        return built

    def windows(self, targets: Set[int]) -> list[ModelInput]:
        """Training inputs. Each target sees exactly what `prompt` would give it, and is whole."""
        one_each = self._layout.soft_prompt == "prefix"
        windows = []
        for _, group in groupby(sorted(targets), key=lambda turn: turn if one_each else self._window_starts[turn]):
            turns = list(group)
            built = self._lay_out(self._window_starts[turns[0]], turns[-1])
            self._add_turn(built, turns[-1])
            built.targets = [utterance for utterance in built.utterances if utterance.turn in turns]
            del built.ids[built.targets[-1].end + 1 :]
            windows.append(built)
        return windows

    def _find_window_starts(self) -> list[int]:
        """The first turn kept in the prompt for each turn.

        A full window drops to a third, not by one turn: it then stays put for many turns, which
        keeps the KV cache valid and lets all of those turns train in one pass.
        """
        limit = self._layout.history_tokens
        sizes: list[int] = []
        starts, start, held = [0], 0, 0
        for index in range(len(self._session.turns)):
            alone = ModelInput()
            self._add_turn(alone, index)
            sizes.append(len(alone.ids))
            held += sizes[-1]
            # Just after a reply the cache can be rebuilt while the next line is typed, so drop then if nearly full.
            if held > (limit * 7 // 8 if self._session.turns[index].is_facilitator else limit):
                while (held > limit // 3 and start < index) or held > limit:
                    held -= sizes[start]
                    start += 1
            starts.append(start)
        return starts

    def _lay_out(self, start: int, end: int) -> ModelInput:
        words = self._vocabulary
        built = ModelInput()
        if self._layout.soft_prompt == "prefix":
            self._add_soft_block(built, end)
        built.ids += words.before_system
        if self._layout.tuned:
            built.ids += words.encode(prompts.role(self._session))
            for elder in self._session.participants:
                built.ids += [words.speaker_ids[elder.speaker], *words.encode(f" {prompts.introduction(elder)}")]
        else:
            built.ids += words.encode(prompts.instructions(self._session, self._shots))
        built.ids += words.after_system
        for index in range(start, end):
            self._add_turn(built, index)
        return built

    def _add_turn(self, built: ModelInput, index: int) -> None:
        words = self._vocabulary
        turn = self._session.turns[index]
        text = one_line(turn.dialogue)
        if turn.is_facilitator:
            self._add_lead_in(built, index, self._cues[index])
            spelled, skipped, after = words.spell(text), 0, [words.end_of_reply, *words.after_reply]
        else:
            name = prompts.name_of(self._session.participant(turn.speaker))
            tag = [words.speaker_ids[turn.speaker]] if self._layout.tuned else []
            built.ids += tag + words.encode(f" {name}:" if tag else f"{name}:")
            text = f" {text}"
            spelled, after = words.spell(text), words.encode("\n")
            # One line longer than the window could not be answered at all, so its end is kept.
            skipped = max(0, len(spelled) - self._layout.history_tokens * 3 // 4)
        built.utterances.append(Utterance(index, len(built.ids), text, spelled.offsets[skipped:]))
        built.ids += spelled.ids[skipped:] + after

    def _add_lead_in(self, built: ModelInput, turn: int, cue: str) -> None:
        words = self._vocabulary
        if self._layout.soft_prompt == "inline":
            self._add_soft_block(built, turn)
        built.ids += words.encode(cue) + words.before_reply
        if self._layout.tuned:
            built.ids.append(words.speaker_ids[ASSISTANT])

    def _add_soft_block(self, built: ModelInput, turn: int) -> None:
        previous = self._states[self._previous[turn]] if turn in self._previous else None
        built.soft_blocks.append(SoftBlock(len(built.ids), self._states[turn], previous))
        built.ids += [self._vocabulary.speaker_ids[elder.speaker] for elder in self._session.participants]
