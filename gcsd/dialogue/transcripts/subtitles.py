"""WebVTT and SRT, with the speaker in a voice tag (Teams) or before a colon (Zoom)."""

import html
import io
import re
from pathlib import Path

import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from gcsd.dialogue.transcripts import labels
from gcsd.dialogue.transcripts.layouts import LAYOUTS, ONLY_STAMP
from gcsd.dialogue.transcripts.lines import read_lines
from gcsd.dialogue.transcripts.transcript import (
    SAME_SPEAKER,
    Remark,
    Transcript,
    Utterance,
    line_place,
    speaker_key,
    split_lines,
)
from gcsd.wording import GcsdError, Text

MOSTLY = 0.8
UNKNOWN_VOICE = "Unknown speaker"
OUTSIDE_CUES = Text("skipped, as it is not in a well-formed cue", "不在格式正確的字幕段內，已略過")

_VOICE = re.compile(r"<v(?:\.[^\s>]*)?(?:\s([^>]{0,200}))?>")
# Only the formats' own tags: Zoom writes a spoken "<" unescaped.
_MARKUP = re.compile(r"</?(?:[bciuv]|ruby|rt|lang|font)(?:[.\s][^>]{0,200})?>|<[\d:.]{1,20}>|\{\\an\d\}")


def _plain(payload: str) -> str:
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), _MARKUP.sub("", payload))


def _cues(path: Path, lines: list[str]) -> list[webvtt.Caption]:
    content = "\n".join(line.strip() for line in lines).strip()
    kind = "vtt" if content.startswith("WEBVTT") else "srt"
    if kind == "srt" and not re.match(r"\d+\n.*-->", content):
        kind, content = "vtt", f"WEBVTT\n\n{content}"
    try:
        return webvtt.from_buffer(io.StringIO(content), format=kind).captions
    except (MalformedFileError, MalformedCaptionError) as error:
        raise GcsdError(
            f"{path.name}: the subtitles are damaged ({error}).", f"{path.name}：字幕檔已損壞（{error}）。"
        ) from error


def _by_voice(cues: list[list[tuple[int, str]]]) -> Transcript:
    transcript = Transcript()
    for cue in cues:
        untagged, *tagged = _VOICE.split("\n".join(text for _, text in cue))
        # Teams leaves the tag off when it cannot tell who spoke, which is no reason to credit the last speaker.
        for voice, payload in (("", untagged), *zip(tagged[::2], tagged[1::2], strict=True)):
            if (words := _plain(payload)).strip():
                speaker = html.unescape(voice or "").strip() or UNKNOWN_VOICE
                transcript.utterances.append(Utterance(speaker, words.split("\n")))
    return transcript


def _by_label(cues: list[list[tuple[int, str]]]) -> Transcript:
    plain = [(number, _plain(payload).strip()) for cue in cues for number, payload in cue]
    transcript = read_lines(plain, layouts=[layout for layout in LAYOUTS if not layout.timed and not layout.bare])
    if len(transcript.utterances) >= MOSTLY * len(plain):  # Zoom names every cue that it can, however it starts.
        names = {utterance.speaker for utterance in transcript.utterances}
        transcript.doubtful -= {speaker_key(name) for name in names if not labels.opens_sentences(name)}
        joined = {piece for utterance in transcript.utterances for piece in utterance.pieces[1:]}
        starts = ((cue[0][0], _plain(cue[0][1]).strip()) for cue in cues if cue)
        transcript.remarks += [Remark(line_place(n), text, SAME_SPEAKER) for n, text in starts if text in joined]
    return transcript


def read_subtitles(path: Path, text: str) -> Transcript:
    lines = split_lines(text)
    cues: list[list[tuple[int, str]]] = []
    unread = dict(enumerate((line.strip() for line in lines), 1))
    position = iter(list(unread.items()))
    for caption in _cues(path, lines):
        # The library passes over malformed cues in silence, so each line is ticked off against the file.
        for _, line in position:
            if "-->" in line:
                break
        wanted = [payload.strip() for payload in caption.lines if payload.strip()]
        cues.append([(next((n for n, line in position if line == payload), 0), payload) for payload in wanted])
        for number, _ in cues[-1]:
            unread.pop(number, None)
    if any(_VOICE.search(payload) for cue in cues for _, payload in cue):
        transcript = _by_voice(cues)
    else:
        transcript = _by_label(cues)
    for number, line in unread.items():
        is_cue_id = "-->" in unread.get(number + 1, "")
        if line and not is_cue_id and not line.startswith("WEBVTT") and not ONLY_STAMP.match(line):
            transcript.remarks.append(Remark(line_place(number), line, OUTSIDE_CUES))
    transcript.joins_runs = True
    return transcript
