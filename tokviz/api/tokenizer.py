"""The public face of a tokenizer."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, SupportsIndex

from tokviz.api.arguments import Texts, checked, corpus_of, several, warn, whole_numbers
from tokviz.api.chats import chat_input, chat_of, request_of
from tokviz.api.results import Batch, ChatEncoding, Encoding, Explanation
from tokviz.engine.chat.chat import render_chat
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.editing import edits, id_map, removal, renaming, splitting
from tokviz.engine.editing.pruning import prune
from tokviz.engine.editing.truncation import Truncation
from tokviz.engine.encoding.many_texts import encode_ids, encode_located
from tokviz.engine.explain import streaming
from tokviz.engine.model_input.batch import (
    IGNORED,
    BatchOptions,
    Padding,
    TruncationStrategy,
    length_notes,
    make_batch,
)
from tokviz.engine.model_input.prompt import TrainOn
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.saving.saving import save_tokenizer
from tokviz.engine.serving.served import encode_request
from tokviz.engine.tokenizer import tokenizer as engine
from tokviz.engine.tokenizer.metadata import ROLES
from tokviz.engine.tokenizer.settings import Side
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.engine.training.common.log import TrainingCurve
from tokviz.engine.vocabulary.search import Mode, Query, VocabularyIndex, index_vocabulary


class Tokenizer:
    """An immutable tokenizer. Made by `tokviz.load` and `tokviz.train`.

    The methods that edit it return a changed copy.

    >>> tok = tokviz.load()
    >>> tok.decode(tok.encode("café").ids)
    'café'
    """

    def __init__(
        self,
        inner: engine.Tokenizer,
        curve: TrainingCurve | None = None,
        base: engine.Tokenizer | None = None,
    ) -> None:
        self._inner, self._curve = inner, curve
        self._base = base or inner  # as it was loaded, before any edit

    def _edited(self, inner: engine.Tokenizer) -> Tokenizer:
        return Tokenizer(inner, base=self._base)

    def __repr__(self) -> str:
        return f"<Tokenizer {self._inner.meta.name}: {self._inner.summary}>"

    @property
    def vocab_size(self) -> int:
        """The number of tokens, special ones included. Ids may have gaps.

        >>> tokviz.load().vocab_size
        8192
        """
        return self._inner.vocab_size

    @property
    def roles(self) -> Mapping[str, int | None]:
        """The id for each of bos, eos, pad, unk, mask, cls, sep and turn_start, or None.

        >>> tok = tokviz.load()
        >>> tok.id_to_token(tok.roles["eos"]), tok.roles["bos"]
        ('<|im_end|>', None)
        """
        known = self._inner.meta.roles
        return {name: known[name].id if name in known else None for name in ROLES}

    @property
    def curve(self) -> TrainingCurve | None:
        """Bytes per token at each size, for a result of `tokviz.train`, and otherwise None.

        It has the arrays `vocab_sizes`, `training` and `held_out`, which is None without such text.

        >>> curve = tokviz.train(["aaaa"], 258).curve
        >>> curve.vocab_sizes.tolist(), curve.training.tolist()
        ([256, 257, 258], [1.0, 2.0, 4.0])
        """
        return self._curve

    def search(self, query: str, by: Mode = "text") -> list[int]:
        """Returns the ids of the tokens that match `query`.

        `by` says what the query is: "text" that a token contains, a "regex", an "id" or a range of
        them such as "256-300", or "bytes" in hex.

        >>> tokviz.load().search("^ cat$", by="regex")
        [6153]
        """
        ids: list[int] = self._index.ids[self._index.matching(Query(checked(query), by))].tolist()
        return ids

    @cached_property
    def _index(self) -> VocabularyIndex:
        return index_vocabulary(self._inner)

    def token_to_id(self, token: str) -> int | None:
        """Returns the id of `token`, spelled as in the vocabulary, or None if there is none.

        >>> tokviz.load().token_to_id("Ġcat")
        6153
        """
        return self._inner.token_to_id(token)

    def id_to_token(self, id: int) -> str | None:
        """Returns the vocabulary's spelling of `id`, or None if there is no such token.

        >>> tokviz.load().id_to_token(6153)
        'Ġcat'
        """
        return self._inner.spellings.get(id)

    def encode(
        self,
        text: str,
        pair: str | None = None,
        add_special_tokens: bool = True,
        specials: Specials = "parse",
    ) -> Encoding:
        """Returns the `Encoding` of a text. Padding and truncation in the file are ignored.

        Args:
            text: The text.
            pair: A second text, for models that take two.
            add_special_tokens: Whether to add the tokens that go around a text, such as [CLS].
            specials: What a special token's spelling in the text becomes: its id ("parse"),
                ordinary text ("plain") or an error ("raise").

        >>> tokviz.load().encode("the cat<|endoftext|>").tokens
        ['the', 'Ġcat', '<|endoftext|>']
        """
        first, second = checked(text), None if pair is None else checked(pair)
        arguments = (self._inner, first, second, EncodeOptions(bool(add_special_tokens), specials))
        return Encoding(self._inner, encode_ids(*arguments), partial(encode_located, *arguments))

    def count(
        self, text: str, add_special_tokens: bool = True, specials: Specials = "parse"
    ) -> int:
        """Returns the number of tokens in `text`.

        `add_special_tokens` and `specials` are as for `encode`.

        >>> tokviz.load().count("the cat")
        2
        """
        return len(self.encode(text, None, add_special_tokens, specials))

    def decode(self, ids: Iterable[SupportsIndex], skip_special_tokens: bool = False) -> str:
        """Returns the text of `ids`, without the special tokens if `skip_special_tokens` is set.

        Half a character becomes U+FFFD; `decode_bytes` keeps it. The -100 of labels is left out.

        >>> tokviz.load().decode([462, 6153, 8188], skip_special_tokens=True)
        'the cat'
        """
        real = [each for each in whole_numbers(ids) if each != IGNORED]
        return self._inner.decode(real, skip_special_tokens=skip_special_tokens)

    def decode_bytes(self, ids: Iterable[SupportsIndex]) -> bytes:
        r"""Returns the text of `ids` as bytes, in which half a character stays as it is.

        >>> tok = tokviz.load()
        >>> tok.decode_bytes(tok.encode("🙂").ids[:2])
        b'\xf0\x9f'
        """
        return self._inner.decode_bytes(whole_numbers(ids))

    def token_bytes(self, id: SupportsIndex) -> bytes:
        """Returns the bytes of the token `id`, without a mark such as ##.

        They include the leading space that decoding the token alone may drop.

        >>> tokviz.load().token_bytes(6153)
        b' cat'
        """
        return streaming.token_bytes(self._inner, *whole_numbers([id]))

    def decode_stream(self, ids: Iterable[SupportsIndex]) -> list[str]:
        """Returns what each of `ids` adds to the text, which is "" in the middle of a character.

        >>> tok = tokviz.load()
        >>> tok.decode_stream(tok.encode("🙂").ids)
        ['', '', '', '🙂']
        """
        return list(streaming.decode_stream(self._inner, whole_numbers(ids)))

    def explain(self, text: str) -> Explanation:
        """Returns an `Explanation` of what each stage and the model make of `text`.

        It has `stages`, `pieces` with the model's `steps`, `ids` and `boundaries`.

        >>> [piece.text for piece in tokviz.load().explain("the cat").pieces]
        ['the', ' cat']
        """
        return Explanation(self._inner, checked(text))

    def with_special_tokens(self, tokens: Iterable[str]) -> Tokenizer:
        """Returns a copy in which `tokens` are special. New ids follow the highest.

        >>> tokviz.load().with_special_tokens(["<|tool|>"]).token_to_id("<|tool|>")
        8192
        """
        texts = map(checked, several(tokens))
        return self._edited(edits.with_tokens(self._inner, texts, special=True))

    def with_tokens(self, tokens: Iterable[str]) -> Tokenizer:
        """Returns a copy with `tokens` as added tokens, as by transformers' `add_tokens`.

        Each is found in a text and decodes to itself, or else the edit is refused.

        >>> tokviz.load().with_tokens(["zyxwv"]).encode("zyxwv").ids.tolist()
        [8192]
        """
        return self._edited(edits.with_tokens(self._inner, map(checked, several(tokens))))

    def without_tokens(self, tokens: Iterable[str | int]) -> Tokenizer:
        """Returns a copy without `tokens`, which are spellings or ids.

        The tokens that BPE builds from them go too, and later ids move down.

        >>> tokviz.load().without_tokens(["Ġcat"]).token_to_id("Ġcat") is None
        True
        """
        listed = [tokens] if isinstance(tokens, str) else tokens
        given = [each if isinstance(each, str) else whole_numbers([each])[0] for each in listed]
        return self._edited(removal.without_tokens(self._inner, given))

    def renamed(self, names: Mapping[str, str]) -> Tokenizer:
        """Returns a copy in which each key of `names` is spelled as its value. No id moves.

        It is for special and reserved tokens. The configs and the chat template follow.

        >>> tokviz.load().renamed({"<|im_end|>": "<|stop|>"}).token_to_id("<|stop|>")
        8190
        """
        if not isinstance(names, Mapping):
            raise TokvizError('Give the names as a mapping, such as {"<old>": "<new>"}.')
        given = {checked(old): checked(new) for old, new in names.items()}
        return self._edited(renaming.renamed(self._inner, given))

    def with_roles(self, **roles: str | int | None) -> Tokenizer:
        """Returns a copy with other `roles`, each given as a spelling, an id or None.

        A new spelling is added, and a token that gets a role becomes special.

        >>> tok = tokviz.load().with_roles(bos="<s>", pad=None)
        >>> tok.roles["bos"], tok.roles["pad"]
        (8192, None)
        """
        given = {role: checked(t) if isinstance(t, str) else t for role, t in roles.items()}
        return self._edited(edits.with_roles(self._inner, given))

    def with_ends(self, bos: bool | None = None, eos: bool | None = None) -> Tokenizer:
        """Returns a copy that does or does not put its start and end tokens around each text.

        `bos` is for the start token and `eos` for the end token. None leaves that side as it is.

        >>> tokviz.load().with_ends(eos=True).encode("the cat").tokens
        ['the', 'Ġcat', '<|im_end|>']
        """
        return self._edited(edits.with_ends(self._inner, bos, eos))

    def with_chat_template(self, source: str | None) -> Tokenizer:
        """Returns a copy with the Jinja `source` as its chat template, or with none for None.

        >>> tok = tokviz.load().with_chat_template("Q: {{ messages[0].content }}")
        >>> tok.render_chat([{"role": "user", "content": "Hi"}])
        'Q: Hi'
        """
        text = None if source is None else checked(source)
        return self._edited(edits.with_chat_template(self._inner, text))

    def with_split(self, pattern: str) -> Tokenizer:
        r"""Returns a copy that cuts a text into pieces by `pattern`, in place of its own cuts.

        That is a name such as "gpt4" or "none", or a regular expression as tiktoken reads it. What
        it does not match is a piece too. The ids stay, but a model has only learned the old cuts.

        >>> tokviz.load().with_split(r"\S+|\s").encode("the cat").tokens
        ['the', 'Ġ', 'c', 'at']
        """
        return self._edited(splitting.with_split(self._inner, checked(pattern)))

    def ids_in(self, base: Tokenizer) -> list[list[int]]:
        """Returns, for each id, the ids that the tokenizer `base` has for the same bytes.

        A new token's embedding row can start from the rows of those ids.

        >>> base = tokviz.load()
        >>> base.with_tokens(["the cat"]).ids_in(base)[-1]
        [462, 6153]
        """
        return id_map.ids_in(self._inner, inner_of(base))

    def truncated(self, vocab_size: int) -> Tokenizer:
        """Returns a copy of `vocab_size` tokens, without the last-learned ones. BPE only.

        The ids are renumbered, so that they have no gaps.

        >>> tokviz.load().truncated(1000).vocab_size
        1000
        """
        return self._edited(Truncation(self._inner).truncated(vocab_size))

    def pruned(self, texts: Texts, vocab_size: int, *, field: str | None = None) -> Tokenizer:
        """Returns a copy with the tokens that some texts use most, renumbered without gaps.

        Args:
            texts: The texts. A `str` is text, and a `Path` is a file or folder.
            vocab_size: The number of tokens to keep, the alphabet and added tokens included.
            field: The field or column that holds the text, in files of records.

        >>> small = tokviz.load().pruned(["the cat"], 300)
        >>> small.vocab_size, small.encode("the cat").tokens
        (300, ['the', 'Ġcat'])
        """
        result = prune(self._inner, corpus_of(texts, Corpus((), field)), vocab_size)
        warn(result.notes)
        return self._edited(result.tokenizer)

    def render_chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        add_generation_prompt: bool = False,
        **variables: Any,
    ) -> str:
        r"""Returns a chat as text, as transformers' `apply_chat_template` writes it.

        Args:
            messages: A list of {"role": …, "content": …}.
            add_generation_prompt: Whether to end with the opening of the assistant's turn.
            variables: More variables for the template, such as `tools`. `chat_template` names or
                gives another template.

        >>> tokviz.load().render_chat([{"role": "user", "content": "Hi"}], True)
        '<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n'
        """
        chat = replace(chat_of(messages, variables), add_generation_prompt=add_generation_prompt)
        return render_chat(self._inner, chat)

    def encode_chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        add_generation_prompt: bool = False,
        train_on: TrainOn = "assistant",
        specials: Specials | None = None,
        **variables: Any,
    ) -> ChatEncoding:
        """Returns a `ChatEncoding`, with the ids of `apply_chat_template` and their labels.

        Args:
            messages: A list of {"role": …, "content": …}.
            add_generation_prompt: Whether to end with the opening of the assistant's turn.
            train_on: What is learned: every answer ("assistant"), the "last" one, or "all" tokens.
                The other labels are -100.
            specials: As for `encode`. It applies to the messages, and not to the template's text.
                By default, the tokenizer's `sanitize_control_tokens` decides.
            variables: More variables for the template, as for `render_chat`.

        >>> tok = tokviz.load()
        >>> chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
        >>> encoding = tok.encode_chat(chat)
        >>> tok.decode(encoding.ids[encoding.labels != -100])
        'Hello<|im_end|>'
        """
        return ChatEncoding(
            self._inner,
            chat_input(self._inner, messages, add_generation_prompt, train_on, specials, variables),
        )

    def encode_request(self, body: Mapping[str, Any] | str) -> ChatEncoding:
        r"""Returns a `ChatEncoding` of the prompt that a server makes of a request.

        Args:
            body: A chat or completion request for vLLM or Ollama, as a dict or as JSON.

        >>> body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "top_p": 0.9}
        >>> tokviz.load().encode_request(body).text
        '<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n'
        """
        return ChatEncoding(self._inner, encode_request(self._inner, request_of(body)))

    def batch(
        self,
        texts: Iterable[str],
        pairs: Iterable[str] | None = None,
        max_length: int | None = None,
        padding: Padding = "longest",
        pad_token: str | int | None = None,
        stride: int | None = None,
        *,
        padding_side: Side | None = None,
        truncation_side: Side | None = None,
        truncation: TruncationStrategy = "longest_first",
        add_special_tokens: bool = True,
        specials: Specials = "parse",
        wrap: bool = False,
        skip: Iterable[str] = (),
    ) -> Batch:
        """Returns a `Batch` of padded and truncated rows.

        Args:
            texts: The text of each row.
            pairs: A second text for each row.
            max_length: The most tokens in a row, the special tokens included.
            padding: Pads to the "longest" row, or to "max_length".
            pad_token: The spelling or id to pad with. By default, the token with the role pad.
            stride: Splits a long text into windows that share this many tokens, and cuts nothing.
            padding_side: "right" or "left". By default, the tokenizer's own.
            truncation_side: "right" or "left". By default, the tokenizer's own.
            truncation: Which text of a pair is cut: "longest_first", "only_first" or "only_second".
            add_special_tokens: As for `encode`.
            specials: As for `encode`.
            wrap: Puts a start and an end token around each row, even if the tokenizer adds none.
            skip: Texts, such as punctuation, whose first token gets 0 in `keep_mask`.

        >>> tokviz.load().batch(["a", "a b c"], max_length=2).input_ids.tolist()
        [[97, 8191], [97, 274]]
        """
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
        warn(length_notes(self._inner, arrays))
        return Batch(self._inner, arrays)

    def save(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        force: bool = False,
        overwrite: bool = False,
        weights: str | os.PathLike[str] | None = None,
    ) -> None:
        """Writes the tokenizer, and warns of what the format cannot hold.

        Args:
            path: The file or folder to write.
            format: "tokenizer.json", "folder" (a model folder, with configs and chat templates),
                "tiktoken", "vocab-merges", "minbpe" or "pairs". By default "tokenizer.json", or
                with weights "folder".
            force: Saves even if the format would give other ids, which is otherwise refused.
            overwrite: Allows replacing what is not a lone tokenizer file, such as the tokenizer of
                a model folder.
            weights: The base model's folder, whose safetensors are saved with rows for the new ids.

        >>> tokviz.load().save("my-tokenizer", format="folder")
        >>> tokviz.load("my-tokenizer").vocab_size
        8192
        """
        saved = save_tokenizer(
            self._inner,
            path,
            format or ("tokenizer.json" if weights is None else "folder"),
            base=self._base,
            force=force,
            overwrite=overwrite,
            weights=None if weights is None else Path(weights),
        )
        warn(saved.notes)


def base_of(tok: Tokenizer) -> engine.Tokenizer:
    return tok._base


def inner_of(tok: Tokenizer) -> engine.Tokenizer:
    if not isinstance(tok, Tokenizer):
        raise TokvizError(f"Give a tokenizer from tokviz.load, not a {type(tok).__name__}.")
    return tok._inner
