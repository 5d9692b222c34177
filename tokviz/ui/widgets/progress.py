"""A line of progress with a way to stop."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from tokviz.engine.common.progress import Progress
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import ShortLabel

_STEPS = 1000  # the bar counts in 32 bits, and bytes may not fit


class ProgressLine(QWidget):
    def __init__(self, cancel: Callable[[], object], word: str = "Cancel") -> None:
        super().__init__()
        self.label, self.bar = ShortLabel(), QProgressBar(textVisible=False)
        self.cancel = button(word, cancel)
        self.cancel.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setLayout(row(self.label, self.bar, self.cancel, spacing=10))
        self.hide()

    def show_progress(self, progress: Progress) -> None:
        self.label.setText(progress.label)
        self.bar.setRange(0, _STEPS if progress.total else 0)
        self.bar.setValue(_STEPS * progress.done // max(progress.total, 1))
        self.show()
