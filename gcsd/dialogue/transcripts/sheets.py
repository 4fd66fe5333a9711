"""Tables with a speaker column and a text column. Each sheet, and each value of a session column, is a dialogue."""

from gcsd.dialogue.tables import Columns, Table
from gcsd.dialogue.transcripts import labels
from gcsd.dialogue.transcripts.transcript import (
    HEADER,
    NO_SPEAKER,
    NO_WORDS,
    SAME_SPEAKER,
    Remark,
    Transcript,
    Utterance,
    speaker_key,
)
from gcsd.wording import Text

SPEAKER_HEADINGS = (
    "speaker|speaker name|speakers|speaker label|講者|讲者|說話者|説話者|说话者|說話人|说话人|發言人|发言人|"
    "發言者|发言者|講話人|讲话人|講話者|name|姓名|名字|名稱|speaker id|speaker code|who|person|participant|"
    "participant name|participant id|talker|spk|from|人物|參加者|参加者|參與者|参与者|role|character|角色|身份"
    "|講者姓名|講者名稱|說話者姓名|说话人姓名|發言人姓名|发言人姓名"
)
TEXT_HEADINGS = (
    "text|dialogue|dialog|utterance|transcript|transcription|speech|content|內容|内容|對話|对话|對話內容|对话内容|"
    "說話內容|説話內容|说话内容|發言內容|发言内容|講話內容|讲话内容|發言|发言|對白|对白|文字|文本|逐字稿|話語|"
    "话语|說話|句子|台詞|台词|transcript text|utterance text|spoken text|what was said|what they said|said|words|"
    "message|sentence|statement|verbatim|quote|response|line"
)
SESSION_HEADINGS = (
    "dialogue id|session id|conversation id|meeting id|session|session no|session number|meeting|節數|节数|節次"
)
COLUMNS = Columns(
    {
        "speaker": SPEAKER_HEADINGS.split("|"),
        "text": TEXT_HEADINGS.split("|"),
        "session": SESSION_HEADINGS.split("|"),
        "role": ("role", "角色", "身份"),
        "theme": ("theme", "主題", "主题"),
    },
    required=("speaker", "text"),
    free_text="text",
)

_EXCEL_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#N/A"}
FORMULA = Text("skipped, as Excel took the words for a formula", "Excel 把文字當作公式，已略過")


def read_sheet(table: Table) -> list[Transcript]:
    transcripts: dict[str, Transcript] = {}
    remarks = [Remark(table.place(number), title, HEADER) for number, title in table.titles]
    session = next((name for row in table.rows if (name := row.cells.get("session", "").strip())), "")
    for row in table.rows:
        speaker, text = " ".join(row.cells["speaker"].split()).rstrip(":： "), row.cells["text"].strip()
        session = row.cells.get("session", "").strip() or session  # A merged cell has its value in the first row.
        transcript = transcripts.setdefault(session, Transcript())
        transcript.theme = transcript.theme or row.cells.get("theme", "").strip()
        if labels.is_facilitator(row.cells.get("role", "")):
            transcript.facilitators.add(speaker_key(speaker))
        if not text or text in _EXCEL_ERRORS:
            remarks.append(Remark(table.place(row.number), f"{speaker} {text}".strip(), FORMULA if text else NO_WORDS))
        elif speaker:
            transcript.utterances.append(Utterance(speaker, [text]))
        elif transcript.utterances:
            transcript.utterances[-1].pieces.append(text)
            remarks.append(Remark(table.place(row.number), text, SAME_SPEAKER))
        else:
            remarks.append(Remark(table.place(row.number), text, NO_SPEAKER))
    found = list(transcripts.values()) or [Transcript()]
    found[0].remarks = remarks
    return found
