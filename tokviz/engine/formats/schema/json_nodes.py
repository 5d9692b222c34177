"""Text and JSON as people save them, with errors that name the place."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tokviz.engine.common.errors import Damaged, TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.decoding import marked_encoding

T = TypeVar("T")

MAX_BYTES = 512 * 2**20  # the largest published tokenizer files are under a tenth of this
MAX_ID = 2**31 - 1
_CRLF = re.compile(r"\r{1,2}\n")  # a file that was converted twice has two CRs
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_KINDS = {
    dict: "an object",
    list: "a list",
    str: "text",
    int: "a whole number",
    bool: "true or false",
}


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise TokvizError(
            f"Cannot read {path}: at over {MAX_BYTES >> 20} MB it is too large to be a tokenizer. "
            "Choose the model's folder or its tokenizer file, not its weights."
        )
    return path.read_bytes()


def text_of(data: bytes) -> str:
    """Decodes the bytes as UTF-8, or as their byte order mark says."""
    try:
        return data.decode(marked_encoding(data) or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Damaged(f"line {line} is not valid {error.encoding.upper()}") from None


def lines_of(text: str) -> list[str]:
    """Cuts at LF and CRLF, as tokens hold other line breaks. At CR too, if most lines end so."""
    text = _CRLF.sub("\n", text) if "\r" in text else text
    if text.count("\r") > text.count("\n"):
        text = text.replace("\r", "\n")
    lines = text.split("\n")
    while lines and not lines[-1].strip(" \t\r"):
        lines.pop()
    return lines


@contextmanager
def at(place: str) -> Iterator[None]:
    """Adds the place to the message of any `Damaged` that the block raises."""
    try:
        yield
    except Damaged as error:
        raise Damaged(f"in {place}, {error}") from None


@dataclass(frozen=True)
class JsonNode:
    """A JSON value and the way to it."""

    value: Any
    place: str = ""

    @staticmethod
    def parse(text: str) -> "JsonNode":
        try:
            value = json.loads(text)
            if _SURROGATE_ESCAPE.search(text):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            rest = text[error.pos :].strip()  # of a cut-off escape or word, a few characters remain
            near_end = len(rest) < 8 and not rest.endswith(("}", "]"))
            cut_off = near_end or error.msg.startswith("Unterminated")
            cause = "is cut off" if cut_off else f"is broken ({error.msg})"
            raise Damaged(
                f"the JSON {cause} at line {error.lineno}, column {error.colno}"
            ) from None
        except UnicodeEncodeError:
            raise Damaged("the JSON holds a lone surrogate, which is not a character") from None
        except (RecursionError, ValueError):
            raise Damaged("the JSON is nested too deeply, or holds an endless number") from None
        return JsonNode(value)

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "JsonNode":
        value = self.of(dict).get(key) if self else None
        return JsonNode(value, f"{self.place}.{key}" if self.place else key)

    def __iter__(self) -> Iterator["JsonNode"]:
        for index, value in enumerate(self.of(list, [])):
            yield JsonNode(value, f"{self.place}[{index}]")

    def items(self) -> Iterator[tuple[str, "JsonNode"]]:
        for key, value in self.of(dict, {}).items():
            yield key, JsonNode(value, f"{self.place}[{quoted(key)}]")

    def of(self, kind: type[T], default: T | None = None) -> T:
        """Returns the value, which must be of this kind, or the default if it is null."""
        if self.value is None and default is not None:
            return default
        if type(self.value) is not kind:
            raise self.wrong(_KINDS[kind])
        return self.value

    def id(self) -> int:
        if type(self.value) is not int or not 0 <= self.value <= MAX_ID:
            raise self.wrong("a token id")
        return self.value

    def ids_by_token(self) -> dict[str, int]:
        table = self.of(dict)
        ids = table.values()
        if (
            set(map(type, ids)) - {int}
            or not 0 <= min(ids, default=0) <= max(ids, default=0) <= MAX_ID
        ):
            for _, entry in self.items():
                entry.id()
        return table

    def wrong(self, expected: str) -> Damaged:
        """Returns the error which says that this value should have been `expected`."""
        found = "is missing" if self.value is None else f"is {quoted(self.value)}"
        return Damaged(f"{self.place or 'the content'} should be {expected}, and {found}")
