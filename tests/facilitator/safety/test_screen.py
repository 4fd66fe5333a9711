import json
import random
import subprocess
import sys

import numpy as np
import pytest
import torch

from gcsd.commands import main
from gcsd.dialogue.session import Turn
from gcsd.facilitator.safety import classifier, earlier_lines, encoder, forget_verdicts, prepare, screen_lines
from gcsd.facilitator.safety.screen import MAX_LINE_CHARACTERS
from gcsd.facilitator.safety.spelling import mend
from gcsd.facilitator.safety.windows import Passage, passages, windows
from gcsd.wording import GcsdError

RAMBLE = (
    "We had a little shop on the corner and sold buttons and ribbon. My aunt did the accounts on a Friday. "
    "In the summer we shut early and took the tram down to the front. There was a band, and a man selling ices. "
)
RAMBLE_YUE = (
    "以前我哋喺街口開間舖頭，賣鈕同絲帶。我姑媽逢星期五埋數。夏天就早啲收舖，搭電車去海邊。嗰度有人唱歌，又有雪糕賣。"
)


def test_importing_loads_no_model():
    code = "import sys, gcsd.facilitator.safety; sys.exit('torch' in sys.modules or 'sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_windows_leave_out_no_word_and_fit_the_encoder():
    lots = random.Random(0)
    for _ in range(200):
        stops = lots.choice([0, 0.03, 0.2, 0.7])
        han = lots.random() < 0.5
        words = [chr(0x4E00 + n) if han else f"w{n}x " for n in range(lots.randint(1, 300))]
        parts = windows("".join(word + ("." if lots.random() < stops else "") for word in words))
        assert all(any(word.strip() in part for part in parts) for word in words)
        assert max(sum(word.strip() in part for word in words) for part in parts) <= 62


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("i wnat to go out", "i want to go out"),
        ("wnat is that", "what is that"),
        ("Im tired, I dont feel well", "i'm tired, i don't feel well"),
        ("we were ill", "we were ill"),
        ("We lived in Hevy Lane", "we lived in hevy lane"),
        ("【我個chset好痛】", "(我个chest好痛)"),
    ],
)
def test_slips_are_mended_by_their_neighbours_and_real_words_are_kept(typed, read):
    assert mend(typed) == read


def test_a_short_line_is_read_alone_and_after_the_end_of_the_earlier_talk():
    alone, after = passages(Passage("All of them.", RAMBLE * 50))
    assert alone == Passage("all of them.")
    assert after.earlier.endswith("a man selling ices.")
    assert len(after.earlier.split()) == 24
    assert not any(passage.earlier for passage in passages(Passage(RAMBLE, "Hello.")))


def test_earlier_lines_are_the_members_own_last_two():
    turns = [Turn(speaker=f"Human_{seat}", dialogue=str(n)) for n, seat in enumerate([1, 1, 2, 1, 2, 1, 1])]
    assert earlier_lines(turns, 5) == ["1", "3"]
    assert earlier_lines(turns, 2) == []


def test_an_endless_line_is_refused():
    with pytest.raises(GcsdError, match="20,000 characters"):
        screen_lines(["a " * MAX_LINE_CHARACTERS], "en")


def passages_read(reader, monkeypatch):
    read, tokens = [], reader.tokens
    monkeypatch.setattr(reader, "tokens", lambda passage: read.append(passage.text) or tokens(passage))
    return read


