"""The benchmark does the work that it says it does. No time is asserted."""

import json
from types import SimpleNamespace

import pytest
import torch

from gcsd.bench import accuracy, gpu, memory, plain_peft, quick, replies, serving, shapes, states, training
from gcsd.bench.measure import reply_figures
from gcsd.bench.options import Options
from gcsd.bench.workload import long_talk
from gcsd.commands import main
from gcsd.engines import pool
from gcsd.engines.onnx import store
from gcsd.engines.onnx.export import export
from gcsd.training import rewards
from gcsd.training.settings import PRESETS
from tests.tiny import make_base, make_checkpoint, make_policy


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    base = make_base(tmp_path_factory.mktemp("base"), hidden=32)
    tuned = make_checkpoint(tmp_path_factory.mktemp("tuned"), base, history_tokens=400)
    return Options(tuned, base, history=500, repeats=2, turns=150, large_turns=8, conversations=2, steps=1)


@pytest.fixture(autouse=True)
def _light(monkeypatch):
    monkeypatch.setenv("GCSD_ENGINE", "pytorch")
    monkeypatch.setattr(rewards, "bertscores", lambda pairs: [0.5] * len(pairs))
    monkeypatch.setattr(training, "find_spec", lambda name: None)
    monkeypatch.setattr(serving.llama, "find_spec", lambda name: None)


@pytest.fixture
def brief(llama, home):
    """Random weights never end a reply."""
    policy = make_policy(llama, moved=True, frame="script")
    policy.manifest = policy.manifest.replace(sampling={"max_tokens": 4}, languages=["yue"])
    policy.save(home / "brief")
    return Options(str(home / "brief"), history=300, repeats=2, conversations=4)


def test_a_reply_is_timed_from_the_request_and_its_rate_from_the_first_token():
    assert reply_figures([(10.0, [10.5, 10.6, 10.7, 10.8, 11.0])]) == pytest.approx(
        {"first_token_s": 0.5, "tokens_per_s": 8, "whole_reply_s": 1.0, "runs": 1}
    )


def test_a_timed_reply_has_no_head_start_and_a_peer_is_asked_for_as_much(brief, monkeypatch):
    writer = serving.widened(serving.load(brief.model), brief.history)
    session = next(replies.moments(writer, "yue", brief.history))
    replies.timed_reply(writer, session)
    reads, read = [], pool.Cache.read
    monkeypatch.setattr(pool.Cache, "read", lambda self, ids, *rest: reads.append(len(ids)) or read(self, ids, *rest))
    request = replies.timed_reply(writer, session).request
    assert sum(reads[1:]) > len(request.ids) - request.cached > 0
    assert len(request.ids) > brief.history and request.reply_tokens > 1


def test_replies_are_compared_with_peers(brief, monkeypatch):
    monkeypatch.setattr(replies, "STREAMED_FLOATS", 1000)
    assert "not installed" in replies.reply(brief)["llama.cpp"]["skipped"]
    monkeypatch.setattr(serving.llama, "why_not", lambda source: None)
    monkeypatch.setattr(serving.llama, "gguf_files", lambda base: {"Q4_0": None})
    monkeypatch.setattr(serving.llama, "fastest", lambda *_: SimpleNamespace(flash=True, seconds=lambda request: 6))
    figures = replies.reply(brief)["yue"]
    assert figures["llama.cpp Q4_0"]["times_ours"] == 6 / figures["whole_reply_s"]
    assert figures["replies"] == brief.repeats


def test_visitors_on_three_facilitators_load_each_once(brief):
    assert memory.visitors(brief)["loads"] == 3


@pytest.mark.weights
def test_quick_is_timed_on_ten_rewrites_and_leaves_nothing_behind(brief, home, monkeypatch):
    monkeypatch.setattr(replies, "STREAMED_FLOATS", 1000)
    monkeypatch.setitem(PRESETS, "quick", PRESETS["quick"] | {"max_steps": 1, "shown_replies": 0, "replay": 0})
    figures = quick.quick(brief)
    assert figures["rewrites"] == figures["rejected"] == 10
    assert figures["in_plain_replies"] > 1 and not list(home.glob("checkpoints/[!.]*"))


def test_other_members_states_change_the_loss_on_meetings_that_were_not_learned(options):
    figures = states.states(options)
    assert figures["meetings"] >= options.conversations
    assert figures["loss_true"] != figures["loss_shuffled"]
    interval = figures["shuffled_minus_true"]
    assert interval["low"] < figures["loss_shuffled"] - figures["loss_true"] < interval["high"]


def test_the_8_bit_engine_and_trainer_are_compared_with_their_plain_forms(llama, home, monkeypatch):
    monkeypatch.setenv("GCSD_ENGINE", "onnx")
    monkeypatch.setattr(store, "_export", lambda base, folder, _: folder.mkdir() or export(base, folder))
    options = Options(make_checkpoint(home / "ours", llama, frame="script"), llama, history=400, steps=1)
    figures = accuracy.accuracy(options)
    assert figures["engine"] == "ONNX Runtime int8 (CPU)"
    assert 0 < figures["kl_to_fp32"] < 0.001
    figures = plain_peft.against_peft(options)
    assert figures["ours"]["tokens"] < figures["peft fp32"]["tokens"]
    assert memory.preparing(options)["peak_gb"] > 0 and [path.name for path in home.glob("cache/*")] == ["engines"]


def test_a_long_talk_includes_its_rebuilds(options):
    talk = long_talk(30)
    figures = serving.first_sentences(serving.ScriptedWriter(serving.load(options.model)), talk)
    assert figures["replies"] == sum(turn.is_facilitator for turn in talk.turns)
    assert figures["rebuilds"] > 1


def test_late_turns_are_compared_with_turns_40_to_90():
    figures = serving._spread({turn: 1.0 if turn <= 90 else 9.0 if turn <= 350 else 1.25 for turn in range(1, 401)})
    assert (figures["late_over_early_mean"], figures["median_s"]) == (1.25, 9.0)


def test_training_parts(options):
    figures = training.sft(options)
    assert figures["prefix"]["tokens_for_all_turns"] > 3 * figures["inline"]["tokens"]
    assert training.mrpo(options)["workload"]["steps"] == 1


def test_the_large_and_gpu_parts_run_on_a_small_shape(options, monkeypatch):
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "vocab_size": 800, "head_dim": 4}
    monkeypatch.setattr(serving, "QWEN3_1_7B", ("small", shapes.QWEN3_1_7B[1] | small))
    assert serving.large(options)["turns"] == 8
    assert set(gpu.on_device(options.train_model, "cpu", options)) == {
        "replies",
        "SFT, one meeting",
        "MRPO, one prompt",
    }


@pytest.mark.skipif(torch.cuda.is_available(), reason="it would run the whole GPU part")
def test_the_command_prints_json_and_names_what_it_skips(capsys):
    assert main(["bench", "gpu", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["gpu"]["skipped"] == "there is no GPU"
    assert main(["bench", "speed"]) == 1
