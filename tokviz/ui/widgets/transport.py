"""Back, forward, play and scrub, through a number of steps."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QSlider, QWidget

from tokviz.ui.widgets.controls import Choice, button
from tokviz.ui.widgets.layout import row

_STEP_MILLISECONDS = {"1×": 1200, "0.5×": 2400, "2×": 600, "4×": 300, "16×": 75}


class Transport(QWidget):
    moved = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Step")
        self.first = button("|◂", lambda: self.go(0), hint="To the start (Home)")
        self.back = button("◂ Back", lambda: self.go(self.position - 1), hint="Left arrow")
        self.play = button("Play", self.toggle, "primary", "Space")
        self.next = button("Next ▸", lambda: self.go(self.position + 1), hint="Right arrow")
        self.last = button("▸|", lambda: self.go(self.slider.maximum()), hint="To the end (End)")
        self.first.setAccessibleName("To the start")
        self.last.setAccessibleName("To the end")
        self.play.setMinimumWidth(58)
        self.speed = Choice("Speed ", _STEP_MILLISECONDS)
        buttons = (self.first, self.back, self.play, self.next, self.last)
        self.setLayout(row(*buttons, self.slider, self.speed))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self.speed.chosen.connect(lambda: self._timer.setInterval(self.step_milliseconds))
        self.slider.valueChanged.connect(self.moved)
        self.slider.sliderPressed.connect(self.pause)
        self.setFocusProxy(self.slider)
        shortcut = QShortcut(QKeySequence("Space"), self.slider, self.toggle)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def position(self) -> int:
        return self.slider.value()

    @property
    def step_milliseconds(self) -> int:
        return self.speed.value

    def reset(self, steps: int, position: int = 0) -> None:
        self.pause()
        self.slider.blockSignals(True)
        self.slider.setRange(0, steps)
        self.slider.setPageStep(max(steps // 20, 1))
        self.slider.setValue(position)
        self.slider.blockSignals(False)
        for control in (self.first, self.back, self.play, self.next, self.last):
            control.setEnabled(steps > 0)
        self.moved.emit(position)

    def go(self, position: int) -> None:
        self.pause()
        self.slider.setValue(position)

    def step(self, by: int) -> bool:
        """Moves by so many steps, and returns False if there is none that way."""
        before = self.position
        self.go(before + by)
        return self.position != before

    def toggle(self) -> None:
        if self._timer.isActive():
            self.pause()
            return
        self._timer.start(self.step_milliseconds)
        self.play.setText("Pause")
        if self.position == self.slider.maximum():
            self.slider.setValue(0)
        else:
            self._tick()

    def pause(self) -> None:
        self._timer.stop()
        self.play.setText("Play")

    def _tick(self) -> None:
        self.slider.setValue(self.position + 1)
        if self.position == self.slider.maximum():
            self.pause()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()
