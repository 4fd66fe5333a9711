"""The script layout: the board, cards, predicted moves and elders' lines."""

import numpy as np
import pytest
import torch

from gcsd.dialogue.plan import Plan, describe_turn
from gcsd.dialogue.session import Activity, Example, Item
from gcsd.dialogue.starter import starter_sessions
from gcsd.engines import load_writer
from gcsd.facilitator.reply import Reply
from gcsd.model.context import Context
from gcsd.model.layout import PROMPTED, Layout
from gcsd.model.vocabulary import Vocabulary
from gcsd.training.windows import make_windows
from tests.tiny import dialogue, make_checkpoint

SCRIPT = Layout(frame="script", history_tokens=4096)
PRICES = Activity(title="Prices", task="Guess.", items=[Item(text="A loaf?", answer="Ninepence"), Item(text="Milk?")])
LEAD = Plan("lead", ("Human_3",), card=PRICES.card(1))


@pytest.fixture(scope="module")
def words(llama):
    return Vocabulary(llama)


def test_a_meeting_is_written_as_a_script(words):
    session = dialogue(lines=[("Human_2", "is it\nfish")], board=["Lunch is fish"], activity=PRICES)
    assert words.decode(Context(words, SCRIPT, session).prompt(LEAD).ids) == (
        "Leading a group for older people. Theme: Food. Activity: Prices.\n"
        "Members: Mrs Chan, Walter, Iris\nBoard: Lunch is fish.\n"
        "[Human_2]Walter: is it fish\n"
        "Leader (lead Iris[Human_3]; card: Guess. A loaf? Answer: Ninepence):"
    )


@pytest.mark.parametrize(("layout", "gets"), [(SCRIPT, True), (PROMPTED, True), (Layout(), False)])
def test_a_checkpoint_gets_the_board_and_cards_only_if_it_learned_them(words, layout, gets):
    text = words.decode(Context(words, layout, dialogue(board=["Lunch is kippers."])).prompt(LEAD).ids)
    assert ("kippers" in text, "Ninepence" in text) == (gets, gets)


@pytest.mark.parametrize(("learned", "cue"), [(True, "; ask: Is toast best hot?):"), (False, "):")])
def test_a_checkpoint_is_handed_a_question_only_if_it_learned_to_ask_one(words, learned, cue):
    plan, layout = (
        Plan("follow_up", ("Human_2",), question="Is toast best hot?"),
        SCRIPT.replace(takes_questions=learned),
    )
    served = Context(words, layout, dialogue()).prompt(plan).ids
    assert words.decode(served).endswith(f"Leader (follow Walter[Human_2]{cue}")
    said = dialogue(turns=[*dialogue().turns, Reply("Toast.", plan).as_turn()])
    assert Context(words, layout, said).history().ids[: len(served)] == served


def test_the_card_outlasts_the_window(words):
    turns = list(dialogue().turns)
    turns[0] = turns[0].replace(move="lead", card=PRICES.card(1))
    session = dialogue(turns=turns + turns[1:] * 6)
    built = Context(words, SCRIPT.replace(history_tokens=400), session).history()
    assert built.utterances[0].turn > 0
    assert "Card: Guess. A loaf?" in words.decode(built.ids)


@pytest.mark.parametrize("history", [500, 4096])
def test_training_reads_exactly_what_serving_sends(words, language, history):
    session = next(s for s in starter_sessions(language, "train") if s.activity and s.board)
    turns = [turn.replace(board=["Tea is late."]) if place > 12 else turn for place, turn in enumerate(session.turns)]
    session, layout = session.replace(turns=turns), SCRIPT.replace(history_tokens=history)
    inputs = [b for w in make_windows([Example.whole(session)], words, layout) for b in w.build(words, layout)]
    assert [target.turn for built in inputs for target in built.targets] == sorted(Example.whole(session).targets)
    for built in inputs:
        for target in built.targets:
            served = Context(words, layout, session.before(target.turn)).prompt(describe_turn(session, target.turn))
            assert built.ids[: target.start] == served.ids
            assert built.soft_blocks[: len(served.soft_blocks)][-1:] == served.soft_blocks[-1:]
            said = words.said([built.ids[place] for place in target.places], layout)
            assert said == session.turns[target.turn].dialogue
            assert built.ids[target.end] in words.ends(layout)


