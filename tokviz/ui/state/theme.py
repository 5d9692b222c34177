"""Colours, fonts and zoom. Light or dark follows the system unless one is chosen."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QGuiApplication, QPalette

from tokviz.engine.common.resources import resource
from tokviz.report.style.colours import PALETTES, Palette
from tokviz.ui.state import settings

SCHEMES = ("system", "light", "dark")
ZOOMS = (0.8, 0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0, 2.5, 3.0)
# The room that a presented view needs at the normal size, and a view with its bars and forms.
_SLIDE, _CONTROLS = QSize(780, 520), QSize(890, 560)
_LENGTH = re.compile(r"\b(?!1px)(\d+)px")  # hairlines stay thin
_MONOSPACED = ("SF Mono", "Menlo", "Cascadia Mono", "Consolas", "DejaVu Sans Mono")
# Light, dark.
_COLOURS = {
    "window": ("#f2f4f8", "#14171d"),
    "border": ("#d9dee8", "#343b49"),
    "muted": ("#5b6577", "#9da8bb"),
    "disabled": ("#a9b0be", "#636c7e"),
    "accent": ("#2f5fd0", "#84a9ff"),
    "on_accent": ("#ffffff", "#10182b"),
    "tint": ("#e6edfc", "#283553"),
    "neutral": ("#edf0f6", "#303745"),
    "good": ("#17753a", "#6fd592"),
    "caution": ("#8a5a00", "#f0c060"),
    "amber": ("#e69f00", "#f0c060"),
    "caution_fill": ("#fff5dc", "#3d3316"),
    "error_fill": ("#fdeae8", "#472321"),
}
_STYLE = """
QWidget {{ color: {text}; }}
QLabel, QAbstractButton, QComboBox, QComboBox QAbstractItemView, QLineEdit, QSpinBox, QTabBar,
QMenuBar, QMenu, QToolTip {{ font-size: {control_size}px; }}
[role="lead"] {{ font-size: {lead_size}px; }}
QMainWindow, QDialog {{ background: {window}; }}
QMenuBar, QStatusBar, #top-bar {{ background: {paper}; }}
#top-bar {{ border-bottom: 1px solid {border}; }}
QStatusBar {{ border-top: 1px solid {border}; }}
QStatusBar QPushButton {{ padding: 1px 9px; }}
QStatusBar::item {{ border: none; }}
QMenu, QToolTip {{ background: {paper}; color: {text}; border: 1px solid {border}; padding: 4px; }}
QMenu::item {{ padding: 4px 24px 4px 10px; }}
QMenu::item:selected, QMenuBar::item:selected {{ background: {tint}; }}
Card {{ background: {paper}; border: 1px solid {border}; border-radius: 8px; }}
QAbstractScrollArea {{ border: none; background: {paper}; }}
QSplitter::handle, QScrollArea, QScrollArea > QWidget > QWidget {{ background: transparent; }}
QAbstractItemView, QTextEdit, QLabel {{
    selection-background-color: {tint}; selection-color: {text}; }}
QPlainTextEdit, QLineEdit, QSpinBox {{
    selection-background-color: {accent}; selection-color: {on_accent}; }}
QHeaderView, QHeaderView::section {{ background: {paper}; color: {muted}; border: none; }}
QHeaderView::up-arrow, QHeaderView::down-arrow {{ image: none; width: 0; }}
QHeaderView::section {{ border-bottom: 1px solid {border}; padding: 3px 6px; }}
QLineEdit, QSpinBox, [role="field"] {{
    background: {paper}; border: 1px solid {border}; border-radius: 6px; padding: 3px 6px; }}
QPushButton {{ background: {paper}; color: {muted}; border: 1px solid {border};
    border-radius: 6px; padding: 4px 9px; outline: none; }}
QPushButton::menu-indicator {{ width: 0; }}
QPushButton:hover {{ background: {tint}; }}
QPushButton:focus, QLineEdit:focus, QSpinBox:focus {{ border-color: {accent}; }}
QPushButton:checked, QPushButton[role="primary"] {{
    background: {accent}; color: {on_accent}; border-color: {accent}; }}
