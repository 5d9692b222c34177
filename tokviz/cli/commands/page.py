"""Write one HTML file that holds tokenizers or a lesson, for readers to type into."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tokviz.cli import output_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.files.output_files import check_output, write_output
from tokviz.engine.files.output_kinds import PAGE
from tokviz.report.pages.live import SAMPLE_TEXT, live_page


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="*", help=source_arguments.SOURCE_HELP)
    source_arguments.add_options(parser)
    parser.add_argument("--text", help="the text that the page opens with")
    parser.add_argument("-o", "--output", metavar="OUT.html", type=Path, required=True)
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> None:
    check_output(arguments.output, PAGE, overwrite=arguments.overwrite)
    text = SAMPLE_TEXT if arguments.text is None else text_arguments.typed(arguments.text)
    page = live_page(source_arguments.open_all(arguments.sources, arguments), text)
    write_output(arguments.output, page.encode(), PAGE, overwrite=arguments.overwrite)
    terminal.tell(f"Saved {arguments.output}.")
