"""Starts the window, inside a running QApplication if there is one."""

import gc
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from types import TracebackType

from PySide6.QtCore import QBuffer, QEventLoop, QSize, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.examples import examples
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui import display
from tokviz.ui.state.workspace import Notice
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.window.main_window import MainWindow

_SIZE = QSize(1280, 800)
_open_windows: set[MainWindow] = set()  # a window that nobody holds would be destroyed


def start_qt() -> None:
    if QApplication.instance() is None:
        display.check_display()
        QApplication(["tokviz", "-style", "Fusion"])
        qInstallMessageHandler(_print_unless_noise)


def open_window(tokenizers: Sequence[Tokenizer], text: str | None, view: str) -> MainWindow:
    if view not in VIEWS:
        raise TokvizError(f"There is no view {quoted(view)}. Choose from {', '.join(VIEWS)}.")
    start_qt()
    sample = next(iter(examples().values()))
    window = MainWindow(tokenizers or [loading.load(None)], sample if text is None else text)
    _open_windows.add(window)
    window.closed.connect(lambda: _open_windows.discard(window))
    window.resize(_SIZE.boundedTo(window.room_on_screen()))
    document = window.workspace.document
    if text is None and "ization" in document.text:
        at = document.text.index("ization")
        window.workspace.select(document.covering(at, at + 1))
    window.show()
    window.workspace.show_view(view)
    return window


def _print_unless_noise(_kind: object, _context: object, message: str) -> None:
    if not message.startswith(("This plugin does not support", "OpenType support missing")):
        print(message, file=sys.stderr)


def wait_until(condition: Callable[[], bool]) -> None:
    """Runs the event loop. The timer also lets Python see signals such as Ctrl+C."""
    loop, timer = QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    timer.start()
    loop.exec()
    timer.stop()


def wait_until_closed(window: MainWindow) -> None:
    wait_until(lambda: window not in _open_windows)


def report_exceptions(window: MainWindow) -> None:
    """Turns each unexpected exception into a message, so that the work stays open."""

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        sys.__excepthook__(kind, error, trace)
        details = "".join(traceback.format_exception(error))
        text = f"Something went wrong in tokviz ({kind.__name__}). Your work is still open."
        window.workspace.notify(
            Notice(str(error) if isinstance(error, TokvizError) else text, "error", None, details)
        )

    sys.excepthook = report


def run_as_program(window: MainWindow) -> None:
    gc.freeze()  # what is here now stays, and scanning it would pause the window for 30 ms
    report_exceptions(window)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    signal.signal(signal.SIGTERM, lambda *_: QTimer.singleShot(0, partial(_keep_and_exit, window)))
    wait_until_closed(window)


def _keep_and_exit(window: MainWindow) -> None:
    """Keeps the work, and ends once the saves have. In a log-out nobody can be asked."""

    def exit_if_saved() -> None:
        if not window.workspace.jobs.saves:
            window.autosave.keep_now()
            signal.raise_signal(signal.SIGTERM)

    window.keep_unasked()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # so a second one ends it at once
    timer = QTimer(window, interval=50)
    timer.timeout.connect(exit_if_saved)
    timer.start()


def screenshot(window: MainWindow) -> bytes:
    """Waits for the view's results, takes a PNG of the window, and closes it."""
    wait_until(lambda: not window.workspace.jobs.busy)
    output = QBuffer()
    window.grab().save(output, "PNG")
    window.close()
    return bytes(output.data().data())