QPushButton:checked:focus, QPushButton[role="primary"]:focus {{ border-color: {text}; }}
QPushButton:disabled {{ background: {paper}; color: {disabled}; border-color: {border}; }}
QPushButton[role="stage"] {{ color: {text}; text-align: left; padding: 3px 9px; }}
QPushButton[role="stage"]:checked {{ background: {tint}; color: {text}; }}
QPushButton[role="picker"] {{ color: {text}; font-weight: 600; }}
QPushButton[role="link"], QPushButton[role="quiet"] {{
    background: transparent; border-color: transparent; padding: 1px 2px; text-align: left; }}
QPushButton[role="fold"] {{
    background: transparent; border-color: transparent; padding: 1px 2px; font-weight: 600; }}
QPushButton[role="fold"]:hover {{ color: {text}; }}
QPushButton[role="link"] {{ color: {accent}; }}
QPushButton[role="link"]:focus, QPushButton[role="quiet"]:focus,
QPushButton[role="fold"]:focus {{ border-color: {accent}; }}
QComboBox {{ background: {paper}; color: {muted}; border: 1px solid {border}; border-radius: 6px;
    padding: 4px 0 4px 9px; outline: none; combobox-popup: 0; }}
QComboBox:hover {{ background: {tint}; }}
QComboBox:focus {{ border-color: {accent}; }}
QComboBox:disabled, QCheckBox:disabled {{ color: {disabled}; }}
QComboBox::drop-down {{ border: none; width: 20px; }}
QComboBox::down-arrow {{ image: url("{icons}/arrow.svg"); width: 12px; height: 12px; }}
QComboBox QAbstractItemView {{ background: {paper}; border: 1px solid {border}; outline: none; }}
QComboBox QAbstractItemView::item {{ color: {text}; padding: 4px 6px; }}
QComboBox QAbstractItemView::item:selected {{ background: {tint}; }}
QCheckBox {{ color: {muted}; spacing: 6px; padding: 3px 4px; outline: none;
    border: 1px solid transparent; border-radius: 6px; }}
QCheckBox:checked {{ color: {text}; }}
QCheckBox:focus {{ border-color: {accent}; }}
QCheckBox::indicator {{ width: 13px; height: 13px; background: {paper};
    border: 1px solid {disabled}; border-radius: 4px; }}
QCheckBox::indicator:hover {{ border-color: {accent}; }}
QCheckBox::indicator:checked {{ background: {accent}; border-color: {accent};
    image: url("{icons}/check-{scheme}.svg"); }}
QTabBar {{ outline: none; }}
QTabBar::tab {{ color: {muted}; padding: 5px 7px; border: 1px solid transparent;
    border-radius: 6px; }}
