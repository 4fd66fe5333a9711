"""Supervised fine-tuning with the joint loss (Eq. 8)."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from gcsd.dialogue.session import Session
from gcsd.model.inputs import ModelInput
from gcsd.model.layout import Layout
from gcsd.model.policy import Policy
from gcsd.training.attention import keyword_target, probe_attention
from gcsd.training.contrast import References, contrast_loss
from gcsd.training.lessons import Rejection
from gcsd.training.losses import csfal_loss, generation_loss, smoothness_loss
from gcsd.training.settings import TrainingSettings
from gcsd.training.windows import Window

LOGIT_ROWS = 64  # At once. A row of the 3B's logits takes half a megabyte, and the loss makes several copies.


@dataclass(frozen=True)
class Losses:
    """Sums over one window, so that any split of a batch adds up to the same gradient."""

    generation: Tensor  # Over target tokens.
    plans: Tensor  # Over the tokens of their moves and addressees.
    elders: Tensor  # Over the tokens of elders' lines.
    csfal: Tensor  # Over target turns.
    smoothness: Tensor  # Over target turns.
    contrast: Tensor  # Over the turns at which a reply was rejected.


class Run(NamedTuple):
    """Tokens to predict, and the row that predicts each."""

    rows: Sequence[int]
    ids: Sequence[int]


def _losses_of_rows(policy: Policy, hidden: Tensor, ids: Tensor) -> Tensor:
    """Each row's loss depends on that row alone, so its slope is taken at once, and no logits are kept."""
    rows = hidden.detach().requires_grad_(hidden.requires_grad)
    losses = generation_loss(policy.logits(rows), ids)
    if not losses.requires_grad:
        return losses
    [slopes] = torch.autograd.grad(losses.sum(), rows)
    return losses.detach() + ((hidden - hidden.detach()) * slopes).sum(dim=1)


def _token_losses(policy: Policy, hidden: Tensor, runs: Sequence[Run]) -> Sequence[Tensor]:
    """[tokens] for each run. The output layer is applied once, and only where something is predicted."""
    if not runs:
        return []
    rows, ids = ([each for part in parts for each in part] for parts in zip(*runs, strict=True))
    parts = zip(hidden[rows].split(LOGIT_ROWS), torch.tensor(ids, device=hidden.device).split(LOGIT_ROWS), strict=True)
    return torch.cat([_losses_of_rows(policy, *part) for part in parts]).split([len(run.ids) for run in runs])


def _run(window: ModelInput, places: range) -> Run:
    return Run(range(places.start - 1, places.stop - 1), window.ids[places.start : places.stop])


def _summed(policy: Policy, window: ModelInput, hidden: Tensor, places: Iterable[range]) -> Tensor:
    losses = _token_losses(policy, hidden, [_run(window, run) for run in places])
    return sum((part.sum() for part in losses), hidden.new_zeros((), dtype=torch.float32))


def reply_losses(
    policy: Policy, window: ModelInput, hidden: Tensor, rejections: Sequence[Rejection] = ()
) -> tuple[dict[int, Tensor], dict[Rejection, Tensor]]:
    """Each token's loss: for the targets, by turn, and for those of `rejections` that the window holds."""
    found = {(a.turn, a.text): Run([a.fork - 1, *a.rows], a.ids) for a in window.asides}
    found |= {(said.turn, said.text.strip()): _run(window, said.places) for said in window.utterances}
    held = [rejection for rejection in rejections if (rejection.place, rejection.text) in found]
    runs = [_run(window, reply.places) for reply in window.targets] + [found[r.place, r.text] for r in held]
    losses = iter(_token_losses(policy, hidden, runs))
    return {reply.turn: next(losses) for reply in window.targets}, {rejection: next(losses) for rejection in held}


def _contrast(
    wanted: dict[int, Tensor],
    rejected: dict[Rejection, Tensor],
    session: Session,
    settings: TrainingSettings,
    references: References,
) -> Iterator[Tensor]:
    rivals = Counter(rejection.place for rejection in rejected)  # A turn counts once, however many replies lost there.
    for rejection, losses in rejected.items():
        place = rejection.place
        winner = references.score(session.id, place, "", wanted[place]) if rejection.paired else None
        loser = references.score(session.id, place, rejection.text, losses)
        yield contrast_loss(settings.contrast, winner, loser, settings.contrast_beta) * rejection.weight / rivals[place]


def _smoothness(policy: Policy, window: ModelInput) -> Tensor | None:
    # A target's block is the last one before it, under either placement.
    own = [[block for block in window.soft_blocks if block.start < target.start][-1:] for target in window.targets]
    pairs = [(block.state, block.previous) for found in own for block in found if block.previous]
    if not pairs:
        return None
    current, previous = zip(*pairs, strict=True)
    return smoothness_loss(policy.group.soft_prompts(current), policy.group.soft_prompts(previous))


