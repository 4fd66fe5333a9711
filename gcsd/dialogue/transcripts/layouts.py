"""The ways in which a line of text can announce a speaker."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_CLOCK = r"(?>\d{1,3}:\d{1,2}(?::\d{1,2}){0,2}(?:[.,]\d{1,3}|-\d(?![\d:]))?(?: ?[AaPp][Mm]\b)?)"
_SPAN = rf"{_CLOCK}(?: {{0,3}}(?:-->|[-–~]) {{0,3}}{_CLOCK})?"
_DAY = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},? "
STAMP = rf"(?:[\[(（【<#] ?(?:{_DAY})?{_SPAN} ?[\])）】>#]|(?:{_DAY})?{_SPAN})"
_COLON = "[:：﹕︰∶꞉]"
_NAME = r"(?P<label>[^\s:：﹕︰∶꞉][^\t:：﹕︰∶꞉]{0,59}?)"
_GAP = r"\s{0,20}"
# Turn numbers, bullets, captioners' chevrons and times all come before the name.
_LEAD = rf"(?:(?:\d{{1,5}}(?:[.)、]|\t| (?=\D))|[-•]\s|>>){_GAP})?(?:{STAMP}{_GAP}(?:[-–|]\s)?){{0,2}}"

ONLY_STAMP = re.compile(rf"(?:#+ )?{STAMP}{_COLON}?")
LEADING_STAMP = re.compile(rf"{STAMP}(?:\s+|$)")
# Brackets tell a transcriber's time from a spoken one, as in "we ate at 12:30".
MARKED_STAMP = re.compile(rf"(?:\[{_SPAN}\]|#{_SPAN}#|\(\d\d?:\d\d:\d\d\)|^\({_SPAN}\))\s?")

_AFTER_COLON = re.compile(
    rf"{_LEAD}{_NAME}{_GAP}(?:{STAMP}{_GAP})?(?!(?<=[ \d]\d):\d\d|(?<=^\d):\d|://){_COLON}(?:\*\*)?(?P<words>.*)"
)
_AFTER_BRACKET = re.compile(rf"{_LEAD}[\[【]{_NAME}[\]】]{_GAP}(?:{STAMP}$)?(?P<words>.*)")
_AFTER_TAB = re.compile(rf"{_LEAD}{_NAME} {{0,20}}\t{_GAP}(?:{STAMP}\t)?(?P<words>.*)")
_AFTER_DASH = re.compile(rf"{_LEAD}{_NAME}\s[-–—]\s(?P<words>.*)")
_AFTER_SPACES = re.compile(rf"{_LEAD}{_NAME} {{2,20}}(?!{STAMP})(?P<words>\S.*)")
_BEFORE_STAMP = re.compile(rf"{_NAME}(?:\s{{1,20}}(?:[-–|•]\s)?|(?=[\[(（])){STAMP}(?P<words>)")
_BEFORE_STAMP_AND_WORDS = re.compile(rf"{_NAME}(?:\s{{2,20}}|\t|\s?(?=[\[(])){STAMP}(?P<words>.*)")
_ALONE = re.compile(rf"{_NAME}(?P<words>)")
_AFTER_STAMP = re.compile(rf"{STAMP}{_GAP}(?:[-–|]\s)?{_NAME}(?P<words>)")


class Labelled(NamedTuple):
    label: str
    words: str
    is_field: bool = False  # Of a header, such as `Date`.


class Line(NamedTuple):
    number: int
    text: str
    labelled: Labelled | None


class Layout(NamedTuple):
    """`find` gets a stripped line and its non-empty neighbours."""

    find: Callable[[str, str, str], Labelled | None]
    timed: bool = False  # A time marks each name, so that no sentence is taken for one.
    bare: bool = False  # Nothing marks a name but having a line to itself.


def _match(line: str, patterns: Sequence[re.Pattern[str]]) -> Labelled | None:
    for pattern in patterns:
        if found := pattern.fullmatch(line):
            label = " ".join(found["label"].strip("*_ ").split())
            label = re.sub(r"^From (.+?)(?: [Tt]o Everyone)?$|^[\[【](.+)[\]】]$", r"\1\2", label)  # Zoom's chat.
            if label and not re.fullmatch(r"[\[(（【]\d*", label):
                return Labelled(label, found["words"].strip())
    return None


def _by(*patterns: re.Pattern[str]) -> Callable[[str, str, str], Labelled | None]:
    return lambda _before, line, _after: _match(line, patterns)


def _below_stamp(before: str, line: str, _after: str) -> Labelled | None:
    return _match(line, [_ALONE]) if ONLY_STAMP.fullmatch(before) else None


def _above_stamp(_before: str, line: str, after: str) -> Labelled | None:
    return _match(line, [_ALONE]) if ONLY_STAMP.fullmatch(after) else None


LAYOUTS = (
    Layout(_by(_AFTER_COLON, _AFTER_TAB)),  # Mary: Hello
    Layout(_by(_BEFORE_STAMP, _BEFORE_STAMP_AND_WORDS), timed=True),  # Mary  0:03 (Teams, Otter, Zoom's captions)
    Layout(_by(_AFTER_STAMP), timed=True),  # 00:00:03 Mary (Word's Transcribe)
    Layout(_below_stamp, timed=True),  # A line of times, then the name (older Teams)
    Layout(_above_stamp, timed=True),  # The name, then a line with the time (copied from Teams)
    Layout(_by(_AFTER_BRACKET)),  # 【Mary】Hello
    Layout(_by(_AFTER_DASH)),  # Mary - Hello
    Layout(_by(_AFTER_SPACES)),  # MARY    Hello
    Layout(_by(_ALONE), bare=True),
)
