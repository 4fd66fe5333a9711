"""How far rounding moves a model from its 32-bit self."""

import numpy as np
import torch

from gcsd.bench import llama
from gcsd.bench.options import Figures, Options
from gcsd.bench.serving import load, widened
from gcsd.bench.workload import history_of
from gcsd.engines.local import READ_CHUNK, LocalWriter
from gcsd.engines.onnx.export import divergence
from gcsd.engines.pytorch import TorchRunner
from gcsd.engines.runner import Floats, Runner
from gcsd.model.policy import load_merged


def _logits(runner: Runner, embeddings: Floats) -> Floats:
    memory, starts = runner.new_memory(), range(0, len(embeddings), READ_CHUNK)
    chunks = ((start, embeddings[start : start + READ_CHUNK]) for start in starts)
    return np.concatenate([memory.read(chunk, start, len(chunk)) for start, chunk in chunks])


def _original(writer: LocalWriter, embeddings: Floats) -> Floats:
    return _logits(TorchRunner(load_merged(writer.source)), embeddings)[:, : writer.vocabulary.size]


def _against(original: Floats, rounded: Floats) -> Figures:
    reference, logits = torch.from_numpy(original), torch.from_numpy(rounded[:, : original.shape[1]])
    same = float((reference.argmax(dim=-1) == logits.argmax(dim=-1)).float().mean())
    return {"kl_to_fp32": divergence(reference, logits), "same_top_token": same, "positions": len(original)}


def _base_alone(base: str, ids: list[int]) -> Figures:
    """llama.cpp has no speaker tokens or soft prompts, so the two engines are compared on the base."""
    writer = load(base)
    if reason := llama.why_not(writer.source):
        return {"skipped": reason}
    embeddings = writer.runner.embed(np.array(ids))
    original = _original(writer, embeddings)
    theirs = {
        f"llama.cpp {w}": _against(original, llama.logits(file, ids)) for w, file in llama.gguf_files(base).items()
    }
    return {"ours": _against(original, _logits(writer.runner, embeddings)), **theirs}


def accuracy(options: Options) -> Figures:
    writer = widened(load(options.model), options.history)
    history = history_of(writer, options.history)
    laid_out = writer.context(history).history()
    replies = [said for said in laid_out.utterances if history.turns[said.turn].is_facilitator]
    places = [place for said in replies for place in range(said.start - 1, said.end)]
    embeddings, words = writer.embed(laid_out).embeddings, [i for i in laid_out.ids if i < writer.vocabulary.size]
    figures = _against(_original(writer, embeddings)[places], _logits(writer.runner, embeddings)[places])
    return {"engine": writer.engine, **figures, "base alone": _base_alone(writer.source.base, words)}