def window_losses(
    policy: Policy,
    window: ModelInput,
    session: Session,
    settings: TrainingSettings,
    rejections: Sequence[Rejection] = (),
    references: References | None = None,
) -> Losses:
    with probe_attention(policy.decoder, settings.attention_depth) if settings.gamma_csfal else nullcontext() as probe:
        hidden = policy.read(window)
    csfal = nothing = hidden.new_zeros((), dtype=torch.float32)
    wanted, rejected = reply_losses(policy, window, hidden, rejections)
    for reply in window.targets:
        if probe and (target := keyword_target(window, reply, session)):
            attention = probe.weights(reply.start - 1, reply.end)[target.positions]
            csfal = csfal + csfal_loss(attention, attention.new_tensor(target.is_keyword), settings.kappa)
    smoothness = _smoothness(policy, window)
    references = References() if references is None else references
    return Losses(
        generation=sum((losses.sum() for losses in wanted.values()), nothing),
        plans=_summed(policy, window, hidden, window.plans.values()),
        elders=_summed(policy, window, hidden, (line.places for line in window.elder_targets if settings.gamma_elders)),
        csfal=csfal,
        smoothness=nothing if smoothness is None else smoothness,
        contrast=sum(_contrast(wanted, rejected, session, settings, references), nothing),
    )


def share_of(batch: Sequence[Window], rank: int, processes: int) -> list[int]:
    """Places in the batch. The longest window left goes to the process with least to read, so that none waits long."""
    shares: list[list[int]] = [[] for _ in range(processes)]
    for place in sorted(range(len(batch)), key=lambda place: -batch[place].tokens):
        min(shares, key=lambda share: sum(batch[taken].tokens for taken in share)).append(place)
    return sorted(shares[rank])


def sft_backward(
    policy: Policy,
    batch: Sequence[Window],
    settings: TrainingSettings,
    seed: int,
    rank: int = 0,
    processes: int = 1,
    references: References | None = None,
) -> dict[str, float]:
    """Adds this process's share of the batch's gradient, and returns its share of each mean loss."""
    tokens = max(1, sum(window.target_tokens for window in batch))
    turns = sum(window.size for window in batch)
    totals = dict.fromkeys(("loss", "generation", "plans", "elders", "csfal", "smoothness", "contrast"), 0.0)
    for place in share_of(batch, rank, processes):
        window = batch[place]
        # Seats are shuffled for the speaker rows' sake. Where those are frozen, a window can be remembered instead.
        rng = random.Random(f"{seed}/{place}") if policy.group.speakers.requires_grad else None
        for built in window.build(policy.vocabulary, policy.manifest.layout, rng):
            sums = window_losses(policy, built, window.example.session, settings, window.rejections, references)
            generation, plans, elders = sums.generation / tokens, sums.plans / tokens, sums.elders / tokens
            csfal, smoothness, contrast = sums.csfal / turns, sums.smoothness / turns, sums.contrast / turns
            loss = (
                settings.gamma_generation * (generation + plans)
                + settings.gamma_elders * elders
                + settings.gamma_csfal * csfal
                + settings.gamma_smoothness * smoothness
                + settings.gamma_contrast * contrast
            )
            loss.backward()
            for name, part in zip(totals, (loss, generation, plans, elders, csfal, smoothness, contrast), strict=True):
                totals[name] += part.item()
    return totals


@torch.no_grad()
def mean_loss(policy: Policy, windows: Sequence[Window], layout: Layout) -> float | None:
    """The generation loss per target token."""
    inputs = (built for window in windows for built in replace(window, rejections=()).build(policy.vocabulary, layout))
    total = sum(_summed(policy, b, policy.read(b), (reply.places for reply in b.targets)).item() for b in inputs)
    tokens = sum(window.target_tokens for window in windows)
    return total / tokens if tokens else None


@torch.no_grad()
def agreements(policy: Policy, windows: Sequence[Window], layout: Layout) -> Iterator[bool]:
    """For each of the windows' pairs, whether the winner is the likelier. By the token, lest length decide."""
    for window in windows:
        agrees: dict[Rejection, bool] = {}
        for built in window.build(policy.vocabulary, layout):
            wanted, rejected = reply_losses(policy, built, policy.read(built), window.pairs)
            agrees |= {pair: bool(wanted[pair.place].mean() < losses.mean()) for pair, losses in rejected.items()}
        yield from (agrees[pair] for pair in window.pairs)
