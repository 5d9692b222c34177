"""The public interface: a small, stable face on the engine."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

from tokviz.engine import tokenizer as engine
from tokviz.engine.bulk.words import encode_ids
from tokviz.engine.doctor import diagnosis
from tokviz.engine.editing import edits
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.errors import TokvizError, TokvizWarning
from tokviz.engine.explain.explanation import Explanation, explain
from tokviz.engine.formats import exporting
from tokviz.engine.metadata import ROLES
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.prompts.batch import BatchOptions, Padding, Side, TruncationStrategy, make_batch
from tokviz.engine.prompts.chat import Chat, render_chat
from tokviz.engine.prompts.prompt import prompt_of
from tokviz.engine.sources import loading
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.text.unicode import replace_surrogates
from tokviz.engine.tokenizer import EncodeOptions
from tokviz.engine.training import run
from tokviz.engine.training.log import TrainingCurve
from tokviz.engine.training.options import Alphabet, TrainingOptions
from tokviz.engine.vocabulary.search import Mode, Query, VocabularyIndex, index_vocabulary
from tokviz.results import Batch, Encoding, Finding

if TYPE_CHECKING:
    from PySide6.QtWidgets import QMainWindow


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


class Tokenizer:
    """An immutable tokenizer. Made by `tokviz.load` and `tokviz.train`."""

    def __init__(self, inner: engine.Tokenizer, curve: TrainingCurve | None = None) -> None:
        self._inner, self._curve = inner, curve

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

    @property
    def curve(self) -> TrainingCurve | None:
        """Bytes per token at each size, if this is the result of `tokviz.train`."""
        return self._curve

    def search(self, query: str, by: Mode = "text") -> list[int]:
        """The ids of the tokens that match. `by` is "text", "regex", "id" or "bytes"."""
        ids: list[int] = self._index.ids[self._index.matching(Query(_checked(query), by))].tolist()
        return ids

    @cached_property
    def _index(self) -> VocabularyIndex:
        return index_vocabulary(self._inner)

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
        inner, add = self._inner, bool(add_special_tokens)
        located = partial(
            inner.encode, first, second, add_special_tokens=add, specials=specials, locate=True
        )
        return Encoding(
            inner, encode_ids(inner, first, second, EncodeOptions(add, specials)), located
        )

    def count(
        self, text: str, add_special_tokens: bool = True, specials: Specials = "parse"
    ) -> int:
        """The length of `encode(text)`."""
        return len(self.encode(text, None, add_special_tokens, specials))

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = False) -> str:
        """The text. Half a character becomes U+FFFD; `decode_bytes` keeps it."""
        return self._inner.decode(_whole_numbers(ids), skip_special_tokens=skip_special_tokens)

    def decode_bytes(self, ids: Iterable[SupportsIndex]) -> bytes:
        return self._inner.decode_bytes(_whole_numbers(ids))

    def explain(self, text: str) -> Explanation:
        """What each stage makes of the text, and the model's steps on each piece."""

        return explain(self._inner, _checked(text))

    def with_special_tokens(self, tokens: Iterable[str]) -> Tokenizer:
        """A copy in which these are special. One that has no id yet gets the next free one."""

        inner = self._inner
        for text in map(_checked, _several(tokens)):
            inner = edits.with_token(inner, inner.as_special(text))
        return Tokenizer(inner)

    def truncated(self, vocab_size: int) -> Tokenizer:
        """A BPE vocabulary without its last-learned tokens, and with no gaps in its ids."""

        return Tokenizer(Truncation(self._inner).truncated(vocab_size))

    def render_chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        add_generation_prompt: bool = False,
        **variables: Any,
    ) -> str:
        """As transformers' `apply_chat_template`. `chat_template=` names or gives a template."""

        template = variables.pop("chat_template", None)
        chat = Chat(Chat.of(messages).messages, add_generation_prompt, template, variables)
        return render_chat(self._inner, chat)

    def batch(
        self,
        texts: Iterable[str],
        pairs: Iterable[str] | None = None,
        max_length: int | None = None,
        padding: Padding = "longest",
        pad_token: str | int | None = None,
        stride: int | None = None,
        *,
        padding_side: Side = "right",
        truncation_side: Side = "right",
        truncation: TruncationStrategy = "longest_first",
        add_special_tokens: bool = True,
        specials: Specials = "parse",
        wrap: bool = False,
        skip: Iterable[str] = (),
    ) -> Batch:
        """Padded and truncated rows. `max_length` includes the special tokens."""

        options = BatchOptions(
            max_length=max_length,
            padding=padding,
            pad_token=pad_token,
            stride=stride,
            padding_side=padding_side,
            truncation_side=truncation_side,
            truncation=truncation,
            wrap=wrap,
            skip=tuple(skip),
        )
        first = list(map(_checked, _several(texts)))
        second = None if pairs is None else list(map(_checked, _several(pairs)))
        return Batch(
            make_batch(
                self._inner, first, second, options, EncodeOptions(add_special_tokens, specials)
            )
        )

    def save(
        self, path: str | os.PathLike[str], format: str = "tokenizer.json", *, force: bool = False
    ) -> None:
        """Warns of what the format cannot hold. Refuses if ids would change, unless forced."""

        _warn(exporting.save(self._inner, Path(path), format, force=force))


