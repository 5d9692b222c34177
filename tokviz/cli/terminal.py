"""Output for people: colour and progress on a terminal, and plain text anywhere else."""

import io
import json
import os
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.tokenizer.labels import Label, printable
from tokviz.report.style.colours import PALETTES, colour_slots

if TYPE_CHECKING:  # rich takes long to import, and neither the window nor a pipe needs it
    from rich.console import Console
    from rich.text import Text


def set_output_encoding() -> None:
    """Makes redirected output UTF-8. A console keeps its encoding, and escapes what that lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def discard_output() -> None:
    """Drops the output after a failed write, or Python would try it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(message: str) -> None:
    """Prints a message to standard error, with control characters escaped."""
    print(printable(message), file=sys.stderr)


def notes(messages: Iterable[str | None]) -> None:
    for message in filter(None, messages):
        tell(f"note: {message}")


def write(text: str) -> None:
    """Writes uTF-8 with no change of line ends, whatever the platform's habits."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def write_json(document: object) -> None:
    write(json.dumps(document) + "\n")


def write_table(lines: Sequence[Sequence[str]], numeric: Container[int]) -> None:
    """Prints aligned columns, those whose numbers are in `numeric` on the right."""
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    layout = "  ".join(
        f"{{:{'>' if place in numeric else '<'}{max(width, 1)}}}"
        for place, width in enumerate(widths)
    )
    write("".join(layout.format(*cells).rstrip() + "\n" for cells in lines))


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def chips(labels: list[Label], *, break_lines: bool = False) -> "Text":
    """Returns tokens on their colours, or in brackets where there is no colour."""
    from rich.text import Text

    palette, output = PALETTES[False, False], console()
    coloured = output.color_system is not None and not output.no_color
    slots = colour_slots(np.array([label.id for label in labels], np.int64)).tolist()
    text = Text()
    for label, slot in zip(labels, slots, strict=True):
        if label.kind == "normal":
            style = f"{palette.text} on {palette.fills[slot]}"
        else:
            style = f"bold {palette.on_special} on {palette.special}"
        text.append(f"{label}" if coloured else f"[{label}]", style)
        text.append("\n" if break_lines and label.ends_line else "")
    return text


@contextmanager
def progress() -> Iterator[Report]:
    """Gives a report that shows a progress bar, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    display = bars.Progress(*columns, console=console(stderr=True), transient=True)
    task = display.add_task("")

    def report(state: Progress) -> None:
        display.start()
        label = printable(state.label)
        display.update(task, description=label, completed=state.done, total=state.total or None)

    try:
        yield report
    finally:
        display.stop()
