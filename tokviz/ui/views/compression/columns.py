"""Fills a table with rows of text, in columns as wide as what they hold."""

from collections.abc import Sequence

from tokviz.ui.tokens.table import Column, Table

_LETTER_WIDTH, _PADDING, _WIDEST = 7.4, 16, 320  # pixels


def text_column(
    title: str, cells: Sequence[str], hint: str = "", *, numeric: bool = True
) -> Column:
    letters = max(map(len, [title, *cells]))
    width = min(round(_LETTER_WIDTH * letters) + _PADDING, _WIDEST)
    return Column(title, cells.__getitem__, width, numeric, hint)


def show_columns(table: Table, columns: Sequence[Column], count: int) -> None:
    table.set_count(0)  # as the new columns may have fewer cells than there were rows
    table.set_columns(columns)
    table.set_count(count)


def show_rows(
    table: Table, headings: Sequence[str], rows: Sequence[Sequence[str]], hint: str = ""
) -> None:
    """Fills the table with rows that each hold a name, and then numbers."""
    columns = [
        text_column(title, [row[place] for row in rows], hint, numeric=bool(place))
        for place, title in enumerate(headings)
    ]
    show_columns(table, columns, len(rows))
