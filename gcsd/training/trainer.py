"""Algorithm 1: SFT on simulated dialogues, SFT on real and collected ones, then MRPO."""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

import psutil
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from gcsd.dialogue.identity import all_marks
from gcsd.dialogue.plan import describe_turn
from gcsd.disk import replace_file
from gcsd.engines.copying import departs
from gcsd.home import checkpoints_dir
from gcsd.model.checkpoint import CARD, find_model, new_checkpoint_folder
from gcsd.model.context import Context
from gcsd.model.kernels import fast_dtype
from gcsd.model.layout import Layout
from gcsd.model.policy import Policy, Precision
from gcsd.training.agreement import change, share
from gcsd.training.card import model_card
from gcsd.training.contrast import References
from gcsd.training.int8 import freeze_in_int8, wants_int8
from gcsd.training.lower_layers import remember_lower_layers
from gcsd.training.mrpo import frozen_copy, mrpo_backward
from gcsd.training.progress import Agreement, Comparison, Measurement, Progress, Result
from gcsd.training.rollout import ReadPrompt
from gcsd.training.runs import Run
from gcsd.training.schedule import Step, make_schedule
from gcsd.training.sft import agreements, mean_loss, sft_backward
from gcsd.training.windows import Window
from gcsd.wording import GcsdError

MAX_GRADIENT_NORM = 1.0
SAVE_EVERY_SECONDS = 30
ACTIVATION_BYTES = 110  # Kept for the backward pass, per token, layer and hidden unit.
QUICK_ACTIVATION_BYTES = 800_000_000  # A run that trains only upper layers must fit in 8 GB.


