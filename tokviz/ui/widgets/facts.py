"""Named values, one under the other."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from tokviz.report.table_formats import TextTable
from tokviz.report.token_facts import Facts
from tokviz.ui.widgets.export_actions import offer_table
from tokviz.ui.widgets.plain import label


class FactList(QWidget):
    def __init__(self, name: str = "Facts") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.facts: Facts = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._rows: list[tuple[QLabel, QLabel]] = []
        offer_table(self, self._as_table, when=lambda: self.facts)

    def _as_table(self) -> TextTable:
        return TextTable(("Name", "Value"), list(self.facts.items()))

    def show_facts(self, facts: Facts) -> None:
        self.facts, entries = facts, list(facts.items())
        self._grid.setEnabled(False)  # or each label that appears would lay out the whole view
        while len(self._rows) < len(facts):
            pair = (label(role="muted"), label(wraps=True))
            for place, widget in enumerate(pair):
                widget.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignAbsolute)
                widget.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # ours shows
                self._grid.addWidget(widget, len(self._rows), place)
            self._rows.append(pair)
        for number, pair in enumerate(self._rows):
            texts = entries[number] if number < len(entries) else ("", "")
            for widget, text in zip(pair, texts, strict=True):
                # A path has no spaces, and would be cut off without other places to break.
                widget.setText(text.replace("/", "/\u200b") if texts[0] == "Source" else text)
                widget.setVisible(number < len(entries))
        self._grid.setEnabled(True)
