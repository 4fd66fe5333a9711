"""Likely Chinese names, judged by the people's names in jieba's dictionary.

jieba's own tagger expects Mandarin: it takes 老公 and 阿媽 for names, and runs a name into the next Cantonese word.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import jieba

from gcsd.dialogue.text import converter, simplified
from gcsd.home import PACKAGE_DATA
from gcsd.transcripts import labels
from gcsd.transcripts.transcript import HAN

# Sums of log odds that characters are from a given name rather than from other words.
AFTER_SURNAME, ALONE, WITH_ADDRESS = 1.5, 3.5, 0.5
COMMON = 40  # Above this count, even what the dictionary calls a name is a place or a thing, such as 沙田.

_SURNAME = f"(?:{labels.COMPOUND_SURNAMES}|[{labels.SURNAMES}])"
_INTRODUCING = (*labels.CHINESE_KIN, "個女", "個仔", "個孫", "叫", "叫做")
_ADDRESSED = re.compile(rf"{_SURNAME}(?:{labels.CHINESE_TITLES})")
_FULL = re.compile(rf"{_SURNAME}([{HAN}]{{2}})")
_FAMILIAR = re.compile(rf"阿([{HAN}])|([{HAN}])[伯叔婆嬸姨姐哥姑]")


class _Dictionary(NamedTuple):
    odds: dict[str, float]
    ordinary: frozenset[str]
    cantonese: frozenset[str]


def spellings(character: str) -> str:
    """The character in both scripts."""
    return "".join(sorted({character, simplified(character), converter("s2t").convert(character)}))


@cache
def _dictionary() -> _Dictionary:
    given: Counter[str] = Counter()
    other: Counter[str] = Counter()
    ordinary = set()
    with jieba.get_dict_file() as file:
        for word, count, tag in map(str.split, file.read().decode().splitlines()):
            if tag.startswith("nr") and len(word) == 3 and word[0] in labels.SURNAMES:
                given.update(word[1:])
            elif not tag.startswith("nr"):
                for character in word:
                    other[character] += int(count)
            if not tag.startswith("nr") or int(count) > COMMON:
                ordinary.add(word)
    scale = other.total() / given.total()
    odds = {character: math.log(scale * count / (other[character] + 1000)) for character, count in given.items()}
    cantonese = (PACKAGE_DATA / "words" / "yue_words.txt").read_text(encoding="utf-8").split()
    return _Dictionary(odds, frozenset(ordinary), frozenset(cantonese))


def is_ordinary_word(text: str) -> bool:
    return len(text) > 1 and simplified(text) in _dictionary().ordinary


def _odds(given: str) -> float:
    return sum(_dictionary().odds.get(character, -9) for character in simplified(given))


def _length_of_name(before: str, rest: str) -> Iterator[int]:
    """Of each name that could start here, the surest first."""
    full, addressed = _FULL.match(rest), _ADDRESSED.match(rest)
    if full and _odds(full[1][1] if addressed else full[1]) > AFTER_SURNAME:  # 黃伯 is followed by any word.
        yield full.end()
    if addressed:
        yield addressed.end()
    if len(rest) > 1 and _odds(rest[:2]) > (AFTER_SURNAME if before.endswith(_INTRODUCING) else ALONE):
        yield 2
    if (familiar := _FAMILIAR.match(rest)) and _odds(familiar[1] or familiar[2]) > WITH_ADDRESS:
        yield 2


def _words(run: str) -> Iterator[tuple[int, int]]:
    """Spans of the words that the run holds, leftmost and longest first."""
    start = 0
    while start < len(run):
        end = next((end for end in range(min(len(run), start + 4), start + 1, -1) if _is_thing(run[start:end])), None)
        if end:
            yield start, end
        start = end or start + 1


def chinese_names(text: str) -> Iterator[str]:
    for run in re.findall(f"[{HAN}]{{2,}}", text):
        inside = {at for start, end in _words(run) for at in range(start + 1, end)}  # A name cuts no word in two.
        start = 0
        while start < len(run):
            ends = (
                start + length for length in _length_of_name(run[max(0, start - 2) : start], run[start : start + 6])
            )
            end = next((end for end in ends if not inside & {start, end} and not _is_thing(run[start:end])), None)
            if end:
                yield run[start:end]
            start = end or start + 1


def _is_thing(text: str) -> bool:
    return text in labels.CHINESE_KIN or text in _dictionary().cantonese or is_ordinary_word(text)
