"""What a user asks to train, and the data that it comes to."""

import math
import random
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from gcsd.dialogue.files import describe, read_sessions
from gcsd.dialogue.identity import all_marks, was_seen
from gcsd.dialogue.session import Example, Language, Record
from gcsd.dialogue.starter import starter_sessions
from gcsd.facilitator.catalog import default_model
from gcsd.model.checkpoint import Manifest, ModelSource, find_model
from gcsd.model.layout import Layout
from gcsd.study.collected import read_collected
from gcsd.training.settings import DEFAULT_RANK, PAPER_BASE, PRESETS, Settings
from gcsd.wording import GcsdError

# With fewer dialogues than this, a clinic wants every one learned, and the starter's dev split is held out instead.
ENOUGH_TO_HOLD_OUT = 20
REPLAY_DIALOGUES = 200


@dataclass(frozen=True)
class Request:
    model: str | None = None  # By default, the default facilitator for the data's language.
    preset: str = "standard"
    files: tuple[Path, ...] = ()
    annotations: Path | None = None
    starter: tuple[Language, ...] = ()  # Train on the starter corpus in these languages.
    include_practice: bool = False
    language: Language | None = None  # Of what was collected, take only this language.
    keep_sft: bool = False
    changes: dict[str, object] = field(default_factory=dict)  # To the preset's settings.


class Recipe(Record):
    """All that a run needs, fixed when it starts: what is collected afterwards cannot change a resumed run."""

    model: str
    preset: str
    settings: Settings
    keep_sft: bool = False
    simulated: tuple[Example, ...] = ()
    real: tuple[Example, ...] = ()  # Real and collected.
    held_out: tuple[Example, ...] = ()
    left_out: dict[str, int]  # Facilitator turns, by the reasons of `gcsd.study.collected`.

    @property
    def examples(self) -> tuple[Example, ...]:
        return (*self.simulated, *self.real)

    @property
    def usable_turns(self) -> int:
        return sum(len(example.targets) for example in self.examples)

    @property
    def languages(self) -> list[Language]:
        return sorted({example.session.language for example in self.examples})

    def replay(self) -> list[Example]:
        """Starter dialogues to mix into the second stage, so that a few ratings cannot wreck a model."""
        if not (self.real and self.settings.replay and self.settings.simulated_stage):
            return []
        languages = sorted({example.session.language for example in self.real})
        starter = [session for language in languages for session in starter_sessions(language, "train")]
        # Laying out the whole corpus would delay a small run that can use little of it.
        wanted = max(REPLAY_DIALOGUES, math.ceil(self.settings.replay * _turns(self.real)))
        drawn = random.Random(self.settings.seed).sample(starter, min(wanted, len(starter)))
        return [Example.whole(session) for session in drawn]

    def manifest(self, start: ModelSource) -> Manifest:
        """The shape of the model to train, before it has seen anything new."""
        asked = self.settings
        placement = None if asked.soft_prompt == "none" else asked.soft_prompt or "inline"
        sampling = (
            start.sampling if asked.temperature is None else start.sampling.replace(temperature=asked.temperature)
        )
        if start.manifest is None:
            layout, rank = Layout(soft_prompt=placement), asked.lora_rank or DEFAULT_RANK
            return Manifest(base=start.base, layout=layout, lora_rank=rank, sampling=sampling)
        other_placement = asked.soft_prompt and placement != start.layout.soft_prompt
        if other_placement or asked.lora_rank not in (None, start.manifest.lora_rank):
            raise GcsdError(
                f"{start.name} has another soft-prompt placement or LoRA rank, and keeps it. "
                f"To change them, start from its base: --model {start.base}"
            )
        return start.manifest.replace(parent=start.name, sampling=sampling)


def _split(examples: list[Example]) -> tuple[list[Example], list[Example], int]:
    """Train and dev examples, by whole dialogue, and the number of turns kept back for testing."""
    languages = {example.session.language for example in examples}

    def marks_of(split: str) -> frozenset[str]:
        starter = (
            s for language in languages for s in starter_sessions(language, "test" if split == "test" else "dev")
        )
        return all_marks([*starter, *(example.session for example in examples if example.session.split == split)])

    test, dev = marks_of("test"), marks_of("dev")
    usable = [example for example in examples if not was_seen(example.session, test)]
    unsplit = {example.session.family for example in usable if example.session.split is None}
    drawn = (
        {name for name in unsplit if zlib.crc32(name.encode()) % 10 == 0}
        if len(unsplit) >= ENOUGH_TO_HOLD_OUT
        else set()
    )
    train: list[Example] = []
    held_out: list[Example] = []
    for example in usable:
        is_dev = example.session.family in drawn or was_seen(example.session, dev)
        (held_out if is_dev else train).append(example)
    return train, held_out, _turns(examples) - _turns(usable)


def _turns(examples: Iterable[Example]) -> int:
    return sum(len(example.targets) for example in examples)


def make_recipe(request: Request) -> Recipe:
    """A recipe with no usable turn still says why the others were left out; starting it is refused."""
    try:
        settings = Settings.model_validate(PRESETS[request.preset] | request.changes)
    except ValidationError as error:
        raise GcsdError(f"Setting {describe(error)}") from error
    sessions = [session for path in request.files for session in read_sessions(path)]
    sessions += [session for language in request.starter for session in starter_sessions(language, "train")]
    examples = [Example.whole(session) for session in sessions]
    left_out: Counter[str] = Counter()
    if request.annotations:
        collected = read_collected(request.annotations, request.include_practice)
        wanted = [e for e in collected.examples if request.language in (None, e.session.language)]
        examples += wanted
        left_out += Counter(other_language=collected.usable - _turns(wanted))
        left_out += collected.left_out
    train, held_out, test_turns = _split([example for example in dict.fromkeys(examples) if example.targets])
    left_out += Counter(test=test_turns, dev=_turns(held_out))

    languages = sorted({example.session.language for example in train})
    model = request.model or (
        PAPER_BASE if request.preset == "paper" else default_model("yue" if "yue" in languages else "en")
    )
    held_out += [Example.whole(session) for language in languages for session in starter_sessions(language, "dev")]
    start = find_model(model)
    return Recipe(
        model=str(start.folder or start.base),
        preset=request.preset,
        settings=settings,
        keep_sft=request.keep_sft,
        simulated=tuple(e for e in train if e.session.source == "simulated" and settings.simulated_stage),
        real=tuple(e for e in train if e.session.source != "simulated"),
        held_out=tuple(e for e in dict.fromkeys(held_out) if not start.saw(e.session)),
        left_out=dict(left_out),
    )
