import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError, replace

import pytest

from tokviz.engine.pipeline import normalizers
from tokviz.engine.record import Record


def test_a_record_behaves_as_a_frozen_dataclass():
    class Point(Record):
        x: int
        y: int = 2

    class Named(Point):
        name: str = "a"

    class Same(Point):
        pass

    assert [each.name for each in Named.declared_fields()] == ["x", "y", "name"]
    assert replace(Named(1), y=5) == Named(1, 5, "a")
    assert len({Point(1), Point(1, 2), Same(1), Point(3)}) == 3
    with pytest.raises(FrozenInstanceError):
        Same(1).x = 4


def test_a_record_can_first_be_met_in_a_pickle():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    sent = pickle.dumps(normalizers.Prepend("x"))
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True)
    assert done.stdout.strip() == b"Prepend(prepend='x')"
