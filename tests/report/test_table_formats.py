"""Each format is read back by another reader, which must find the same cells and only text."""

import csv
import io
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tokviz.report.table_formats import TextTable, as_csv, as_latex, as_markdown, tab_separated

PIECES = [*"\\`*_[]<>|&~$#%^{}!\"',-=@ \n\ta1我", "<s>", "</table>", "&amp;", "[a](b)", r"\input"]
cells = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
pairs = st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=4)


def read_markdown(text):
    def shown(part):
        assert part.type == "text" or part.content == "<br>"
        return part.content if part.type == "text" else "\n"

    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    assert (tokens[0].type, tokens[-1].type) == ("table_open", "table_close")
    return ["".join(map(shown, token.children)) for token in tokens if token.type == "inline"]


@given(pairs)
@example([["\\|", "  two  "], ["\u00a0", "a\u2028b"], ["<br>", "\u3000\n\u3000"]])
def test_markdown_keeps_every_cell_as_text(rows):
    text = as_markdown(TextTable(rows[0], rows[1:]))
    assert read_markdown(text) == [cell for row in rows for cell in row]


LATEX_NAMES = {
    **{f"\\{char}": char for char in "#$%&_{}"},
    **{f"{{{char}}}": char for char in "[]*"},
    r"\textbackslash{}": "\\",
    r"\textasciitilde{}": "~",
    r"\textasciicircum{}": "^",
    r"\textless{}": "<",
    r"\textgreater{}": ">",
    r"\textbar{}": "|",
    r"\textasciigrave{}": "`",
    r"\textquotesingle{}": "'",
    r"\texttt{\char34}": '"',
    r"\quad{}": "\t",
    r"\\\strut ": "\n",
    "~": " ",
    "{}": "",
}
LATEX_PART = re.compile("|".join(map(re.escape, LATEX_NAMES)) + "|.")


def read_latex_cell(source):
    if stacked := re.fullmatch(r"\\shortstack\[l\]\{\\strut (.*)\}", source):
        source = stacked[1]
    assert not re.search("--|,,|  ", source)  # TeX would join them
    parts = LATEX_PART.findall(source)
    assert not set(parts) & set("\\#$%&_{}^<>|`'\"[]*")
    return "".join(LATEX_NAMES.get(part, part) for part in parts)


@given(pairs)
def test_latex_keeps_every_cell_as_text(rows):
    lines = as_latex(TextTable(rows[0], rows[1:])).split("\n")
    body = [line.removesuffix(r" \\") for line in lines if line.endswith(r" \\")]
    assert [list(map(read_latex_cell, line.split(" & "))) for line in body] == rows


def test_numbers_are_aligned_right_and_the_marks_of_tokens_need_no_font():
    table = TextTable(["Token", "Id"], [["·a↵‹E6›", "1,024"]], numeric=[1])
    assert as_markdown(table).splitlines()[1] == "| --- | --: |"
    assert as_latex(table).startswith(r"\begin{tabular}{lr}")
    assert as_latex(table).isascii()
    assert "XeLaTeX" in as_latex(TextTable(["我"], [])).splitlines()[0]


def read_csv(text, dialect="excel"):
    return list(csv.reader(io.StringIO(text, newline=""), dialect))


@given(pairs)
def test_csv_keeps_every_cell_but_for_an_apostrophe_before_a_formula(rows):
    expected = [["'" * bool(re.match("[-=@\t]| +[-=@]", c)) + c for c in row] for row in rows]
    assert read_csv(as_csv(TextTable(rows[0], rows[1:]))) == expected
    assert read_csv(tab_separated(rows), "excel-tab") == expected


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-1+A1", "@SUM(A1)", "\t=1", " =1", "\uff1d1"])
def test_no_formula_reaches_a_spreadsheet_even_in_a_column_of_numbers(formula):
    table = TextTable([formula], [[formula]], numeric=[0])
    assert read_csv(as_csv(table)) == [[f"'{formula}"]] * 2


def test_only_columns_of_numbers_lose_their_separators():
    table = TextTable(["Token", "Change"], [["1,024", "−1,024.50"], ["007", "-100"]], numeric=[1])
    assert read_csv(as_csv(table))[1:] == [["1,024", "-1024.50"], ["007", "-100"]]
    assert tab_separated([["-1", "-100"]], numeric=[1]) == "'-1\t-100"


@pytest.mark.parametrize("write", [as_markdown, as_latex, as_csv])
def test_control_codes_are_spelled_out(write):
    text = write(TextTable(["\x1b[2J"], [["\u202e\0\udce6\rb"]]))
    assert text.replace("\r\n", "").replace("\n", "").isprintable()
