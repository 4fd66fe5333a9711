"""Training runs on disk, and running them as `gcsd train` subprocesses that outlive a page."""

import os
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from filelock import FileLock, Timeout

from gcsd.disk import make_private
from gcsd.home import annotations_dir, checkpoints_dir, home
from gcsd.model.checkpoint import find_model, new_checkpoint_folder
from gcsd.store.database import DATABASE_NAME, Database
from gcsd.store.deletions import all_traces, pending
from gcsd.store.run_folders import (
    PROCESS_FILE,
    RECIPE_FILE,
    RESULT_FILE,
    discard_run,
    run_process,
    runs_dir,
    runs_holding,
)
from gcsd.training.progress import Progress, Result
from gcsd.training.request import Recipe
from gcsd.wording import GcsdError

State = Literal["running", "stopping", "stopped", "failed", "finished"]


@dataclass(frozen=True)
class Status:
    state: State  # A stopped or failed run can be resumed.
    history: list[Progress]
    result: Result | None
    error: str | None  # For a failed run. None if it was killed and could say nothing.


class Run:
    """A run's working folder. It holds people's words, so it is kept apart from the checkpoint, which may be shared."""

    def __init__(self, name: str) -> None:
        if Path(name).name != name or name.startswith("."):
            raise GcsdError(f"There is no training run called {name}.", f"沒有名為 {name} 的訓練。")
        self.name = name
        self.folder = runs_dir() / name
        self.recipe_file = self.folder / RECIPE_FILE
        self.state_file = self.folder / "state.safetensors"
        self.before_file = self.folder / "before.json"
        self.progress_file = self.folder / "progress.jsonl"
        self.result_file = self.folder / RESULT_FILE
        self.error_file = self.folder / "error.txt"
        self.stop_file = self.folder / "stop"  # A file, since Windows has no polite signal.
        self._process_file = self.folder / PROCESS_FILE

    @classmethod
    def create(cls, name: str, recipe: Recipe) -> "Run":
        for wanted in (name, f"{name}-sft") if recipe.keep_sft else (name,):
            new_checkpoint_folder(wanted)
        if not recipe.usable_turns:
            raise GcsdError(
                "There is nothing to learn from yet. Rewrite some replies in your own words, rate good ones 4 or more, "
                "pick A/B winners, or import a transcript. Ten rewrites are enough to start.",
                "暫時未有可供學習的資料。請用自己的說話改寫一些回應、為好的回應評 4 分或以上、"
                "在比較模式選出較佳者，或匯入逐字稿。"
                "改寫十句已足以開始。",
            )
        recipe.manifest(find_model(recipe.model))
        run = cls(name)
        if run.state_file.exists() or run.is_running():
            raise GcsdError(
                f"A run called {name} is unfinished. Resume it (--resume), or choose another name.",
                f"名為 {name} 的訓練尚未完成。請繼續該訓練，或改用另一個名稱。",
            )
        run.discard()  # It never took a step, or its checkpoint has been removed.
        for folder in (checkpoints_dir(), runs_dir()):
            make_private(folder)
        run.folder.mkdir()
        run.recipe_file.write_text(recipe.model_dump_json(), encoding="utf-8")
        return run

    def recipe(self) -> Recipe:
        if not self.recipe_file.exists():
            raise GcsdError(f"There is no run called {self.name} to resume.", f"沒有名為 {self.name} 的訓練可以繼續。")
        return Recipe.model_validate_json(self.recipe_file.read_bytes())

    def claim(self, pid: int) -> None:
        self._process_file.write_text(f"{pid} {psutil.Process(pid).create_time()}", encoding="utf-8")

    def release(self) -> None:
        self._process_file.unlink(missing_ok=True)

    def is_running(self) -> bool:
        return run_process(self.folder) is not None

    def _check_not_deleted(self) -> None:
        """The app may have been killed before it could discard this run."""
        if (annotations_dir() / DATABASE_NAME).exists():
            with closing(Database(annotations_dir())) as db:
                traces = all_traces(pending(db, "in_folders"))
            if self.folder in runs_holding(runs_dir(), traces):
                raise GcsdError(
                    f"{self.name} holds a conversation that was deleted, so it cannot go on. Start a new run.",
                    f"{self.name} 載有已刪除的對話，不能繼續。請開始新的訓練。",
                )

    def lock(self) -> FileLock:
        self._check_not_deleted()
        lock = FileLock(self.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise GcsdError(f"The run {self.name} is already going.", f"訓練 {self.name} 已在進行。") from error
        return lock

    def start(self) -> None:
        """Start or resume in the background, at low priority so that the room stays usable."""
        with FileLock(runs_dir() / "starting.lock"):
            if busy := next((run for run in list_runs() if run.is_running()), None):
                raise GcsdError(
                    f"{busy.name} is still training. Wait for it, or stop it first.",
                    f"{busy.name} 仍在訓練。請等候完成，或先停止它。",
                )
            self.recipe()
            for leftover in (self.stop_file, self.error_file):
                leftover.unlink(missing_ok=True)
            command = [sys.executable, "-m", "gcsd", "train", f"--name={self.name}", "--resume"]
            package_parent = Path(__file__).parents[2]  # `-m` finds gcsd there even when it is not installed.
            environment = {**os.environ, "GCSD_HOME": str(home())}
            with (self.folder / "log.txt").open("ab") as log:
                child = psutil.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=package_parent, env=environment
                )
            child.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
            self.claim(child.pid)

    def stop(self) -> None:
        """It stops after the step in hand, and can be resumed."""
        self.stop_file.touch()

    def discard(self) -> None:
        discard_run(self.folder)

    def history(self) -> list[Progress]:
        if not self.progress_file.exists():
            return []
        whole_lines = self.progress_file.read_text(encoding="utf-8").split("\n")[:-1]
        return [Progress.model_validate_json(line) for line in whole_lines]

    def status(self) -> Status:
        running = self.is_running()  # Asked first: a run that ends meanwhile must not look killed.
        history = self.history()
        if self.result_file.exists():
            return Status("finished", history, Result.model_validate_json(self.result_file.read_bytes()), None)
        if running:
            return Status("stopping" if self.stop_file.exists() else "running", history, None, None)
        if self.error_file.exists():
            return Status("failed", history, None, self.error_file.read_text(encoding="utf-8"))
        return Status("stopped" if self.stop_file.exists() else "failed", history, None, None)


def list_runs() -> list[Run]:
    """The newest first."""
    recipes = sorted(runs_dir().glob(f"*/{RECIPE_FILE}"), key=lambda path: path.stat().st_mtime, reverse=True)
    return [Run(path.parent.name) for path in recipes]
