"""Words, sentences and names, in English and Cantonese."""

import logging
import re
from collections.abc import Sequence
from functools import cache, lru_cache

import jieba
from opencc import OpenCC

from gcsd.dialogue.session import Language, Participant, Session
from gcsd.home import PACKAGE_DATA

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
TITLES = ("Mr", "Mrs", "Ms", "Miss", "Dr", "Mdm", "Madam", "Auntie", "Uncle", "Sister", "St")

_UNIT = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:'[^\W_{HAN}]+)*")
_NOT_A_TITLE = "".join(rf"(?<!\b{title})" for title in ("Mr", "Mrs", "Ms", "Dr", "Mdm", "St"))
_SENTENCE_END = re.compile(rf"""(?:{_NOT_A_TITLE}[.!?…]+["”’')]*\s+|[。！？]+[」』”）]*(?=[^。！？」』”）]))""")


def units(text: str) -> list[str]:
    """Characters for Chinese and lower-cased words for English, without punctuation."""
    return _UNIT.findall(text.lower().replace("’", "'"))


@cache
def converter(direction: str) -> OpenCC:
    return OpenCC(direction)


@lru_cache(maxsize=8192)
def simplified(text: str) -> str:
    return converter("t2s").convert(text)


def split_sentences(text: str) -> list[str]:
    """Pieces that join back into `text`. The last may be unfinished, so a stream can be split as it grows."""
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text))]
    return [text[start:end] for start, end in zip(ends, [*ends[1:], len(text)], strict=True)]


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？"))


@cache
def _word_list(name: str) -> frozenset[str]:
    return frozenset((PACKAGE_DATA / "words" / f"{name}.txt").read_text(encoding="utf-8").split())


@cache
def _cantonese_cutter() -> jieba.Tokenizer:
    jieba.setLogLevel(logging.WARNING)
    cutter = jieba.Tokenizer()
    for word in sorted(_word_list("yue_words") | _word_list("yue_stop")):
        cutter.add_word(word, freq=20_000)  # High enough to beat Mandarin readings of the same characters.
    return cutter


def content_words(text: str, language: Language) -> set[str]:
    """The keywords of Eq. 7."""
    english = {unit for unit in units(text) if unit.isascii() and len(unit) > 2} - _word_list("en_stop")
    if language == "en":
        return english
    # jieba's guesser for unknown words is trained on Mandarin and makes non-words out of Cantonese.
    words = _cantonese_cutter().cut(text, HMM=False)
    return english | ({word for word in words if re.fullmatch(f"[{HAN}]+", word)} - _word_list("yue_stop"))


@lru_cache(maxsize=1024)
def _name_pattern(name: str, other_names: tuple[str, ...]) -> re.Pattern[str]:
    parts = name.replace(".", " ").split()
    if not parts:
        return re.compile(r"(?!)")
    whole = r"\.?\s+".join(map(re.escape, parts))
    # One word keeps its capital, so that "May" and "Will" are not found in "you may" and "we will".
    forms = [f"(?i:{whole})"] if len(parts) > 1 else [whole, re.escape(parts[0].capitalize())]
    shared = {part for other in other_names for part in other.replace(".", " ").split()}
    forms += [re.escape(part) for part in parts if len(part) > 1 and part not in (*TITLES, *shared)]
    return re.compile(rf"(?<![A-Za-z])(?:{'|'.join(forms)})(?![A-Za-z])")


def name_pattern(elder: Participant, group: Sequence[Participant]) -> re.Pattern[str]:
    """Finds the elder's whole name, or a part of it that nobody else in the group shares."""
    return _name_pattern(elder.name, tuple(other.name for other in group if other.speaker != elder.speaker))


def named_in(text: str, group: Sequence[Participant]) -> list[str]:
    """The seats of the elders named in `text`, the last named first: a facilitator ends with the person asked."""
    places = {
        elder.speaker: found[-1].start() for elder in group if (found := [*name_pattern(elder, group).finditer(text)])
    }
    return sorted(places, key=places.__getitem__, reverse=True)


def without_names(text: str, group: Sequence[Participant]) -> str:
    for elder in sorted(group, key=lambda elder: -len(elder.name)):
        text = name_pattern(elder, group).sub(" ", text)
    return text


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    from nltk.stem.snowball import EnglishStemmer  # Importing nltk takes a second.

    return EnglishStemmer().stem(word)


def content_stems(text: str, session: Session) -> set[str]:
    """What `text` is about, stemmed so that "singing" meets "sings"."""
    words = content_words(without_names(text, session.participants), session.language)
    return set(map(stem, words))


def word_gap(language: Language) -> str:
    """What comes between two pieces of text. In Chinese, a space would break the next character's token into bytes."""
    return " " if language == "en" else ""


def one_line(text: str) -> str:
    """In a prompt, a line break would let typed text pass for another speaker's line."""
    return " ".join(text.split())
