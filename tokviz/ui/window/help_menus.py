"""The Learn and Help menus."""

from functools import partial

from PySide6.QtWidgets import QMainWindow

from tokviz.ui.lessons.course import LESSONS
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.window.help import about
from tokviz.ui.window.help.legend import show_legend
from tokviz.ui.window.help.manual import Manual


def add_learn_menu(window: QMainWindow, player: LessonPlayer) -> None:
    menu = window.menuBar().addMenu("&Learn")
    for number, title in enumerate(LESSONS, 1):
        add_action(menu, f"{number}. {title}", partial(player.begin, title))
    menu.addSeparator()
    end = add_action(menu, "End lesson", player.end)
    menu.aboutToShow.connect(lambda: end.setEnabled(bool(player.title)))


def add_help_menu(window: QMainWindow, workspace: Workspace) -> None:
    menu = window.menuBar().addMenu("&Help")

    def read(page: str) -> None:
        (window.findChild(Manual) or Manual(window, workspace.theme)).read(page)

    add_action(menu, "Manual", partial(read, "README.md"))
    add_action(menu, "What the marks mean", partial(show_legend, window, workspace.theme))
    add_action(menu, "Glossary", partial(read, "docs/glossary.md"))
    add_action(
        menu, "Keyboard shortcuts", partial(about.show_shortcuts, window, workspace.theme), "F1"
    )
    add_action(menu, "About tokviz", partial(about.show_about, window))
