"""The menu bar, which is also where every shortcut is listed."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from tokviz.ui.lessons.script import LESSONS
from tokviz.ui.state.theme import SCHEMES
from tokviz.ui.views.inspect.tokens_card import MODES
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.views.shared import text_files
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.window import about
from tokviz.ui.window.top_bar import add_presets

if TYPE_CHECKING:
    from tokviz.ui.window.main_window import MainWindow


def fill(
    window: "MainWindow", file: QMenu, tokens: QMenu, view: QMenu, learn: QMenu, more: QMenu
) -> None:
    _file(file, window)
    _tokens(tokens, window)
    _view(view, window)
    for number, title in enumerate(LESSONS, 1):
        add_action(learn, f"{number}. {title}", partial(window.lesson_player.begin, title))
    add_action(more, "Keyboard shortcuts", partial(about.show_shortcuts, window), "F1")
    add_action(more, "About tokviz", partial(about.show_about, window))


def _file(menu: QMenu, window: "MainWindow") -> None:
    files, workspace = window.files, window.workspace
    add_action(menu, "Open tokenizer…", files.choose_file, "Ctrl+O")
    add_action(menu, "Open model folder…", files.choose_folder, "Ctrl+Shift+O")
    add_action(menu, "Open from the Hub…", files.choose_hub_id, "Ctrl+L")
    add_presets(menu, workspace)
    menu.addSeparator()
    add_action(menu, "Open text…", lambda: text_files.choose(window, workspace), "Ctrl+T")

    def reopen() -> None:
        if workspace.text_path:
            text_files.choose_encoding(window, workspace, workspace.text_path)

    again = add_action(menu, "Reopen text with another encoding…", reopen)
    menu.aboutToShow.connect(lambda: again.setEnabled(workspace.text_path is not None))
    menu.addSeparator()
    add_action(menu, "Save tokenizer…", lambda: files.choose_save(workspace.tokenizer), "Ctrl+S")
    formats = menu.addMenu("Export tokenizer as")
    formats.aboutToShow.connect(partial(files.list_exports, formats))
    add_action(menu, "Close tokenizer", window.top_bar.close_current, "Ctrl+W")
    menu.addSeparator()
    add_action(menu, "Open workspace…", window.workspace_files.choose_open)
    add_action(menu, "Save workspace…", window.workspace_files.choose_save, "Ctrl+Shift+S")
    add_action(menu, "Reopen the previous session", window.autosave.open_previous)
    menu.addSeparator()
    add_action(menu, "Quit", window.close, "Ctrl+Q")


def _tokens(menu: QMenu, window: "MainWindow") -> None:
    inspect = window.inspect
    tokens = inspect.tokens

    def add(text: str, action: Callable[[], object], keys: str = "") -> None:
        def in_inspect() -> None:
            window.show_view("inspect")
            action()

        add_action(menu, text, in_inspect, keys)

    for number, mode in enumerate(MODES):
        add(f"As {mode.lower()}", partial(tokens.modes.choose, number), f"F{number + 5}")
    menu.addSeparator()
    add("Find…", lambda: tokens.find_bar.begin(), "Ctrl+F")
    add("Find next", lambda: tokens.find_bar.step(), "F3 Ctrl+G")
    add("Find previous", lambda: tokens.find_bar.step(backwards=True), "Shift+F3 Ctrl+Shift+G")
    menu.addSeparator()
    add("Copy ids", partial(inspect.ids.copy, "id", "Python list"), "Ctrl+Shift+C")
    add("Paste ids…", inspect.text.paste_ids, "Ctrl+Shift+V")
    add("Save view…", tokens.save_view)


def _view(menu: QMenu, window: "MainWindow") -> None:
    theme = window.workspace.theme
    for number, name in enumerate(VIEWS, 1):
        add_action(menu, name.capitalize(), partial(window.show_view, name), f"Ctrl+{number}")
    menu.addSeparator()
    add_action(menu, "Next tokenizer", partial(window.top_bar.step, 1), "Ctrl+]")
    add_action(menu, "Previous tokenizer", partial(window.top_bar.step, -1), "Ctrl+[")
    menu.addSeparator()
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
