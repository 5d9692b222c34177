"""What every container of records gives."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokviz.engine.errors import Damaged

Fields = dict[str, Any]


class Row(NamedTuple):
    position: int  # its line in the file, or its number there if it has no line; from 1
    value: Any
    problem: str | None = None  # why it cannot be read, worded to follow its place: "is not JSON"
    written: str | None = None  # as it stands in a file of lines, with its line end
    ends_file: bool = False  # the problem is then the file's, and nothing after it can be read

    @property
    def fields(self) -> Fields | None:
        """A record that is a bare string or list of messages has that as its one field."""
        if self.problem:
            return None
        if isinstance(self.value, str):
            return {"text": self.value}
        return self.value if isinstance(self.value, dict) else {"messages": self.value}


class Table:
    """It can be read once, as its file may be a pipe."""

    form: str  # "JSON Lines"
    unit = "record"  # what a row's position counts
    is_text = True  # whether the file can also be read raw
    inside: str | None = None  # the key that holds the records, if the file has more than them
    written_header = ""  # the line that a copy must start with

    def rows(self, start: int = 0) -> Iterator[Row]:
        """Leaves out the first `start` rows, as cheaply as the container allows."""
        raise NotImplementedError

    def keep_only(self, field: str) -> None:
        """Allows the rows still to come to lack the other fields, where that saves time."""


def sound_rows(table: Table, start: int = 0) -> Iterator[Row]:
    """Where the file itself is damaged, one last row says so."""
    position = start
    try:
        for row in table.rows(start):
            position = row.position
            yield row
    except (Damaged, RecursionError) as error:
        yield Row(position + 1, None, str(error), ends_file=True)
