"""The public face of a tokenizer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, SupportsIndex

from tokviz.api.arguments import Texts, checked, corpus_of, several, warn, whole_numbers
from tokviz.api.chats import chat_input
from tokviz.api.results import Batch, ChatEncoding, Encoding, Explanation
from tokviz.engine.chat.chat import Chat, render_chat
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.editing import edits, id_map
from tokviz.engine.editing.pruning import prune
from tokviz.engine.editing.saving import save_tokenizer
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding.words import encode_ids
from tokviz.engine.explain import streaming
from tokviz.engine.model_input.batch import (
    BatchOptions,
    Padding,
    Side,
    TruncationStrategy,
    make_batch,
)
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.tokenizer import tokenizer as engine
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.engine.training.common.log import TrainingCurve
from tokviz.engine.vocabulary.search import Mode, Query, VocabularyIndex, index_vocabulary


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
        ids: list[int] = self._index.ids[self._index.matching(Query(checked(query), by))].tolist()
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

        first, second = checked(text), None if pair is None else checked(pair)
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
        return self._inner.decode(whole_numbers(ids), skip_special_tokens=skip_special_tokens)

    def decode_bytes(self, ids: Iterable[SupportsIndex]) -> bytes:
        return self._inner.decode_bytes(whole_numbers(ids))

    def token_bytes(self, id: SupportsIndex) -> bytes:
        """The token's own bytes, with the leading space that decoding it alone may drop."""
        return streaming.token_bytes(self._inner, *whole_numbers([id]))

    def decode_stream(self, ids: Iterable[SupportsIndex]) -> list[str]:
        """What each id adds to the text, which is "" while a character is incomplete."""
        return list(streaming.decode_stream(self._inner, whole_numbers(ids)))

    def explain(self, text: str) -> Explanation:
        """What each stage makes of the text, and the model's steps on each piece."""
        return Explanation(self._inner, checked(text))

    def with_special_tokens(self, tokens: Iterable[str]) -> Tokenizer:
        """A copy in which these are special. One that has no id yet gets the next free one."""

        inner = self._inner
        for text in map(checked, several(tokens)):
            inner = edits.with_token(inner, inner.as_special(text))
        return Tokenizer(inner)

    def with_tokens(self, tokens: Iterable[str]) -> Tokenizer:
        """A copy with these as added tokens, as by transformers' `add_tokens`."""
        return Tokenizer(edits.with_tokens(self._inner, map(checked, several(tokens))))

    def with_roles(self, **roles: str | int | None) -> Tokenizer:
        """A copy with roles such as `bos="<s>"` or `pad=None`. A new spelling is added."""
        given = {role: checked(t) if isinstance(t, str) else t for role, t in roles.items()}
        return Tokenizer(edits.with_roles(self._inner, given))

    def with_ends(self, bos: bool | None = None, eos: bool | None = None) -> Tokenizer:
        """A copy that does or does not put its start and end tokens around each text."""
        return Tokenizer(edits.with_ends(self._inner, bos, eos))

    def with_chat_template(self, source: str | None) -> Tokenizer:
        """A copy with this Jinja source as its chat template, or with none."""
        text = None if source is None else checked(source)
        return Tokenizer(edits.with_chat_template(self._inner, text))

    def ids_in(self, base: Tokenizer) -> list[list[int]]:
        """For each id, the base's ids for the same bytes: where its embedding row comes from."""
        return id_map.ids_in(self._inner, inner_of(base))

    def truncated(self, vocab_size: int) -> Tokenizer:
        """A BPE vocabulary without its last-learned tokens, and with no gaps in its ids."""

        return Tokenizer(Truncation(self._inner).truncated(vocab_size))

    def pruned(self, texts: Texts, vocab_size: int, *, field: str | None = None) -> Tokenizer:
        """A copy with the tokens that these texts use most. A `Path` is a file or folder."""
        result = prune(self._inner, corpus_of(texts, Corpus((), field)), vocab_size)
        warn(result.notes)
        return Tokenizer(result.tokenizer)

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

    def encode_chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        add_generation_prompt: bool = False,
        train_on: TrainOn = "assistant",
        specials: Specials = "parse",
        **variables: Any,
    ) -> ChatEncoding:
        """The ids of `apply_chat_template`, and labels with -100 where nothing is learned."""
        return ChatEncoding(
            chat_input(self._inner, messages, add_generation_prompt, train_on, specials, variables)
        )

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
        first = list(map(checked, several(texts)))
        second = None if pairs is None else list(map(checked, several(pairs)))
        arrays = make_batch(
            self._inner, first, second, options, EncodeOptions(add_special_tokens, specials)
        )
        return Batch(arrays, self._inner.meta.inputs)

    def save(
        self,
        path: str | os.PathLike[str],
        format: str = "tokenizer.json",
        *,
        force: bool = False,
        overwrite: bool = False,
    ) -> None:
        """Warns of what the format cannot hold. Refuses if ids would change, unless forced."""
        warn(save_tokenizer(self._inner, path, format, force=force, overwrite=overwrite).notes)


def inner_of(tok: Tokenizer) -> engine.Tokenizer:
    if not isinstance(tok, Tokenizer):
        raise TokvizError(f"Give a tokenizer from tokviz.load, not a {type(tok).__name__}.")
    return tok._inner
