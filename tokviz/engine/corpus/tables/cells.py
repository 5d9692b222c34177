"""Reads a list or an object that is spelled out in one cell of a table."""

import ast
import json
import re
import warnings
from typing import Any

from tokviz.engine.corpus.tables.base import has_too_many_values, is_too_deep

_LONGEST_PRINTED = 1_000_000  # characters; Python's parser needs 500 bytes for each number
_PART = re.compile(
    r"""(?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<numpy>array(?=\()|,\s*dtype=[^)]*) | (?P<atom>[\w.+-]+) | \S""",
    re.VERBOSE | re.DOTALL,
)
_TEXT_KEYS = ("content", "value", "text", "arguments")  # under these, JSON may be meant as text


def from_json(text: str) -> Any:
    """Gives None for what is not JSON, or is beyond the limits of a row."""
    if has_too_many_values(text):
        return None
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return None if is_too_deep(value) else value


def from_cell(text: str) -> Any:
    """Reads JSON, or what Python or numpy print, as pandas and datasets write lists into CSV."""
    if (value := from_json(text)) is not None or len(text) > _LONGEST_PRINTED:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes in a user's string
            value = ast.literal_eval(_as_python(text))
        return None if is_too_deep(value) else _with_json_read(value)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _as_python(printed: str) -> str:
    """Adds the commas that numpy leaves out: `array([1 2], dtype=int8)` gives `([1,2])`."""
    parts, is_after_value = [], False
    for part in _PART.finditer(printed):
        if part["numpy"]:
            continue
        is_whole_value = bool(part["string"] or part["atom"])
        if is_after_value and (is_whole_value or part[0] in "[{("):
            parts.append(",")
        parts.append(part[0])
        is_after_value = is_whole_value or part[0] in "]})"
    return "".join(parts)


def _with_json_read(value: Any) -> Any:
    """Reads the strings that the `Json` feature of datasets leaves in place of objects."""
    if value is Ellipsis:
        raise ValueError("numpy has left out the middle of a long list")
    if isinstance(value, list):
        return list(map(_with_json_read, value))
    if isinstance(value, dict):
        return {k: v if k in _TEXT_KEYS else _with_json_read(v) for k, v in value.items()}
    if isinstance(value, str) and value.startswith(('{"', "{}", '[{"')):
        return value if (read := from_json(value)) is None else read
    return value
