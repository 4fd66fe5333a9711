"""How long a recipe will take on this machine, before it starts."""

import time
from functools import cache

import torch

from gcsd.model.checkpoint import find_model
from gcsd.model.hub import cached_folder
from gcsd.model.kernels import fast_dtype
from gcsd.model.vocabulary import Vocabulary
from gcsd.training.request import Recipe
from gcsd.training.schedule import make_schedule

START_UP_SECONDS = 20
MATMUL_SHARE = 0.65  # A whole model runs at about this share of the speed of its matrix products.
MOST_CPU_BF16_GAIN = 4  # Products may gain more, but the rest of a step is no faster.


def _product_rate(device: str, dtype: torch.dtype) -> float:
    matrix = torch.ones(1024, 1024, device=device, dtype=dtype)
    seconds = []
    for _ in range(8):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return 2 * 1024**3 / min(seconds)


@cache
def _operations_per_second() -> float:
    if torch.cuda.is_available():
        return _product_rate("cuda", torch.float32)
    return min(_product_rate("cpu", fast_dtype()), MOST_CPU_BF16_GAIN * _product_rate("cpu", torch.float32))


def estimate_seconds(recipe: Recipe) -> float | None:
    """None until the base model has been downloaded."""
    start = find_model(recipe.model)
    folder = cached_folder(start.base)
    if folder is None:
        return None
    schedule = make_schedule(recipe, Vocabulary(folder), recipe.manifest(start).layout)
    # A token costs two operations per weight, and published weights take two bytes each.
    operations_per_token = sum(path.stat().st_size for path in folder.glob("*.safetensors"))
    return START_UP_SECONDS + schedule.cost * operations_per_token / (MATMUL_SHARE * _operations_per_second())
