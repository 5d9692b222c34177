"""Count the tokens of each file, and of all together."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few
from tokviz.engine.corpus.corpus import Corpus, NamedText
from tokviz.engine.encoding.corpus_scan import COUNTED_BY
from tokviz.engine.serving.bodies import lone_request, small_text
from tokviz.engine.serving.served import encode_request
from tokviz.engine.sources.transformers_check import as_trainers_load
from tokviz.engine.stats.file_counts import count_tokens
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer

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


def _name(source: NamedText | Path) -> str:
    return source.name if isinstance(source, NamedText) else str(source)


def _prompt_lengths(
    tokenizer: Tokenizer, sources: Sequence[NamedText | Path], arguments: Namespace
) -> dict[str, int]:
    """Counts the prompt of each source that is a request, with the loader that `chat` takes."""
    lengths: dict[str, int] = {}
    for each in () if arguments.raw or arguments.field else sources:
        text = each.text if isinstance(each, NamedText) else small_text(each, arguments.encoding)
        if body := lone_request(text):
            if not (lengths or arguments.loader):
                tokenizer = as_trainers_load(tokenizer)
            lengths[_name(each)] = len(encode_request(tokenizer, body, _name(each)))
    if lengths:
        names = first_few(list(lengths), 5)
        terminal.notes([f"Counted the whole prompt that a server makes of the request in {names}."])
    return lengths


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
    counts = _prompt_lengths(tokenizer, sources, arguments)
    rest = [each for each in sources if _name(each) not in counts]
    if rest:
        with terminal.progress() as report:
            of_texts, notes = count_tokens(tokenizer, Corpus(rest, *options), report)
        terminal.notes(notes)
        counts |= of_texts
    total = sum(counts.values())
    if arguments.json:
        files = [{"path": path, "tokens": tokens} for path, tokens in counts.items()]
        terminal.write_json({"total": total, "files": files, "counted_by": COUNTED_BY})
    else:
        lines = [*counts.items(), ("total", total)]
        terminal.write_table([(f"{n:,}", printable(path)) for path, n in lines], {0})
