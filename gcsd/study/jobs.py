"""Slow work for the app, in a thread of its own: it outlives a reload, and stopping it never waits for a model."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gcsd import limits
from gcsd.wording import GcsdError, Text

FAILED = Text(
    "The facilitator could not answer. Try again or choose another. "
    "The details are in the window that started the app.",
    "主持未能回應。請再試一次，或改選另一位主持。詳情見啟動程式的視窗。",
)

log = logging.getLogger(__name__)


class Stopped(Exception):
    pass


class Job:
    def __init__(self) -> None:
        self.note: Text | None = None  # What it is doing, while there is no draft to show.
        self.draft = ""
        self.outcome: Text | None = None
        self.result: object = None
        self.error: Text | None = None
        self.ended = threading.Event()  # Finished, failed or stopped.
        self._keeping = threading.Lock()

    def tell(self, note: Text) -> None:
        self.note = note

    def stop(self) -> None:
        with self._keeping:
            self.ended.set()

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Around storing a result: once `stop` has returned, nothing more is stored."""
        with self._keeping:
            if self.ended.is_set():
                raise Stopped
            yield

    def _run(self, work: Callable[["Job"], None]) -> None:
        try:
            work(self)
        except Stopped:
            pass
        except GcsdError as error:
            self.error = error.text
        except Exception:
            log.exception("A job failed")
            self.error = FAILED
        finally:
            self.ended.set()


_jobs: dict[str, Job] = {}
_starting = threading.Lock()


def latest_job(key: str) -> Job | None:
    return _jobs.get(key)


def running_job(key: str) -> Job | None:
    job = _jobs.get(key)
    return job if job and not job.ended.is_set() else None


def collect_job(key: str) -> Job | None:
    """The job, if it has ended. It is given out once, so that its error is shown once."""
    with _starting:
        return _jobs.pop(key) if key in _jobs and _jobs[key].ended.is_set() else None


def check_idle(key: str) -> None:
    if running_job(key):
        raise GcsdError(
            "The facilitator is still answering. Wait, or press Stop.", "主持仍在回應。請稍候，或按「停止」。"
        )


def start_job(key: str, work: Callable[[Job], None]) -> Job:
    with _starting:
        check_idle(key)
        if sum(not job.ended.is_set() for job in _jobs.values()) >= limits.QUEUE_LENGTH:
            raise GcsdError("Too many people are waiting. Please try again shortly.", "等候的人太多，請稍後再試。")
        job = _jobs[key] = Job()
    threading.Thread(target=job._run, args=(work,), name="room", daemon=True).start()
    return job
