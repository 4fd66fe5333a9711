"""`python -m gcsd.facilitator.engines.onnx.export MODEL FOLDER`: merge, quantise, and measure what that cost.

It is a process of its own so that the app never holds the full-size model. Each line printed is a percentage.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from gcsd.facilitator.engines.onnx.graph import GraphBuilder
from gcsd.facilitator.engines.onnx.probes import CALIBRATION, CHECK
from gcsd.facilitator.engines.onnx.quantise import ROWS_AT_ONCE, channel_sizes
from gcsd.facilitator.engines.onnx.runner import GRAPH_FILE, TABLE_FILE, WEIGHTS_FILE, OnnxRunner
from gcsd.facilitator.engines.onnx.store import DIVERGENCE_FILE
from gcsd.model.checkpoint import ModelSource, find_model
from gcsd.model.context import Context
from gcsd.model.hub import local_folder
from gcsd.model.policy import load_group_embedding, load_merged
from gcsd.model.vocabulary import Vocabulary


def divergence(reference: Tensor, logits: Tensor) -> float:
    """KL(reference || logits) in nats, averaged over [positions, vocabulary]."""
    expected, found = reference.log_softmax(dim=-1), logits.log_softmax(dim=-1)
    return float((expected.exp() * (expected - found)).sum(dim=-1).mean())


def _widen_layers_while_they_run(model: PreTrainedModel) -> None:
    """32-bit arithmetic, which every processor does quickly, without the memory for a whole 32-bit model."""
    stored = model.dtype

    def widen(layer: nn.Module, *_: object) -> None:
        layer.float()

    def narrow(layer: nn.Module, *_: object) -> None:
        layer.to(stored)

    for layer in model.model.layers:
        layer.register_forward_pre_hook(widen)
        layer.register_forward_hook(narrow)


def _final_states(model: PreTrainedModel, embeddings: Tensor) -> Tensor:
    return model.model(inputs_embeds=embeddings[None], use_cache=False).last_hidden_state[0]


def _measure_inputs(model: PreTrainedModel, embeddings: Tensor) -> dict[nn.Module, Tensor]:
    sizes: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        sizes[layer] = channel_sizes(inputs[0][0])

    hooks = [part.register_forward_pre_hook(record) for part in model.modules() if isinstance(part, nn.Linear)]
    sizes[model.lm_head] = channel_sizes(_final_states(model, embeddings))
    for hook in hooks:
        hook.remove()
    return sizes


def _write(source: ModelSource, folder: Path, report: Callable[[int], None]) -> tuple[Tensor, Tensor]:
    """Gives the check's embeddings, and the logits that the original model has for them."""
    # A base is published in 16 bits; a merge is done in 32, and has that much memory in use already.
    model = load_merged(source, torch.float32 if source.manifest else torch.bfloat16).requires_grad_(False)
    _widen_layers_while_they_run(model)
    vocabulary = Vocabulary(local_folder(source.base))
    group = load_group_embedding(source, vocabulary)
    table = model.get_input_embeddings().weight
    probes = [Context(vocabulary, source.layout, session).history() for session in (CALIBRATION, CHECK)]
    calibration, check = (
        group(probe, lambda ids: table[ids].float()) if group else table[probe.ids].float() for probe in probes
    )
    report(15)
    input_sizes = _measure_inputs(model, calibration)
    states = _final_states(model, check)
    reference = torch.cat([states @ rows.float().T for rows in model.lm_head.weight.split(ROWS_AT_ONCE)], dim=1)

    np.save(folder / TABLE_FILE, table.half().numpy())
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        builder = GraphBuilder(model, input_sizes, weights)
        for number, layer in enumerate(model.model.layers):
            report(40 + 45 * number // len(model.model.layers))
            builder.add_layer(layer)
        (folder / GRAPH_FILE).write_bytes(builder.finish().SerializeToString())
    return check, reference[:, : vocabulary.size]


@torch.no_grad()
def export(source: ModelSource, folder: Path, report: Callable[[int], None] = lambda _: None) -> None:
    check, reference = _write(source, folder, report)
    report(90)
    logits = OnnxRunner(folder, torch.get_num_threads()).new_memory().read(check.numpy(), 0, len(check))
    measured = divergence(reference, torch.from_numpy(logits[:, : reference.shape[1]]))
    (folder / DIVERGENCE_FILE).write_text(str(measured), encoding="utf-8")


if __name__ == "__main__":
    export(find_model(sys.argv[1]), Path(sys.argv[2]), lambda percent: print(percent, flush=True))
