"""Fades results that are about to be replaced."""

from PySide6.QtWidgets import QGraphicsOpacityEffect, QWidget


def show_stale(widget: QWidget, *, stale: bool) -> None:
    effect = widget.graphicsEffect() or QGraphicsOpacityEffect(widget, opacity=0.3)
    effect.setEnabled(stale)
    widget.setGraphicsEffect(effect)
