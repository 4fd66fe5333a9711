"""What a user asks to train, and the data that it comes to."""

import math
import random
import zlib
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from gcsd.dialogue.files import describe, read_sessions
from gcsd.dialogue.identity import all_marks, was_seen
from gcsd.dialogue.session import Example, Frozen, Language, Session
from gcsd.dialogue.starter import Split, last_sessions, starter_sessions
from gcsd.home import STARTER
from gcsd.model.checkpoint import Manifest, ModelSource, find_model
from gcsd.model.layout import Layout
from gcsd.training.collected import Collected, read_collected
from gcsd.training.lessons import Lesson
from gcsd.training.settings import DEFAULT_RANK, PAPER_BASE, PRESETS, TrainingSettings
from gcsd.training.vetting import fails_check
from gcsd.wording import GcsdError

# With fewer dialogues than this, a clinic wants every one learned, and the starter's dev split is held out instead.
ENOUGH_TO_HOLD_OUT = 20
ENOUGH_JUDGED = 15  # Conversations with a winner and a loser, of which a fifth then show whether retraining helped.
REPLAY_DIALOGUES = 200


@dataclass(frozen=True)
class Request:
    model: str | None = None  # By default, the default facilitator for the data's language.
    preset: str = "standard"
    files: tuple[Path, ...] = ()
    annotations: Path | None = None
    starter: tuple[Language, ...] = ()  # Train on the starter corpus in these languages.
    include_practice: bool = False
    keep_failed_raters: bool = False  # Those who failed a study's attention checks.
    language: Language | None = None  # Of what was collected, take only this language.
    keep_sft: bool = False
    changes: dict[str, object] = field(default_factory=dict)  # To the preset's settings.


class Recipe(Frozen):
    """All that a run needs, fixed when it starts: what is collected afterwards cannot change a resumed run."""

    model: str
    preset: str
    settings: TrainingSettings
    keep_sft: bool = False
    simulated: tuple[Lesson, ...] = ()
    real: tuple[Lesson, ...] = ()  # Real and collected.
    held_out: tuple[Lesson, ...] = ()
    familiar: frozenset[str] = frozenset()  # The ids of those that the parent has seen.
    left_out: dict[str, int]  # Facilitator turns, by the reasons of `gcsd.training.collected`.

    @property
    def examples(self) -> tuple[Lesson, ...]:
        return (*self.simulated, *self.real)

    @property
    def usable_turns(self) -> int:
        return _turns(self.examples)

    @property
    def rejected_turns(self) -> int:
        return sum(len(example.rejections) for example in self.examples)

    @property
    def languages(self) -> list[Language]:
        return sorted({example.session.language for example in self.examples})

    @property
    def _has_questions(self) -> bool:
        return any(e.session.turns[place].question for e in self.examples for place in e.targets)

    def starter(self, count: int, script: bool, but: Set[str] = frozenset()) -> list[Example]:
        """Starter dialogues in the languages of the last stage, other than those held out and the families in `but`."""
        if not self.settings.simulated_stage:
            return []
        languages = sorted({example.session.language for example in self.real or self.simulated})
        barred = {*but, *(example.session.family for example in self.held_out)}
        drawn = [s for language in languages for s in starter_sessions(language, "train") if s.family not in barred]
        random.Random(self.settings.seed).shuffle(drawn)
        if self.settings.unseen_first:
            drawn.sort(key=find_model(self.model).saw)
        return [Example.whole(session) if script else _without_board(session) for session in drawn[:count]]

    def replay(self, script: bool) -> list[Example]:
        """Starter dialogues to mix into the second stage, so that a few ratings cannot wreck a model."""
        if not (self.real and self.settings.replay):
            return []
        if script and self.settings.simulated_stage:  # The rest of the corpus would undo what these taught.
            languages = sorted({example.session.language for example in self.real})
            return [Example.whole(s) for language in languages for s in last_sessions(language)]
        # Laying out the whole corpus would delay a small run that can use little of it.
        return self.starter(max(REPLAY_DIALOGUES, math.ceil(self.settings.replay * _turns(self.real))), script)

    def manifest(self, start: ModelSource) -> Manifest:
        """The shape of the model to train, before it has seen anything new."""
        asked = self.settings
        placement = None if asked.soft_prompt == "none" else asked.soft_prompt or "inline"
        sampling = (
            start.sampling if asked.temperature is None else start.sampling.replace(temperature=asked.temperature)
        )
        if start.manifest is None:
            rank = asked.lora_rank or DEFAULT_RANK
            if asked.frame == "chat" or placement == "prefix":
                return Manifest(
                    base=start.base, layout=Layout(soft_prompt=placement), lora_rank=rank, sampling=sampling
                )
            layout = Layout(frame="script", soft_prompt=placement, takes_questions=self._has_questions)
            return Manifest(format=2, base=start.base, layout=layout, lora_rank=rank, sampling=sampling)
        other_placement = asked.soft_prompt and placement != start.layout.soft_prompt
        other_frame = asked.frame not in (None, start.layout.frame)
        if other_placement or other_frame or asked.lora_rank not in (None, start.manifest.lora_rank):
            raise GcsdError(
                f"{start.name} has another frame, soft-prompt placement or LoRA rank, and keeps it. "
                f"To change them, start from its base: --model {start.base}"
            )
        takes_questions = start.layout.takes_questions or (start.layout.is_script and self._has_questions)
        layout = start.layout.replace(takes_questions=takes_questions)
        return start.manifest.replace(parent=start.name, sampling=sampling, layout=layout)


