"""A surface of cells that answers the mouse and the keys."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu, QToolTip

from tokviz.engine.tokenizer.labels import Label
from tokviz.ui.state.theme import Theme
from tokviz.ui.tokens import token_menu
from tokviz.ui.tokens.canvas_offers import cells_in, painting_of, table_of
from tokviz.ui.tokens.cells import Cell, DocumentCells
from tokviz.ui.tokens.rows import ChipRows, Row
from tokviz.ui.tokens.surface import Arrangement, Surface
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.export_actions import offer_actions, offer_picture, offer_table, workspace_of
from tokviz.ui.widgets.plain import tip

_WHEEL_UNITS_PER_ROW = 40


class Canvas(Surface):
    selected = Signal(object)  # a range of tokens
    hovered = Signal(object)  # a token, or None
    activated = Signal()

    def __init__(self, theme: Theme, name: str, arrangement: Arrangement = ChipRows) -> None:
        super().__init__(theme, name, arrangement)
        self.viewport().setMouseTracking(True)
        self._anchor = self._focus = self._wheel = 0
        offer_picture(self, partial(painting_of, self), when=lambda: self.cells.count)
        offer_table(self, partial(table_of, self))
        offer_actions(self, self._add_token_actions)

    def copy(self) -> None:
        if self.selection:
            clipboard.copy(self._selected_text())

    def step(self, by: int) -> bool:
        """Selects the next cell, or the one before. False if there is none."""
        chosen = self.selection
        index = chosen.stop if by > 0 else chosen.start - 1
        if not 0 <= index < self.cells.count:
            return False
        self._go(index, extend=False)
        return True

    def selectAll(self) -> None:
        if self.cells.count:
            self._anchor = 0
            self._go(self.cells.count - 1, extend=True)

    def _selected_text(self) -> str:
        if isinstance(cells := self.cells, DocumentCells):
            return cells.document.text[slice(*cells.document.span(self.selection))]
        return token_menu.text_of(self._selected_labels())

    def _selected_labels(self) -> list[Label]:
        return [cell.label for cell in cells_in(self.cells, self.selection) if not cell.is_caption]

    def _add_token_actions(self, menu: QMenu, point: QPoint) -> None:
        cells, tokens, workspace = self.cells, self.selection, workspace_of(self)
        if not (first := next(cells_in(cells, tokens), None)):
            return
        if isinstance(cells, DocumentCells) and cells.document is workspace.document:
            token_menu.add_text_actions(menu, workspace, tokens)
            return
        token_menu.add_copying(
            menu,
            token_menu.owner_of(first.label, workspace),
            self._selected_labels,
            several=first.stop < tokens.stop,
        )
        token_menu.add_look_ups(menu, workspace, first.label)

    def set_selection(self, tokens: range, *, reveal: bool) -> None:
        if reveal and tokens:
            self._anchor, self._focus = tokens[0], tokens[-1]
        super().set_selection(tokens, reveal=reveal)

    def rewind(self) -> None:
        self._anchor = self._focus = 0
        super().rewind()

    def _cell_at(self, point: QPointF, *, nearest: bool) -> Cell | None:
        rows, height = self.visible_rows(), self.rows.height
        under = next((row for row, y in rows if point.y() < y + height), None)
        if not rows or not (under or nearest):
            return None
        return _nearest(under or rows[-1][0], point.x(), nearest)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        self._wheel -= event.angleDelta().y()
        steps = int(self._wheel / _WHEEL_UNITS_PER_ROW)
        self._wheel -= steps * _WHEEL_UNITS_PER_ROW
        self._scroll_rows(steps)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.hovered.emit(None)
        if isinstance(event, QHelpEvent):
            cell = self._cell_at(QPointF(event.pos()), nearest=False)
            QToolTip.showText(event.globalPos(), tip(_describe(cell) if cell else ""), self)
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Selects the token under the click. A right click on the selection leaves it as it is."""
        for_menu = event.button() == Qt.MouseButton.RightButton
        cell = self._cell_at(event.position(), nearest=not for_menu)
        if cell and not (for_menu and cell.start in self.selection):
            self._go(cell.start, extend=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton:
            self.activated.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        dragging = bool(event.buttons() & Qt.MouseButton.LeftButton)
        if dragging and event.position().y() < 0:
            self._scroll_rows(-1)
        cell = self._cell_at(event.position(), nearest=dragging)
        if dragging and cell and cell.start != self._focus:
            self._go(cell.start, extend=True)
        self.hovered.emit(cell.start if cell else None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        by_keyboard = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        if event.reason() in by_keyboard and self.cells.count and not self.selection:
            self._go(self._top, extend=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.cells.count:
            event.ignore()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif (target := self._target(event.key())) is not None:
            self._go(target, extend=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            event.ignore()

    def _target(self, key: int) -> int | None:
        keys, last = Qt.Key, self.cells.count - 1
        cell = next(self.cells.backwards(min(self._focus, last)))
        page = self._page
        by_rows: dict[int, int] = {keys.Key_Up: -1, keys.Key_Down: 1}
        by_rows |= {keys.Key_PageUp: -page, keys.Key_PageDown: page}
        if key in by_rows:
            row = self.rows.holding(cell.start)
            x = next(
                (box.x + box.width / 2 for box in row.boxes if box.cell.start == cell.start), 0
            )
            other = self.rows.at(self.rows.moved(row.start, by_rows[key]))
            return found.start if (found := _nearest(other, x, True)) else other.start
        targets: dict[int, int] = {keys.Key_Home: 0, keys.Key_End: last}
        back, on = keys.Key_Left, keys.Key_Right
        if self.rows.holding(cell.start).right_to_left:
            back, on = on, back
        targets |= {back: max(cell.start - 1, 0), on: min(cell.stop, last)}
        return targets.get(key) if self.selection or key != on else cell.start

    def _go(self, index: int, *, extend: bool) -> None:
        self._focus = self._wanted = index
        self._anchor = min(self._anchor, self.cells.count - 1) if extend else index
        first, last = (next(self.cells.backwards(at)) for at in sorted((self._anchor, index)))
        self.selection = range(first.start, last.stop)
        self.setAccessibleDescription(_describe(next(self.cells.backwards(index))))
        self.viewport().update()
        self.selected.emit(self.selection)


def _nearest(row: Row, x: float, anywhere: bool) -> Cell | None:
    distances = [max(box.x - x, x - box.x - box.width, 0) for box in row.boxes]
    if not distances or not (anywhere or min(distances) <= 2):
        return None
    return row.boxes[distances.index(min(distances))].cell


def _describe(cell: Cell) -> str:
    notes = ["Characters were dropped here."] if cell.after_loss else []
    return "\n".join(filter(None, [f"{cell.label}", cell.remark, *notes]))
