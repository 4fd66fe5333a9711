"""Choosing and loading the engine for a local model."""

from collections.abc import Callable, Sequence

import torch

from gcsd.dialogue.session import Session
from gcsd.facilitator.engines.local import LocalWriter
from gcsd.facilitator.engines.pytorch import TorchRunner
from gcsd.model.checkpoint import find_model
from gcsd.model.hub import local_folder
from gcsd.model.policy import load_group_embedding, load_merged
from gcsd.model.vocabulary import Vocabulary
from gcsd.wording import Text


def load_local(name: str, shots: Sequence[Session], progress: Callable[[Text], None]) -> LocalWriter:
    source = find_model(name)
    progress(Text("Loading the facilitator…", "正在載入主持……"))
    vocabulary = Vocabulary(local_folder(source.base))
    group = load_group_embedding(source, vocabulary)
    return LocalWriter(source, vocabulary, group, TorchRunner(load_merged(source, torch.float32)), shots)
