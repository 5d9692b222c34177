"""Write one HTML file that holds tokenizers or a lesson, for readers to type into."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from tokviz.cli import output_arguments, source_arguments, terminal, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.output_files import check_output, write_output
from tokviz.engine.files.output_kinds import PAGE
from tokviz.engine.sources.locating import NotDownloaded
from tokviz.lessons.lesson import Page, Source
from tokviz.lessons.reading import is_lesson, read_lesson
from tokviz.lessons.sources import Made
from tokviz.lessons.web_page import Picture, lesson_page, make_tokenizers
from tokviz.report.pages.live import SAMPLE_TEXT, write_live_page
from tokviz.ui import display


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="*", help=source_arguments.SOURCE_HELP)
    source_arguments.add_options(parser)
    parser.add_argument("--text", help="the text that the page opens with")
    parser.add_argument("--lesson", metavar="FILE", type=Path, help="write this whole lesson")
    parser.add_argument(
        "--download", action="store_true", help="fetch the lesson's tokenizers without asking"
    )
    parser.add_argument("-o", "--output", metavar="OUT.html", type=Path, required=True)
    output_arguments.add_overwrite(parser)


def run(arguments: Namespace) -> None:
    path, overwrite = arguments.output, arguments.overwrite
    check_output(path, PAGE, overwrite=overwrite)
    if arguments.lesson:
        write_output(path, _lesson_page(arguments).encode(), PAGE, overwrite=overwrite)
    elif not arguments.sources or arguments.download or is_lesson(Path(arguments.sources[0])):
        raise TokvizError(
            "Give the tokenizers, as in `tokviz page starter -o page.html`, or else --lesson FILE."
        )
    else:
        text = SAMPLE_TEXT if arguments.text is None else text_arguments.typed(arguments.text)
        tokenizers = source_arguments.open_all(arguments.sources, arguments)
        write_live_page(path, tokenizers, text, overwrite=overwrite)
    terminal.tell(f"Saved {path}.")


def _lesson_page(arguments: Namespace) -> str:
    given = (arguments.text, arguments.pattern, arguments.loader, arguments.python)
    if arguments.sources or any(each is not None for each in given):
        raise TokvizError("A lesson names its own texts and tokenizers. Give it by itself.")
    lesson, allowed = read_lesson(arguments.lesson), set[str]()
    while True:
        try:
            made = make_tokenizers(lesson, allowed)
            return lesson_page(lesson, made, _picture_of)
        except NotDownloaded as error:
            name = error.args[0]
            if not (arguments.download or _agrees(f"The lesson uses {name}. Download it?")):
                raise TokvizError(f"{error} Add --download to fetch it.") from None
            allowed.add(name)


def _agrees(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    terminal.tell(f"{question} [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _picture_of(page: Page, made: Mapping[Source, Made]) -> Picture:
    """Starts Qt with no display, which only a lesson with a picture needs."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    display.check_libraries()
    from tokviz.ui import app
    from tokviz.ui.lessons.pictures import picture_of

    app.start_qt()
    return picture_of(page, made)
