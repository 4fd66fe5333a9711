"""Clocks and memory."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median

import psutil

from gcsd.bench.options import Figures


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def reply_figures(runs: Iterable[tuple[float, list[float]]]) -> Figures:
    """Medians. A run is when it was asked for, then when each token came and when the reply was complete."""
    times = [[moment - start for moment in moments] for start, moments in runs]
    return {
        "first_token_s": median(run[0] for run in times),
        "tokens_per_s": median((len(run) - 1) / (run[-1] - run[0]) for run in times),
        "whole_reply_s": median(run[-1] for run in times),
        "runs": len(times),
    }


@dataclass
class Peak:
    gigabytes: float = 0.0


@contextmanager
def peak_memory() -> Iterator[Peak]:
    """This process's resident memory, looked at 20 times a second."""
    peak, done, process = Peak(), threading.Event(), psutil.Process()

    def look() -> None:
        peak.gigabytes = max(peak.gigabytes, process.memory_info().rss / 1e9)

    def watch() -> None:
        while not done.wait(0.05):
            look()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()
        look()
