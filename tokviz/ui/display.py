"""Checks that a window can open. If it cannot, Qt would abort with no Python exception."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from tokviz.engine.common.errors import TokvizError

# Each library, and its package on Debian or Ubuntu and on Fedora.
_ALWAYS = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl"),
    "libGL.so.1": ("libgl1", "libglvnd-glx"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
}
_X11 = {
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
}
_WITHOUT = "Without one, use --screenshot OUT.png or a command such as `tokviz encode`."


def _load(path: str) -> str | None:
    """Returns the loader's complaint, if there is one."""
    try:
        ctypes.CDLL(path)
    except OSError as error:
        return str(error)
    return None


def _require(libraries: dict[str, tuple[str, str]], qt_file: str) -> None:
    spec = find_spec("PySide6")
    own = Path(spec.origin).parent / "Qt" / qt_file if spec and spec.origin else None
    # A Qt from the system's packages lies elsewhere, and has its dependencies with it.
    if own is None or not own.exists() or not (complaint := _load(str(own))):
        return
    missing = [packages for name, packages in libraries.items() if _load(name)]
    debian, fedora = (" ".join(dict.fromkeys(p[n] for p in missing)) for n in (0, 1))
    remedy = f"Debian or Ubuntu: sudo apt install {debian}\nFedora: sudo dnf install {fedora}"
    remedy = remedy if missing else "Install the package that provides it."
    raise TokvizError(f"The window needs a system library ({complaint}).\n{remedy}")


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # It stays open: a server with no other client, as under xvfb-run, restarts when the last one
    # leaves, and Qt would abort on finding it gone.
    return not xcb.xcb_connection_has_error(connection)


def check_libraries() -> None:
    """Refuses, with the packages to install, if a system library that Qt needs is missing."""
    if sys.platform == "linux":
        _require(_ALWAYS | (_X11 if os.environ.get("DISPLAY") else {}), "lib/libQt6Gui.so.6")


def check_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "").partition(":")[0]
    if sys.platform != "linux" or platform not in ("", "xcb", "wayland"):
        return
    wayland = os.environ.get("WAYLAND_DISPLAY", "")
    if (
        platform != "xcb"
        and wayland
        and Path(os.environ.get("XDG_RUNTIME_DIR", ""), wayland).exists()
    ):
        return
    if platform == "wayland" or not (display := os.environ.get("DISPLAY")):
        raise TokvizError(
            f"There is no display. Run tokviz on a desktop, or over `ssh -X`. {_WITHOUT}"
        )
    _require(_X11, "plugins/platforms/libqxcb.so")
    if not _x_server_answers():
        raise TokvizError(f"The display {display} does not answer. Check DISPLAY. {_WITHOUT}")