def test_only_simulated_elders_whom_no_model_played_are_targets(words):
    turns = list(dialogue().turns)
    turns[2] = turns[2].replace(source="model")
    for source, expected in (("simulated", [1, 4]), ("real", []), ("collected", [])):
        [window] = make_windows([Example.whole(dialogue(turns=turns, source=source))], words, SCRIPT)
        assert [line.turn for line in window.build(words, SCRIPT)[0].elder_targets] == expected


def test_the_model_chooses_among_the_moves_and_members_that_it_is_offered(llama, home, monkeypatch):
    monkeypatch.setenv("GCSD_ENGINE", "pytorch")
    writer, session = load_writer(make_checkpoint(home / "ours", llama, frame="script")), dialogue().before(3)
    context = writer.context(session)
    laid_out = context.history()
    laid_out.ids += context.frame.before_move()
    logits = writer.runner.new_memory().read(writer.embed(laid_out).embeddings, 0, 1)[0]
    moves = ["answer", "comfort", "link", "settle"]
    best = moves[np.argmax([logits[context.frame.move_ids(move)[0]] for move in moves])]
    assert writer.choose_move(session, dict.fromkeys(moves, 0)) == best
    assert [writer.choose_move(session, dict.fromkeys(moves, 0) | {move: 99}) for move in moves] == moves
    assert writer.choose_addressee(session, best, {"Human_2": 0}) == "Human_2"

    tokens = writer.vocabulary.encode(" Toast?\nWalter")
    monkeypatch.setattr(writer, "choose", lambda logits, sampling, seed, position: tokens[position])
    assert "".join(writer.write(session, LEAD, 0)) == "".join(writer.speak_as(session, "Human_3", 0)) == "Toast?"


@pytest.mark.parametrize("finishes", [True, False])
def test_a_begun_ending_is_finished_without_the_model_only_if_the_checkpoint_says_so(
    llama, home, monkeypatch, finishes
):
    monkeypatch.setenv("GCSD_ENGINE", "pytorch")
    writer = load_writer(make_checkpoint(home / "ours", llama, frame="script", takes_questions=True))
    writer.sampling = writer.sampling.replace(finishes_written=finishes)
    plan, own = Plan("follow_up", ("Human_2",), question="Is toast best hot?"), "Toast. Is toast best cold?"
    tokens = writer.vocabulary.encode(f" {own}\n")
    monkeypatch.setattr(writer, "choose", lambda logits, sampling, seed, position: tokens[position])
    assert "".join(writer.write(dialogue().before(3), plan, 0)) == ("Toast. Is toast best hot?" if finishes else own)


def test_a_written_line_is_judged_by_the_mean_odds_of_its_tokens(llama, home, monkeypatch):
    monkeypatch.setenv("GCSD_ENGINE", "pytorch")
    writer, session = load_writer(make_checkpoint(home / "ours", llama, frame="script")), dialogue().before(3)
    laid_out, ids = writer.context(session).elder_prompt("Human_3"), writer.vocabulary.encode(" Toast.\n")
    laid_out.ids += ids[:-1]
    logits = writer.runner.new_memory().read(writer.embed(laid_out).embeddings, 0, len(ids))
    odds = torch.from_numpy(logits).log_softmax(dim=1)[range(len(ids)), ids].mean().item()
    assert [writer.line_odds(session, "Human_3", "Toast.") for _ in range(2)] == pytest.approx([odds] * 2, abs=1e-4)
