import pytest

from gcsd.dialogue.text import split_sentences, units
from gcsd.meeting.talking_points import LONGEST_TOPIC, mentions, talking_points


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