def load(source: str | os.PathLike[str] | None = None, *, pattern: str | None = None) -> Tokenizer:
    """Open a file, a folder, a Hub id or a preset. With no source, the starter vocabulary.

    `pattern` names or gives the split pattern for a file that holds none.
    """
    if not isinstance(source, str | os.PathLike | None):
        raise TokvizError(f"Give a path, a Hub id or a preset, not a {type(source).__name__}.")
    inner = loading.load(source, pattern)
    _warn(inner.meta.warnings)
    return Tokenizer(inner)


def train(
    texts: Iterable[str | os.PathLike[str]],
    vocab_size: int,
    split: str | None = TrainingOptions.split,
    base: Tokenizer | None = None,
    special_tokens: Iterable[str] = (),
    *,
    alphabet: Alphabet = TrainingOptions.alphabet,
    normalize: Iterable[str] = (),
    min_count: int = TrainingOptions.min_count,
    max_token_length: int | None = None,
    field: str | None = None,
    held_out: Iterable[str | os.PathLike[str]] | float = 0.0,
) -> Tokenizer:
    """Learn BPE. A `str` among the texts is text, and a `Path` is a file or folder to stream.

    `split` is "gpt2", "gpt4", a regular expression or None. With `base`, training continues
    from that tokenizer and keeps its pipeline and ids. `held_out` is more texts, or a share of
    each text, to measure in the result's `curve` and not train on.
    """

    options = TrainingOptions(
        vocab_size,
        split,
        None if base is None else _inner_of(base),
        _several(special_tokens),
        alphabet,
        _several(normalize),
        min_count,
        max_token_length,
    )
    held = held_out if isinstance(held_out, int | float) else _corpus(held_out, field)
    log = run.learn(_corpus(texts, field), options, run.ReplayOptions(held))
    inner = log.tokenizer()
    _warn(inner.meta.warnings)
    return Tokenizer(inner, log.curve())


def _corpus(texts: Iterable[str | os.PathLike[str]], field: str | None) -> Corpus:
    given = [texts] if isinstance(texts, str | os.PathLike) else texts
    if isinstance(given, Sequence) and any(map(_names_a_file, given[:1])):
        _warn(["A str is taken as the text itself. To train on a file, give a pathlib.Path."], 4)
    sources = (Path(each) if isinstance(each, os.PathLike) else _checked(each) for each in given)
    return Corpus(sources, field)


def _names_a_file(text: object) -> bool:
    return isinstance(text, str) and len(text) < 1000 and os.path.isfile(text)  # noqa: PTH113


def _several(words: Iterable[str]) -> tuple[str, ...]:
    return (words,) if isinstance(words, str) else tuple(words)


def _inner_of(tok: Tokenizer) -> engine.Tokenizer:
    if not isinstance(tok, Tokenizer):
        raise TokvizError(f"Give a tokenizer from tokviz.load, not a {type(tok).__name__}.")
    return tok._inner


def diagnose(
    tok: Tokenizer,
    text: str | None = None,
    messages: Sequence[Mapping[str, Any]] | None = None,
    completion: str | None = None,
    max_length: int | None = None,
) -> list[Finding]:
    """The mistakes in the tokenizer's files, and in any input. Errors come first."""

    text, completion = (None if each is None else _checked(each) for each in (text, completion))
    prompt = prompt_of(
        text, None if messages is None else Chat.of(messages), completion, max_length
    )
    return [Finding(**each.as_json()) for each in diagnosis.diagnose(_inner_of(tok), prompt)]


def show(
    tok: Tokenizer | None = None, text: str | None = None, view: str = "inspect", block: bool = True
) -> QMainWindow:
    """Open the window and return it. With `block`, return only when it has been closed."""
    from tokviz.ui.display import check_libraries

    check_libraries()
    tokenizers = [] if tok is None else [_inner_of(tok)]
    from tokviz.ui.app import open_window, wait_until_closed

    window = open_window(tokenizers, None if text is None else _checked(text), view)
    if block:
        wait_until_closed(window)
    return window
