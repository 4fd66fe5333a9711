"""Choosing a reader for a file. Text is judged by its content, since people rename files to upload them."""

import re
from dataclasses import dataclass
from pathlib import Path

from gcsd.dialogue.files import read_text
from gcsd.dialogue.session import Session
from gcsd.dialogue.tables import MAX_IMPORT_BYTES, WORKBOOK_SUFFIXES, delimited_grid, find_table, read_tables
from gcsd.dialogue.transcripts.chat import read_chat
from gcsd.dialogue.transcripts.lines import read_lines
from gcsd.dialogue.transcripts.paper import has_speaker_tokens, read_json, read_speaker_tokens
from gcsd.dialogue.transcripts.sheets import COLUMNS, read_sheet
from gcsd.dialogue.transcripts.subtitles import read_subtitles
from gcsd.dialogue.transcripts.transcript import Remark, Transcript, split_lines
from gcsd.dialogue.transcripts.word import read_word
from gcsd.wording import GcsdError, Text

SAVE_AS = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages", ".pdf", ".htm", ".html"), ".docx"),
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), ".xlsx"),
}
RECORDINGS = (".mp3", ".m4a", ".wav", ".mp4", ".mov", ".aac", ".wma")
OTHER_SHEET = Text("skipped, as it has no speaker and text columns", "沒有講者及內容兩欄，已略過")


@dataclass(frozen=True)
class Source:
    """All that one file holds."""

    name: str
    transcripts: list[Transcript]
    sessions: list[Session]  # Already in our format, so there is nobody to cast.
    remarks: list[Remark]


def _read_workbook(path: Path) -> list[Transcript]:
    tables, others = read_tables(path, COLUMNS)
    remarks = [Remark(Text(f"sheet {name}", f"工作表 {name}"), name, OTHER_SHEET) for name in others]
    return [*(transcript for table in tables for transcript in read_sheet(table)), Transcript(remarks=remarks)]


def _read_plain(path: Path) -> list[Transcript] | list[Transcript | Session]:
    text, suffix = read_text(path, MAX_IMPORT_BYTES), path.suffix.lower()
    head = text[:5000].lstrip()
    if "\0" in head or head.startswith(("{\\rtf", "%PDF")):
        raise GcsdError(
            f"{path.name}: this is not a plain text file. Save it as .txt, .docx or .xlsx.",
            f"{path.name}：這不是純文字檔，請另存為 .txt、.docx 或 .xlsx。",
        )
    if suffix in (".json", ".jsonl") or re.match(r'[\[\s]*\{\s*"', head):
        return read_json(path, text)
    if suffix in (".vtt", ".srt") or re.match(r"WEBVTT|\d+\s+[\d:,.]+ --> ", head):
        return [read_subtitles(path, text)]
    if suffix == ".cha" or head.startswith(("@UTF8", "@Begin")):
        return [read_chat(path, text)]
    if suffix in (".csv", ".tsv") or COLUMNS.heads(text):
        return read_sheet(find_table(path, delimited_grid(path, text, COLUMNS), COLUMNS))
    if has_speaker_tokens(text):
        return [read_speaker_tokens(text)]
    return [read_lines(list(enumerate(split_lines(text), 1)))]


def read_source(path: Path) -> Source:
    suffix = path.suffix.lower()
    if suffix in SAVE_AS:
        raise GcsdError(
            f"{path.name}: {suffix} files cannot be read. Open it and save a copy as {SAVE_AS[suffix]}.",
            f"{path.name}：未能讀取 {suffix} 檔案，請開啟後另存為 {SAVE_AS[suffix]}。",
        )
    if suffix in RECORDINGS:
        raise GcsdError(
            f"{path.name}: this is a recording. Have it transcribed, then import the transcript.",
            f"{path.name}：這是錄音或錄影，請先轉為逐字稿再匯入。",
        )
    reader = read_word if suffix == ".docx" else _read_workbook if suffix in WORKBOOK_SUFFIXES else _read_plain
    found = reader(path)
    transcripts = [item for item in found if isinstance(item, Transcript)]
    source = Source(
        path.name,
        [transcript for transcript in transcripts if transcript.utterances],
        [item for item in found if isinstance(item, Session)],
        [remark for transcript in transcripts for remark in transcript.remarks],
    )
    if not source.transcripts and not source.sessions:
        raise GcsdError(
            f"{path.name}: no speaker's words were found. Each turn needs its speaker's name, as in `Mrs Chan: Good "
            "morning`. If the file came from a meeting app, export it again with speaker names.",
            f"{path.name}：找不到任何講者的說話。每句須註明講者，例如「陳婆婆：早晨」。如檔案來自會議軟件，請連同講者名稱重新匯出。",
        )
    return source
