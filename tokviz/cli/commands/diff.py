"""Find the kinds of text on which two tokenizers give different ids, and all else that differs."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from tokviz.cli import source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import reading
from tokviz.engine.common.wording import quoted
from tokviz.engine.compare.chat_differences import ChatDifference, chat_difference
from tokviz.engine.compare.difference_search import DifferenceSearch, search_difference
from tokviz.engine.tokenizer.labels import labels_of, printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.differences import setup_differences
from tokviz.report.token_facts import Facts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs=2, help=source_arguments.SOURCE_HELP)
    source_arguments.add_options(parser)
    parser.add_argument(
        "--corpus", type=Path, action="append", default=[], metavar="PATH", help="more text to try"
    )
    text_arguments.add_reading(parser)
    parser.add_argument("--json", action="store_true")


def run(arguments: Namespace) -> int:
    first, second = pair = source_arguments.open_all(arguments.sources, arguments)
    for path in arguments.corpus:
        with reading(path):
            path.stat()
    corpus = text_arguments.corpus(arguments.corpus, arguments)
    with terminal.progress() as report:
        found = search_difference(first, second, corpus, report)
    terminal.notes(found.notes)
    setup = setup_differences(first, second)
    chat = chat_difference(first, second)
    if arguments.json:
        verdict = {"same": not (found.differences or chat), "chat": chat and asdict(chat)}
        terminal.write_json(_as_json(found, setup) | verdict)
    else:
        _print(found, chat, setup, pair)
    return int(bool(found.differences or chat))


def _as_json(found: DifferenceSearch, setup: Facts) -> dict[str, object]:
    shortest = found.shortest
    return {
        "example": shortest and shortest.example,
        "stage": shortest and shortest.stage,
        "ids": shortest.ids if shortest else (),
        "texts_tried": found.texts,
        "characters_tried": found.characters,
        "differences": [
            asdict(each) | {"code_points": each.code_points} for each in found.differences
        ],
        "setup": setup,
        "corpus": asdict(found.corpus) | {"share": found.corpus.share},
    }


def _print(
    found: DifferenceSearch, chat: ChatDifference | None, setup: Facts, pair: list[Tokenizer]
) -> None:
    console = terminal.console()
    if chat:
        console.print(f"Their chat templates differ on {chat.chat}:")
        for tokenizer, text in zip(pair, chat.texts, strict=True):
            outcome = "refuses it" if text is None else quoted(text, 400)
            console.print(printable(f"  {tokenizer.meta.name}: {outcome}"))
        console.print("\nOn plain text:")
    console.print(found.summary)
    for difference in found.differences:
        console.print(f"\n{difference.heading}")
        for tokenizer, ids in zip(pair, difference.ids, strict=True):
            tokens = terminal.chips([labels_of(tokenizer)[token_id] for token_id in ids or ()])
            if ids is None:
                outcome = "refuses it"
            else:
                outcome = " ".join(map(str, ids)) if ids else "no tokens"
            console.print(f"  {printable(tokenizer.meta.name)}:", tokens, outcome)
    if setup:
        console.print("\nWhat differs in their set-up:")
    for title, words in setup.items():
        console.print(printable(f"  {title}: {words}"))
