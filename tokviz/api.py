"""The public interface: a small, stable face on the engine."""

import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, SupportsIndex

from tokviz.engine import tokenizer as engine
from tokviz.engine.analysis.colours import PALETTES
from tokviz.engine.analysis.explanation import Explanation, explain
from tokviz.engine.analysis.markup import html_fragment
from tokviz.engine.arrays import IntArray
from tokviz.engine.corpus import Corpus
from tokviz.engine.errors import TokvizError, TokvizWarning
from tokviz.engine.formats import exporting, loading, roles
from tokviz.engine.metadata import ROLES
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.columns import Columns
from tokviz.engine.training import run
from tokviz.engine.training.options import Alphabet, Options
from tokviz.engine.unicode import replace_surrogates

if TYPE_CHECKING:
    from PySide6.QtWidgets import QMainWindow

_NOTEBOOK_TOKENS = 5000


def _warn(notes: Iterable[str], depth: int = 3) -> None:
    for note in notes:
        warnings.warn(note, TokvizWarning, stacklevel=depth)


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise TokvizError(f"The text must be a str, not {type(text).__name__}.")
    text, replaced = replace_surrogates(text)
    if replaced:
        _warn([f"Each lone surrogate in the text ({replaced:,}) was replaced by U+FFFD."], 4)
    return text


def _whole_numbers(ids: Iterable[SupportsIndex]) -> list[int]:
    try:
        return list(map(operator.index, ids))
    except TypeError:
        raise TokvizError("The ids must be one flat sequence of whole numbers.") from None


class Encoding:
    """The tokens of a text. Made by `Tokenizer.encode`."""

    def __init__(self, tokenizer: engine.Tokenizer, encode: Callable[[bool], Columns]) -> None:
        self._tokenizer, self._encode = tokenizer, encode
        self._columns = encode(False)
        self._columns.ids.flags.writeable = self._columns.type_ids.flags.writeable = False

    @property
    def ids(self) -> IntArray:
        return self._columns.ids

    @property
    def type_ids(self) -> IntArray:
        return self._columns.type_ids

    @cached_property
    def offsets(self) -> IntArray:
        """An (n, 2) array of half-open spans in code points. They may overlap or leave gaps."""
        offsets = self._encode(True).offsets
        offsets.flags.writeable = False
        return offsets

    @property
    def tokens(self) -> list[str]:
        """The tokens as the vocabulary spells them."""
        return list(map(self._tokenizer.spell, self.ids.tolist()))

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Encoding of {len(self):,} tokens>"

    def _repr_html_(self) -> str:
        """Notebooks show this."""
        shown = self.ids[:_NOTEBOOK_TOKENS].tolist()
        chips = html_fragment(self._tokenizer, shown, PALETTES[False, False])
        rest = len(self) - len(shown)
        return chips + f"<p>and {rest:,} more tokens</p>" * bool(rest)


class Tokenizer:
    """An immutable tokenizer. Made by `tokviz.load` and `tokviz.train`."""

    def __init__(self, inner: engine.Tokenizer) -> None:
        self._inner = inner

    def __repr__(self) -> str:
        return f"<Tokenizer {self._inner.meta.name}: {self._inner.summary}>"

    @property
    def vocab_size(self) -> int:
        """The number of tokens, special ones included."""
        return self._inner.vocab_size

    @property
    def roles(self) -> Mapping[str, int | None]:
        """The id for each of bos, eos, pad, unk, mask, cls, sep and turn_start, or None."""
        known = self._inner.meta.roles
        return {name: known[name].id if name in known else None for name in ROLES}

    def token_to_id(self, token: str) -> int | None:
        return self._inner.token_to_id(token)

    def id_to_token(self, id: int) -> str | None:
        return self._inner.spellings.get(id)

    def encode(
        self,
        text: str,
        pair: str | None = None,
        add_special_tokens: bool = True,
        specials: Specials = "parse",
    ) -> Encoding:
        """`specials` says what a special token's spelling becomes: its id, text or an error."""
        first, second = _checked(text), None if pair is None else _checked(pair)
        return Encoding(
            self._inner,
            lambda locate: self._inner.encode(
                first,
                second,
                add_special_tokens=add_special_tokens,
                specials=specials,
                locate=locate,
            ),
        )

    def count(
        self, text: str, add_special_tokens: bool = True, specials: Specials = "parse"
    ) -> int:
        """The length of `encode(text)`."""
        return len(self.encode(_checked(text), None, add_special_tokens, specials))

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = False) -> str:
        """The text. Half a character becomes U+FFFD; `decode_bytes` keeps it."""
        return self._inner.decode(_whole_numbers(ids), skip_special_tokens=skip_special_tokens)

    def decode_bytes(self, ids: Iterable[SupportsIndex]) -> bytes:
        return self._inner.decode_bytes(_whole_numbers(ids))

    def explain(self, text: str) -> Explanation:
        """What each stage makes of the text, and the model's steps on each piece."""
        return explain(self._inner, _checked(text))

    def save(
        self, path: str | os.PathLike[str], format: str = "tokenizer.json", *, force: bool = False
    ) -> None:
        """Warns of what the format cannot hold. Refuses if ids would change, unless forced."""
        _warn(exporting.save(self._inner, Path(path), format, force=force))


def load(source: str | os.PathLike[str] | None = None, *, pattern: str | None = None) -> Tokenizer:
    """Open a file, a folder, a Hub id or a preset. With no source, the starter vocabulary.

    `pattern` names or gives the split pattern for a file that holds none.
    """
    inner = loading.load(source, pattern)
    _warn(inner.meta.warnings)
    return Tokenizer(inner)


def train(
    texts: Iterable[str | os.PathLike[str]],
    vocab_size: int,
    split: str | None = "gpt4",
    base: Tokenizer | None = None,
    special_tokens: Iterable[str] = (),
    *,
    alphabet: Alphabet = "bytes",
    normalize: Iterable[str] = (),
    min_count: int = 1,
    max_token_length: int | None = None,
    field: str | None = None,
) -> Tokenizer:
    """Learn BPE. A `str` among the texts is text, and a `Path` is a file or folder to stream.

    `split` is "gpt2", "gpt4", a regular expression or None. With `base`, training continues
    from that tokenizer and keeps its pipeline and ids.
    """
    given = [texts] if isinstance(texts, str | os.PathLike) else texts
    sources = (Path(each) if isinstance(each, os.PathLike) else _checked(each) for each in given)
    options = Options(
        vocab_size,
        split,
        None if base is None else _inner_of(base),
        _several(special_tokens),
        alphabet,
        _several(normalize),
        min_count,
        max_token_length,
    )
    inner = run.train(Corpus(sources, field), options)
    _warn(inner.meta.warnings)
    return Tokenizer(roles.guess(inner, declared=base is not None))


def _several(words: Iterable[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _inner_of(tok: Tokenizer) -> engine.Tokenizer:
    if not isinstance(tok, Tokenizer):
        raise TokvizError(f"Give a tokenizer from tokviz.load, not a {type(tok).__name__}.")
    return tok._inner


def show(
    tok: Tokenizer | None = None, text: str | None = None, view: str = "inspect", block: bool = True
) -> "QMainWindow":
    """Open the window and return it. With `block`, return only when it has been closed."""
    from tokviz.ui.display import check_libraries

    check_libraries()
    from tokviz.ui.app import open_window, wait_until_closed

    window = open_window(
        [] if tok is None else [_inner_of(tok)], None if text is None else _checked(text), view
    )
    if block:
        wait_until_closed(window)
    return window
