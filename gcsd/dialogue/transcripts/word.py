"""Word documents, read as Word shows them: paragraphs and tables in order, with tracked changes accepted."""

from collections.abc import Iterator
from pathlib import Path

import docx
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement

from gcsd.dialogue.tables import Grid, find_table, opening_office_file
from gcsd.dialogue.transcripts.lines import read_lines
from gcsd.dialogue.transcripts.sheets import COLUMNS, read_sheet
from gcsd.dialogue.transcripts.transcript import Transcript, split_lines
from gcsd.wording import Text

# Deleted text, and text boxes such as the initials on Teams' portraits.
_UNSHOWN = (qn("w:del"), qn("w:moveFrom"), qn("w:txbxContent"))


def _within(element: BaseOxmlElement, *tags: str) -> Iterator[BaseOxmlElement]:
    """The outermost elements with these tags, through content controls, links and tracked insertions."""
    for child in element:
        if child.tag in map(qn, tags):
            yield child
        elif child.tag not in _UNSHOWN:
            yield from _within(child, *tags)


def _text(paragraph: BaseOxmlElement) -> str:
    return "".join(run.text for run in _within(paragraph, "w:r"))


def _grid(body: BaseOxmlElement) -> Grid:
    """A paragraph is a row of one cell."""
    return [
        [_text(block)]
        if block.tag == qn("w:p")
        else ["\n".join(map(_text, _within(cell, "w:p"))) for cell in _within(block, "w:tc")]
        for block in _within(body, "w:p", "w:tr")
    ]


def read_word(path: Path) -> list[Transcript]:
    with opening_office_file(path):
        grid = _grid(docx.Document(str(path)).element.body)
    if COLUMNS.best_header(grid)[0] == len(COLUMNS.required):
        return read_sheet(find_table(path, grid, COLUMNS))
    rows = ("\t".join(cell.strip() for cell in row if cell.strip()) for row in grid)
    lines = [(number, line) for number, row in enumerate(rows, 1) for line in split_lines(row)]
    return [read_lines(lines, lambda number: Text(f"paragraph {number}", f"第 {number} 段"))]
