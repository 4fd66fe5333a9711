"""The pool, the reply loop and both engines, on tiny random models."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

from gcsd.commands import main
from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Turn
from gcsd.engines import load_writer, local, pool
from gcsd.engines.local import LocalWriter
from gcsd.engines.onnx import store
from gcsd.engines.onnx.export import divergence, export
from gcsd.engines.onnx.runner import OnnxBase, OnnxRunner
from gcsd.engines.onnx.weights import WEIGHTS_FILE
from gcsd.engines.phrasebook import COMMON, QUOTED, Guess, Phrasebook, quotation
from gcsd.engines.pytorch import TorchRunner
from gcsd.engines.sampling import sample
from gcsd.engines.traffic import TRAFFIC
from gcsd.engines.writer import CutOff, Steer
from gcsd.model.checkpoint import WEIGHTS, Sampling, find_model
from gcsd.model.policy import Policy, load_adapter, load_group_embedding, load_merged
from gcsd.model.vocabulary import Vocabulary
from gcsd.wording import GcsdError
from tests.tiny import LINES, dialogue, make_base, make_checkpoint

PLAN = Plan("bring_in", ("Human_3",))
TALK = dialogue(lines=[*LINES["en"], ("Human_1", "Only with ginger.")])


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return make_base(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="module")
def source(base, tmp_path_factory):
    return find_model(make_checkpoint(tmp_path_factory.mktemp("tuned"), base, history_tokens=512))


def exported(source, folder):
    export(source.base, folder)
    return OnnxRunner(OnnxBase(folder, threads=1, lanes=3), load_adapter(source))


@pytest.fixture(scope="module", params=["onnx", "pytorch"])
def runner(request, source, tmp_path_factory):
    return (
        exported(source, tmp_path_factory.mktemp("onnx"))
        if request.param == "onnx"
        else TorchRunner(load_merged(source))
    )


def make_writer(source, runner):
    vocabulary = Vocabulary(Path(source.base))
    writer = LocalWriter(source, vocabulary, load_group_embedding(source, vocabulary), runner)
    writer.sampling = Sampling(max_tokens=12)
    return writer


@pytest.fixture
def writer(source, runner):
    return make_writer(source, runner)


@pytest.fixture
def reads(monkeypatch):
    """How many tokens each step read."""
    counts, read = [], pool.Cache.read
    monkeypatch.setattr(pool.Cache, "read", lambda self, ids, *rest: counts.append(len(ids)) or read(self, ids, *rest))
    return counts


def prompt_for(writer, session, plan=PLAN):
    return writer.embed(writer.context(session).prompt(plan))


def next_logits(writer, session, plan=PLAN):
    with writer.reading(session.id, prompt_for(writer, session, plan)) as (_, [logits]):
        return logits


def assert_as_if_fresh(writer, session, plan=PLAN):
    fresh = writer.runner.new_memory().read(prompt_for(writer, session, plan).embeddings, 0, 1)[0]
    # With 8 bits, a difference in the last place can round an activation the other way.
    tolerance = 0.04 if isinstance(writer.runner, OnnxRunner) else 1e-4
    np.testing.assert_allclose(next_logits(writer, session, plan), fresh, atol=tolerance)


def say(writer, session=TALK, seed=0, **wishes):
    pieces = []
    try:
        for piece in writer.write(session, PLAN, seed, Steer(**wishes)):
            pieces.append(piece)
    except CutOff:
        pieces.append("<cut>")
    return "".join(pieces)


def test_a_cold_writer_is_warmed_only_until_it_leaves_the_drafts_that_were_tried(writer, monkeypatch):
    writer.sampling = Sampling(temperature=0, max_tokens=12)
    first, temperatures, choose = say(writer), [], writer.choose
    assert say(writer, seed=1) == first
    monkeypatch.setattr(writer, "choose", lambda *given: temperatures.append(given[1].temperature) or choose(*given))
    assert say(writer, seed=1, tried=(first,)) != first
    assert temperatures == sorted(temperatures, reverse=True)
    assert temperatures[0] > temperatures[-1] == 0


def test_a_draft_goes_on_from_the_start_it_is_given(writer, reads):
    say(writer)
    reads.clear()
    said = say(writer, start="Walter said")
    assert said.startswith("Walter said")
    assert reads[0] <= 1 + len(writer.vocabulary.encode("Walter said"))


@pytest.mark.parametrize("right", [True, False])
def test_guesses_save_steps_when_right_and_never_change_the_reply(writer, reads, monkeypatch, right):
    chosen, choose = [], writer.choose
    monkeypatch.setattr(writer, "choose", lambda *given: chosen.append(choose(*given)) or chosen[-1])
    writer.phrasebook = Phrasebook()
    monkeypatch.setattr(local, "quotation", lambda *_: [])
    plain, steps = say(writer), len(chosen)
    phrase = chosen if right else [part for token in chosen for part in (token, 5, 6)]
    writer.phrasebook = Phrasebook([phrase] * COMMON)
    reads.clear()
    assert say(writer) == plain
    assert max(reads) > 1
    assert (len(reads) < steps) == right
    assert_as_if_fresh(writer, TALK)


def with_first_elder(**changes):
    return TALK.replace(participants=[TALK.participants[0].replace(**changes), *TALK.participants[1:]])


CHANGES = {
    "a new line": (TALK.replace(turns=[*TALK.turns, Turn(speaker="Human_2", dialogue="Not for me.")]), PLAN),
    "a profile edit": (with_first_elder(about="Sang opera"), PLAN),
    "a profile edit that changes only soft vectors": (with_first_elder(impairment="moderate", moca=9), PLAN),
    "an undo": (TALK.before(3), PLAN),
    "an edited line": (
        TALK.replace(turns=[*TALK.turns[:4], Turn(speaker="Human_2", dialogue="No."), *TALK.turns[5:]]),
        PLAN,
    ),
    "a plan override": (TALK, Plan("close")),
    "dropped turns": (TALK.replace(turns=TALK.turns * 4), PLAN),
    "a regeneration": (TALK, PLAN),
}


@pytest.mark.parametrize("change", CHANGES)
def test_cached_and_fresh_logits_agree_after(writer, reads, change):
    session, plan = CHANGES[change]
    say(writer)
    reads.clear()
    assert_as_if_fresh(writer, session, plan)
    assert sum(reads) < len(prompt_for(writer, session, plan).ids)
    assert change != "dropped turns" or writer.context(session).history().utterances[0].turn > 0


def test_remembered_soft_prompts_are_those_that_a_new_writer_makes(writer, source, runner):
    for session in (TALK.before(3), TALK, with_first_elder(impairment="moderate"), TALK):
        fresh = prompt_for(make_writer(source, runner), session)
        np.testing.assert_allclose(prompt_for(writer, session).embeddings, fresh.embeddings, atol=1e-6)


def test_only_what_changed_is_read_again(writer, reads):
    old, new = prompt_for(writer, TALK), prompt_for(writer, with_first_elder(impairment="moderate"))
    assert old.ids == new.ids
    say(writer)
    reads.clear()
    next_logits(writer, TALK)
    next_logits(writer, TALK.replace(id="a copy"))
    assert reads == [1, 1]
    next_logits(writer, with_first_elder(impairment="moderate"))
    assert sum(reads[2:]) == len(new.ids) - min(new.soft)


def test_a_growing_talk_is_read_once(writer, reads):
    """Earlier soft vectors are computed again on each turn, in a larger batch, and must still be recognised."""
    for turn in (3, 5):
        writer.read_ahead(TALK.before(turn))
    writer.read_ahead(TALK)
    next_logits(writer, TALK)
    assert sum(reads) == len(prompt_for(writer, TALK).ids)
    assert_as_if_fresh(writer, TALK)


def test_conversations_never_mix(source, runner, writer):
    talks = [TALK, TALK, dialogue("yue"), dialogue("yue", id=TALK.id), TALK.before(4).replace(id="shorter")]
    alone = [say(make_writer(source, runner), talk, seed) for seed, talk in enumerate(talks)]
    assert len(set(alone)) == len(talks)
    with ThreadPoolExecutor(len(talks)) as threads:
        for _ in range(2):
            assert list(threads.map(lambda seed: say(writer, talks[seed], seed), range(len(talks)))) == alone


def test_a_paused_reply_holds_nobody_up_and_is_not_disturbed(writer):
    whole = say(writer).removesuffix("<cut>")
    paused = writer.write(TALK, PLAN, 0)
    first = next(paused)
    with ThreadPoolExecutor(1) as threads:
        threads.submit(say, writer, TALK.before(2)).result()
    second = next(paused)
    paused.close()
    assert whole.startswith(first + second)
    assert_as_if_fresh(writer, TALK)


def test_all_models_share_one_bounded_pool(source, runner, writer, monkeypatch):
    other = make_writer(source, runner)
    next_logits(writer, TALK.replace(id="0"))
    monkeypatch.setattr(pool, "POOL_BYTES", 3.5 * writer.pool.caches["0"].memory.size)
    for number, used in enumerate([writer, other, writer, other, writer]):
        next_logits(used, TALK.replace(id=str(number)))
    assert (set(writer.pool.caches), set(other.pool.caches)) == ({"2", "4"}, {"3"})
    assert_as_if_fresh(other, TALK.replace(id="1"))


def test_reading_ahead_gives_way_to_a_reply(writer, reads, monkeypatch):
    waiting, wait = threading.Event(), TRAFFIC.wait_until_idle
    monkeypatch.setattr(TRAFFIC, "wait_until_idle", lambda: waiting.set() or wait())
    with ThreadPoolExecutor(1) as threads:
        with TRAFFIC.replying():
            ahead = threads.submit(writer.read_ahead, TALK.before(5))
            waiting.wait()
            assert not reads
            say(writer)
            steps = len(reads)
        ahead.result()
    assert len(reads) == steps  # It was out of date by then, and would have cut the cache back.


def test_a_character_is_never_split(writer, monkeypatch):
    text = "搭𨋢啦"
    tokens = [*writer.vocabulary.encode(text), writer.vocabulary.end_of_reply]
    assert len(tokens) > len(text) + 1
    monkeypatch.setattr(writer, "choose", lambda logits, sampling, seed, position: tokens[position])
    assert list(writer.write(TALK, PLAN, 0)) == list(text)
    writer.sampling = Sampling(max_tokens=len(writer.vocabulary.encode("搭")) + 1)
    assert say(writer) == "搭<cut>"


def test_sampling_follows_temperature_and_top_p():
    logits = np.log(np.array([0.1, 0.5, 0.04, 0.3, 0.06], np.float32)) / 2
    drawn = [sample(logits, Sampling(temperature=0.5, top_p=0.85), seed, 0) for seed in range(-2000, 2000)]
    np.testing.assert_allclose(np.bincount(drawn, minlength=5) / 4000, np.array([1, 5, 0, 3, 0]) / 9, atol=0.02)
    assert set(drawn) == {0, 1, 3}
    assert sample(logits, Sampling(temperature=0), 0, 0) == 1


@pytest.mark.parametrize(
    ("family", "tied", "placement"),
    [("Llama", True, "inline"), ("Qwen2", False, "prefix"), ("Qwen3", True, None), ("SmolLM3", True, "inline")],
)
def test_an_export_agrees_with_the_policy_that_was_trained(tmp_path, family, tied, placement):
    base = make_base(tmp_path / "base", family, tied)
    model = load_merged(find_model(base))
    with torch.no_grad():  # A fresh model's biases are 0 and its norms 1, which would hide leaving them out.
        for weight in model.parameters():
            if weight.ndim == 1:
                weight.add_(0.3 * torch.randn_like(weight))
    model.save_pretrained(base)
    source = find_model(make_checkpoint(tmp_path / "tuned", base, soft_prompt=placement))
    writer, policy = make_writer(source, exported(source, tmp_path)), Policy.load(source)
    given = writer.context(dialogue("yue")).prompt(PLAN)
    with torch.no_grad():
        expected = policy.logits(policy.decoder(inputs_embeds=policy.embed(given)[None]).last_hidden_state[0])
    logits = writer.runner.new_memory().read(writer.embed(given).embeddings, 0, len(given.ids))
    assert divergence(expected, torch.from_numpy(logits[:, : writer.vocabulary.size])) < 0.001


def test_the_default_engine_is_exported_once_and_offline(source, home, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    told = []
    assert load_writer(str(source.folder), progress=told.append).engine == OnnxRunner.name
    assert [text.en[-3:] for text in (told[1], told[-1])] == [" 0%", "90%"]
    told.clear()
    assert (
        load_writer(str(shutil.copytree(source.folder, home / "副本 2")), progress=told.append).engine
        == OnnxRunner.name
    )
    assert len(told) == 1


@pytest.fixture
def exports(home, monkeypatch):
    """Exports run in this process, which is quicker, and are counted."""
    made = []

    def run(base, folder, _):
        folder.mkdir(exist_ok=True)
        made.append(export(base, folder))

    monkeypatch.setattr(store, "_export", run)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    return made


def test_checkpoints_share_their_base_and_only_a_damaged_or_changed_one_is_exported_again(home, exports, monkeypatch):
    base = make_base(home / "base")
    name, first = make_checkpoint(home / "ours", base), store.export_folder(base)
    assert load_writer(name).runner.base is not None
    (first / WEIGHTS_FILE).write_bytes(b"cut short")
    tuned, prompted = load_writer(name), load_writer(base)
    assert (tuned.runner.base, len(exports)) == (prompted.runner.base, 2)
    make_base(home / "base", hidden=128)
    monkeypatch.setattr(store, "STORE_BYTES", 1)
    assert load_writer(base).engine == OnnxRunner.name
    assert len(exports) == 3
    assert not first.exists()
    with pytest.raises(GcsdError, match="ours is damaged"):
        load_writer(name)


def test_conversations_that_share_a_step_get_the_logits_that_they_would_alone(source, tmp_path):
    runner, rng = exported(source, tmp_path), np.random.default_rng(0)
    talks = [runner.embed(rng.integers(300, size=length)) for length in (5, 19, 12, 7)]
    alone = [runner.new_memory().read(talk, 0, 2) for talk in talks]
    memories = [runner.new_memory() for _ in talks]
    for memory, talk in zip(memories, talks, strict=True):
        memory.read(talk[:3], 0, 1)
    sizes, step = [], runner.steps._step
    runner.steps._step = lambda reads: sizes.append(len(reads)) or step(reads)
    runner.steps._expected, runner.steps._patience = 3, 60
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda memory, talk: memory.read(talk[3:], 3, 2), memories, talks))
    assert sizes == [3, 1]
    np.testing.assert_allclose(together, alone, atol=0.04)


def test_a_name_or_a_card_in_the_prompt_is_guessed_up_to_a_speaker_token():
    assert quotation([9, 1, 2], [0, 1, 2, 3, 0, 1, 2, 4, 5, 99, 6], words=50) == [Guess(QUOTED, 4)]
    assert quotation([1, 2], [0, 1, 2, 99, 6], words=50) == []
    assert quotation([7, 2], [0, 1, 2, 3], words=50) == []


def test_pytorch_serves_what_cannot_be_exported_and_says_so(base, home, exports, monkeypatch):
    other = shutil.copytree(base, home / "other")
    config = json.loads((other / "config.json").read_text()) | {"model_type": "mistral", "sliding_window": 16}
    (other / "config.json").write_text(json.dumps(config))
    told = []
    writer = load_writer(str(other), progress=told.append)
    assert (writer.engine, exports) == ("PyTorch (CPU)", [])
    assert "architecture mistral" in told[-1].en
    next_logits(writer, TALK)
    assert_as_if_fresh(writer, TALK.before(3))

    monkeypatch.setattr(store, "MOST_DIVERGENCE", 0)
    assert [load_writer(base, progress=told.append).engine for _ in range(2)] == ["PyTorch (CPU)"] * 2
    assert "change this model too much" in told[-1].en
    assert len(exports) == 1


def test_a_damaged_checkpoint_is_named(base, home):
    name = make_checkpoint(home / "ours", base)
    (home / "ours" / WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(GcsdError, match="ours is damaged"):
        load_writer(name)


def test_a_local_model_can_simulate_but_a_checkpoint_cannot(base, source, exports, capsys, monkeypatch):
    monkeypatch.setattr("gcsd.simulation.run.DROPPED_IN_A_ROW", 1)
    assert main(["simulate", "--model", base, "--max-tokens", "3"]) == 1
    assert "cut off at --max-tokens" in capsys.readouterr().err
    assert main(["simulate", "--model", str(source.folder)]) == 1
    assert "single facilitator turns" in capsys.readouterr().err
