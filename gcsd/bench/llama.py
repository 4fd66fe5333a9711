"""The base model in llama.cpp, at the 4 bits that its users pick."""

import json
import time
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gcsd.engines.onnx.store import export_folder
from gcsd.engines.runner import Floats
from gcsd.home import home
from gcsd.model.checkpoint import ModelSource
from gcsd.model.hub import local_folder
from gcsd.model.policy import load_base
from gcsd.wording import GcsdError

WIDTHS = ("Q4_0", "Q4_K_M")
FAMILIES = ("llama", "smollm3")
SETTLE_SECONDS = 0.1  # For one engine's threads to fall asleep before the other is timed.


@dataclass(frozen=True)
class Request:
    ids: list[int]
    cached: int  # How many of them are history.
    reply_tokens: int  # With the one that ends it.


def why_not(source: ModelSource) -> str | None:
    if not (find_spec("llama_cpp") and find_spec("gguf")):
        return "llama-cpp-python and gguf are not installed"
    config = json.loads((local_folder(source.base) / "config.json").read_bytes())
    return None if config["model_type"] in FAMILIES else "only SmolLM2, SmolLM3 and their like are converted"


def _write_in_16_bits(base: str, path: Path) -> None:
    """With no tokenizer, since it is given ids. A merged adapter would change the weights, but not the time."""
    import gguf

    model = load_base(base, "auto")
    config, head_size = model.config, model.model.layers[0].self_attn.head_dim
    writer = gguf.GGUFWriter(path, config.model_type, use_temp_file=True)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbouring rows, not halves.
            weight = weight.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
        stored = weight.float() if weight.ndim == 1 else weight.half()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def gguf_files(base: str) -> dict[str, Path]:
    """By width, as llama.cpp's own quantiser makes them. They are kept in the cache."""
    import llama_cpp

    whole = home() / "cache" / "bench" / f"{export_folder(base).name}.gguf"
    paths = {width: whole.with_suffix(f".{width}.gguf") for width in WIDTHS}
    if all(path.exists() for path in paths.values()):
        return paths
    whole.parent.mkdir(parents=True, exist_ok=True)
    _write_in_16_bits(base, whole)
    for width, path in paths.items():
        options, partial = llama_cpp.llama_model_quantize_default_params(), path.with_suffix(".partial")
        options.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{width}")
        if llama_cpp.llama_model_quantize(bytes(whole), bytes(partial), options):
            raise GcsdError(f"llama.cpp could not round {base} to {width}.")
        partial.replace(path)
    whole.unlink()
    return paths


def _open(path: Path, room: int, **options: bool) -> Any:
    from llama_cpp import Llama

    threads = torch.get_num_threads()
    return Llama(str(path), n_ctx=room, n_threads=threads, n_threads_batch=threads, verbose=False, **options)


def logits(path: Path, ids: list[int]) -> Floats:
    """[tokens, vocabulary]"""
    model = _open(path, len(ids), logits_all=True)
    model.eval(ids)
    return np.array(model.scores[: len(ids)])


class Peer:
    """Its history is read once. What a cache holds makes no difference to the time, only how much."""

    def __init__(self, path: Path, source: ModelSource, flash: bool) -> None:
        self.flash, self._sampling = flash, source.sampling
        self._model = _open(path, 2 * source.layout.history_tokens, flash_attn=flash)

    def seconds(self, request: Request) -> float:
        model = self._model
        model.n_tokens = min(model.n_tokens, request.cached)
        model.eval(request.ids[model.n_tokens : request.cached])
        time.sleep(SETTLE_SECONDS)
        start, new = time.perf_counter(), request.ids[request.cached :]
        tokens = model.generate(new, reset=False, temp=self._sampling.temperature, top_p=self._sampling.top_p)
        list(islice(tokens, request.reply_tokens))
        took = time.perf_counter() - start
        time.sleep(SETTLE_SECONDS)
        return took


def fastest(path: Path, source: ModelSource, request: Request) -> Peer:
    """Either of its two ways of attending may be the faster."""
    peers = (Peer(path, source, flash) for flash in (False, True))
    return min(peers, key=lambda peer: min(peer.seconds(request) for _ in range(2)))
