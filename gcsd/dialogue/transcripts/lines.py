"""Transcripts that are lines of text, from .txt and Word files: a header, then named turns that may run on."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from gcsd.dialogue.transcripts import labels
from gcsd.dialogue.transcripts.header import ends_sentence, introduces, read_header
from gcsd.dialogue.transcripts.layouts import LAYOUTS, LEADING_STAMP, MARKED_STAMP, ONLY_STAMP, Labelled, Layout, Line
from gcsd.dialogue.transcripts.transcript import (
    HAN,
    NO_WORDS,
    NOT_SPEECH,
    Remark,
    Transcript,
    Utterance,
    line_place,
    speaker_key,
)
from gcsd.wording import Text

SAMPLED_LINES = 600

_NOTE = re.compile(
    r"[\[(（【][^\[\]()（）【】]*[\])）】]|[-=_*~—─ ]{3,}|\W{0,9}(?:the end|end|end of .{1,30}"
    r"|(?:recording|audio) ends|完|全文完|錄音完[結畢]?|錄音結束|page \d+(?: of \d+)?|第 ?\d+ ?頁)[^\w.。]{0,9}"
    r"|(?:week|session|part|section) \d+(?: ?[-–:] [^.?!]{1,40})?|第.{1,3}(?:[節节]|部[分份])(?:：\w{1,12})?"
    r"|- \d+ -|transcribed by .*|transcription ended after .*"
    r"|this (?:editable )?transcript was .*|.{0,60}(?:(?:started|stopped) transcription|(?:joined|left) the meeting)"
    r"|.{0,60}已?(?:開始|开始|停止)(?:謄寫|轉錄|转录|听录)",
    re.IGNORECASE,
)
_MANNER = re.compile(r"(.+?)\s*([(（\[](?:[a-z]+(?:ing|ly|s)\b|to |cont|.{0,3}[笑喊哭唱聲對向]).*[)）\]])")
_INVISIBLE = " \t\ufeff\u200b\u200e\u200f\xa0\u3000"


class Habits(NamedTuple):
    """How most turns are written. A line that breaks the habit is more likely the rest of a sentence."""

    capitals: bool
    full_stops: bool

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Self:
        said = [line.labelled.words for line in lines if line.labelled and line.labelled.words]
        capitals = sum(words[0].isupper() for words in said) > sum(words[0].islower() for words in said)
        return cls(capitals, 2 * sum(map(ends_sentence, said)) > len(said))

    def runs_on(self, above: str, found: Labelled) -> bool:
        if re.match(f"[{HAN}]", found.label):  # Chinese has no capitals to go by.
            return self.full_stops and not ends_sentence(above)
        return self.capitals and found.words[:1].islower()


def _label(texts: Sequence[tuple[int, str]], layout: Layout) -> list[Line]:
    padded = ["", *(text for _, text in texts), ""]
    lines = []
    for index, (number, text) in enumerate(texts):
        found = None if ONLY_STAMP.fullmatch(text) else layout.find(padded[index], text, padded[index + 2])
        if found and (manner := _MANNER.fullmatch(found.label)):  # `Mary (laughing): Yes` is Mary's.
            found = Labelled(manner[1], f"{manner[2]} {found.words}")
        plausible = found and labels.could_be_name(found.label) and not _NOTE.fullmatch(found.label)
        lines.append(Line(number, text, found if plausible else None))
    counts = _count(lines)
    for index, line in enumerate(lines):
        if line.labelled and labels.is_field(line.labelled.label, counts[speaker_key(line.labelled.label)] > 1):
            lines[index] = line._replace(labelled=line.labelled._replace(is_field=True))
    return lines


def _count(lines: Sequence[Line]) -> Counter[str]:
    return Counter(speaker_key(line.labelled.label) for line in lines if line.labelled)


def _evidence(lines: Sequence[Line], layout: Layout) -> float:
    """How many lines name someone, when read in this layout."""
    counts = _count(lines)
    found = (line.labelled for line in lines if line.labelled and not _NOTE.fullmatch(line.text))
    weights = (
        1 if labels.is_person(name) else 0.9 if counts[speaker_key(name)] > 1 else 0 if layout.bare else 0.3
        for name, _, is_field in found
        if not is_field and not labels.opens_sentences(name) and not ends_sentence(name)
    )
    return sum(weights) * (0.5 if layout.bare else 1)


def _is_speaker(found: Labelled, times: int, layout: Layout, runs_on: bool) -> bool | None:
    """None where it is more likely a sentence's first words, though it could be a name."""
    label, recurs = labels.without_note(found.label), times > 1
    if labels.is_person(label):
        return True
    if layout.bare or layout.timed:
        spoken = ends_sentence(label) or (labels.opens_sentences(label) and not (recurs and layout.timed))
        named = recurs or (layout.timed and labels.is_capitalised(label) and not labels.is_date(label))
        return named and not spoken
    if labels.opens_sentences(label):
        whole_name = labels.is_capitalised(label) and re.fullmatch(r"\D+ \D+", label)  # So Yuk Lan
        return bool((times > 2 or whole_name) and not runs_on) or None
    if recurs:
        return True
    if labels.is_date(label) or label.isdigit():
        return False
    return (labels.is_capitalised(label) and not runs_on) or None


