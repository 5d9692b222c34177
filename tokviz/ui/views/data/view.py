"""Data: a whole fine-tuning set, checked before it costs a training run."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFileDialog, QStackedWidget

from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.corpus.corpus import Corpus
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.data.findings_card import FindingsCard
from tokviz.ui.views.data.lengths_card import LengthsCard
from tokviz.ui.views.data.live_audit import LiveAudit
from tokviz.ui.views.data.row_card import RowCard
from tokviz.ui.views.data.rows_card import RowsCard
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, row, splitter
from tokviz.ui.widgets.plain import label

_LEAST_ROOMY = 640  # pixels of height
_INVITATION = (
    "Drop a fine-tuning set here, to see how long its rows are, what a maximum length cuts off, "
    "and which rows have mistakes."
)
_FORMS = (
    "Messages, ShareGPT, Alpaca, prompt and completion, chosen and rejected, plain text, or ids "
    "with labels, in JSON, JSON Lines, CSV, Parquet or Arrow, compressed or not; or token shards."
)


class DataView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.live = live = LiveAudit(workspace)
        self.lengths, self.findings = LengthsCard(workspace, live), FindingsCard(workspace, live)
        self.rows, self.row = RowsCard(self.theme, live), RowCard(workspace, live)
        self.rule: str | None = None  # whose rows are listed
        self._is_compact = False
        self.open_files = button("Open files…", self._choose_files)
        self.open_folder = button("Open a folder…", self._choose_folder)
        top = splitter({self.lengths: 66, self.findings: 34}, across=True)
        bottom = splitter({self.rows: 38, self.row: 62}, across=True)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._invitation())
        self._pages.addWidget(splitter({top: 47, bottom: 53}))
        self.fill_with(self._pages)
        self.setFocusProxy(self.open_files)
        self.lengths.files_wanted.connect(self._choose_files)
        self.lengths.folder_wanted.connect(self._choose_folder)
        self.findings.list.chosen.connect(self._choose_rule)
        self.rows.chosen.connect(lambda number: self.row.show_row(number, self.rule))
        live.restarted.connect(lambda: self.row.show_row(None, self.rule))
        live.changed.connect(self._refresh)
        self.theme.changed.connect(self._refresh)
        WhenVisible(self, live.follow, workspace.tokenizers_changed, workspace.options.data.changed)

    def step(self, by: int) -> bool:
        return self.rows.table.step(by)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a low window, moves the first sentence below the findings, and drops the legend."""
        super().resizeEvent(event)
        is_compact = self.height() < _LEAST_ROOMY * self.theme.look.zoom
        if is_compact != self._is_compact:
            self._is_compact = is_compact
            self.lengths.set_compact(is_compact)
            self.row.legend.setVisible(not is_compact)
            self._refresh()

    def _invitation(self) -> Card:
        lines = [label(_INVITATION, "strong", wraps=True), label(_FORMS, "muted", wraps=True)]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        return Card("Data", None, *lines, row(None, self.open_files, self.open_folder, None), None)

    def open(self, paths: list[Path]) -> None:
        self.rule = None
        self._pages.setCurrentIndex(1)
        self.setFocusProxy(self.findings.list)
        self.live.open(Corpus(paths), RowSettings())
        self.workspace.notify(None)
        self.workspace.show_view("data")

    def _choose_files(self) -> None:
        if names := QFileDialog.getOpenFileNames(self, "Open a fine-tuning set")[0]:
            self.open(list(map(Path, names)))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open the folder of a data set"):
            self.open([Path(folder)])

    def _choose_rule(self, rule: str | None) -> None:
        self.rule = rule
        self._refresh(afresh=True)

    def _refresh(self, *, afresh: bool = False) -> None:
        """Shows the findings and the chosen rule's rows.

        A rule stays chosen while a drag takes its finding away, which may come back.
        """
        verdict = self.live.verdict
        findings = [*verdict.of_rows, *verdict.of_model]
        finding = next((each for each in findings if each.found.rule == self.rule), None)
        self.findings.show_findings(
            self.rule if finding else None, with_assumptions=self._is_compact
        )
        self.rows.show_rows(finding, afresh=afresh)