QTabBar::tab:selected {{ color: {accent}; background: {tint}; }}
QTabBar::tab:selected:focus {{ border-color: {accent}; }}
[role="title"] {{ color: {muted}; font-weight: 600; }}
[role="muted"], [tone="muted"], QMenu::item:disabled {{ color: {muted}; }}
[role="count"] {{ font-size: 20px; font-weight: 600; }}
[role="strong"] {{ font-weight: 600; }}
[tone="good"] {{ color: {good}; }}
[tone="caution"] {{ color: {caution}; }}
[tone="error"] {{ color: {error}; }}
Banner {{ background: {caution_fill}; border-bottom: 1px solid {border}; }}
Banner[level="error"] {{ background: {error_fill}; }}
Banner[level="info"] {{ background: {tint}; }}
QProgressBar {{ background: {neutral}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 3px; }}
QSlider::groove {{ background: {border}; height: 6px; border-radius: 3px; }}
QSlider::sub-page {{ background: {accent}; border-radius: 3px; }}
QSlider::handle {{ background: {accent}; width: 16px; margin: -5px 0; border-radius: 8px; }}
QSlider::handle:focus {{ background: {text}; }}
QSlider::handle:disabled, QSlider::sub-page:disabled {{ background: {border}; }}
QScrollBar {{ background: transparent; border: none; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {border}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 24px; }}
QScrollBar::handle:horizontal {{ min-width: 24px; }}
QScrollBar::handle:hover {{ background: {muted}; }}
QScrollBar::handle:disabled {{ background: transparent; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page, QAbstractScrollArea::corner {{
    background: none; border: none; }}
"""


@cache
def _monospaced_families() -> list[str]:
    system = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    return [*filter(QFontDatabase.hasFamily, _MONOSPACED), system]


def _largest_zoom(room: QSize, needed: QSize) -> float:
    most = min(room.width() / needed.width(), room.height() / needed.height())
    return max([1.0, *(each for each in ZOOMS if each <= most)])


@dataclass(frozen=True)
class Look:
    dark: bool = False
    colour_blind_safe: bool = False
    zoom: float = 1.0
    presenting: bool = False

    @property
    def palette(self) -> Palette:
        return PALETTES[self.dark, self.colour_blind_safe]

    @cached_property
    def names(self) -> dict[str, str]:
        """Every colour by its use."""
        shared = {name: value for name, value in self.palette._asdict().items() if name != "fills"}
        return shared | {name: pair[self.dark] for name, pair in _COLOURS.items()}

    def colour(self, name: str, alpha: int = 255) -> QColor:
        colour = QColor(self.names[name])
        colour.setAlpha(alpha)
        return colour

    def mono(self, pixels: float = 14) -> QFont:
        font = QFont(_monospaced_families())
        font.setStyleHint(QFont.StyleHint.Monospace)
        font.setPixelSize(round(pixels * self.zoom))
        return font

    def prose(self, pixels: float = 13) -> QFont:
        font = QGuiApplication.font()
        font.setPixelSize(round(pixels * self.zoom))
        return font

    def style_sheet(self, window: QSize) -> str:
        """Returns the style sheet for a window of this size.

        Bars and forms grow only as far as they fit into the window. Presenting hides them.
        """
        zoom = self.zoom if self.presenting else min(self.zoom, _largest_zoom(window, _CONTROLS))
        system_size = QFontInfo(QGuiApplication.font()).pixelSize()
        return _LENGTH.sub(lambda length: f"{round(int(length[1]) * zoom)}px", _STYLE).format(
            **self.names,
            icons=resource("icons").as_posix(),
            scheme="dark" if self.dark else "light",
            control_size=round(system_size * zoom),
            lead_size=self.prose(15).pixelSize(),
        )

    def qt_palette(self) -> QPalette:
        """Returns the colours for what the style sheet leaves to Qt, such as its dialogs."""
        palette = QPalette(self.colour("paper"), self.colour("window"))
        palette.setColor(QPalette.ColorRole.Base, self.colour("paper"))
        palette.setColor(QPalette.ColorRole.PlaceholderText, self.colour("muted"))
        palette.setColor(QPalette.ColorRole.Link, self.colour("accent"))
        return palette


class Theme(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings.store()
        self._screen: QSize | None = None
        self._presenting_zoom: float | None = None  # never stored, as it goes by the screen
        self.look = self._stored_look()
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._update)

    @property
    def scheme(self) -> str:
        stored = self._settings.value("look/scheme")
        return str(stored) if stored in SCHEMES else "system"

    @property
    def presenting(self) -> bool:
        return self.look.presenting

    def present_on(self, screen: QSize | None) -> None:
        """Starts presenting on a screen of this size, or ends it for None."""
        self._screen = screen
        self._presenting_zoom = None if screen is None else _largest_zoom(screen, _SLIDE)
        self._update()

    def set_scheme(self, scheme: str) -> None:
        self._store("scheme", scheme)

    def set_colour_blind_safe(self, wanted: bool) -> None:
        self._store("palette", "colour-blind-safe" if wanted else "default")

    def step_zoom(self, steps: int) -> None:
        """Zooms in or out by so many steps, or back to the normal size for 0."""
        place = min(max(ZOOMS.index(self.look.zoom) + steps, 0), len(ZOOMS) - 1)
        if self._screen is None:
            self._store("zoom", str(ZOOMS[place] if steps else 1.0))
        else:
            self._presenting_zoom = ZOOMS[place] if steps else _largest_zoom(self._screen, _SLIDE)
            self._update()

    def _store(self, key: str, value: str) -> None:
        self._settings.setValue(f"look/{key}", value)
        self._update()

    def _stored_look(self) -> Look:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        zoom = str(self._settings.value("look/zoom"))
        return Look(
            system_is_dark if self.scheme == "system" else self.scheme == "dark",
            self._settings.value("look/palette") == "colour-blind-safe",
            self._presenting_zoom or next((each for each in ZOOMS if str(each) == zoom), 1.0),
            self._screen is not None,
        )

    def _update(self) -> None:
        if (look := self._stored_look()) != self.look:
            self.look = look
            self.changed.emit()
