"""Frozen dataclasses that cost nothing until they are used.

`@dataclass` takes most of a millisecond, and a launch defines some fifty that it does not use.
"""

from dataclasses import Field, dataclass, field, fields
from inspect import get_annotations
from threading import Lock
from typing import Any, Self, dataclass_transform

_completed: set[type] = set()
_completing = Lock()


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
@dataclass(frozen=True)
class Record:
    """A subclass is as if it were marked `@dataclass(frozen=True)`."""

    def __new__(cls, /, *_: Any, **__: Any) -> Self:
        if cls not in _completed:
            _complete(cls)
        return super().__new__(cls)

    @classmethod
    def declared_fields(cls) -> tuple[Field[Any], ...]:
        _complete(cls)
        return fields(cls)


def _complete(cls: type) -> None:
    with _completing:
        for each in reversed(cls.__mro__):
            if each not in _completed and issubclass(each, Record) and get_annotations(each):
                dataclass(frozen=True)(each)
            _completed.add(each)
