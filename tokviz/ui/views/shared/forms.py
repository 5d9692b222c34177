"""Rows of controls, which a presented view leaves out."""

from PySide6.QtWidgets import QLayout, QSizePolicy, QWidget

from tokviz.ui.state.theme import Theme
from tokviz.ui.views.shared.view import hide_while_presenting


def form(theme: Theme, layout: QLayout) -> QWidget:
    """Wraps controls in a widget that presenting hides. Each can still be hidden by itself."""
    widget = QWidget()
    widget.setLayout(layout)
    widget.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
    hide_while_presenting(theme, widget)
    return widget
