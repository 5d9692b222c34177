"""Turns whatever is painted into PNG, SVG or PDF."""

import re
from collections.abc import Callable
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRectF, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPainter, QPdfWriter, QRegion
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from tokviz.ui.state.theme import Look

PICTURE_KINDS = ("png", "svg", "pdf")
Paint = Callable[[QPainter], None]
_MARGIN = 12
_LONGEST_SIDE = 30_000  # Qt paints no further than 32,767 pixels
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROSE_FONT = re.compile('font-family="[^"]*(?<!monospace)(?=")')


class Painting(NamedTuple):
    size: QSizeF
    paint: Paint
    part: str = ""  # if it is not the whole, such as "the rows on screen"


def as_on_screen(widget: QWidget) -> Painting:
    def paint(painter: QPainter) -> None:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)

    return Painting(QSizeF(widget.size()), paint)


def picture(kind: str, size: QSizeF, paint: Paint, look: Look) -> bytes:
    area = QRectF(0, 0, ceil(size.width()) + 2 * _MARGIN, ceil(size.height()) + 2 * _MARGIN)
    output = QBuffer()
    output.open(QBuffer.OpenModeFlag.WriteOnly)
    device = _device(kind, area, output)
    with QPainter(device) as painter:
        painter.fillRect(area, look.colour("paper"))
        painter.translate(_MARGIN, _MARGIN)
        paint(painter)
    if isinstance(device, QImage):
        device.save(output, "PNG")  # type: ignore[call-overload]
    content = bytes(output.data().data())
    return _portable(content.decode()).encode() if kind == "svg" else content


def _portable(svg: str) -> str:
    """Escapes the control codes in Qt's SVG, and adds a font that every system has."""
    svg = _NOT_IN_XML.sub(lambda char: ascii(char[0])[1:-1], svg)
    return _PROSE_FONT.sub(r"\g<0>,sans-serif", svg)


def _device(kind: str, area: QRectF, output: QBuffer) -> QImage | QSvgGenerator | QPdfWriter:
    if kind == "svg":
        svg = QSvgGenerator()
        svg.setOutputDevice(output)
        svg.setResolution(96)
        svg.setSize(area.size().toSize())
        svg.setViewBox(area)
        return svg
    if kind == "pdf":
        pdf, exactly = QPdfWriter(output), QPageSize.SizeMatchPolicy.ExactMatch
        pdf.setResolution(96)
        pdf.setPageSize(QPageSize(area.size() / 96, QPageSize.Unit.Inch, "", exactly))
        pdf.setPageMargins(QMarginsF())
        return pdf
    ratio = min(2, _LONGEST_SIDE / max(area.width(), area.height()))
    image = QImage((area.size() * ratio).toSize(), QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    return image