def _without_board(session: Session) -> Example:
    """A model that sees no board or card would learn from replies that use them to make such things up."""
    blind = {index for index, turn in enumerate(session.turns) if turn.move in ("open", "lead", "answer", "close")}
    return Example(session, Example.whole(session).targets - blind if not session.activity else frozenset())


def _marks(examples: list[Lesson], split: Split) -> frozenset[str]:
    starter = (s for language in {e.session.language for e in examples} for s in starter_sessions(language, split))
    return all_marks([*starter, *(example.session for example in examples if example.session.split == split)])


def _split(examples: list[Lesson], start: ModelSource) -> tuple[list[Lesson], list[Lesson]]:
    """Train and dev examples, by whole dialogue. What the parent has seen could measure nothing, so it is not drawn."""
    dev = _marks(examples, "dev")
    unsplit = [e for e in examples if e.session.split is None and not start.saw(e.session)]
    families = {example.session.family for example in unsplit}
    judged = {
        e.session.family for e in unsplit if e.session.source != "simulated" and any(r.paired for r in e.rejections)
    }
    drawn = {
        name
        for names, enough, one_in in ((families, ENOUGH_TO_HOLD_OUT, 10), (judged, ENOUGH_JUDGED, 5))
        for name in names
        if len(names) >= enough and zlib.crc32(name.encode()) % one_in == 0
    }
    train: list[Lesson] = []
    held_out: list[Lesson] = []
    for example in examples:
        is_dev = example.session.family in drawn or was_seen(example.session, dev)
        (held_out if is_dev else train).append(example)
    return train, held_out


def _turns(examples: Iterable[Lesson]) -> int:
    return sum(example.size for example in examples)


def _vetted(lesson: Lesson) -> Lesson:
    session = lesson.session
    by_people = (i for i in lesson.targets if session.source != "simulated")
    return lesson.without({i for i in by_people if fails_check(session.turns[i].dialogue, session.before(i))})


def _gather(request: Request, collected: Collected | None) -> tuple[list[Lesson], Counter[str]]:
    """Every lesson that may be learned or held out, and the count of turns that may not."""
    sessions = [session for path in request.files for session in read_sessions(path)]
    sessions += [session for language in request.starter for session in starter_sessions(language, "train")]
    whole = [Lesson.whole(session) for session in sessions]
    examples = [_vetted(lesson) for lesson in whole]
    left_out = Counter(check=_turns(whole) - _turns(examples))
    if request.annotations:
        collected = read_collected(request.annotations, request.include_practice, request.keep_failed_raters)
    if collected:
        wanted = [e for e in collected.examples if request.language in (None, e.session.language)]
        examples += wanted
        left_out += Counter(other_language=_turns(collected.examples) - _turns(wanted)) + collected.left_out
    examples = [example for example in dict.fromkeys(examples) if example.size]
    test = _marks(examples, "test")
    usable = [example for example in examples if not was_seen(example.session, test)]
    return usable, left_out + Counter(test=_turns(examples) - _turns(usable))


def make_recipe(request: Request, collected: Collected | None = None) -> Recipe:
    """A recipe with no usable turn still says why the others were left out; starting it is refused.

    `collected` stands in for a folder of annotations.
    """
    try:
        settings = TrainingSettings.model_validate(PRESETS[request.preset] | request.changes)
    except ValidationError as error:
        raise GcsdError(f"Setting {describe(error)}") from error
    examples, left_out = _gather(request, collected)
    start = find_model(request.model or (PAPER_BASE if request.preset == "paper" else STARTER))
    train, held_out = _split(examples, start)
    left_out += Counter(dev=_turns(held_out))
    if settings.contrast == "winners":
        train = [replace(example, rejections=()) for example in train if example.targets]
    languages = sorted({example.session.language for example in train})
    held_out += [Lesson.whole(session) for language in languages for session in starter_sessions(language, "dev")]
    return Recipe(
        model=str(start.folder or start.base),
        preset=request.preset,
        settings=settings,
        keep_sft=request.keep_sft,
        simulated=tuple(e for e in train if e.session.source == "simulated" and settings.simulated_stage),
        real=tuple(e for e in train if e.session.source != "simulated"),
        held_out=tuple(e for e in dict.fromkeys(held_out) if not start.saw(e.session)),
        familiar=frozenset(e.session.id for e in train if settings.unseen_first and start.saw(e.session)),
        left_out=dict(left_out),
    )
