"""Reading users' text files."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from tokviz.engine.errors import TokvizError, reading

WINDOW_BYTES = 100 * 2**20  # the largest text file that the window opens
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_JUDGED = 2**16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass(frozen=True)
class TextFile:
    name: str
    text: str  # exactly as stored, less any byte-order mark
    encoding: str
    guessed: bool = False

    @property
    def note(self) -> str | None:
        if not self.guessed:
            return None
        return f"{self.name} is not UTF-8. It was read as {self.encoding}, which is a guess."


def marked_encoding(data: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)


def read_text(path: Path, encoding: str | None = None, limit: int | None = None) -> TextFile:
    with reading(path):
        if limit and path.stat().st_size > limit:
            raise TokvizError(
                f"Cannot show {path}: it is over {limit >> 20} MB. Open a part of it, or measure "
                "all of it in the Compression view."
            )
        return decode_text(path.read_bytes(), str(path), encoding)


def decode_text(data: bytes, name: str, encoding: str | None = None) -> TextFile:
    encoding, guessed = (encoding, False) if encoding else detect_encoding(data, name)
    try:
        return TextFile(name, data.decode(encoding), encoding, guessed)
    except LookupError:
        raise TokvizError(f"There is no text encoding called {encoding}. Try utf-8.") from None
    except UnicodeError as error:
        raise TokvizError(
            f"Cannot read {name} as {encoding}: {error}. Choose another encoding."
        ) from None


def _decoded(data: bytes, encoding: str, whole: bool) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data, final=whole)
    except UnicodeError:
        return None


def _is_plausible(text: str) -> bool:
    return 50 * len(_CONTROL.findall(text[:_JUDGED])) <= len(text[:_JUDGED])


def detect_encoding(data: bytes, name: str, *, whole: bool = True) -> tuple[str, bool]:
    """The encoding, and whether it is a guess. Data that is not `whole` may end anywhere."""
    if marked := marked_encoding(data):
        return marked, False
    utf8 = _decoded(data, "utf-8", whole)
    if utf8 is not None and _is_plausible(utf8):
        return "utf-8", False
    # UTF-16 without a mark shows itself by its ASCII, if only spaces and line ends.
    wide = {each: _decoded(data, each, whole) or "" for each in ("utf-16-le", "utf-16-be")}
    ascii_share = {each: len(text.encode("ascii", "ignore")) for each, text in wide.items()}
    best = max(wide, key=ascii_share.__getitem__)
    if ascii_share[best] > max(len(data) // 200, 1) and _is_plausible(wide[best]):
        return best, True
    if utf8 is not None and len(data) < 200:  # too short to judge
        return "utf-8", False
    from charset_normalizer import from_bytes

    guess = from_bytes(data if whole else data[: data.rfind(b"\n") + 1] or data).best()
    if guess and _is_plausible(str(guess)):
        return guess.encoding.replace("_", "-"), True
    raise TokvizError(f"Cannot read {name}: it is not text. Choose a plain text file.")
