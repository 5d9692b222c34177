"""Refusals and warnings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokviz.engine.common.inputs import note_input


class TokvizError(Exception):
    """The base of every refusal. The message is meant for the user.

    >>> try:
    ...     tokviz.load().encode("<|endoftext|>", specials="raise")
    ... except tokviz.TokvizError as error:
    ...     print("<|endoftext|>" in str(error))
    True
    """

    def __reduce__(self) -> tuple[object, ...]:
        """Crosses between processes whole, whatever arguments a subclass takes."""
        return type(self).__new__, (type(self), *self.args)


class TokvizWarning(UserWarning):
    """Something was guessed, replaced or left out, and the work went on.

    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     encoding = tokviz.load().encode(chr(0xD800))
    >>> caught[0].category is tokviz.TokvizWarning
    True
    """


class Damaged(TokvizError):
    """Content that breaks its format's rules. `reading` adds the file and the remedy."""


class Unsupported(TokvizError):
    """A feature that tokviz lacks, named so that "... is not supported" can follow."""

    def __str__(self) -> str:
        return f"{self.args[0]} is not supported"


@contextmanager
def reading(path: Path, if_damaged: str = "Download or export the file again.") -> Iterator[None]:
    """Turns whatever goes wrong with a file into a message with its name and a remedy.

    Every file is read inside this, so it also notes the file as an input.
    """
    if not os.path.isdir(path):  # noqa: PTH112 - pathlib raises for a name that is too long
        note_input(path)
    try:
        yield
    except Damaged as error:
        raise TokvizError(f"Cannot read {path}: {error}. {if_damaged}") from None
    except Unsupported as error:
        raise TokvizError(
            f"Cannot read {path}: {error}, and leaving it out could give wrong ids. "
            "Try another of the model's tokenizer files, or a newer tokviz."
        ) from None
    except OSError as error:
        raise TokvizError(
            f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions."
        ) from None
