"""Explore tokenizers in a window."""

import os
import stat
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from select import select
from typing import TYPE_CHECKING, cast

from tokviz.cli import output_arguments, source_arguments, text_arguments
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.corpus.preview import is_data
from tokviz.engine.files.decoding import WINDOW_BYTES, read_text
from tokviz.engine.files.output_files import check_output, write_output
from tokviz.engine.files.output_kinds import PNG
from tokviz.lessons.reading import is_lesson, read_lesson
from tokviz.ui import display
from tokviz.ui.views.registry import VIEWS
from tokviz.workspace.file import read_workspace

if TYPE_CHECKING:
    from tokviz.ui.views.data.view import DataView

_PIPE_SECONDS = 2


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", metavar="SOURCE", nargs="*", help=source_arguments.SOURCE_HELP)
    source_arguments.add_options(parser)
    parser.set_defaults(checks_loaders=True)
    text_arguments.add_text(parser)
    parser.add_argument("--view", choices=VIEWS)
    parser.add_argument(
        "--screenshot",
        type=Path,
        metavar="OUT.png",
        help="save the view and exit; needs no display",
    )
    output_arguments.add_overwrite(parser)


def _piped_text(encoding: str | None) -> str | None:
    """Reads standard input if it is a file or a pipe, as launchers leave all sorts there."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (AttributeError, OSError, ValueError):
        return None
    if stat.S_ISFIFO(mode) and sys.platform != "win32":
        # A pipe that nobody writes to must not keep the window from opening.
        mode = stat.S_IFREG if select([sys.stdin], [], [], _PIPE_SECONDS)[0] else 0
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        return None
    return text_arguments.file_text("-", encoding) or None


def run(arguments: Namespace) -> None:
    if arguments.screenshot:
        check_output(arguments.screenshot, PNG, overwrite=arguments.overwrite)
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    display.check_libraries()
    saved = [Path(source) for source in arguments.sources if source.endswith(".tokviz")]
    lessons = [source for source in arguments.sources if is_lesson(Path(source))]
    sources = [s for s in arguments.sources if not s.endswith(".tokviz") and s not in lessons]
    if len(lessons) > 1:
        raise TokvizError("The window plays one lesson at a time. Give one.")
    lesson = read_lesson(Path(lessons[0])) if lessons else None
    if saved and (len(arguments.sources) > 1 or arguments.text is not None or arguments.file):
        raise TokvizError("A workspace brings its own text and tokenizers. Give it by itself.")
    data = [Path(each) for each in sources if arguments.view == "data" and is_data(Path(each))]
    sources = [each for each in sources if Path(each) not in data]
    work = None
    if saved:
        work = read_workspace(saved[0])
    tokenizers = source_arguments.open_all(sources, arguments) if sources else []
    file, text = None, None
    if arguments.file not in (None, "-"):
        file, text = read_text(Path(arguments.file), arguments.encoding, WINDOW_BYTES), ""
    else:
        text = (
            text_arguments.text(arguments)
            if arguments.text is not None or arguments.file
            else _piped_text(arguments.encoding)
        )

    with collection_paused():
        from tokviz.ui import app
        from tokviz.ui.views.shared import text_files

        window = app.open_window(tokenizers, text, arguments.view or "inspect")
    if work:
        window.workspace_files.show(work, arguments.view)
    if file:
        text_files.show_text(window, window.workspace, file)
    if not arguments.screenshot:
        resumes = not arguments.sources and text is None
        window.remember_between_launches(resume=resumes, view=arguments.view)
    if lesson:
        window.lesson_player.play(lesson)
    if "file" in (arguments.loader or ()):
        window.workspace.options.data.change(by_transformers=False)
    if data:
        cast("DataView", window.views["data"]).open(data)
    if arguments.screenshot:
        picture = app.screenshot(window)
        write_output(arguments.screenshot, picture, PNG, overwrite=arguments.overwrite)
    else:
        app.run_as_program(window)
