"""A canvas as a picture and as a table: the selection if it is several tokens, or else all."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from PySide6.QtCore import QSizeF
from PySide6.QtGui import QPainter

from tokviz.engine.tokenizer.labels import printable
from tokviz.report.table_formats import TextTable
from tokviz.ui.tokens.cells import Cell, Cells
from tokviz.ui.tokens.rows import MARGIN, Row
from tokviz.ui.tokens.surface import Surface
from tokviz.ui.tokens.token_menu import owner_of
from tokviz.ui.widgets.export_actions import workspace_of
from tokviz.ui.widgets.pictures import Painting

_MOST_PICTURE_ROWS = 200


def cells_in(cells: Cells, tokens: range) -> Iterator[Cell]:
    return takewhile(lambda cell: cell.start < tokens.stop, cells.onwards(tokens.start))


def _chosen(surface: Surface) -> tuple[range, str]:
    """Returns the tokens to export, and words for them if they are only a part."""
    if len(list(islice(cells_in(surface.cells, surface.selection), 2))) > 1:
        return surface.selection, "the selection"
    return range(surface.cells.count), ""


def painting_of(surface: Surface) -> Painting:
    (tokens, part), rows = _chosen(surface), surface.rows

    def trimmed(row: Row) -> Row:
        return replace(row, boxes=[box for box in row.boxes if box.cell.start in tokens])

    following = rows.onwards(rows.holding(tokens.start).start)
    within = takewhile(lambda row: row.start < tokens.stop, following)
    shown = list(map(trimmed, islice(within, _MOST_PICTURE_ROWS + 1)))
    if len(shown) > _MOST_PICTURE_ROWS:
        shown = [row for row, _ in surface.visible_rows()]
        part = f"the rows on screen, as a picture holds up to {_MOST_PICTURE_ROWS}"

    placed = list(rows.placed(shown))

    def paint(painter: QPainter) -> None:
        for row, y in placed:
            rows.paint(painter, row, y)

    width = max(map(rows.right_edge, shown)) + MARGIN
    return Painting(QSizeF(width, placed[-1][1] + rows.height), paint, part)


def table_of(surface: Surface) -> TextTable:
    (tokens, part), cells, workspace = _chosen(surface), surface.cells, workspace_of(surface)
    first = list(islice(cells_in(cells, tokens), 100))
    has_ids = any(owner_of(cell.label, workspace) for cell in first)
    has_notes = any(cell.remark for cell in first)

    def row(number: int, cell: Cell) -> list[str]:
        texts = [str(number), str(cell.label)]
        if has_ids:
            texts.append(str(cell.label.id) if owner_of(cell.label, workspace) else "")
        return [*texts, printable(cell.remark)] if has_notes else texts

    headings = ["#", "Token", "Id"] if has_ids else ["#", "Text"]
    if has_notes:
        headings.append("Note")
    listed = (cell for cell in cells_in(cells, tokens) if not cell.is_caption)
    rows = (row(*each) for each in enumerate(listed, 1))
    return TextTable(headings, rows, (0, 2) if has_ids else (0,), part)
