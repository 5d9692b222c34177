"""A seeded walk through all views and kinds of tokenizer meets no exception and no fault."""

import os
import random

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QLineEdit,
    QSlider,
    QSpinBox,
    QWidget,
)

from tests.support import small
from tests.support.texts import AWKWARD
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets.controls import MenuButton

SOURCES = [
    *(f"{kind}.json" for kind in small.KINDS),
    "llama.model",
    "unigram.model",
    "small.tiktoken",
]
KEYS = [
    Qt.Key.Key_Left,
    Qt.Key.Key_Right,
    Qt.Key.Key_Up,
    Qt.Key.Key_Down,
    Qt.Key.Key_End,
    Qt.Key.Key_Return,
]
WALKS = int(os.environ.get("TOKVIZ_WALKS", "3"))
STEPS = 220


class Walker:
    def __init__(self, app, made, chance):
        self.app, self.made, self.chance = app, made, chance

    def some(self, kind):
        view = self.app.window.views[self.app.workspace.view]
        found = [each for each in view.findChildren(kind) if each.isVisible() and each.isEnabled()]
        return self.chance.choice(found) if found else None

    def change_view(self):
        self.app.tab(self.chance.choice(VIEWS))

    def open_a_tokenizer(self):
        if len(self.app.workspace.opened) > 3:
            self.app.workspace.opened.close(self.chance.choice(list(self.app.workspace.opened)))
        self.app.workspace.open_wanted.emit(self.made / self.chance.choice(SOURCES))

    def switch_tokenizer(self):
        self.app.workspace.opened.step(1)

    def replace_the_text(self):
        self.app.editor.setPlainText(
            "".join(self.chance.sample([*AWKWARD, *small.LINES], self.chance.randint(0, 4)))
        )

    def type_or_undo(self):
        self.chance.choice([lambda: self.app.type("a 😎"), self.app.editor.undo])()

    def press_a_button(self):
        if isinstance(button := self.some(QAbstractButton), MenuButton):
            button.entries.aboutToShow.emit()
            if actions := button.entries.actions():
                self.chance.choice(actions).trigger()
        elif button:
            button.click()

    def choose_a_value(self):
        if box := self.some(QComboBox):
            box.setCurrentIndex(self.chance.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def fill_a_field(self):
        if (field := self.some(QLineEdit)) and isinstance(field.parent(), QSpinBox):
            field.parent().setValue(self.chance.choice([0, 1, 5, 300]))
        elif field:
            field.setText(self.chance.choice(["", "a", "(", "<s> 7"]))

    def click_and_press_a_key(self):
        if widget := self.some(self.chance.choice([QAbstractScrollArea, QSlider, QWidget])):
            target = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
            if not isinstance(target, QAbstractButton | QComboBox):
                self.app.click(
                    target,
                    QPoint(
                        *(
                            self.chance.randint(1, max(min(side, 150), 1))
                            for side in target.size().toTuple()
                        )
                    ),
                )
                self.app.qtbot.keyClick(widget, self.chance.choice(KEYS))

    def wait(self):
        self.app.settle()


ACTIONS = {
    Walker.change_view: 4,
    Walker.open_a_tokenizer: 1,
    Walker.switch_tokenizer: 2,
    Walker.replace_the_text: 1,
    Walker.type_or_undo: 1,
    Walker.press_a_button: 5,
    Walker.choose_a_value: 3,
    Walker.fill_a_field: 1,
    Walker.click_and_press_a_key: 6,
    Walker.wait: 1,
}


@pytest.mark.parametrize("seed", range(WALKS))
@pytest.mark.slow
def test_random_walk(app, made, seed):
    def dismiss_dialogs():
        if dialog := QApplication.activeModalWidget():
            dialog.reject()

    app.files_are("")  # every file dialog is cancelled
    faults, chance = [], random.Random(seed)
    app.workspace.noticed.connect(
        lambda notice: notice and notice.details and faults.append(notice)
    )
    dismissing = QTimer(interval=20)
    dismissing.timeout.connect(dismiss_dialogs)
    dismissing.start()
    walker = Walker(app, made, chance)
    for action in chance.choices(list(ACTIONS), list(ACTIONS.values()), k=STEPS):
        action(walker)
        dismiss_dialogs()
        QApplication.processEvents()
    app.settle()
    dismissing.stop()
    assert faults == []
