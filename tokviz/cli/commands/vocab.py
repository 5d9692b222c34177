"""List the tokens of a vocabulary, or those that a search finds."""

from argparse import ArgumentParser, Namespace
from math import isnan
from typing import get_args

import numpy as np

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.labels import label_of_bytes, label_of_text
from tokviz.engine.vocabulary.search import (
    KINDS,
    SCRIPTS,
    Mode,
    Query,
    VocabularyIndex,
    index_vocabulary,
)
from tokviz.engine.wording import counted
from tokviz.present.tables import csv_text

_KEYS = ("id", "token", "text", "bytes", "kind", "script", "rank_or_score")


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    add = parser.add_argument
    add("--search", default="", metavar="T", help="list only the tokens that contain this")
    add(
        "--by",
        choices=get_args(Mode),
        default="text",
        help="how to read the search: as text (default), a regex, ids or hex bytes",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true")
    output.add_argument("--csv", action="store_true")


def run(arguments: Namespace) -> None:
    tokenizer = source_arguments.tokenizer(arguments)
    index = index_vocabulary(tokenizer)
    query = Query(text_arguments.typed(arguments.search), arguments.by)
    rows = np.flatnonzero(index.matching(query)).tolist()
    entries = [_entry(index, row) for row in rows]
    if arguments.json:
        terminal.write_json({"tokens": [dict(zip(_KEYS, each, strict=True)) for each in entries]})
    elif arguments.csv:
        terminal.write(csv_text([_KEYS, *entries]))
    else:
        lines = [["Id", "Kind", tokenizer.model.ordered_by, "Token", "Spelling"]]
        for row, (token_id, spelling, *_, kind, _, figure) in zip(rows, entries, strict=True):
            shown = (label_of_bytes(index.data[row]), label_of_text(spelling))
            lines.append(
                [str(token_id), kind, "" if figure is None else f"{figure:.7g}", *map(str, shown)]
            )
        terminal.write_table(lines, numeric=(0, 2))
        terminal.tell(f"{len(rows):,} of {counted(len(index.ids), 'token')}.")


def _entry(index: VocabularyIndex, row: int) -> tuple[int, str, str, str, str, str, float | None]:
    data, figure = index.data[row], float(index.ranks_or_scores[row])
    return (
        int(index.ids[row]),
        index.spellings[row],
        data.decode(errors="backslashreplace"),
        data.hex(" "),
        KINDS[index.kinds[row]],
        SCRIPTS[index.scripts[row]],
        None if isnan(figure) else int(figure) if figure.is_integer() else figure,
    )
