"""Models with random weights and the shape of a real one. They take as long, and need no download."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from gcsd.home import home
from gcsd.model.hub import local_folder

Shape = tuple[str, dict[str, Any]]

_QWEN = {"hidden_size": 2048, "num_attention_heads": 16, "vocab_size": 151_936, "tie_word_embeddings": True}
QWEN3_1_7B: Shape = (
    "qwen3-1.7b-shape",
    {**_QWEN, "model_type": "qwen3", "num_hidden_layers": 28, "intermediate_size": 6144, "num_key_value_heads": 8},
)
QWEN2_5_3B: Shape = (
    "qwen2.5-3b-shape",
    {**_QWEN, "model_type": "qwen2", "num_hidden_layers": 36, "intermediate_size": 11008, "num_key_value_heads": 2},
)


def random_base(shape: Shape, tokenizer_from: str) -> str:
    """Its folder, which is kept in the cache."""
    name, settings = shape
    folder = home() / "cache" / "bench" / name
    if not (folder / "tokenizer_config.json").exists():
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**settings), dtype=torch.bfloat16)
        model.save_pretrained(folder)
        AutoTokenizer.from_pretrained(local_folder(tokenizer_from)).save_pretrained(folder)
    return str(folder)
