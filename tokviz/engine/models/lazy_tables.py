"""Lets a model's large dicts cross between processes without making the window wait."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

_ENTRIES_A_TURN = 30_000


class LazyTables:
    """The `tables` are pickled as columns, and become dicts again when they are first used."""

    tables: ClassVar[tuple[str, ...]] = ()
    caches: ClassVar[tuple[str, ...]] = ()  # caches, which are cheaper to make again

    def __getstate__(self) -> Mapping[str, object]:
        state = {name: value for name, value in vars(self).items() if name not in self.caches}
        for name in filter(state.get, self.tables):
            table = state.pop(name)
            state[f"_packed_{name}"] = list(zip(_parts(table), _parts(table.values()), strict=True))
        return state

    def warm_up(self) -> Iterator[object]:
        """Builds what encoding needs, a part in each turn, so that a caller can pause."""
        for name in self.tables:
            yield from self._unpack(name)

    def _unpack(self, name: str) -> Iterator[object]:
        state, table = vars(self), dict[object, object]()
        for keys, values in state.get(f"_packed_{name}", ()):
            table.update(zip(_values(keys), _values(values), strict=True))
            yield name
        if state.pop(f"_packed_{name}", None):
            state[name] = table

    if not TYPE_CHECKING:  # or mypy would accept any attribute

        def __getattr__(self, name: str) -> object:
            deque(self._unpack(name), maxlen=0)
            return object.__getattribute__(self, name)


def _parts(items: Iterable[Any]) -> Iterator[object]:
    rest = iter(items)
    while part := list(islice(rest, _ENTRIES_A_TURN)):
        if not isinstance(part[0], str):
            yield np.array(part)
        else:
            joined = "\0".join(part)
            yield joined if joined.count("\0") == len(part) - 1 else np.array(part, object)


def _values(part: Any) -> list[Any]:
    return part.split("\0") if isinstance(part, str) else list(part.tolist())