def _mistyped(text: str, counts: Counter[str]) -> Labelled | None:
    """A known speaker's name followed by a semicolon: the same key as the colon, without Shift."""
    label, *words = re.split("[;；]", text, maxsplit=1)
    known = words and len(label) <= 60 and counts[speaker_key(label)] and labels.could_be_name(label)
    return Labelled(label.strip(), words[0].strip()) if known else None


def _is_heading(above: Line, line: Line, counts: Counter[str]) -> bool:
    """Part of the way through: `CLOSING` after a blank line, or a second header's `Facilitator: Ms Lee`."""
    if line.labelled:
        return bool(above.labelled and above.labelled.is_field) and introduces(line.labelled, counts)
    in_capitals = re.fullmatch(r"[A-Z]{4,}(?: [A-Z&]+){0,3}", line.text)
    return bool(in_capitals) and line.number > above.number + 1 and not above.text.isupper()


def _drop_stamps(utterances: list[Utterance]) -> None:
    """A bare time at the start of a turn is the transcriber's only if most turns have one."""
    timed = 2 * sum(bool(LEADING_STAMP.match(utterance.pieces[0])) for utterance in utterances) > len(utterances)
    for utterance in utterances:
        if timed and (stamp := LEADING_STAMP.match(utterance.pieces[0])):
            utterance.pieces[0] = utterance.pieces[0][stamp.end() :]
        utterance.pieces = [MARKED_STAMP.sub("", piece) for piece in utterance.pieces]


def read_lines(
    numbered: Sequence[tuple[int, str]], place: Callable[[int], Text] = line_place, layouts: Sequence[Layout] = LAYOUTS
) -> Transcript:
    texts = [(number, stripped) for number, text in numbered if (stripped := text.strip(_INVISIBLE).strip())]
    layout = max(layouts, key=lambda layout: _evidence(_label(texts[:SAMPLED_LINES], layout), layout))
    lines = _label(texts, layout)
    transcript = Transcript(joins_runs=layout.timed)
    lines = lines[read_header(lines, layout, transcript, place) :]
    counts = _count(lines)
    habits = Habits.of(lines)

    opened: list[Line] = []
    for above, line in pairwise([Line(0, "", None), *lines]):
        found = line.labelled or _mistyped(line.text, counts)
        if ONLY_STAMP.fullmatch(line.text):
            continue
        awaited = bool(opened) and not any(transcript.utterances[-1].pieces)  # A name stood alone just above.
        is_field = found and found.is_field and not (habits.capitals and found.words[:1].islower())
        is_note = _NOTE.fullmatch(line.text) and not (found and labels.is_person(found.label))
        if (is_field or is_note or _is_heading(above, line, counts)) and not awaited:
            transcript.remarks.append(Remark(place(line.number), line.text, NOT_SPEECH))
            continue
        key = speaker_key(found.label) if found else ""
        runs_on = found is not None and bool(opened) and habits.runs_on(transcript.utterances[-1].pieces[-1], found)
        verdict = found is not None and not is_field and _is_speaker(found, counts[key], layout, runs_on)
        if found and (verdict or not opened or (verdict is None and not awaited)):
            transcript.utterances.append(Utterance(found.label, [found.words], line.text))
            opened.append(line)
            if verdict is None and len(opened) > 1:
                transcript.doubtful.add(key)
        elif opened:
            transcript.utterances[-1].pieces.append(line.text)

    _drop_stamps(transcript.utterances)
    for line, utterance in zip(opened, transcript.utterances, strict=True):
        if not utterance.text and speaker_key(utterance.speaker) not in transcript.doubtful:
            transcript.remarks.append(Remark(place(line.number), line.text, NO_WORDS))
    return transcript
