"""How long a clinician waits through a long talk."""

import time
from contextlib import closing
from dataclasses import replace
from statistics import fmean, median

import numpy as np

from gcsd.bench import llama
from gcsd.bench.measure import peak_memory, reply_figures, seconds
from gcsd.bench.options import Figures, Options
from gcsd.bench.shapes import QWEN3_1_7B, random_base
from gcsd.bench.workload import (
    Case,
    ScriptedWriter,
    history_and_cases,
    long_talk,
    override_for,
)
from gcsd.dialogue.session import Session
from gcsd.engines.loading import load_local
from gcsd.engines.local import LocalWriter
from gcsd.facilitator import safety
from gcsd.facilitator.facilitator import Facilitator
from gcsd.wording import notice


def load(name: str) -> LocalWriter:
    safety.prepare()
    return load_local(name, (), lambda text: notice(text.en))


def widened(writer: LocalWriter, tokens: int) -> LocalWriter:
    """With a window wide enough that the workload's history is all there."""
    if manifest := writer.source.manifest:
        wider = manifest.replace(layout=manifest.layout.replace(history_tokens=2 * max(tokens, 256)))
        writer.source = replace(writer.source, manifest=wider)
    return writer


def time_replies(writer: ScriptedWriter, history: Session, cases: list[Case]) -> Figures:
    facilitator, runs = Facilitator("bench", writer), []
    for case in cases:
        writer.read_ahead(history)  # Cuts the cache back to the history: the new line has no head start.
        writer.rehearse(case.reply)
        safety.forget_verdicts()
        start = time.perf_counter()
        facilitator.reply(case.session, case.override, seed=0)
        runs.append((start, [*writer.moments[:-1], time.perf_counter()]))
    return reply_figures(runs)


def _spread(waits: dict[int, float]) -> Figures:
    times = list(waits.values())
    figures = {"median_s": median(times), "p95_s": float(np.percentile(times, 95)), "longest_s": max(times)}
    last = max(waits)
    early, late = (
        [w for turn, w in waits.items() if low <= turn <= high] for low, high in ((40, 90), (last - 49, last))
    )
    if min(waits) <= 40 and last >= 140:
        figures |= {
            "late_over_early_mean": fmean(late) / fmean(early),
            "late_over_early_median": median(late) / median(early),
        }
    return figures


def first_sentences(writer: LocalWriter, talk: Session, start: int = 0) -> Figures:
    """Every facilitator turn from `start` on is asked for, and stopped at its first visible sentence.

    The talk then goes on with the corpus's own reply, which has to be read like any other line.
    """
    facilitator = Facilitator("bench", writer)
    typing: dict[int, float] = {}
    unprepared: dict[int, float] = {}
    last_reply, window_starts = start - 1, set()
    writer.read_ahead(talk.before(start))
    for index, turn in enumerate(talk.turns):
        if index < start or not turn.is_facilitator:
            continue
        session, override = talk.before(index), None
        if isinstance(writer, ScriptedWriter):
            writer.rehearse(turn.dialogue)
            override = override_for(turn)
        safety.forget_verdicts()  # A long talk plays each meeting more than once.
        began = time.perf_counter()
        writer.read_ahead(talk.before(last_reply + 1))
        asked = time.perf_counter()
        with closing(facilitator.stream(session, override, seed=index)) as replies:  # type: ignore[type-var]
            next(shown for shown in replies if shown.dialogue)
            typing[index + 1], unprepared[index + 1] = time.perf_counter() - asked, time.perf_counter() - began
        last_reply = index
        window_starts |= {said.turn for said in writer.context(session).history().utterances[:1]}
    return {
        "turns": len(talk.turns) - start,
        "replies": len(typing),
        "rebuilds": len(window_starts) - 1,
        "first sentence, no head start": _spread(unprepared),
        "first sentence, reading ahead after each reply": _spread(typing),
    }


def turns(options: Options) -> Figures:
    return first_sentences(load(options.model), long_talk(options.turns))


def large(options: Options) -> Figures:
    base = random_base(QWEN3_1_7B, options.train_model)
    with peak_memory() as peak:
        writer = ScriptedWriter(load(base))
        history, cases = history_and_cases(writer, options.history, min(options.repeats, 2))
        reading = seconds(lambda: writer.read_ahead(history))
        whole = time_replies(writer, history, cases)
        start = len(history.turns)
        consecutive = first_sentences(writer, long_talk(start + options.large_turns), start)
    ours = {"engine": writer.engine, **whole, "reading_the_history_s": reading, "peak_gb": peak.gigabytes}
    return {"history_tokens": len(writer.context(history).history().ids), "ours": ours, **consecutive}


def prepare(options: Options) -> Figures:
    """Everything that is made once and not timed."""
    writer = load(options.model)
    if not llama.why_not(writer.source):
        llama.gguf_files(writer.source.base)
    return {"engine": writer.engine, "large_engine": load(random_base(QWEN3_1_7B, options.train_model)).engine}
