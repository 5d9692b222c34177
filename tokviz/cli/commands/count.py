"""Count the tokens of each file, and of all together."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus, NamedText
from tokviz.engine.encoding.corpus_scan import COUNTED_BY
from tokviz.engine.stats.file_counts import count_tokens
from tokviz.engine.tokenizer.labels import printable

_STANDARD_INPUT = "-"


def add_arguments(parser: ArgumentParser) -> None:
    source_arguments.add_source(parser)
    parser.add_argument(
        "paths", metavar="PATH", nargs="*", help="a file or folder; by default, standard input"
    )
    text_arguments.add_reading(parser, gitignore=False)
    parser.add_argument(
        "--no-gitignore",
        dest="gitignore",
        action="store_false",
        help="also count what a folder's .gitignore names",
    )
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")


def run(arguments: Namespace) -> None:
    if arguments.field and _STANDARD_INPUT in (arguments.paths or [_STANDARD_INPUT]):
        raise TokvizError(
            "Standard input is counted as plain text, so it has no --field. Name the file, or "
            "give /dev/stdin as its path."
        )
    tokenizer = source_arguments.tokenizer(arguments)
    sources = [
        NamedText(name, text_arguments.file_text(name, arguments.encoding))
        if name == _STANDARD_INPUT
        else Path(name)
        for name in dict.fromkeys(arguments.paths or [_STANDARD_INPUT])
    ]
    options = (arguments.field, arguments.encoding, arguments.raw, arguments.gitignore)
    with terminal.progress() as report:
        counts, notes = count_tokens(tokenizer, Corpus(sources, *options), report)
    terminal.notes(notes)
    total = sum(counts.values())
    if arguments.json:
        files = [{"path": path, "tokens": tokens} for path, tokens in counts.items()]
        terminal.write_json({"total": total, "files": files, "counted_by": COUNTED_BY})
    else:
        lines = [*counts.items(), ("total", total)]
        terminal.write_table([(f"{n:,}", printable(path)) for path, n in lines], {0})
