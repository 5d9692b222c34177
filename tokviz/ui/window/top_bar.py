"""The picker, the way to open more, and the tabs."""

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QTabBar

from tokviz.engine.errors import counted
from tokviz.engine.sources import presets
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets.controls import MenuButton, add_action
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import ShortLabel, tip
from tokviz.ui.window.tokenizer_files import TokenizerFiles


def _list_recent(menu: QMenu, workspace: Workspace) -> None:
    menu.clear()
    for source in settings.recent_sources():
        add_action(menu, source, partial(workspace.open_wanted.emit, source))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _list_presets(menu: QMenu, workspace: Workspace) -> None:
    menu.clear()
    add_action(menu, "starter", partial(workspace.open_wanted.emit, "starter"))
    for origin, group in (("the Hub", presets.HUB), ("OpenAI", presets.OPENAI)):
        menu.addSeparator()
        menu.addAction(f"Downloaded once from {origin}:").setEnabled(False)
        for name in group:
            add_action(menu, name, partial(workspace.open_wanted.emit, name))


def add_presets(menu: QMenu, workspace: Workspace) -> None:
    recent = menu.addMenu("Recent")
    recent.aboutToShow.connect(partial(_list_recent, recent, workspace))
    named = menu.addMenu("Presets")
    named.aboutToShow.connect(partial(_list_presets, named, workspace))


class TopBar(QFrame):
    def __init__(self, workspace: Workspace, files: TokenizerFiles) -> None:
        super().__init__()
        self.setObjectName("top-bar")
        self._workspace, self._files = workspace, files
        self.picker = MenuButton("", {}, "picker", "Switch between the open tokenizers.")
        self.summary = ShortLabel()
        self.picker.setAccessibleName("Tokenizer")
        sources = {
            "File…": files.choose_file,
            "Model folder…": files.choose_folder,
            "From the Hub…": files.choose_hub_id,
        }
        self.opener = MenuButton("Open", sources, hint="Open another tokenizer, or drop one here.")
        add_presets(self.opener.entries, workspace)
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Views")
        for name in VIEWS:
            self.tabs.addTab(name.capitalize())
        layout = row(self.picker, self.opener, self.summary, files.progress, self.tabs, spacing=10)
        layout.setStretchFactor(self.summary, 1)
        layout.setContentsMargins(14, 8, 10, 8)
        self.setLayout(layout)
        # Filled as it opens, so that no entry is deleted while it is being triggered.
        self.picker.entries.aboutToShow.connect(self._fill_picker)
        workspace.tokenizers_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        workspace, tokenizer = self._workspace, self._workspace.tokenizer
        name, unsaved = tokenizer.meta.name, tokenizer in workspace.unsaved
        self.picker.set_title(f"{name} •" if unsaved else name)
        marks = [" · not saved"] if unsaved else []
        if tokenizer.meta.guessed_split:
            marks.append(" · pattern guessed")
        self.summary.setText(tokenizer.summary + "".join(marks))
        self.summary.setToolTip(tip("\n".join([tokenizer.meta.format, *tokenizer.meta.warnings])))

    def _fill_picker(self) -> None:
        workspace, menu, current = self._workspace, self.picker.entries, self._workspace.tokenizer
        menu.clear()
        for each in workspace.tokenizers:
            name = each.meta.name + (" (not saved)" if each in workspace.unsaved else "")
            add_action(menu, name, partial(workspace.use, each), checked=each is current)
        menu.addSeparator()
        add_presets(menu, workspace)
        if current.meta.guessed_split:
            add_action(menu, "Choose the pattern…", partial(self._files.choose_pattern, current))
        if len(workspace.tokenizers) > 1:
            add_action(menu, f"Close {current.meta.name}", self.close_current)

    def close_current(self) -> None:
        workspace, tokenizer = self._workspace, self._workspace.tokenizer
        question = f"{tokenizer.meta.name} has not been saved. Close it all the same?"
        if len(workspace.tokenizers) == 1:
            workspace.notify_all([], "The last tokenizer stays open. Open another one first.")
            return
        answer = (
            ask(self, question, "Save…", "Discard it")
            if tokenizer in workspace.unsaved
            else "close"
        )
        if answer == "Save…":
            workspace.save_wanted.emit(tokenizer)
        elif answer:
            workspace.close(tokenizer)

    def show_findings(self) -> None:
        errors, warnings = map(self._workspace.diagnosis.count, ("error", "warning"))
        place = VIEWS.index("specials")
        marks = (f"  ✕{errors}" if errors else "") + (f"  !{warnings}" if warnings else "")
        self.tabs.setTabText(place, f"Specials{marks}")
        self.tabs.setTabToolTip(
            place, f"{counted(errors, 'error')} and {counted(warnings, 'warning')}"
        )

    def step(self, steps: int) -> None:
        tokenizers = self._workspace.tokenizers
        place = tokenizers.index(self._workspace.tokenizer) + steps
        self._workspace.use(tokenizers[place % len(tokenizers)])