class Trainer:
    def __init__(self, run: Run, accelerator: Accelerator, report: Callable[[Progress], None]) -> None:
        self.run, self.accelerator, self.report = run, accelerator, report
        self.recipe = run.recipe()
        self.settings = self.recipe.settings
        self.start = find_model(self.recipe.model)
        manifest = self.recipe.manifest(self.start)
        torch.manual_seed(self.settings.seed)
        self.int8 = accelerator.device.type == "cpu" and wants_int8(manifest.base, self.settings.int8)
        self.autocast = nullcontext if self.int8 else accelerator.autocast
        dtype: Precision = (
            "auto" if self.int8 else torch.bfloat16 if accelerator.mixed_precision == "bf16" else torch.float32
        )
        self.policy = Policy.load(self.start, dtype) if self.start.manifest else Policy(manifest, dtype)
        self.policy.manifest = manifest
        first = self.policy.train_upper_layers(self.settings.trained_layers) if self.settings.trained_layers else 0
        if self.int8:
            freeze_in_int8(self.policy, first)
        if first:
            remember_lower_layers(self.policy.decoder, first)
        self.policy.to(accelerator.device)
        self.weights = self.policy.trainable()
        self.schedule = make_schedule(self.recipe, self.policy.vocabulary, manifest.layout)
        if not self.schedule.steps:
            raise GcsdError("There is no step to take: cleaning left no usable turn, or both SFT and MRPO are off.")
        self.optimizer = self._new_optimizer()
        self.reference: dict[str, Tensor] = {}
        self.first_scores = References()
        self.done = 0
        self._cost_done = self._cost_at_start = 0.0
        self._started = time.monotonic()

    def train(self) -> Path | None:
        """The new checkpoint's folder, or None if the run was stopped."""
        before = self._resume() if self.run.state_file.exists() else self._begin()
        steps, saved = self.schedule.steps, time.monotonic()
        while self.done < len(steps):
            step = steps[self.done]
            if self.done == 0 or step.stage != steps[self.done - 1].stage:
                self._enter_stage(step, before)
            figures = self._take(step)
            self.done += 1
            self._log(step.stage, step.cost, figures)
            stop = self._sum(torch.tensor(float(self.run.stop_file.exists()))).item() > 0
            if stop or self.done == len(steps) or time.monotonic() - saved > SAVE_EVERY_SECONDS:
                self._save_state()
                saved = time.monotonic()
            if stop:
                return None
        return self._finish(before) if self.accelerator.is_main_process else None

    def _new_optimizer(self) -> torch.optim.AdamW:
        return torch.optim.AdamW(self.weights.values(), weight_decay=self.settings.weight_decay)

    def _begin(self) -> Measurement | None:
        if not self.accelerator.is_main_process:
            return None
        self.run.progress_file.unlink(missing_ok=True)
        self._log("before", 0)
        before = self._measure(self.start.layout)  # An untuned base is measured as it is served: prompted.
        self.run.before_file.write_text(before.model_dump_json(), encoding="utf-8")
        self._cost_done += self.schedule.check_cost
        return before

    def _enter_stage(self, step: Step, before: Measurement | None) -> None:
        self.optimizer = self._new_optimizer()
        if step.stage != "mrpo":
            return
        self.policy.round_for_saving()
        self.reference = frozen_copy(self.policy)
        name = f"{self.run.name}-sft"
        if self.recipe.keep_sft and before and self.done and not (checkpoints_dir() / name).exists():
            self._publish(name, before, self._measure(self.policy.manifest.layout))

    def _sum(self, tensor: Tensor) -> Tensor:
        return self.accelerator.reduce(tensor.to(self.accelerator.device), "sum")

    def _take(self, step: Step) -> dict[str, float]:
        process = self.accelerator.process_index, self.accelerator.num_processes
        seed = self.settings.seed * 10**9 + self.done * 1000
        self.policy.recompute_activations(step.stage != "mrpo" and self._short_of_memory(step.windows))
        with self.autocast():
            if step.stage == "mrpo":
                prompts = list(zip(step.windows, step.turns, strict=True))
                figures = mrpo_backward(self.policy, self.reference, prompts, self.settings, seed, *process)
            else:
                figures = sft_backward(self.policy, step.windows, self.settings, seed, *process, self.first_scores)
                self.first_scores.update(gather_object(list(self.first_scores.items())))
        self.policy.recompute_activations(False)
        # Summed by hand, not by DDP: processes may hold different numbers of windows, or none.
        for weight in self.weights.values():
            weight.grad = self._sum(torch.zeros_like(weight) if weight.grad is None else weight.grad)
        if not torch.nn.utils.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM).isfinite():
            raise GcsdError(f"Training diverged at step {self.done + 1}. Start again with a lower --learning-rate.")
        self.optimizer.param_groups[0]["lr"] = step.rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        return dict(zip(figures, self._sum(torch.tensor(list(figures.values()))).tolist(), strict=True))

    def _short_of_memory(self, windows: Sequence[Window]) -> bool:
        config = self.policy.lm.config
        layers = min(config.num_hidden_layers, self.settings.trained_layers or config.num_hidden_layers)
        needed = max(w.tokens for w in windows) * layers * config.hidden_size * ACTIVATION_BYTES
        needed = needed // 2 if self.int8 else needed
        if self.accelerator.device.type != "cpu":
            return True  # A GPU has speed to spare, and little memory.
        if self.settings.trained_layers and needed > QUICK_ACTIVATION_BYTES:
            return True
        return needed > psutil.virtual_memory().available

    def _log(self, stage: str, cost: float, figures: dict[str, float] | None = None) -> None:
        self._cost_done += cost
        timed = self._cost_done - self._cost_at_start
        left = (time.monotonic() - self._started) * (self.schedule.cost - self._cost_done) / timed if timed else None
        progress = Progress(
            stage=stage,
            step=self.done,
            steps=len(self.schedule.steps),
            share_done=self._cost_done / self.schedule.cost,
            seconds_left=left,
            figures=figures or {},
        )
        if self.accelerator.is_main_process:
            with self.run.progress_file.open("a", encoding="utf-8") as file:
                file.write(progress.model_dump_json() + "\n")
            self.report(progress)

    def _save_state(self) -> None:
        if not self.accelerator.is_main_process:
            return
        state = {"done": torch.tensor(self.done)}
        for name, weight in self.weights.items():
            parts = {"weight": weight.detach(), **self.optimizer.state[weight]}
            if self.reference:
                parts["reference"] = self.reference[name]
            state |= {f"{part}/{name}": tensor for part, tensor in parts.items()}
        partial = self.run.state_file.with_suffix(".partial")
        save_file(state, partial, {"first_scores": json.dumps(self.first_scores)})
        partial.replace(self.run.state_file)

    def _resume(self) -> Measurement | None:
        try:
            state = load_file(self.run.state_file)
        except SafetensorError as error:
            raise GcsdError(
                f"The saved state of {self.run.name} is damaged. Start again under another name."
            ) from error
        self.done = int(state["done"])
        with safe_open(self.run.state_file, "pt") as file:
            self.first_scores.update(json.loads((file.metadata() or {}).get("first_scores", "{}")))
        for name, weight in self.weights.items():
            weight.data.copy_(state[f"weight/{name}"])
            # Copies: Windows will not replace a file that is still mapped.
            moments = {part: state[f"{part}/{name}"].to(weight.device, copy=True) for part in ("exp_avg", "exp_avg_sq")}
            self.optimizer.state[weight] = {"step": state[f"step/{name}"].clone(), **moments}
            if f"reference/{name}" in state:
                self.reference[name] = state[f"reference/{name}"].to(weight.device, copy=True)
        self._cost_done = self.schedule.check_cost + sum(step.cost for step in self.schedule.steps[: self.done])
        self._cost_at_start = self._cost_done
        if not self.accelerator.is_main_process:
            return None
        kept = (entry for entry in self.run.history() if entry.step <= self.done)  # Later steps are taken again.
        self.run.progress_file.write_text("".join(f"{entry.model_dump_json()}\n" for entry in kept), encoding="utf-8")
        return Measurement.model_validate_json(self.run.before_file.read_bytes())

    @torch.no_grad()
    def _measure(self, layout: Layout) -> Measurement:
        sampling, replies = self.policy.manifest.sampling, []
        with self.autocast():
            for window, turn in self.schedule.shown:
                session = window.cleaned.before(turn)
                prompt = Context(self.policy.vocabulary, layout, session).prompt(describe_turn(window.cleaned, turn))
                # Nearly greedy, so that a difference between old and new is learning and not luck.
                replies += ReadPrompt(self.policy, prompt).sample(1, 0.01, sampling.max_tokens, seed=0).texts
            return Measurement(
                trained_loss=mean_loss(self.policy, self.schedule.trained_check, layout),
                held_out_loss=mean_loss(self.policy, self.schedule.held_out_check, layout),
                replies=tuple(reply.rstrip("\ufffd") for reply in replies),
                fresh=True,
                agrees=tuple(agreements(self.policy, self.schedule.judged_check, layout)),
            )

    def _agreement(self, before: Measurement, after: Measurement) -> Agreement | None:
        talks = [window.example.session.family for window in self.schedule.judged_check for _ in window.pairs]
        if not talks:
            return None
        old, new = before.agrees, after.agrees
        return Agreement(
            pairs=len(talks),
            conversations=len(set(talks)),
            old=share(old, talks),
            new=share(new, talks),
            change=change(old, new, talks),
        )

    def _publish(self, name: str, before: Measurement, after: Measurement) -> Path:
        """The folder appears whole or not at all."""
        steps = self.schedule.steps[: self.done]
        sessions = {window.example.session for step in steps for window in step.windows}
        old = self.policy.manifest
        replies = {(window.cleaned, turn) for step in steps for window in step.windows for turn in window.turns}
        # A model that was taught other endings must be left to write them.
        finishes = old.sampling.finishes_written and not any(
            departs(talk.turns[turn].dialogue, describe_turn(talk, turn)) for talk, turn in replies
        )
        self.policy.manifest = old.replace(
            sampling=old.sampling.replace(finishes_written=finishes),
            languages=sorted({*old.languages, *(session.language for session in sessions)}),
            sources=sorted({*old.sources, *(session.source for session in sessions)}),
            seen=sorted(all_marks(sessions).union(old.seen)),
        )
        staging = self.run.folder / "checkpoint"
        self.policy.save(staging)
        card = model_card(name, self.policy.manifest, self.recipe, steps, self.run.history(), before, after)
        (staging / CARD).write_text(card, encoding="utf-8")
        return staging.rename(new_checkpoint_folder(name))

    def _finish(self, before: Measurement | None) -> Path:
        assert before is not None
        self._log("after", 0)
        self.policy.round_for_saving()
        after = self._measure(self.policy.manifest.layout)
        comparisons = []
        shown = zip(self.schedule.shown, before.replies, after.replies, strict=True) if before.fresh else ()
        for (window, turn), old, new in shown:
            turns = window.cleaned.turns
            heard = turns[turn - 1].dialogue if turn else ""
            comparisons.append(Comparison(heard=heard, reference=turns[turn].dialogue, old=old, new=new))
        own = set(self.recipe.examples)
        read = {id(w): w for step in self.schedule.steps for w in step.windows if w.example in own}.values()
        result = Result(
            before=before,
            after=after,
            comparisons=tuple(comparisons),
            agreement=self._agreement(before, after),
            learned_turns=sum(len(w.turns) + len(w.rejections) - len(w.pairs) for w in read),
        )
        folder = self._publish(self.run.name, before, after)
        replace_file(self.run.result_file, result.model_dump_json().encode())
        self.run.state_file.unlink()
        return folder


def make_accelerator() -> Accelerator:
    return Accelerator(
        cpu=not torch.cuda.is_available(), mixed_precision="bf16" if fast_dtype() == torch.bfloat16 else "no"
    )


def train(run: Run, accelerator: Accelerator, report: Callable[[Progress], None] = lambda _: None) -> Path | None:
    """Start or resume `run` in this process."""
    if not accelerator.is_main_process:
        return Trainer(run, accelerator, report).train()
    run.recipe()
    new_checkpoint_folder(run.name)
    lock = run.lock()
    try:
        if not run.is_running():  # Otherwise the app started this process, and a stop since then is meant.
            run.stop_file.unlink(missing_ok=True)
            run.error_file.unlink(missing_ok=True)
        run.claim(os.getpid())
        return Trainer(run, accelerator, report).train()
    except Exception as error:
        run.error_file.write_text(str(error) or type(error).__name__, encoding="utf-8")
        raise
    finally:
        run.release()
        lock.release()
