"""The trainable facilitator: a frozen base, a LoRA adapter and the group embedding."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.utils.logging import set_tqdm_hook

from gcsd.model.checkpoint import MANIFEST, WEIGHTS, Manifest, ModelSource, damaged
from gcsd.model.hub import local_folder, read_model
from gcsd.model.inputs import ModelInput
from gcsd.model.kernels import BLOCKWISE, LeanLora
from gcsd.model.soft_prompt import GroupEmbedding
from gcsd.model.vocabulary import SPEAKERS, Vocabulary
from gcsd.wording import GcsdError

_GROUP = "group."
LORA_SCALE = 2
SCALE_ROWS = 1000  # Enough to know the size of the base's embeddings without reading them all.
Precision = torch.dtype | Literal["auto"]

# Loading takes a second or two and needs no bar. The usual switch would also hide the hub's download bars.
set_tqdm_hook(lambda make_bar, args, options: make_bar(*args, **{**options, "disable": True}))


def load_base(base: str, dtype: Precision = torch.float32) -> PreTrainedModel:
    """With "auto", the weights stay as they are stored, and take no memory until they are used."""
    return read_model(AutoModelForCausalLM, local_folder(base), dtype=dtype)


def _check_output_layer(base: PreTrainedModel) -> None:
    """`Policy.logits` applies the output layer alone. A model that then scales or caps would train wrongly."""
    config = base.config.get_text_config()
    for setting in ("logits_scaling", "logit_scale", "final_logit_softcapping", "dim_model_base", "lm_head_multiplier"):
        if getattr(config, setting, None) not in (None, 1):
            raise GcsdError(
                f"A {config.model_type} model cannot be trained here, since it changes its logits ({setting}). "
                "Choose a Llama, SmolLM or Qwen base.",
                f"未能訓練 {config.model_type} 模型（{setting}）。請改用 Llama、SmolLM 或 Qwen 基礎模型。",
            )


def _read_weights(folder: Path) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The adapter's weights and the group embedding's."""
    try:
        weights = load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise damaged(folder, f"{WEIGHTS} cannot be read") from error
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise damaged(folder, f"{WEIGHTS} holds values that are not numbers")
    group = {name.removeprefix(_GROUP): weights.pop(name) for name in list(weights) if name.startswith(_GROUP)}
    return weights, group


def load_group_embedding(source: ModelSource, vocabulary: Vocabulary) -> GroupEmbedding | None:
    """All that serving needs of a checkpoint besides its merged model. None for a prompted base."""
    if source.folder is None:
        return None
    _, weights = _read_weights(source.folder)
    try:
        group = GroupEmbedding(vocabulary.size, weights["speakers"].shape[1], source.layout.soft_prompt is not None)
        group.load_state_dict(weights)
    except (KeyError, RuntimeError) as error:
        raise damaged(source.folder, f"{WEIGHTS} does not match {MANIFEST}") from error
    return group


def load_adapter(source: ModelSource) -> dict[str, tuple[np.ndarray, np.ndarray]] | None:
    """[rank, inputs] and [outputs, rank], scaled, by a name such as `3.mlp.up_proj`. None for a prompted base."""
    if source.folder is None:
        return None
    weights = {
        name.partition(".layers.")[2]: weight.float() for name, weight in _read_weights(source.folder)[0].items()
    }
    names = {name.partition(".lora_")[0] for name in weights}
    return {
        name: (weights[f"{name}.lora_A.weight"].numpy(), LORA_SCALE * weights[f"{name}.lora_B.weight"].numpy())
        for name in names
    }


def _forks(model_input: ModelInput, embeddings: Tensor) -> dict[str, Tensor]:
    """The positions and the mask under which each aside is read as if it alone followed its prompt."""
    size = len(embeddings)
    positions = torch.arange(size, device=embeddings.device)
    mask = embeddings.new_full((size, size), -torch.inf).triu(1)  # [reader, read]
    for aside in model_input.asides:
        rows = slice(aside.rows.start, aside.rows.stop)
        positions[rows] -= aside.start - aside.fork
        mask[rows, aside.fork : aside.start] = -torch.inf
    return {"position_ids": positions[None], "attention_mask": mask[None, None]}


