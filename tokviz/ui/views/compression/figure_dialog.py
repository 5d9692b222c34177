"""Sets a figure's title, labels and size, beside a picture of how it will be saved."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.report.charts.chart_layout import as_saved, crowding_note
from tokviz.report.charts.chart_request import ChartRequest, Picture
from tokviz.report.charts.charts import draw
from tokviz.report.charts.figure_options import DOTS_PER_INCH, FigureOptions
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row, scrolling
from tokviz.ui.widgets.plain import label, restyle

_PREVIEW = QSize(520, 400)


class FigureDialog(QDialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, kind: str, shown: ChartRequest
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._kind, self._shown = workspace, kind, shown
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._soon = workspace.jobs.later(150, self._redraw)
        self._form, options, plot = QFormLayout(), shown.options, shown.plot
        self.title = self._field("Title", options.title, "none")
        self.x_label = self._field("Horizontal axis", options.x_label, plot.x_label)
        usual = "none" if plot.categories else plot.y_label
        self.y_label = self._field("Vertical axis", options.y_label, usual)
        saved = as_saved(replace(shown, options=replace(options, size="")))
        inches = f"{saved.width / DOTS_PER_INCH:.1f} x {saved.height / DOTS_PER_INCH:.1f} in"
        self.saved_size = self._field("Size when saved", options.size, inches)
        self._form.addRow(label("Labels, in every chart and table", "title"))
        labels = workspace.options.compression.value.labels
        self.labels = {
            each: self._field(each.name, str(labels.get(each.handle) or ""), each.name)
            for each in workspace.opened
        }
        self.problem, self.preview = label(wraps=True), label("Drawing…", "muted")
        restyle(self.problem, "tone", "error")
        self.preview.setFixedSize(_PREVIEW)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName("The figure as it will be saved")
        self.confirm = button("Use these", self._confirm, "primary")
        self.confirm.setDefault(True)
        form = scrolling(Card("This figure", self._form, self.problem, None))
        form.setMinimumWidth(400)
        cards = row(form, Card("As it will be saved", self.preview, None), spacing=10)
        buttons = row(None, button("Cancel", self.reject), self.confirm)
        self.setLayout(column(cards, buttons, margin=10))
        self._redraw()

    def _field(self, name: str, text: str, usual: str) -> QLineEdit:
        field = QLineEdit(text, placeholderText=usual)
        field.setAccessibleName(name)
        field.textChanged.connect(lambda: self._soon.start())
        self._form.addRow(label(name[:24], "muted"), field)
        return field

    def _request(self) -> ChartRequest | None:
        """Returns the figure as it would be saved, or None while the size makes no sense."""
        fields = (self.title, self.x_label, self.y_label, self.saved_size)
        options = FigureOptions(*(each.text().strip() for each in fields))
        names = {
            each.colour: field.text().strip() or each.name for each, field in self.labels.items()
        }
        shown = self._shown
        series = [
            replace(each, name=names.get(number, each.name))
            for each, number in zip(shown.plot.series, shown.numbers, strict=True)
        ]
        request = replace(shown, plot=replace(shown.plot, series=series), options=options)
        try:
            request = as_saved(request)
        except TokvizError as error:
            self.problem.setText(str(error))
            return None
        self.problem.setText(crowding_note(request))
        return request

    def _redraw(self) -> None:
        if request := self._request():
            fit = min(_PREVIEW.width() / request.width, _PREVIEW.height() / request.height)
            request = replace(request, ratio=fit * self.devicePixelRatioF())
            self._slot.run(Job(draw, (request,), self._show_picture, self._workspace.report))

    def _show_picture(self, picture: Picture) -> None:
        image = QImage(picture.rgba, picture.width, picture.height, QImage.Format.Format_RGBA8888)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview.setPixmap(QPixmap.fromImage(image.copy()))

    def _confirm(self) -> None:
        if request := self._request():
            options = self._workspace.options.compression
            labels = {each.handle: field.text().strip() for each, field in self.labels.items()}
            options.change(
                figures=replace(options.value.figures, **{self._kind: request.options}),
                labels={handle: text for handle, text in labels.items() if text},
            )
            self.accept()

    def done(self, result: int) -> None:
        self._slot.forget()
        self._soon.stop()
        self._soon.deleteLater()
        super().done(result)
