"""List the tokens of a vocabulary, or those that a search finds."""

from argparse import ArgumentParser, Namespace
from math import isfinite, isnan
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import label_of_bytes, label_of_text
from tokviz.engine.vocabulary.search import (
    KINDS,
    SCRIPTS,
    Mode,
    Query,
    VocabularyIndex,
    index_vocabulary,
)
from tokviz.engine.vocabulary.undertrained import Undertrained, score_tokens
from tokviz.report.tables import csv_text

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
    add(
        "--undertrained",
        action="store_true",
        help="list the candidates for under-trained tokens, the most suspect first",
    )
    add(
        "--weights",
        type=Path,
        metavar="PATH",
        help="the model's safetensors file or folder, which adds each token's score; "
        "by default, with --undertrained, those beside SOURCE",
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true")
    output.add_argument("--csv", action="store_true")


def run(arguments: Namespace) -> None:
    tokenizer = source_arguments.tokenizer(arguments)
    index = index_vocabulary(tokenizer)
    matching = index.matching(Query(text_arguments.typed(arguments.search), arguments.by))
    scored = arguments.undertrained or arguments.weights
    found = score_tokens(tokenizer, arguments.weights) if scored else None
    rows = np.arange(len(index.ids))
    if found and arguments.undertrained:
        rows = index.ids.searchsorted(found.ids)
    entries = [_entry(index, row, found) for row in rows[matching[rows]].tolist()]
    if arguments.json:
        terminal.write_json({"tokens": entries})
    elif arguments.csv:
        keys = [*_KEYS, "score"] if found else _KEYS
        terminal.write(csv_text([keys, *(list(entry.values()) for entry in entries)]))
    else:
        _write_table(entries, tokenizer.model.ordered_by, scored=bool(found))
        terminal.tell(f"{len(entries):,} of {counted(len(index.ids), 'token')}.")
        if found:
            terminal.tell(f"{found.method} Only running the model can prove a candidate.")


def _write_table(entries: list[dict[str, Any]], ordered_by: str, *, scored: bool) -> None:
    headings = [ordered_by, "Trained"] if scored else [ordered_by]
    lines = [["Id", "Kind", *headings, "Token", "Spelling"]]
    for entry in entries:
        figures = [(entry["rank_or_score"], ".7g")]
        if scored:
            figures.append((entry.get("score"), ".6f"))
        shown = (label_of_bytes(bytes.fromhex(entry["bytes"])), label_of_text(entry["token"]))
        numbers = ("" if value is None else format(value, layout) for value, layout in figures)
        lines.append([str(entry["id"]), entry["kind"], *numbers, *map(str, shown)])
    terminal.write_table(lines, numeric=(0, 2, 3) if scored else (0, 2))


def _entry(index: VocabularyIndex, row: int, found: Undertrained | None) -> dict[str, Any]:
    data, figure = index.data[row], float(index.ranks_or_scores[row])
    number = int(figure) if figure.is_integer() else figure
    values = (
        int(index.ids[row]),
        index.spellings[row],
        data.decode(errors="backslashreplace"),
        data.hex(" "),
        KINDS[index.kinds[row]],
        SCRIPTS[index.scripts[row]],
        None if isnan(figure) else number,
    )
    entry: dict[str, Any] = dict(zip(_KEYS, values, strict=True))
    if found:
        score = float(found.scores[index.ids[row]])
        entry["score"] = score if isfinite(score) else None
    return entry
