"""Checkpoints that are trained only to be measured."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from gcsd.disk import remove_tree
from gcsd.home import checkpoints_dir
from gcsd.training.request import Recipe
from gcsd.training.runs import Run
from gcsd.training.trainer import make_accelerator, train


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
