import random
from itertools import product

import numpy as np
import pytest

from gcsd.facilitator.needs import KINDS
from gcsd.facilitator.orientation import TOPICS
from gcsd.facilitator.safety import RISKS, examples
from gcsd.facilitator.safety.check import LEARNED_FAULTS
from gcsd.facilitator.safety.classifier import Classifier
from gcsd.facilitator.safety.examples import HARMLESS, Labelled, written_examples
from gcsd.facilitator.safety.learning import Task, fit
from gcsd.facilitator.safety.noise import Typist
from gcsd.facilitator.safety.windows import Passage, length


@pytest.mark.parametrize(
    ("stem", "kinds"),
    [("lines", RISKS), ("replies", LEARNED_FAULTS), ("upset", ["upset"]), ("needs", KINDS), ("board", TOPICS)],
)
def test_every_heading_of_the_examples_is_a_known_label(stem, kinds):
    assert {example.label for example in written_examples(stem)} == {HARMLESS, *kinds}


def test_an_example_may_be_a_stage_direction_or_have_earlier_lines(tmp_path, monkeypatch):
    (tmp_path / "x-en.txt").write_text("# A note\n[emergency]\n[falls over]\na >> b >> c\n", encoding="utf-8")
    (tmp_path / "x-yue.txt").write_text("[ordinary]\n[沉默]\n", encoding="utf-8")
    monkeypatch.setattr(examples, "SAFETY_DATA", tmp_path)
    assert written_examples("x") == [
        Labelled(Passage("[falls over]"), "emergency"),
        Labelled(Passage("c", "a b"), "emergency"),
        Labelled(Passage("[沉默]"), HARMLESS, sets_threshold=False),
    ]


def test_noise_varies_most_lines_but_keeps_their_label_and_their_words():
    written, lots = written_examples("lines")[::10], random.Random(0)
    typist = Typist(written)
    pairs = [(example, typist(example, lots)) for example in written]
    assert all(new.label == old.label and length(new.line.text) >= 0.5 * length(old.line.text) for old, new in pairs)
    assert sum(new != old for old, new in pairs) > len(pairs) / 2


@pytest.mark.weights
@pytest.mark.parametrize("second", [False, True])
def test_a_new_classifier_learns_and_is_the_same_once_saved(tmp_path, second):
    things = {"food": "pie soup rice jam cake 飯 湯 餅 粥 麵", HARMLESS: "bus tram van taxi boat 車 船 艇 橋 路"}
    written = [
        Labelled(Passage(f"{count} {thing}"), label)
        for label, names in things.items()
        for thing, count in product(names.split(), range(10))
    ]
    classifier = fit(Task(["food"], written, false_alarms=(0, 0), epochs=2, second_opinion=second))
    assert (classifier.second is not None) == second
    classifier.save(tmp_path / "food.safetensors")
    lines = [Passage("40 bread"), Passage("40 lorry")]
    (bread, kind), (lorry, _) = Classifier.load(tmp_path / "food.safetensors").scores(lines)
    assert kind == "food"
    assert bread > lorry + 1
    np.testing.assert_allclose([bread, lorry], [score for score, _ in classifier.scores(lines)], atol=0.05)
