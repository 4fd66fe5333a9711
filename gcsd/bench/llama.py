"""The same replies from transformers and from llama.cpp, each driven as its own users would."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import median

import torch

from gcsd.bench.measure import reply_figures
from gcsd.bench.options import Figures
from gcsd.engines.onnx.store import export_folder
from gcsd.home import home
from gcsd.model.checkpoint import ModelSource
from gcsd.model.hub import local_folder
from gcsd.model.policy import load_base

ROUNDS = 3
SETTLE_SECONDS = 0.1  # For one engine's threads to fall asleep before the other is timed.


@dataclass(frozen=True)
class Request:
    ids: list[int]
    cached: int  # How many of them are history.
    reply_tokens: int


class _Moments(list[float]):
    """A streamer for `generate`."""

    def put(self, _: object = None) -> None:
        self.append(time.perf_counter())

    end = put


def transformers_rereading(source: ModelSource, request: Request) -> Figures:
    """Once for each width, since it is slow. Without bf16 instructions, fp32 is the faster."""
    figures = {}
    for name, dtype in (("bf16", torch.bfloat16), ("fp32", torch.float32)):
        model = load_base(source.base, dtype)  # A merged adapter would change the weights, but not the time.
        for ids, length in ((request.ids[:8], 2), (request.ids, request.reply_tokens + 1)):
            moments, start = _Moments(), time.perf_counter()
            model.generate(
                torch.tensor([ids]),
                attention_mask=torch.ones(1, len(ids), dtype=torch.long),
                do_sample=True,
                temperature=source.sampling.temperature or 1.0,
                top_p=source.sampling.top_p,
                min_new_tokens=length,
                max_new_tokens=length,
                streamer=moments,
            )
        # The first moment is the prompt's, and the last token stands for the end of the turn.
        figures[f"transformers {name}, rereading"] = reply_figures([(start, moments[1:-1])])
    return figures


def gguf_file(source: ModelSource) -> Path:
    """The base in llama.cpp's Q8_0, kept in the cache."""
    import gguf

    path = home() / "cache" / "bench" / f"{export_folder(source.base).name}.gguf"
    if path.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    model = load_base(source.base)
    config = model.config
    writer = gguf.GGUFWriter(path.with_suffix(".partial"), "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    pieces = json.loads((local_folder(source.base) / "tokenizer.json").read_bytes())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(pieces["vocab"], key=pieces["vocab"].get))
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in pieces["merges"]])
    writer.add_eos_token_id(config.eos_token_id)
    names, q8 = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, parameter in model.named_parameters():
        weight = parameter.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbouring rows, not halves.
            weight = weight.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        known_as = names.get_name(name, try_suffixes=[".weight"])
        if weight.ndim == 1:
            writer.add_tensor(known_as, weight.numpy())
        else:
            writer.add_tensor(known_as, gguf.quantize(weight.numpy(), q8), raw_dtype=q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path.with_suffix(".partial").replace(path)


def why_not_llama_cpp(source: ModelSource) -> str | None:
    if not (find_spec("llama_cpp") and find_spec("gguf")):
        return "llama-cpp-python and gguf are not installed"
    config = json.loads((local_folder(source.base) / "config.json").read_bytes())
    return None if config["model_type"] == "llama" else "only SmolLM2 and its like are converted"


def llama_cpp(source: ModelSource, requests: list[Request], our_seconds: Callable[[int], float]) -> Figures:
    """With its history cached, and both of its ways of attending, since either may be the faster.

    A machine's speed drifts by more than the two engines differ, so `our_seconds` times each request just before it.
    """
    if reason := why_not_llama_cpp(source):
        return {"llama.cpp Q8_0": {"skipped": reason}}
    from llama_cpp import Llama

    figures, threads = {}, torch.get_num_threads()
    room = max(len(request.ids) + request.reply_tokens for request in requests) + 8
    for name, flash in (("llama.cpp Q8_0", False), ("llama.cpp Q8_0, flash attention", True)):
        model = Llama(
            str(gguf_file(source)),
            n_ctx=room,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=flash,
            verbose=False,
        )
        began = time.perf_counter()
        model.eval(requests[0].ids[: requests[0].cached])
        reading, runs, ours = time.perf_counter() - began, [], []
        for number, request in [(0, requests[0]), *[*enumerate(requests)] * ROUNDS]:
            time.sleep(SETTLE_SECONDS)
            ours.append(our_seconds(number))
            time.sleep(SETTLE_SECONDS)
            model.n_tokens = request.cached
            start = time.perf_counter()
            tokens = model.generate(
                request.ids[request.cached :],
                reset=False,
                temp=source.sampling.temperature,
                top_p=source.sampling.top_p,
            )
            runs.append((start, [time.perf_counter() for _ in islice(tokens, request.reply_tokens + 1)]))
        figures[name] = {
            **reply_figures(runs[1:]),
            "reading_the_history_s": reading,
            "ours_in_turn_s": median(ours[1:]),
        }
        model.close()
    return figures
