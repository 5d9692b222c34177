"""A table as Markdown, LaTeX or CSV. Whatever its cells hold stays text."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from tokviz.engine.tokenizer.labels import Phrase, plain, printable
from tokviz.report.tables import csv_text


class TextTable(NamedTuple):
    headings: Sequence[str]
    rows: Iterable[Sequence[str]]  # read once
    numeric: Collection[int] = ()  # the columns that are aligned right
    part: str = ""  # if it is not the whole, such as "the selected rows"


def cell_text(value: str | Phrase) -> str:
    """Returns a cell as plain text. A token that stands alone gets no brackets."""
    if isinstance(value, str):
        return value
    return str(value[0]) if len(value) == 1 else plain(value)


_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$]")
_LOOSE_SPACE = re.compile(r"^[^\S\n]|[^\S\n]$|(?<= ) |\t", re.MULTILINE)  # it would be dropped


def _markdown_cell(text: str) -> str:
    text = _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text))
    return _LOOSE_SPACE.sub(lambda space: f"&#{ord(space[0])};", text).replace("\n", "<br>")


def as_markdown(table: TextTable) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    rule = ("--:" if place in table.numeric else "---" for place in range(len(table.headings)))
    body = (line(map(_markdown_cell, row)) for row in table.rows)
    return "".join([line(map(_markdown_cell, table.headings)), line(rule), *body])


_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # after \\ they would be its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "\t": r"\quad{}",
        # The marks that tokens are shown with, which pdfLaTeX does not know as characters.
        "·": r"\textperiodcentered{}",
        "↵": r"$\hookleftarrow$",
        "→": r"$\rightarrow$",
        "␍": r"\textsc{cr}",
        "▁": r"\rule{0.6em}{0.15em}",
        "◌": r"$\circ$",
        "‹": r"$\langle$",
        "›": r"$\rangle$",
        "≠": r"$\neq$",
        "−": "$-$",
        "×": r"$\times$",
        "–": r"\textendash{}",
        "…": r"\dots{}",
    }
)
_LIGATURE = re.compile(r"([-,])(?=\1)")
_OTHER_SCRIPTS = "% Beyond ASCII, this may need XeLaTeX or LuaLaTeX, and a font with its letters.\n"


def _latex_cell(text: str) -> str:
    text = _LIGATURE.sub(r"\1{}", printable(text).translate(_LATEX))
    lines = [re.sub(r"^ | $|(?<= ) ", "~", line) for line in text.split("\n")]
    if len(lines) == 1:
        return lines[0]
    return r"\shortstack[l]{" + r"\\".join(rf"\strut {line}" for line in lines) + "}"


def as_latex(table: TextTable) -> str:
    """Writes a plain `tabular`, which needs no package."""

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    sides = "".join("r" if place in table.numeric else "l" for place in range(len(table.headings)))
    head = [rf"\begin{{tabular}}{{{sides}}}", r"\hline", line(table.headings), r"\hline"]
    text = "\n".join([*head, *map(line, table.rows), r"\hline", r"\end{tabular}", ""])
    return text if text.isascii() else _OTHER_SCRIPTS + text


_NUMBER = re.compile(r"[-+−]?(0|[1-9][0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+)(\.[0-9]+)?")


def _spreadsheet_row(row: Sequence[str], numeric: Collection[int]) -> list[str | Decimal]:
    """Takes the separators out of numbers, so that a spreadsheet can add them up."""
    return [
        Decimal(text.replace(",", "").replace("−", "-"))
        if place in numeric and _NUMBER.fullmatch(text)
        else printable(text)
        for place, text in enumerate(row)
    ]


def as_csv(table: TextTable) -> str:
    body = (_spreadsheet_row(row, table.numeric) for row in table.rows)
    return csv_text([_spreadsheet_row(table.headings, ()), *body])


def tab_separated(rows: Iterable[Sequence[str]], numeric: Collection[int] = ()) -> str:
    """Writes the rows with tabs between the cells, for pasting into a spreadsheet."""
    text = csv_text((_spreadsheet_row(row, numeric) for row in rows), "excel-tab")
    return text.removesuffix("\r\n")


class TableFormat(NamedTuple):
    title: str
    write: Callable[[TextTable], str]


TABLE_FORMATS = {  # by the suffix of their files
    "md": TableFormat("Markdown", as_markdown),
    "tex": TableFormat("LaTeX", as_latex),
    "csv": TableFormat("CSV", as_csv),
}
