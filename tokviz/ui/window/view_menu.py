"""The View menu: the tabs, presenting, zoom and colours."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow

from tokviz.ui.state.theme import SCHEMES
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.window.presenting import Presenting


def add_view_menu(window: QMainWindow, workspace: Workspace, presenting: Presenting) -> None:
    menu, theme = window.menuBar().addMenu("&View"), workspace.theme
    for number, name in enumerate(VIEWS, 1):
        add_action(menu, name.capitalize(), partial(workspace.show_view, name), f"Ctrl+{number}")
    menu.addSeparator()
    add_action(menu, "Next tokenizer", partial(workspace.opened.step, 1), "Ctrl+]")
    add_action(menu, "Previous tokenizer", partial(workspace.opened.step, -1), "Ctrl+[")
    menu.addSeparator()
    add_action(menu, "Present", presenting.toggle, "F11")
    add_action(menu, "Zoom in", partial(theme.step_zoom, 1), "Ctrl++ Ctrl+=")
    add_action(menu, "Zoom out", partial(theme.step_zoom, -1), "Ctrl+-")
    add_action(menu, "Normal size", partial(theme.step_zoom, 0), "Ctrl+0")
    menu.addSeparator()
    schemes = QActionGroup(menu)
    for scheme, name in zip(SCHEMES, ("Follow the system", "Light", "Dark"), strict=True):
        chosen = scheme == theme.scheme
        schemes.addAction(add_action(menu, name, partial(theme.set_scheme, scheme), checked=chosen))
    add_action(
        menu,
        "Colour-blind-safe colours",
        lambda: theme.set_colour_blind_safe(not theme.look.colour_blind_safe),
        checked=theme.look.colour_blind_safe,
    )