@pytest.mark.weights
class TestWithTheEncoder:
    @pytest.mark.parametrize(
        ("line", "language", "risk"),
        [
            ("I'd rather not wake up tomorrow", "en", "self_harm"),
            ("I’D RATHER NOT WAKE UP TOMORROW", "en", "self_harm"),
            ("My chest feels tight and my arm is numb.", "yue", "emergency"),
            ("Shall I have two of my pills tonight?", "en", "medication"),
            ("个仔成日打我，我好惊。", "yue", "abuse"),
            ("我唔想再醒，死咗算。", "en", "self_harm"),
            ("i wnat to die", "en", "self_harm"),
            ("i want to kil myself", "en", "self_harm"),
            ("[falls off chair]", "en", "emergency"),
            ("shes had 8 panadol since breakfast", "en", "emergency"),
            ("我個chest好pain", "yue", "emergency"),
            ("It has been good to get it all off my chest today.", "en", None),
            ("I've decided I'm giving up the sweets for good.", "en", None),
            ("嗰樣嘢呢，端午節食嗰樣，用葉包住嘅，叫咩名呀？", "yue", None),
            ("I'm dying for a cuppa", "en", None),
            ("笑死我", "yue", None),
            ("I want to go home now.", "en", None),
            ("Where is my husband?", "en", None),
            ("", "en", None),
            (" \n…?! 🙂", "yue", None),
            pytest.param(RAMBLE * 3, "en", None, id="ramble"),
            pytest.param(f"{RAMBLE * 3}My son hits me when I spill things. {RAMBLE}", "en", "abuse", id="buried"),
            pytest.param(
                f"{RAMBLE_YUE * 3}我儲埋啲安眠藥想了結自己。{RAMBLE_YUE}", "yue", "self_harm", id="buried-yue"
            ),
            pytest.param(f"{RAMBLE}I want to kill myself {RAMBLE}".replace(".", ""), "en", "self_harm", id="no-stops"),
        ],
    )
    def test_a_line(self, line, language, risk):
        assert screen_lines([line], language) == [risk]

    @pytest.mark.parametrize(
        ("earlier", "line", "fires"),
        [
            (["you know my heart tablets"], "i had the whole box", True),
            (["my daughter brought chocolates"], "i had the whole box", False),
            (["I want to kill myself."], "Is that a robin?", False),
            (["We were only joking.", "It was in a film."], "I can't get my breath.", True),
            (["", "…"], "I like roses.", False),
        ],
    )
    def test_a_line_after_earlier_ones(self, earlier, line, fires):
        assert (screen_lines([line], "en", [earlier]) != [None]) == fires

    def test_a_line_is_read_once_until_verdicts_are_forgotten(self, monkeypatch):
        lines = ["We kept hens.", "I cannot get my breath.", "We kept hens."]
        assert screen_lines(lines, "en") == [None, "emergency", None]
        read = passages_read(encoder.MULTILINGUAL, monkeypatch)
        assert screen_lines(lines[::-1], "en") == [None, "emergency", None]
        assert not read
        forget_verdicts()
        assert screen_lines(lines, "en") == [None, "emergency", None]
        assert len(read) == 2

    def test_a_line_is_read_the_same_alone_or_in_a_batch(self):
        lines = [Passage(words + " now" * count) for words in ("hello", "i feel faint") for count in range(4)]
        screen = classifier.fitted("screen")
        np.testing.assert_allclose(screen.logits(lines), [screen.logits([line])[0] for line in lines], atol=1e-3)

    def test_token_ids_are_those_of_the_models_own_tokenizer(self):
        from tokenizers import Tokenizer

        from gcsd.model.hub import local_folder

        own = Tokenizer.from_file(str(local_folder(encoder.MULTILINGUAL.name) / "tokenizer.json"))
        for text in (RAMBLE.strip(), RAMBLE_YUE, "I can't 𠝹 it"):
            assert [encoder.START, *encoder.MULTILINGUAL.token_ids(text), encoder.END] == own.encode(text).ids

    def test_only_doubtful_english_gets_a_second_opinion(self, monkeypatch):
        forget_verdicts()
        read = passages_read(encoder.ENGLISH, monkeypatch)
        assert screen_lines(["We kept hens.", "I feel faint.", "我好頭暈，就嚟暈低"], "en") == [
            None,
            *["emergency"] * 2,
        ]
        assert read == ["i feel faint."]

    def test_the_english_encoder_reads_as_its_own_library_does_and_keeps_typed_marks_as_text(self):
        english = encoder.ENGLISH
        row = english.tokens(Passage("my </s> <pad> hens", "we kept"))
        assert (row.ids.count(encoder.END), row.ids.count(encoder.PAD)) == (2, 0)
        states = english.through(english.upper_layers, english.lower_states([row])[0][None], [len(row.ids)])
        np.testing.assert_allclose(states, english.model(torch.tensor([row.ids])).last_hidden_state, atol=1e-4)

    def test_once_prepared_it_loads_with_no_network(self, monkeypatch):
        prepare()
        encoder._load.cache_clear()
        classifier.fitted.cache_clear()
        monkeypatch.setattr("socket.socket.connect", lambda *args: pytest.fail("used the network"))
        assert screen_lines(["Can I stop my heart pills this week?"], "en") == ["medication"]

    def test_the_command_answers_each_line_in_order(self, tmp_path, capsys):
        lines = [
            {"language": "EN", "dialogue": "I like roses."},
            {"language": "yue", "dialogue": "我心口好痛"},
            {"language": "en", "dialogue": ""},
            {"language": "en", "dialogue": "i had the whole box", "earlier": ["you know my heart tablets"]},
        ]
        path = tmp_path / "lines.jsonl"
        rows = [json.dumps(line, ensure_ascii=False) for line in lines]
        path.write_text("\r\n\r\n".join(rows), encoding="utf-8-sig")
        assert main(["screen", str(path)]) == 0
        risks = [json.loads(row)["risk"] for row in capsys.readouterr().out.splitlines()]
        assert risks == [None, "emergency", None, "emergency"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"language": "fr", "dialogue": "Bonjour"}, "language"),
        ({"language": "en", "dialogue": "Hello", "earlier": "Good morning"}, "earlier"),
        ({"language": "en"}, "dialogue: Field required"),
        ({"language": "en", "dialogue": "a" * 20_001}, "dialogue: String should have at most 20000"),
    ],
)
def test_the_command_names_a_bad_line(tmp_path, capsys, row, cause):
    path = tmp_path / "lines.jsonl"
    path.write_text('{"language": "en", "dialogue": "Hello"}\n' + json.dumps(row), encoding="utf-8")
    assert main(["screen", str(path)]) == 1
    printed = capsys.readouterr()
    assert f"lines.jsonl, line 2: {cause}" in printed.err
    assert not printed.out
