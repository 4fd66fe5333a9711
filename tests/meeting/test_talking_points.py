import pytest

from gcsd.dialogue.text import is_question, split_sentences, units
from gcsd.facilitator.needs import KINDS_FOR
from gcsd.meeting.activities import LEVELS, ready_made_activity
from gcsd.meeting.cst import THEMES
from gcsd.meeting.talking_points import LONGEST_TOPIC, card_points, general_sentences, mentions, talking_points


def topics(text, language="en"):
    return {mention.topic for mention in mentions(text, language)}


def test_every_entry_holds_two_short_questions_and_can_be_found(language):
    entries = [mention for alike in talking_points(language).values() for mention in alike]
    assert len({point for _, point in entries}) > 1500
    for topic, point in entries:
        assert 0 < len(units(topic)) <= LONGEST_TOPIC, topic
        for question in point:
            assert question.endswith(("?", "？")) and len(units(question)) <= 20, question
            assert not any(split_sentences(question)[1:]), question


@pytest.mark.parametrize(
    ("text", "language", "found"),
    [
        ("ELEPHANTS!", "en", {"elephant"}),
        ("two ice creams", "en", {"ice cream"}),
        ("even so", "en", set()),
        ("...", "en", set()),
        ("我要湯圓", "yue", {"湯圓"}),
        ("馬馬虎虎", "yue", set()),
        ("我養過隻貓", "yue", {"貓"}),
    ],
)
def test_a_topic_is_found_by_its_whole_words(text, language, found):
    assert topics(text, language) == found


def test_every_ready_made_card_has_follow_ups(language):
    cards = [item for theme in THEMES for level in LEVELS for item in ready_made_activity(language, theme, level).items]
    assert set(card_points(language)) == {card.text for card in cards}
    for points in card_points(language).values():
        assert len(points) == 2 and all(is_question(question) for point in points for question in point)


def test_both_languages_have_general_sentences_for_the_same_moments():
    assert general_sentences("en").keys() == general_sentences("yue").keys()
    kinds = {kind for move in ("comfort", "help", "answer") for kind in KINDS_FOR[move]}
    assert kinds - general_sentences("en").keys() == {"unheard"}  # What was missed is said again.
