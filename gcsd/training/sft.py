"""Supervised fine-tuning with the joint loss (Eq. 8)."""

import random
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor

from gcsd.dialogue.session import Session
from gcsd.model.context import ModelInput
from gcsd.model.layout import Layout
from gcsd.model.policy import Policy
from gcsd.training.attention import keyword_target, probe_attention
from gcsd.training.losses import csfal_loss, generation_loss, smoothness_loss
from gcsd.training.settings import Settings
from gcsd.training.windows import Window


@dataclass(frozen=True)
class Losses:
    """Sums over one window, so that any split of a batch adds up to the same gradient."""

    generation: Tensor  # Over target tokens.
    csfal: Tensor  # Over target turns.
    smoothness: Tensor  # Over target turns.


def _generation(policy: Policy, window: ModelInput) -> Tensor:
    hidden = policy.decoder(inputs_embeds=policy.embed(window)[None], use_cache=False).last_hidden_state[0]
    places = [place for target in window.targets for place in range(target.start, target.end + 1)]
    labels = torch.tensor([window.ids[place] for place in places], device=hidden.device)
    return generation_loss(policy.logits(hidden[[place - 1 for place in places]]), labels)


def _smoothness(policy: Policy, window: ModelInput) -> Tensor | None:
    # A target's block is the last one before it, under either placement.
    own = [[block for block in window.soft_blocks if block.start < target.start][-1:] for target in window.targets]
    pairs = [(block.state, block.previous) for found in own for block in found if block.previous]
    if not pairs:
        return None
    current, previous = zip(*pairs, strict=True)
    return smoothness_loss(policy.group.soft_prompts(current), policy.group.soft_prompts(previous))


def window_losses(policy: Policy, window: ModelInput, session: Session, settings: Settings) -> Losses:
    with probe_attention(policy.decoder, settings.attention_depth) if settings.gamma_csfal else nullcontext() as probe:
        generation = _generation(policy, window)
    csfal = nothing = torch.zeros_like(generation)
    for reply in window.targets:
        if probe and (target := keyword_target(window, reply, session)):
            attention = probe.weights(reply.start - 1, reply.end)[target.positions]
            csfal = csfal + csfal_loss(attention, attention.new_tensor(target.is_keyword), settings.kappa)
    smoothness = _smoothness(policy, window)
    return Losses(generation, csfal, nothing if smoothness is None else smoothness)


def share_of(batch: Sequence[Window], rank: int, processes: int) -> list[int]:
    """Places in the batch. The longest window left goes to the process with least to read, so that none waits long."""
    shares: list[list[int]] = [[] for _ in range(processes)]
    for place in sorted(range(len(batch)), key=lambda place: -batch[place].tokens):
        min(shares, key=lambda share: sum(batch[taken].tokens for taken in share)).append(place)
    return sorted(shares[rank])


def sft_backward(
    policy: Policy, batch: Sequence[Window], settings: Settings, seed: int, rank: int = 0, processes: int = 1
) -> dict[str, float]:
    """Adds this process's share of the batch's gradient, and returns its share of each mean loss."""
    tokens = sum(window.target_tokens for window in batch)
    turns = sum(len(window.turns) for window in batch)
    totals = dict.fromkeys(("loss", "generation", "csfal", "smoothness"), 0.0)
    for place in share_of(batch, rank, processes):
        window = batch[place]
        for built in window.build(policy.vocabulary, policy.manifest.layout, random.Random(f"{seed}/{place}")):
            sums = window_losses(policy, built, window.example.session, settings)
            generation, csfal, smoothness = sums.generation / tokens, sums.csfal / turns, sums.smoothness / turns
            loss = (
                settings.gamma_generation * generation
                + settings.gamma_csfal * csfal
                + settings.gamma_smoothness * smoothness
            )
            loss.backward()
            for name, part in zip(totals, (loss, generation, csfal, smoothness), strict=True):
                totals[name] += part.item()
    return totals


@torch.no_grad()
def mean_loss(policy: Policy, windows: Sequence[Window], layout: Layout) -> float | None:
    """The generation loss per target token."""
    total = sum(_generation(policy, built).item() for w in windows for built in w.build(policy.vocabulary, layout))
    return total / sum(window.target_tokens for window in windows) if windows else None