class Policy(nn.Module):
    def __init__(self, manifest: Manifest, dtype: Precision = torch.float32) -> None:
        """A policy that has learned nothing yet."""
        super().__init__()
        self.manifest = manifest
        self.vocabulary = Vocabulary(local_folder(manifest.base))
        lora = LoraConfig(r=manifest.lora_rank, lora_alpha=LORA_SCALE * manifest.lora_rank, target_modules="all-linear")
        lora._register_custom_module({nn.Linear: LeanLora})  # peft has no public way to do this yet.
        base = load_base(manifest.base, dtype)
        _check_output_layer(base)
        if dtype == torch.bfloat16:
            base.set_attn_implementation(BLOCKWISE)
        self.lm = get_peft_model(base, lora)
        table = self.lm.get_input_embeddings().weight[: self.vocabulary.size]
        self.group = GroupEmbedding(self.vocabulary.size, table.shape[1], manifest.layout.soft_prompt is not None)
        with torch.no_grad():
            self.group.scale.copy_(table[:: max(1, len(table) // SCALE_ROWS)].float().square().mean().sqrt())
            for row, speaker in zip(self.group.speakers, SPEAKERS, strict=True):
                row.copy_(table[self.vocabulary.encode(f"[{speaker}]")].float().mean(dim=0))
        self.eval()  # Nothing here uses dropout: MRPO must score under the distribution that it sampled.

    @classmethod
    def load(cls, source: ModelSource, dtype: Precision = torch.float32) -> "Policy":
        assert source.folder and source.manifest
        adapter, group = _read_weights(source.folder)
        policy = cls(source.manifest, dtype)
        mismatch = damaged(source.folder, f"{WEIGHTS} does not fit {source.base}")
        if adapter.keys() != policy._adapter_weights().keys():
            raise mismatch
        try:
            set_peft_model_state_dict(policy.lm, adapter)
            policy.group.load_state_dict(group)
        except RuntimeError as error:
            raise mismatch from error
        return policy

    def _adapter_weights(self) -> dict[str, Tensor]:
        return get_peft_model_state_dict(self.lm, save_embedding_layers=False)

    def _weights(self) -> dict[str, Tensor]:
        return self._adapter_weights() | self.group.state_dict(prefix=_GROUP)

    def round_for_saving(self) -> None:
        """Checkpoints hold 16-bit weights. Rounding first makes the model measured the model saved."""
        for weight in self._weights().values():
            weight.copy_(weight.half())

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file({name: weight.half().cpu() for name, weight in self._weights().items()}, folder / WEIGHTS)
        (folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=1), encoding="utf-8")

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def recompute_activations(self, recompute: bool) -> None:
        """Trades about a third more time for most of training's memory."""
        if recompute and not self.decoder.is_activation_checkpointing:
            self.decoder.activation_checkpointing_enable()
        for layer in self.decoder.layers:
            layer.training = recompute  # Only the layer itself, so that dropout inside it stays off.

    @property
    def decoder(self) -> PreTrainedModel:
        return self.lm.get_base_model().get_decoder()

    def embed(self, model_input: ModelInput) -> Tensor:
        """[tokens, hidden]"""
        return self.group(model_input, self.lm.get_input_embeddings())

    def read(self, model_input: ModelInput) -> Tensor:
        """The last layer's states: [tokens, hidden]."""
        embeddings = self.embed(model_input)
        forks = _forks(model_input, embeddings) if model_input.asides else {}
        return self.decoder(inputs_embeds=embeddings[None], use_cache=False, **forks).last_hidden_state[0]

    def train_upper_layers(self, count: int) -> int:
        """Freezes all below them, so that no gradient goes further down. Returns the first that is trained."""
        first = max(0, len(self.decoder.layers) - count)
        if first:
            self.decoder.layers[:first].requires_grad_(False)
            self.group.requires_grad_(False)
        return first

    def logits(self, hidden: Tensor) -> Tensor:
        """[..., hidden] -> [..., vocabulary]. Some bases have more output rows than tokens."""
        return self.lm.get_output_embeddings()(hidden)[..., : self.vocabulary.size].float()


def load_merged(source: ModelSource, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
    """A plain transformers model for serving, with the adapter folded in."""
    if source.manifest is None:
        return load_base(source.base, dtype)
    return Policy.load(source).lm.merge_and_unload().to(dtype)
