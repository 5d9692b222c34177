"""Text to and from the clipboard as bytes, since a leading U+FEFF is lost on the way to a str."""

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication, QImage


def mime_data(text: str) -> QMimeData:
    data = QMimeData()
    data.setData("text/plain", text.encode(errors="replace"))
    return data


def text_of(data: QMimeData | None) -> str:
    if data is None:
        return ""
    for name in ("text/plain;charset=utf-8", "text/plain"):
        if data.hasFormat(name):
            return bytes(data.data(name).data()).decode(errors="replace")
    return data.text()


def copy(text: str) -> None:
    QGuiApplication.clipboard().setText(text)


def copy_picture(png: bytes) -> None:
    QGuiApplication.clipboard().setImage(QImage.fromData(png))
