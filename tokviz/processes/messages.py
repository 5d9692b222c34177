"""Messages between processes. Each model is pickled only once, as a large one takes 0.1 s."""

import pickle
from struct import Struct
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from tokviz.engine.models.base import Model

HEADER = Struct("<Q")
_packed: WeakKeyDictionary[Model, bytes] = WeakKeyDictionary()


class _Packer(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, Model):
            return NotImplemented
        if obj not in _packed:
            _packed[obj] = pickle.dumps(obj, pickle.HIGHEST_PROTOCOL)
        return _unpack, (_packed[obj],)


def _unpack(data: bytes) -> Model:
    model: Model = pickle.loads(data)
    _packed[model] = data
    return model


def pack(message: object) -> list[bytes]:
    """In parts, so that a packed model among them is not copied."""
    parts: list[bytes] = []
    _Packer(SimpleNamespace(write=parts.append), pickle.HIGHEST_PROTOCOL).dump(message)
    parts = list(map(bytes, parts))
    return [HEADER.pack(sum(map(len, parts))), *parts]
