"""Right-click menus, and what they put on the clipboard."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QAbstractScrollArea, QApplication


def right_click(app, widget, point=None):
    """The entries of the menu that opens, by their texts."""
    area = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
    point = point or area.rect().center()
    app.qtbot.mouseClick(area, Qt.MouseButton.RightButton, pos=point)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, area.mapToGlobal(point))
    QApplication.sendEvent(area, event)
    if not (menu := QApplication.activePopupWidget()):
        return {}
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
    menu.close()
    return {entry.text(): entry for entry in menu.actions() if entry.text()}


def on_token(app, canvas, index):
    return right_click(app, canvas, canvas.area_of(index).center().toPoint())


def on_cell(app, table, row, column):
    return right_click(app, table, table.visualRect(table.model().index(row, column)).center())


def copied(entry):
    QApplication.clipboard().clear()
    entry.trigger()
    return QApplication.clipboard().text()
