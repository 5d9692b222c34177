"""What the window and a worker process tell each other: pickles, each behind its length."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from struct import Struct
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.models.base import Model
from tokviz.engine.tokenizer.tokenizer import Tokenizer

HEADER = Struct("<Q")

# A large model takes 0.1 s to pickle, so that is done once.
_pickled: WeakKeyDictionary[Model, bytes] = WeakKeyDictionary()
_held: dict[int, object] = {}  # in a worker: the tokenizers and models that it was sent


@dataclass(frozen=True)
class Call:
    function: Callable[..., object]
    arguments: tuple[object, ...]
    reports: bool  # whether the function is to be given `report=`


@dataclass(frozen=True)
class Done:
    result: object
    inputs: set[Path]  # the files that the call read


class Crash(TokvizError):
    """A failure that is not the input's fault. The second argument holds the details."""

    def __str__(self) -> str:
        return str(self.args[0])


def details_of(error: TokvizError) -> str:
    """Gives a crash's traceback, for a bug report. Other errors have none."""
    return str(error.args[1]) if isinstance(error, Crash) else ""


Answer = Progress | Done | TokvizError


class Sender:
    """Sends each tokenizer once. The worker keeps it, with its caches, while the window does."""

    def __init__(self) -> None:
        self._numbers: WeakKeyDictionary[Model | Tokenizer, int] = WeakKeyDictionary()
        self._next_number = count()

    def pack(self, call: Call) -> list[bytes]:
        return _pack((list(self._numbers.values()), call), self._reduce)

    def _reduce(self, value: Any) -> Any:
        if not isinstance(value, Model | Tokenizer):
            return NotImplemented
        if value in self._numbers:
            return _recall, (self._numbers[value],)
        number = self._numbers[value] = next(self._next_number)
        if isinstance(value, Model):
            return _hold, (number, pickle.loads, _pickle_of(value))
        return _hold, (number, _tokenizer_of, value.__getstate__())


def read_call(data: bytes) -> Call:
    """Unpacks a call in the worker, and lets go of the tokenizers that the window has closed."""
    earlier = set(_held)
    still_open, call = pickle.loads(data)
    for number in earlier.difference(still_open):
        del _held[number]
    assert isinstance(call, Call)
    return call


def pack_answer(answer: Answer) -> list[bytes]:
    def reduce(value: Any) -> Any:
        return (_model_of, (_pickle_of(value),)) if isinstance(value, Model) else NotImplemented

    return _pack(answer, reduce)


def _pack(message: object, reduce: Callable[[Any], Any]) -> list[bytes]:
    """Pickles a message in parts, so that a pickled model among them is not copied."""

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            return reduce(value)

    parts: list[bytes] = []
    Pickler(SimpleNamespace(write=parts.append), pickle.HIGHEST_PROTOCOL).dump(message)
    parts = list(map(bytes, parts))
    return [HEADER.pack(sum(map(len, parts))), *parts]


def _pickle_of(model: Model) -> bytes:
    if model not in _pickled:
        _pickled[model] = pickle.dumps(model, pickle.HIGHEST_PROTOCOL)
    return _pickled[model]


def _model_of(data: bytes) -> Model:
    model: Model = pickle.loads(data)
    _pickled[model] = data
    return model


def _tokenizer_of(stages: dict[str, Any]) -> Tokenizer:
    return Tokenizer(**stages)


def _hold(number: int, build: Callable[[Any], object], content: object) -> object:
    _held[number] = build(content)
    return _held[number]


def _recall(number: int) -> object:
    return _held[number]
