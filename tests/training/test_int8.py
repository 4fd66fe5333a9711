"""The quick paths compute the gradient that the plain one does."""

import json
import shutil

import pytest
import torch

from gcsd.engines.onnx import store
from gcsd.engines.onnx.export import export
from gcsd.model.checkpoint import Manifest, find_model
from gcsd.model.policy import Policy
from gcsd.training import int8, sft
from gcsd.training.lessons import Lesson, Rejection
from gcsd.training.losses import generation_loss
from gcsd.training.lower_layers import remember_lower_layers
from gcsd.training.settings import TrainingSettings
from gcsd.training.sft import sft_backward
from gcsd.training.windows import make_windows
from gcsd.wording import GcsdError
from tests.tiny import dialogue, make_checkpoint


def gradient(policy):
    lesson = Lesson(dialogue(source="simulated"), frozenset({0, 3, 5}), (Rejection(3, "You said that already."),))
    windows = make_windows([lesson], policy.vocabulary, policy.manifest.layout)
    policy.zero_grad()
    loss = sft_backward(policy, windows, TrainingSettings(), seed=0)["loss"]
    return loss, {name: weight.grad.flatten() for name, weight in policy.trainable().items()}


def test_eight_bit_layers_give_nearly_the_same_gradient_and_save_the_same_names(any_base, home, monkeypatch):
    monkeypatch.setattr(store, "_export", lambda base, folder, _: folder.mkdir() or export(base, folder))
    monkeypatch.setattr(int8, "ROWS_PER_THREAD", 50)
    source = find_model(make_checkpoint(home / "ours", any_base, frame="script"))
    plain, rounded = Policy.load(source), Policy.load(source, "auto")
    int8.freeze_in_int8(rounded, first_trained=0)
    (loss, expected), (rounded_loss, found) = gradient(plain), gradient(rounded)
    assert rounded_loss == pytest.approx(loss, rel=0.01)
    for name, exact in expected.items():
        assert (found[name] - exact).norm() <= 0.2 * exact.norm() + 1e-4, name
    assert torch.cosine_similarity(*(torch.cat(list(parts.values())) for parts in (found, expected)), dim=0) > 0.998
    rounded.save(home / "again")
    assert find_model(str(home / "again")).weights == source.weights


def test_the_loss_has_the_plain_gradient_although_no_logits_are_kept(llama, home, monkeypatch):
    policy = Policy.load(find_model(make_checkpoint(home / "ours", llama, frame="script")))
    monkeypatch.setattr(sft, "LOGIT_ROWS", 7)
    lean = gradient(policy)
    monkeypatch.setattr(sft, "_losses_of_rows", lambda policy, hidden, ids: generation_loss(policy.logits(hidden), ids))
    torch.testing.assert_close(lean, gradient(policy))


def test_frozen_lower_layers_are_read_once_and_the_upper_gradient_is_unchanged(llama, home):
    source = find_model(make_checkpoint(home / "ours", llama, frame="script"))
    plain, quick, reads = Policy.load(source), Policy.load(source), []
    for policy in (plain, quick):
        first = policy.train_upper_layers(1)
    quick.decoder.layers[0].mlp.register_forward_hook(lambda *_: reads.append(1))
    remember_lower_layers(quick.decoder, first)
    _, expected = gradient(plain)
    assert all(".layers.1." in name for name in expected)
    for _ in range(3):
        torch.testing.assert_close(gradient(quick)[1], expected)
    assert reads == [1]


def test_quick_has_the_same_gradient_when_it_recomputes_activations(llama, home, monkeypatch):
    monkeypatch.setattr(store, "_export", lambda base, folder, _: folder.mkdir() or export(base, folder))
    policy = Policy.load(find_model(make_checkpoint(home / "ours", llama, frame="script")), "auto")
    int8.freeze_in_int8(policy, first := policy.train_upper_layers(1))
    remember_lower_layers(policy.decoder, first)
    policy.recompute_activations(True)
    _, recomputed = gradient(policy)
    policy.recompute_activations(False)
    torch.testing.assert_close(gradient(policy)[1], recomputed)


def test_csfal_looks_at_a_layer_that_is_trained(llama, home):
    policy = Policy.load(find_model(make_checkpoint(home / "ours", llama, frame="script")))
    remember_lower_layers(policy.decoder, policy.train_upper_layers(1))
    windows = make_windows([Lesson.whole(dialogue())], policy.vocabulary, policy.manifest.layout)
    settings = TrainingSettings(attention_depth=0, gamma_generation=0, gamma_smoothness=0)
    for _ in range(2):  # The second time, the lower layer is remembered and does not run.
        policy.zero_grad()
        sft_backward(policy, windows, settings, seed=0)
        assert any(weight.grad.abs().sum() > 0 for weight in policy.trainable().values())


def test_a_base_that_scales_its_logits_is_refused(llama, home):
    other = shutil.copytree(llama, home / "granite")
    config = json.loads((other / "config.json").read_text()) | {"model_type": "granite", "logits_scaling": 8.0}
    (other / "config.json").write_text(json.dumps(config))
    with pytest.raises(GcsdError, match="logits_scaling"):
        Policy(Manifest(base=str(other), lora_rank=4))
