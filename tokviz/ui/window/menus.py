"""Builds the menus of the menu bar, which is also where every shortcut is listed."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from tokviz.lessons.reading import bundled_lessons
from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state import settings
from tokviz.ui.state.theme import SCHEMES
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.inspect.tokens_card import MODES
from tokviz.ui.views.inspect.view import InspectView
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.views.shared import text_files
from tokviz.ui.views.shared.web_page import save_page
from tokviz.ui.widgets.controls import add_action
from tokviz.ui.window.edit_menu import EditMenu
from tokviz.ui.window.files.autosave import Autosave
from tokviz.ui.window.files.lesson_files import LessonFiles
from tokviz.ui.window.files.session_list import list_sessions
from tokviz.ui.window.files.tokenizer_opening import TokenizerOpening
from tokviz.ui.window.files.tokenizer_saving import TokenizerSaving
from tokviz.ui.window.files.workspace_files import WorkspaceFiles
from tokviz.ui.window.help import about
from tokviz.ui.window.help.legend import show_legend
from tokviz.ui.window.help.manual import Manual
from tokviz.ui.window.presenting import Presenting
from tokviz.ui.window.top_bar import TopBar


def add_file_menu(
    window: QMainWindow,
    workspace: Workspace,
    opening: TokenizerOpening,
    saving: TokenizerSaving,
    workspace_files: WorkspaceFiles,
    autosave: Autosave,
    top_bar: TopBar,
) -> None:
    menu = window.menuBar().addMenu("&File")
    add_action(menu, "Open by name…", top_bar.pick, "Ctrl+L")
    add_action(menu, "Open tokenizer…", opening.choose_file, "Ctrl+O")
    add_action(menu, "Open model folder…", opening.choose_folder, "Ctrl+Shift+O")
    recent = menu.addMenu("Recent")
    recent.aboutToShow.connect(partial(_list_recent, recent, workspace))
    add_action(menu, "Python for transformers…", opening.choose_python)
    menu.addSeparator()
    add_action(menu, "Open text…", lambda: text_files.choose(window, workspace), "Ctrl+T")

    def reopen() -> None:
        if workspace.text_path:
            text_files.choose_encoding(window, workspace, workspace.text_path)

    again = add_action(menu, "Reopen text with another encoding…", reopen)
    menu.aboutToShow.connect(lambda: again.setEnabled(workspace.text_path is not None))
    menu.addSeparator()
    add_action(menu, "Save tokenizer…", lambda: saving.choose_save(workspace.tokenizer), "Ctrl+S")
    formats = menu.addMenu("Export tokenizer as")
    formats.aboutToShow.connect(partial(saving.list_exports, formats))

    def save_all_as_page() -> None:
        others = [each for each in workspace.tokenizers if each is not workspace.tokenizer]
        save_page(window, workspace, [workspace.tokenizer, *others])

    add_action(menu, "Save page…", save_all_as_page)
    add_action(menu, "Close tokenizer", top_bar.close_current, "Ctrl+W")
    menu.addSeparator()
    add_action(menu, "Open workspace…", workspace_files.choose_open)
    add_action(menu, "Save workspace…", workspace_files.choose_save, "Ctrl+Shift+S")
    sessions = menu.addMenu("Recent sessions")
    sessions.aboutToShow.connect(
        partial(list_sessions, sessions, window, workspace.theme, autosave)
    )
    menu.addSeparator()
    add_action(menu, "Quit", window.close, "Ctrl+Q")


def _list_recent(menu: QMenu, workspace: Workspace) -> None:
    menu.clear()
    for source in settings.recent_sources():
        add_action(menu, source, partial(workspace.open_wanted.emit, source))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def add_edit_menu(window: QMainWindow, workspace: Workspace) -> None:
    window.menuBar().addMenu(EditMenu(window, workspace))


def add_tokens_menu(window: QMainWindow, workspace: Workspace, inspect: InspectView) -> None:
    menu = window.menuBar().addMenu("T&okens")

    def add(text: str, action: Callable[[], object], keys: str = "") -> None:
        def in_inspect() -> None:
            workspace.show_view("inspect")
            action()

        add_action(menu, text, in_inspect, keys)

    for number, mode in enumerate(MODES):
        add(f"As {mode}", partial(workspace.options.inspect.change, mode=mode), f"F{number + 5}")
    menu.addSeparator()
    add("Copy ids", partial(inspect.ids.copy, "id", "Python list"), "Ctrl+Shift+C")
    add("Paste ids…", inspect.text.paste_ids, "Ctrl+Shift+V")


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


def add_learn_menu(window: QMainWindow, player: LessonPlayer, files: LessonFiles) -> None:
    menu = window.menuBar().addMenu("&Learn")
    for number, title in enumerate(bundled_lessons(), 1):
        add_action(menu, f"{number}. {title}", partial(player.begin, title))
    menu.addSeparator()
    add_action(menu, "Open lesson…", files.choose_open)
    add_action(menu, "Add this view as a page", files.add_view)
    save = add_action(menu, "Save lesson as a web page…", files.choose_save_page)
    for action in (save, add_action(menu, "End lesson", player.end)):
        menu.aboutToShow.connect(lambda each=action: each.setEnabled(bool(player.lesson)))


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
