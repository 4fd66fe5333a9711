"""Every setting of a training run, and the presets."""

from typing import Literal

from pydantic import ConfigDict, Field

from gcsd.dialogue.session import Frozen
from gcsd.model.layout import Placement

Contrast = Literal["dpo", "kto", "orpo", "winners"]


class TrainingSettings(Frozen):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, description="seed for every random choice")
    # A run that continues from a checkpoint keeps that checkpoint's shape, and refuses another.
    soft_prompt: Placement | Literal["none"] | None = Field(
        default=None, description="inline (default), prefix or none"
    )
    frame: Literal["script", "chat"] | None = Field(
        default=None, description="script (default), or chat: the base's own template, with no board or cards"
    )
    lora_rank: int | None = Field(default=None, gt=0, description="rank of the adapter (default 8)")

    simulated_stage: bool = Field(default=True, description="train on simulated dialogues first")
    epochs: int = Field(default=2, ge=0, description="passes over each stage's data; 0 skips SFT")
    min_steps: int = Field(default=20, ge=0, description="little data is repeated until a stage has this many steps")
    max_steps: int | None = Field(default=None, gt=0, description="most steps in each SFT stage")
    token_budget: int | None = Field(default=None, gt=0, description="most tokens that SFT reads")
    batch_turns: int = Field(default=12, gt=0, description="facilitator turns in a step, at least")
    replay: float = Field(default=0.5, ge=0, description="starter turns mixed in for each real or collected turn")
    unseen_first: bool = Field(
        default=True, description="a run that cannot read everything starts with what its parent has not seen"
    )
    learning_rate: float = Field(default=3e-4, gt=0, description="peak rate for SFT")
    lowest_rate: float = Field(default=1e-7, ge=0, description="rate at both ends of the schedule")
    warmup: float = Field(default=0.05, ge=0, lt=1, description="share of steps spent warming up")
    weight_decay: float = Field(default=0.01, ge=0, description="AdamW's decay")

    int8: bool | None = Field(
        default=None, description="8-bit frozen layers (default: on a CPU, for all but tiny bases)"
    )
    trained_layers: int | None = Field(default=None, gt=0, description="train only this many upper layers")

    gamma_generation: float = Field(default=1.0, ge=0, description="weight of the generation loss (Eq. 8)")
    gamma_elders: float = Field(default=0.2, ge=0, description="weight of simulated elders' lines, in a script")
    gamma_csfal: float = Field(default=0.5, ge=0, description="weight of CSFAL (Eq. 8); 0 leaves it out")
    gamma_smoothness: float = Field(default=1.0, ge=0, description="weight of smoothness (Eq. 8)")
    kappa: float = Field(default=1.0, ge=0, description="saliency of keywords (Eq. 7)")
    attention_depth: float = Field(
        default=0.5, ge=0, lt=1, description="CSFAL's layer, as a share of those that are trained"
    )

    contrast: Contrast = Field(
        default="dpo", description="how rejected replies teach: dpo, kto, orpo, or winners (they do not)"
    )
    gamma_contrast: float = Field(default=1.5, ge=0, description="weight of that term")
    contrast_beta: float = Field(default=0.3, gt=0, description="beta of DPO and KTO; a larger one lets go sooner")

    mrpo_steps: int = Field(default=20, ge=0, description="MRPO updates; 0 leaves it out")
    mrpo_prompts: int = Field(default=1, gt=0, description="prompts in each MRPO update")
    group_size: int = Field(default=6, ge=2, description="replies sampled for each prompt (G in Eq. 9)")
    kl_weight: float = Field(default=0.04, ge=0, description="beta in Eq. 9")
    mrpo_rate: float = Field(default=5e-5, gt=0, description="peak rate for MRPO")
    fresh_prompts: bool = Field(default=True, description="MRPO prompts with turns that SFT has not just learned")
    conduct_reward: bool = Field(default=True, description="MRPO also rewards replies with no fault of form")
    mrpo_temperature: float = Field(default=0.8, gt=0, description="temperature at which MRPO samples and scores")

    temperature: float | None = Field(default=None, ge=0, description="for its replies (default: its parent's, or 0.6)")
    check_tokens: int = Field(
        default=12_000, ge=0, description="most tokens read for each before-and-after loss; 0 skips them"
    )
    judged_tokens: int = Field(
        default=30_000, ge=0, description="most tokens read to ask each model about held-back pairs; 0 skips that"
    )
    shown_replies: int = Field(default=3, ge=0, description="old and new replies to show side by side")


PRESETS: dict[str, dict[str, object]] = {
    "standard": {},
    # Sized for the 3B on two cores. One MRPO update there costs as much as several of SFT's, and moves it far less.
    "quick": {
        "min_steps": 10,
        "token_budget": 15_000,
        "batch_turns": 8,
        "trained_layers": 9,
        "learning_rate": 8e-4,
        "replay": 0.25,
        "mrpo_steps": 0,
        "check_tokens": 800,
        "judged_tokens": 5_000,
        "shown_replies": 2,
    },
    "paper": {
        "frame": "chat",
        "int8": False,
        "soft_prompt": "prefix",
        "learning_rate": 5e-5,
        "batch_turns": 16,
        "min_steps": 0,
        "replay": 0,
        "contrast": "winners",
        "unseen_first": False,
        "fresh_prompts": False,
        "conduct_reward": False,
        "mrpo_rate": 2e-5,
    },
}
PAPER_BASE = "Qwen/Qwen2.5-3B-Instruct"
DEFAULT_RANK = 8
