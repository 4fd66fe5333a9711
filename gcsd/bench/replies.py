"""A facilitator's own replies in each language, against llama.cpp given as many tokens to read and write."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from statistics import fmean, median

import numpy as np
import torch

from gcsd.bench import llama
from gcsd.bench.measure import seconds
from gcsd.bench.options import Figures, Options
from gcsd.bench.serving import load, widened
from gcsd.bench.workload import long_talk
from gcsd.dialogue.session import Language, Session
from gcsd.dialogue.text import word_gap
from gcsd.engines.local import LocalWriter
from gcsd.facilitator import safety
from gcsd.facilitator.facilitator import Facilitator, turn_seed

PLAIN_REPLY = 40, 30  # Tokens read, and then tokens written one to a step.
STREAMED_FLOATS = 2**28  # Far more than any processor's cache holds.


@dataclass(frozen=True)
class Timed:
    first_sentence_s: float
    whole_reply_s: float
    request: llama.Request


def moments(writer: LocalWriter, language: Language, history: int) -> Iterator[Session]:
    """Consecutive turns that answer an elder, from where the talk is `history` tokens long."""
    talk = long_talk(history, language=language, cards=True)
    for index, turn in enumerate(talk.turns):
        session = talk.before(index)
        if turn.is_facilitator and session.waiting_turns() and len(writer.context(session).history().ids) >= history:
            yield session


def timed_reply(writer: LocalWriter, session: Session) -> Timed:
    """The elders' new lines have no head start. Every draft counts in the time, and only the last in the request."""
    history = session.before(len(session.turns) - len(session.waiting_turns()))
    writer.read_ahead(history)
    safety.forget_verdicts()
    start, replies = time.perf_counter(), Facilitator("bench", writer).stream(session, seed=turn_seed(0, session))
    shown = [(time.perf_counter() - start, reply) for reply in replies]
    words, (whole, reply) = writer.vocabulary, shown[-1]
    request = llama.Request(
        # A peer has no speaker tokens. Any other token takes it as long.
        [min(token, words.size - 1) for token in writer.context(session).prompt(reply.plan).ids],
        len(writer.context(history).history().ids),
        len(words.encode(f"{word_gap(session.language)}{reply.dialogue}\n")),
    )
    return Timed(next(when for when, reply in shown if reply.dialogue), whole, request)


def plain_reply(writer: LocalWriter, history: int) -> Figures:
    """With no guesses, checks or sampling: the yardstick for Quick, and the speed of decoding itself."""
    new, said = PLAIN_REPLY
    rows, memory = writer.runner.embed(np.arange(new)), writer.runner.new_memory()
    reading = median([seconds(partial(memory.read, rows, at, 1)) for at in range(0, history + new, new)][-3:])
    step = median(seconds(partial(memory.read, rows[:1], at, 1)) for at in range(history, history + said))
    floats = torch.ones(STREAMED_FLOATS)
    bandwidth = floats.nbytes / min(seconds(floats.sum) for _ in range(5))
    return {
        "whole_reply_s": reading + said * step,
        "read_tokens_per_s": new / reading,
        "written_tokens_per_s": 1 / step,
        "memory_gb_per_s": bandwidth / 1e9,
        "share_of_bandwidth": (sum(writer.memory.values()) + memory.size) / step / bandwidth,
    }


def _in_language(writer: LocalWriter, language: Language, options: Options, peers: dict[str, llama.Peer]) -> Figures:
    """A machine's speed drifts, so each peer takes each request just after us. Ratios are of total times."""
    ours: list[Timed] = []
    theirs: dict[str, list[float]] = {width: [] for width in peers}
    for session in islice(moments(writer, language, options.history), options.repeats):
        ours.append(timed_reply(writer, session))
        for width, peer in peers.items():
            theirs[width].append(peer.seconds(ours[-1].request))
    mean = fmean(timed.whole_reply_s for timed in ours)
    return {
        "replies": len(ours),
        "history_tokens": fmean(timed.request.cached for timed in ours),
        "new_tokens": fmean(len(timed.request.ids) - timed.request.cached for timed in ours),
        "reply_tokens": fmean(timed.request.reply_tokens for timed in ours),
        "first_sentence_s": median(timed.first_sentence_s for timed in ours),
        "whole_reply_s": mean,
        **{
            f"llama.cpp {width}": {
                "flash_attention": peers[width].flash,
                "whole_reply_s": fmean(times),
                "times_ours": fmean(times) / mean,
            }
            for width, times in theirs.items()
        },
    }


def reply(options: Options) -> Figures:
    writer = widened(load(options.model), options.history)
    languages: Sequence[Language] = (writer.source.manifest and writer.source.manifest.languages) or ["en"]
    warm_ups = [timed_reply(writer, next(moments(writer, language, options.history))) for language in languages]
    figures: Figures = {"engine": writer.engine, "plain": plain_reply(writer, options.history)}
    peers = {}
    if reason := llama.why_not(writer.source):
        figures["llama.cpp"] = {"skipped": reason}
    else:
        files = llama.gguf_files(writer.source.base)
        peers = {width: llama.fastest(path, writer.source, warm_ups[0].request) for width, path in files.items()}
    return figures | {language: _in_language(writer, language, options, peers) for language in languages}
