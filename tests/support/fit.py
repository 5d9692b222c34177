"""Finds whatever a window cuts off: a control, a label, or a number in a table or under a chip."""

import re
from dataclasses import replace

from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollArea,
    QTabBar,
    QWidget,
)

from tokviz.ui.tokens.surface import Surface
from tokviz.ui.tokens.table import Table
from tokviz.ui.tokens.table_painting import natural_width
from tokviz.ui.widgets.plain import ShortLabel

CONTROLS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar)


def _is_clipped(widget):
    """What a scroll area holds can be scrolled to, but only up and down."""
    area, child = widget.rect(), widget
    while not child.isWindow():
        parent = child.parentWidget()
        area = QRect(child.mapTo(parent, area.topLeft()), area.size())
        if isinstance(parent.parentWidget(), QScrollArea):
            area = QRect(QPoint(area.left(), 0), QPoint(area.right(), 0))
        if not parent.rect().contains(area):
            return True
        child = parent
    return False


def _lacks_room(widget):
    if isinstance(widget, QLabel) and widget.wordWrap():
        return bool(widget.text()) and widget.height() < widget.heightForWidth(widget.width())
    needed = widget.minimumSizeHint().boundedTo(widget.maximumSize())
    return widget.width() < needed.width() or widget.height() < needed.height()


def _cut_numbers(table):
    room, top = table.viewport().rect(), max(table.rowAt(0), 0)
    rows = range(top, min(top + 3, table.count))
    numeric = [at for at, each in enumerate(table.columns) if each.numeric]
    for at in (at for at in numeric if rows and not table.isColumnHidden(at)):
        column, width = table.columns[at], table.columnWidth(at)
        is_beyond = table.columnViewportPosition(at) + width > room.width()
        # Further columns can be scrolled to, and show no part of a number meanwhile.
        if width + 4 < natural_width(replace(column, title=""), rows, table.look) or (
            is_beyond and at in numeric[:3]
        ):
            yield column.title
    if rows and table.rowHeight(top) > room.height() + 3:
        yield "every row"


def cut_off(window):
    """Lists the faults, each with the name of its widget."""
    faults = []
    for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
        words = widget.text() if isinstance(widget, QLabel | QAbstractButton) else ""
        name = f"{type(widget).__name__} {widget.accessibleName() or words!r}"
        if isinstance(widget, (*CONTROLS, QLabel)) and not isinstance(widget, ShortLabel):
            if _is_clipped(widget) or _lacks_room(widget):
                faults.append(name)
            elif hasattr(widget, "_caption") and re.search(r"[\d,]…|…[\d,]", widget._caption()):
                faults.append(f"{name}: its number")
        elif isinstance(widget, Table):
            faults += [f"{name}: {what}" for what in _cut_numbers(widget)]
        elif isinstance(widget, Surface) and widget.cells.count:
            rows = widget.rows
            needed = rows.height if rows.has_numbers else rows.chips.height
            if _is_clipped(widget) or widget.viewport().height() < needed:
                faults.append(name)
    return faults
