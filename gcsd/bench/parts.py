"""Running the parts. Each has a process of its own, so that none inherits another's memory or warm caches."""

import json
import os
import platform
import re
import subprocess
import sys
import time
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name

import psutil

from gcsd.bench.options import Figures, Options
from gcsd.training.process import let_idle_threads_sleep
from gcsd.wording import GcsdError

PARTS = {
    "reply": "gcsd.bench.replies:reply",
    "accuracy": "gcsd.bench.accuracy:accuracy",
    "states": "gcsd.bench.states:states",
    "turns": "gcsd.bench.serving:turns",
    "memory": "gcsd.bench.memory:serving",
    "visitors": "gcsd.bench.memory:visitors",
    "preparing": "gcsd.bench.memory:preparing",
    "large": "gcsd.bench.serving:large",
    "sft": "gcsd.bench.training:sft",
    "peft": "gcsd.bench.plain_peft:against_peft",
    "quick": "gcsd.bench.quick:quick",
    "mrpo": "gcsd.bench.training:mrpo",
    "next_item": "gcsd.bench.studies:next_item",
    "storing": "gcsd.bench.studies:storing",
    "gpu": "gcsd.bench.gpu:gpu",
}
TRAINING = {PARTS[name] for name in ("sft", "peft", "quick", "mrpo")}
PREPARE = "gcsd.bench.serving:prepare"
LIBRARIES = ("torch", "transformers", "onnxruntime", "llama_cpp_python", "trl")


def hardware() -> Figures:
    processor, versions = platform.processor(), {}
    with suppress(OSError, IndexError):  # Linux names its processor only here.
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))[0]
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return {
        "processor": processor,
        "cores": psutil.cpu_count(logical=False),
        "threads": os.environ.get("OMP_NUM_THREADS", "all"),
        "memory_gb": psutil.virtual_memory().total / 1e9,
        "busy_percent_before": psutil.cpu_percent(interval=0.5),
        "system": platform.system(),
        "versions": versions,
    }


def run_part(part: str, options: Options) -> Figures:
    """A broken peer, or too little memory, costs only its own part."""
    start = time.perf_counter()
    command = [sys.executable, "-m", __name__, part, json.dumps(asdict(options))]
    child = subprocess.run(command, stdout=subprocess.PIPE)
    figures = (
        {"failed": f"exit status {child.returncode}"} if child.returncode else json.loads(child.stdout.splitlines()[-1])
    )
    return figures | {"took_s": time.perf_counter() - start}


def _answer(part: str, options: Options) -> Figures:
    if part in TRAINING:
        let_idle_threads_sleep()
    try:
        with redirect_stdout(sys.stderr):  # Peers print their logs.
            return resolve_name(part)(options)
    except GcsdError as error:
        return {"failed": str(error)}


if __name__ == "__main__":
    print(json.dumps(_answer(sys.argv[1], Options(**json.loads(sys.argv[2])))))
