"""The open tokenizers, the way to open more, and the tabs."""

from functools import partial

from PySide6.QtWidgets import QFrame, QMenu, QTabBar

from tokviz.engine.common.progress import Progress
from tokviz.engine.common.wording import counted, first_few
from tokviz.engine.files.model_files import STANDARD_NAMES
from tokviz.engine.formats.read.detect import takes_pattern
from tokviz.engine.sources import catalogue
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.registry import VIEWS
from tokviz.ui.widgets.controls import MenuButton, add_action, button
from tokviz.ui.widgets.dialogs import ask
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import ShortLabel, tip
from tokviz.ui.widgets.progress import ProgressLine
from tokviz.ui.window.files.picker import Picker
from tokviz.ui.window.files.tokenizer_opening import TokenizerOpening


class TopBar(QFrame):
    def __init__(self, workspace: Workspace, opening: TokenizerOpening) -> None:
        super().__init__()
        self.setObjectName("top-bar")
        self._workspace, self._opening = workspace, opening
        self.picker = MenuButton("", {}, "picker", "Switch between the open tokenizers.")
        self.summary = ShortLabel()
        self.opener = button("Open…", self.pick, hint="Find a tokenizer by its name (Ctrl+L).")
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Views")
        for name in VIEWS:
            self.tabs.addTab(name.capitalize())
        self.saves = ProgressLine(self._cancel_saves)  # for the status bar, which has room
        self.saves.bar.setFixedWidth(110)
        parts = (self.picker, self.opener, self.summary, self.tabs)
        layout = row(*parts, spacing=10)
        layout.setStretchFactor(self.summary, 1)
        layout.setContentsMargins(14, 8, 10, 8)
        self.setLayout(layout)
        # Filled as it opens, so that no entry is deleted while it is being triggered.
        self.picker.entries.aboutToShow.connect(self._fill_picker)
        workspace.tokenizers_changed.connect(self._refresh)
        workspace.jobs.saves_changed.connect(self._show_saves)
        self._refresh()

    def pick(self) -> None:
        Picker(self, self._workspace, self._opening).open()

    def _show_saves(self) -> None:
        if names := self._workspace.jobs.saves:
            self.saves.show_progress(Progress(f"Saving {first_few(names, 2)}"))
        else:
            self.saves.hide()

    def _cancel_saves(self) -> None:
        names = self._workspace.jobs.saves
        self._workspace.jobs.cancel_saves()
        self._workspace.notify_all([f"Saving {first_few(names, 3)} was cancelled."])

    def _refresh(self) -> None:
        current = self._workspace.opened.current
        tokenizer, name, unsaved = current.tokenizer, current.name, current.unsaved
        self.picker.setAccessibleName(f"Tokenizer: {name}")
        self.picker.set_title(f"{name} •" if unsaved else name)
        marks = [" · not saved"] if unsaved else []
        if tokenizer.meta.guessed_split:
            marks.append(" · pattern guessed")
        if catalogue.original_of(tokenizer.meta.source):
            marks.insert(0, " · a public copy")
        self.summary.setText(tokenizer.summary + "".join(marks))
        self.summary.setToolTip(tip("\n".join([tokenizer.meta.format, *tokenizer.meta.warnings])))

    def _fill_picker(self) -> None:
        opened, menu = self._workspace.opened, self.picker.entries
        menu.clear()
        for each in opened:
            name = each.name + (" (not saved)" if each.unsaved else "")
            add_action(menu, name, partial(opened.use, each), checked=each is opened.current)
        menu.addSeparator()
        add_action(menu, "Open another…", self.pick)
        if takes_pattern(opened.current.tokenizer):
            add_action(
                menu, "Choose the pattern…", partial(self._opening.choose_pattern, opened.current)
            )
        self._add_loaders(menu)
        if len(opened) > 1:
            add_action(menu, f"Close {opened.current.name}", self.close_current)

    def _add_loaders(self, menu: QMenu) -> None:
        meta, reopen = self._workspace.tokenizer.meta, self._opening.reopen_with
        if meta.path and meta.path.name in STANDARD_NAMES and meta.source != "starter":
            add_action(menu, "Open as transformers loads it", partial(reopen, "transformers"))
        if meta.loader == "transformers" and meta.source:
            add_action(menu, "Open as its file has it", partial(reopen, "file"))
        add_action(menu, "Python for transformers…", self._opening.choose_python)

    def close_current(self) -> None:
        workspace, current = self._workspace, self._workspace.opened.current
        if len(workspace.opened) == 1:
            workspace.notify_all([], "The last tokenizer stays open. Open another one first.")
            return
        question = f"{current.name} has not been saved. Close it all the same?"
        answer = ask(self, question, "Save…", "Discard it") if current.unsaved else "close"
        if answer == "Save…":
            workspace.save_wanted.emit(current.tokenizer)
        elif answer:
            workspace.opened.close(current)

    def show_findings(self) -> None:
        errors, warnings = map(self._workspace.diagnosis.count, ("error", "warning"))
        place = VIEWS.index("specials")
        gravest = counted(errors, "error") if errors else counted(warnings, "warning")
        self.tabs.setTabText(place, f"Specials ({gravest})" if errors or warnings else "Specials")
        found = (each for each in self._workspace.diagnosis.findings if each.severity != "note")
        lines = dict.fromkeys(f"{each.severity.capitalize()}: {each.title}" for each in found)
        self.tabs.setTabToolTip(place, tip("\n".join(lines)))
