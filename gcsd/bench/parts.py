"""Running the parts. Each has a process of its own, so that none inherits another's memory or warm caches."""

import multiprocessing
import os
import platform
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout, suppress
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name

import psutil

from gcsd.bench.options import Figures, Options
from gcsd.wording import GcsdError

PARTS = {
    "reply": "gcsd.bench.serving:reply",
    "accuracy": "gcsd.bench.serving:accuracy",
    "turns": "gcsd.bench.serving:turns",
    "memory": "gcsd.bench.serving:memory",
    "large": "gcsd.bench.serving:large",
    "sft": "gcsd.bench.training:sft",
    "mrpo": "gcsd.bench.training:mrpo",
    "next_item": "gcsd.bench.studies:next_item",
    "gpu": "gcsd.bench.gpu:gpu",
}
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


def _in_child(part: str, options: Options) -> Figures:
    with redirect_stdout(sys.stderr):  # Peers print their logs.
        return resolve_name(part)(options)


def run_part(part: str, options: Options) -> Figures:
    start = time.perf_counter()
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as child:
        try:
            figures = child.submit(_in_child, part, options).result()
        except GcsdError:
            raise
        except Exception as error:  # A broken peer, or too little memory, should not cost the other parts.
            figures = {"failed": f"{type(error).__name__}: {error}"}
    return figures | {"took_s": time.perf_counter() - start}
