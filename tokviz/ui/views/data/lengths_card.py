"""The data set as a whole: what it is, its lengths, and what the maximum length does to it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.report import audit_summary as summary
from tokviz.report.pages.audit_page import report_kind, save_report
from tokviz.ui.jobs.outputs import Output, check_for_own_kind
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.data.columns_dialog import ColumnsDialog
from tokviz.ui.views.data.length_chart import LengthChart
from tokviz.ui.views.data.live_audit import LiveAudit
from tokviz.ui.views.data.trainer_dialog import TrainerDialog
from tokviz.ui.views.shared.binding import ZERO_IS_NONE, bind
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import Choice, MenuButton, button, number_field
from tokviz.ui.widgets.layout import Card, row
from tokviz.ui.widgets.plain import ShortLabel, label, restyle, tip
from tokviz.ui.widgets.saving import Save, choose_target

_TRAIN_ON: dict[str, TrainOn] = {
    "assistant – every answer": "assistant",
    "last – only the last answer": "last",
    "all – every token": "all",
}


class LengthsCard(Card):
    files_wanted = Signal()
    folder_wanted = Signal()

    def __init__(self, workspace: Workspace, live: LiveAudit) -> None:
        self._workspace, self._live = workspace, live
        self.headline = label(role="lead", wraps=True)
        self.assumed = label(role="muted", wraps=True)
        self.figures, self.reading = ShortLabel(), ShortLabel()
        self.trained = label(role="strong")
        self.chart = LengthChart(workspace.theme)
        self.max_length = number_field("Maximum length", 0, 10**8, empty="none")
        self.train_on = Choice("Train on: ", _TRAIN_ON)
        self.columns = button("Columns…", self._choose_columns, hint="How the rows are read.")
        self.trainer = button("Trainer…", self._choose_trainer, hint="trl, and its settings.")
        self.save = button("Save report…", self._save, hint="As an HTML page, or as JSON.")
        sources = {
            "Files…": lambda: self.files_wanted.emit(),
            "Folder…": lambda: self.folder_wanted.emit(),
            "Read again": live.reopen,
        }
        self.opener = MenuButton("Open", sources, hint="Open another data set, or drop one here.")
        choices = row(label("Max length", "muted"), self.max_length, self.train_on, self.trainer)
        limit = row(form(workspace.theme, choices), self.reading, spacing=12)
        limit.setStretchFactor(self.reading, 1)
        footer = row(self.trained, self.figures, spacing=12)
        footer.setStretchFactor(self.figures, 1)
        body = (self.assumed, self.headline, self.chart, footer, limit, live.progress)
        controls = form(workspace.theme, row(self.opener, self.columns, self.save))
        super().__init__("", *body, controls=[controls])
        self.body.setStretchFactor(self.chart, 1)
        self.body.setSpacing(5)
        for each in (self.assumed, self.headline):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        options = workspace.options.data
        bind(options, "max_length", self.max_length, ZERO_IS_NONE)
        bind(options, "train_on", self.train_on)
        self.chart.dragged.connect(lambda limit: options.change(max_length=limit))
        live.changed.connect(self._refresh)
        workspace.theme.changed.connect(self._refresh)

    def _refresh(self) -> None:
        live, verdict = self._live, self._live.verdict
        if not live.input:
            return
        lengths, name = verdict.lengths, summary.name_of(live.input.corpus)
        measured = bool(len(lengths.ascending))
        self.title.setText(name if len(name) <= 36 else f"{name[:20]}…{name[-15:]}")
        self.title.setToolTip(tip("\n".join(map(str, live.input.corpus.sources))))
        self.headline.setText(self._sentence())
        assumed = summary.assumptions(verdict).replace("`", "") if live.audit.totals.count else ""
        self.assumed.setText(assumed)
        self.train_on.setVisible(not live.trl)
        self._claim_height()
        restyle(self.headline, "tone", "caution" if live.problem else "")
        bars = summary.histogram(lengths, verdict.cut.cuts_at) if measured else None
        self.chart.show_bars(bars, verdict.max_length)
        self.save.setEnabled(live.is_whole)
        texts = {
            self.note: summary.size(verdict),
            self.trained: summary.trained(verdict),
            self.figures: summary.spread(lengths) if measured else "",
            self.reading: " ".join(summary.conversions(live.audit)).replace("`", ""),
        }
        for each, text in texts.items():
            each.setText(text if live.audit.totals.count else "")
            each.setToolTip(tip(each.text()))

    def set_compact(self, is_compact: bool) -> None:
        self.assumed.setVisible(not is_compact)
        restyle(self.headline, "role", "" if is_compact else "lead")
        self._claim_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._claim_height()

    def _claim_height(self) -> None:
        """Keeps room for the whole sentence, as splitters ignore height-for-width."""
        for each in (self.assumed, self.headline):
            each.setMinimumHeight(0)  # a label's height for a width is never below this
            each.setMinimumHeight(max(each.heightForWidth(each.width()), 0))

    def _sentence(self) -> str:
        live = self._live
        if not live.audit.totals.count:
            return live.problem or "Checking the first rows…"
        state = live.problem or ("" if live.is_whole else "So far:")
        return " ".join(
            [state, summary.headline(live.verdict), *summary.padding(live.verdict)]
        ).strip()

    def _choose_columns(self) -> None:
        live = self._live
        assert live.input
        dialog = ColumnsDialog(self, live.input, live.audit)

        def apply() -> None:
            reading = RowSettings(columns=dialog.columns, id_type=dialog.id_type.value)
            live.open(dialog.corpus, reading)

        dialog.accepted.connect(apply)
        dialog.open()

    def _choose_trainer(self) -> None:
        live = self._live
        trl = live.trl and replace(live.trl, max_length=live.verdict.max_length)
        dialog = TrainerDialog(self, trl, live.by_transformers)
        dialog.accepted.connect(lambda: live.choose_trainer(dialog.trl, dialog.loader.value))
        dialog.open()

    def _save(self) -> None:
        live = self._live
        rows, verdict = live.rows, Verdict(live.audit, live.verdict.max_length)
        name = f"{Path(summary.name_of(rows.given.corpus)).stem}-audit.html"
        if target := choose_target(self, name, "html json"):
            path = target[0]
            write = partial(save_report, path, rows, verdict)
            output = Output(path, write, partial(check_for_own_kind, path, report_kind(path)))
            Save(self._workspace, output).start()
