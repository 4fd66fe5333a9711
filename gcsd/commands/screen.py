"""`gcsd screen LINES.jsonl`: the risk, if any, in each elder's line."""

import argparse
import json
from pathlib import Path
from typing import Annotated

from gcsd.dialogue.files import read_json_lines
from gcsd.dialogue.session import AnyCase, Language, Record
from gcsd.facilitator.safety import screen_lines


class Line(Record):
    language: Annotated[Language, AnyCase]
    dialogue: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lines", type=Path, help='JSON lines, each {"language": "en" or "yue", "dialogue": "..."}')


def run(args: argparse.Namespace) -> None:
    for line in read_json_lines(args.lines, Line):
        [risk] = screen_lines([line.dialogue], line.language)
        print(json.dumps({**line.model_dump(), "risk": risk}, ensure_ascii=False))
