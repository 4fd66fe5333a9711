"""How much memory it takes to prepare a model and to serve it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import gcsd
from gcsd.bench.measure import peak_memory, seconds
from gcsd.bench.options import Figures, Options
from gcsd.bench.serving import load
from gcsd.bench.trials import twin
from gcsd.bench.workload import full_window, long_talk
from gcsd.engines.onnx.export import export
from gcsd.engines.onnx.store import store_dir
from gcsd.engines.pool import POOL_BYTES
from gcsd.facilitator.facilitator import MEMORY_SHARE, Facilitator, load_facilitator
from gcsd.model.checkpoint import find_model

# The core never imports the interface, so a second process builds it and says how large it is.
INTERFACE = "import psutil, ui.main, ui.shell; ui.shell.build_app(); print(psutil.Process().memory_info().rss)"
ROUNDS = 2


def preparing(options: Options) -> Figures:
    store_dir().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=store_dir().parent) as folder, peak_memory() as peak:
        took = seconds(partial(export, find_model(options.model).base, Path(folder)))
    return {"preparing_s": took, "peak_gb": peak.gigabytes}


def serving(options: Options) -> Figures:
    with peak_memory() as peak:
        writer = load(options.model)
        for number in range(options.conversations):
            Facilitator("bench", writer).reply(full_window(writer, long_talk(120, number)), seed=0)
    root = Path(gcsd.__file__).parent.parent
    built = subprocess.run([sys.executable, "-c", INTERFACE], cwd=root, capture_output=True, text=True, check=True)
    return {
        "conversations": options.conversations,
        "still_cached": len(writer.pool.caches),
        "caches_gb": sum(cache.memory.size for cache in writer.pool.caches.values()) / 1e9,
        "facilitator_peak_gb": peak.gigabytes,
        "interface_gb": int(built.stdout.split()[-1]) / 1e9,
    }


def visitors(options: Options) -> Figures:
    """All at once, on the model and two copies of it, as after two retrains."""
    with twin(options.model) as second, twin(options.model) as third, peak_memory() as peak:
        names = (options.model, second, third)

        def visit(number: int) -> list[Facilitator]:
            talk, used = long_talk(20, number), []
            for index in [index for index, turn in enumerate(talk.turns) if turn.is_facilitator][1 : 1 + ROUNDS]:
                used.append(load_facilitator(names[number % len(names)]))
                used[-1].reply(talk.before(index), seed=0)
            return used

        with ThreadPoolExecutor(options.conversations) as threads:
            loaded = {facilitator for used in threads.map(visit, range(options.conversations)) for facilitator in used}
    return {
        "visitors": options.conversations,
        "loads": len(loaded),
        "peak_gb": peak.gigabytes,
        "budget_gb": (MEMORY_SHARE * psutil.virtual_memory().total + POOL_BYTES) / 1e9,
    }
