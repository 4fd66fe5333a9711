"""The trainable facilitator: a frozen base, a LoRA adapter and the group embedding."""

from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, PreTrainedModel
from transformers.utils.logging import set_tqdm_hook

from gcsd.model.checkpoint import MANIFEST, WEIGHTS, Manifest, ModelSource, damaged
from gcsd.model.context import ModelInput
from gcsd.model.hub import local_folder
from gcsd.model.kernels import BLOCKWISE, LeanLora
from gcsd.model.soft_prompt import GroupEmbedding
from gcsd.model.vocabulary import SPEAKERS, Vocabulary

_GROUP = "group."

# Loading takes a second or two and needs no bar. The usual switch would also hide the hub's download bars.
set_tqdm_hook(lambda make_bar, args, options: make_bar(*args, **{**options, "disable": True}))


def load_base(base: str, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
    return AutoModelForCausalLM.from_pretrained(
        local_folder(base), dtype=dtype, use_safetensors=True, trust_remote_code=False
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


class Policy(nn.Module):
    def __init__(self, manifest: Manifest, dtype: torch.dtype = torch.float32) -> None:
        """A policy that has learned nothing yet."""
        super().__init__()
        self.manifest = manifest
        self.vocabulary = Vocabulary(local_folder(manifest.base))
        lora = LoraConfig(r=manifest.lora_rank, lora_alpha=2 * manifest.lora_rank, target_modules="all-linear")
        lora._register_custom_module({nn.Linear: LeanLora})
        base = load_base(manifest.base, dtype)
        if dtype == torch.bfloat16:
            base.set_attn_implementation(BLOCKWISE)
        self.lm = get_peft_model(base, lora)
        table = self.lm.get_input_embeddings().weight[: self.vocabulary.size]
        self.group = GroupEmbedding(self.vocabulary.size, table.shape[1], manifest.layout.soft_prompt is not None)
        with torch.no_grad():
            self.group.scale.copy_(table.float().square().mean().sqrt())
            for row, speaker in zip(self.group.speakers, SPEAKERS, strict=True):
                row.copy_(table[self.vocabulary.encode(f"[{speaker}]")].float().mean(dim=0))
        self.eval()  # Nothing here uses dropout: MRPO must score under the distribution that it sampled.

    @classmethod
    def load(cls, source: ModelSource, dtype: torch.dtype = torch.float32) -> "Policy":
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

    def logits(self, hidden: Tensor) -> Tensor:
        """[..., hidden] -> [..., vocabulary]. Some bases have more output rows than tokens."""
        return self.lm.get_output_embeddings()(hidden)[..., : self.vocabulary.size].float()


def load_merged(source: ModelSource, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
    """A plain transformers model for serving, with the adapter folded in."""
    if source.manifest is None:
        return load_base(source.base, dtype)
    return Policy.load(source).lm.merge_and_unload().to(dtype)
