"""What the two cards with a chart share."""

from dataclasses import replace

from PySide6.QtWidgets import QScrollBar, QWidget

from tokviz.report.charts.corpus_plots import plot_of
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.compression.figure_dialog import FigureDialog
from tokviz.ui.views.compression.studies import LiveStudies
from tokviz.ui.views.shared.chart import Chart
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, row


class ChartCard(Card):
    def __init__(self, workspace: Workspace, title: str, name: str, *controls: QWidget) -> None:
        self.chart = Chart(workspace, name)
        self.edit = button("Figure…", self._edit, hint="Set its title, labels and size.")
        self.save = button(
            "Save…", self._save, hint="As PNG, SVG, PDF or CSV, once all is measured"
        )
        buttons = form(workspace.theme, row(*controls, self.edit, self.save))
        super().__init__(title, self.chart, controls=[buttons])
        self.body.setStretchFactor(self.chart, 1)
        self._workspace, self._kind = workspace, ""
        self._plotted: object = None

    def show_chart(self, kind: str, source: LiveStudies, relative_to: str | None = None) -> None:
        """Plots the studies. The same ones as before leave the chart as it is, with its zoom."""
        studies, plot = source.studies, self.chart.plot
        wanted = (kind, relative_to, source.whole, studies)
        if wanted != self._plotted:
            plot = plot_of(kind, studies, relative_to) if studies else None
            plot = replace(plot, partial=not source.whole) if plot else None
        self._kind, self._plotted = kind, wanted
        self.chart.show_plot(plot, source.numbers, source.hint)
        self.chart.set_options(getattr(self._workspace.options.compression.value.figures, kind))
        self.edit.setEnabled(bool(plot))
        self.save.setEnabled(bool(plot) and source.whole)

    @property
    def scroll_bar(self) -> QScrollBar:
        return self.chart.rows

    def _save(self) -> None:
        self.chart.save()

    def _edit(self) -> None:
        FigureDialog(self, self._workspace, self._kind, self.chart.request()).open()
