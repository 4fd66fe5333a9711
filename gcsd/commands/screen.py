"""`gcsd screen LINES.jsonl`: the risk, if any, in each elder's line."""

import argparse
import json
from itertools import groupby
from pathlib import Path
from typing import Annotated

from pydantic import Field

from gcsd.dialogue.files import read_json_lines
from gcsd.dialogue.session import AnyCase, Language, Record
from gcsd.facilitator.safety import screen_lines
from gcsd.facilitator.safety.screen import MAX_LINE_CHARACTERS

BATCH = 256


class Line(Record):
    language: Annotated[Language, AnyCase]
    dialogue: str = Field(max_length=MAX_LINE_CHARACTERS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lines", type=Path, help='JSON lines, each {"language": "en" or "yue", "dialogue": "..."}')


def run(args: argparse.Namespace) -> None:
    lines = read_json_lines(args.lines, Line)
    for start in range(0, len(lines), BATCH):
        for language, run_of_lines in groupby(lines[start : start + BATCH], key=lambda line: line.language):
            texts = [line.dialogue for line in run_of_lines]
            for text, risk in zip(texts, screen_lines(texts, language), strict=True):
                print(json.dumps({"language": language, "dialogue": text, "risk": risk}, ensure_ascii=False))
