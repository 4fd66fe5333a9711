"""Checkpoints that are made only to be measured."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gcsd.disk import remove_tree
from gcsd.home import checkpoints_dir
from gcsd.model.checkpoint import find_model
from gcsd.training.request import Recipe
from gcsd.training.runs import Run
from gcsd.training.trainer import make_accelerator, train
from gcsd.wording import GcsdError


@contextmanager
def trial(recipe: Recipe) -> Iterator[Run]:
    """A finished run. It and its checkpoints are removed afterwards."""
    run = Run.create(f"trial-{secrets.token_hex(4)}", recipe)
    try:
        train(run, make_accelerator())
        yield run
    finally:
        run.discard()
        for folder in checkpoints_dir().glob(f"{run.name}*"):
            remove_tree(folder)


@contextmanager
def twin(model: str) -> Iterator[str]:
    """A copy of a checkpoint, by its path."""
    if (folder := find_model(model).folder) is None:
        raise GcsdError(f"This part needs a checkpoint, and {model} is a base model.")
    with TemporaryDirectory() as parent:
        yield str(shutil.copytree(folder, Path(parent) / "twin"))
