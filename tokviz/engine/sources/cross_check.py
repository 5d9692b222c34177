"""Asks a format's own library for the ids, if it is installed, to check ours against them."""

import base64
import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import return_free_memory
from tokviz.engine.formats.read import rank_files, sentencepiece_model, tokenizer_json, vocab_files
from tokviz.engine.formats.schema.json_nodes import lines_of, text_of
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.formats.write.byte_level_writers import split_pattern
from tokviz.engine.pipeline import byte_level
from tokviz.engine.sources.transformers_check import encode_alike
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

Encode = Callable[[str, bool, bool], list[int]]  # text, add special tokens, parse special tokens

_LIBRARIES = {
    tokenizer_json.FORMAT: "tokenizers",
    tokenizer_json.FORMAT_2: "tokenizers",
    vocab_files.BPE_FORMAT: "tokenizers",
    vocab_files.WORDPIECE_FORMAT: "tokenizers",
    Metadata.format: "tokenizers",
    rank_files.FORMAT: "tiktoken",
    rank_files.TEKKEN_FORMAT: "tiktoken",
    sentencepiece_model.FORMAT: "sentencepiece",
}


@dataclass(frozen=True)
class ReferenceResult:
    message: str
    same: bool | None  # None if there was nothing to compare with
    detail: str = ""
    position: int | None = None  # of the first token that differs
    by_transformers: bool = False  # it is transformers that differs, and not the format's library

    def without_transformers(self, status: str, why: str) -> "ReferenceResult":
        """Withdraws the tick from an agreement, for when transformers may still differ."""
        return (
            self if self.same is False else ReferenceResult(f"{self.message}; {status}", None, why)
        )


def _ids(tokenizer: Tokenizer, text: str, options: EncodeOptions) -> list[int]:
    """Uses the plain loop, since this follows typing and must not load the kernel."""
    return tokenizer.plain_ids(text, options)


def _difference(name: str, ours: list[int], theirs: list[int], detail: str) -> ReferenceResult:
    pairs = zip([*ours, "nothing"], [*theirs, "nothing"], strict=False)
    at, (mine, other) = next((n, pair) for n, pair in enumerate(pairs) if pair[0] != pair[1])
    message = f"{name} differs at token {at + 1:,}: it gives {other}, not {mine}"
    return ReferenceResult(message, False, detail, at)


def against_transformers(
    built: Tokenizer, ours: list[int], theirs: list[int], advice: str, opening: str = ""
) -> ReferenceResult:
    """Words the first difference from transformers' ids.

    Where its class does more than its pipeline, the class's own ids are not known.
    """
    library, unread = built.meta.built_by, built.meta.unread
    name = f"the pipeline of {library}" if unread else library
    cause = unread or "AutoTokenizer builds another tokenizer than the file's."
    verdict = _difference(opening + name, ours, theirs, f"{cause} {advice}")
    return replace(verdict, by_transformers=True)


class Reference:
    """The library that defines a tokenizer's format, loaded with that tokenizer on first use."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.library = _LIBRARIES.get(tokenizer.meta.format, "")
        if tokenizer.meta.edited and any(token.normalized for token in tokenizer.added_tokens):
            self.library = "tokenizers"  # the only one that knows such tokens
        self.detail = ""
        self._encode: Encode | None = None

    def check(
        self, text: str, options: EncodeOptions, ours: list[int] | None = None
    ) -> ReferenceResult:
        """Compares `ours` with the library's ids. By default the text is encoded afresh."""
        if not self.library:
            return ReferenceResult(
                f"no library to check {self.tokenizer.meta.format} against", None
            )
        if self.library == "sentencepiece" and not self.tokenizer.meta.path:
            return ReferenceResult("not checked: there is no file to give to sentencepiece", None)
        try:
            module = importlib.import_module(self.library)
        except ImportError:
            hint = "Install tokviz with its `reference` extra to have the ids checked."
            return ReferenceResult(f"not checked: {self.library} is not installed", None, hint)
        name = f"{self.library} {module.__version__}"
        try:
            self._encode = self._encode or getattr(self, f"_{self.library}")(module)
            parse = options.specials != "plain" and not self.tokenizer.meta.split_special_tokens
            theirs = self._encode(text, options.add_special_tokens, parse)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is not an Exception
            return ReferenceResult(f"not checked: {name} fails on this", None, str(error)[:500])
        ours = _ids(self.tokenizer, text, options) if ours is None else ours
        if ours == theirs:
            return ReferenceResult(f"same ids as {name}", True, self.detail)
        return _difference(name, ours, theirs, self.detail)

    def _file(self) -> bytes:
        path: Path | None = self.tokenizer.meta.path
        if path is None:
            raise TokvizError("The tokenizer has no file.")
        return path.read_bytes()

    def _tokenizers(self, module: Any) -> Encode:
        compiles = hasattr(module.Tokenizer, "compile")
        meta = self.tokenizer.meta
        kind = meta.format if meta.path and not meta.edited and not meta.built_by else ""
        if kind == tokenizer_json.FORMAT or (kind == tokenizer_json.FORMAT_2 and compiles):
            document = json.loads(text_of(self._file()))
            document["padding"] = document["truncation"] = None
        else:
            document = json.loads(tokenizer_json_writer.write(self.tokenizer))
            self.detail = "The library was given this tokenizer as tokviz exports it."
        if document["model"].get("dropout"):
            document["model"]["dropout"] = None
        listed = {token["content"] for token in document.get("added_tokens") or ()}
        written = json.dumps(document)
        del document  # or what the library keeps would lie among its remains, and pin them
        return_free_memory()
        theirs = module.Tokenizer.from_str(written)
        for token in sorted(self.tokenizer.added_tokens, key=lambda token: token.id):
            if token.content not in listed:  # it came from the folder's configs
                flags = {k: v for k, v in vars(token).items() if k not in ("id", "content")}
                theirs.add_tokens([module.AddedToken(token.content, **flags)])
        compiled = theirs.compile() if compiles else None

        def encode(text: str, add: bool, parse: bool) -> list[int]:
            if compiled:
                found = compiled.encode(
                    text, add_special_tokens=add, encode_special_tokens=not parse
                )
            else:
                theirs.encode_special_tokens = not parse
                found = theirs.encode(text, add_special_tokens=add)
            return list(map(int, found.ids))

        return encode

    def _ranks(self) -> dict[bytes, int]:
        if self.tokenizer.meta.path is None:  # it came from an object, or from a workspace
            return {byte_level.unspell(t): i for t, i in self.tokenizer.model.vocab.ids.items()}
        text = text_of(self._file())
        if self.tokenizer.meta.format == rank_files.TEKKEN_FORMAT:
            document = json.loads(text)
            config = document["config"]
            offset = config["default_num_special_tokens"]
            entries = document["vocab"][: config["default_vocab_size"] - offset]
            rows = [(entry["token_bytes"], entry["rank"] + offset) for entry in entries]
        else:
            rows = [(line.split()[0], int(line.split()[1])) for line in lines_of(text) if line]
        return {base64.b64decode(token): rank for token, rank in rows}

    def _tiktoken(self, module: Any) -> Encode:
        pattern = split_pattern(self.tokenizer)
        self.detail = "The library was given the ranks, and the pattern that tokviz uses."
        theirs = module.Encoding(
            "reference",
            pat_str=pattern.source if pattern else r"[\s\S]+",
            mergeable_ranks=self._ranks(),
            special_tokens={},
        )
        return self._between_added_tokens(theirs.encode_ordinary)

    def _sentencepiece(self, module: Any) -> Encode:
        return self._between_added_tokens(
            module.SentencePieceProcessor(model_proto=self._file()).encode
        )

    def _between_added_tokens(self, encode_plain: Callable[[str], list[int]]) -> Encode:
        """Matches special tokens our way around the library's encoder, as its files do not say
        how.
        """

        def encode(text: str, add: bool, parse: bool) -> list[int]:
            _, pieces = next(
                self.tokenizer.stages(text, "parse" if parse else "plain", locate=False)
            )
            ids = pieces.ids(encode_plain)
            return self.tokenizer.wrap(ids) if add else ids

        return encode


_reference_of = lru_cache(maxsize=1)(Reference)


def cross_check(
    tokenizer: Tokenizer,
    text: str,
    options: EncodeOptions,
    ours: list[int] | None,
    built: Tokenizer | None = None,
) -> ReferenceResult:
    """Checks the ids against the format's library, and against `built`.

    `built` is what transformers makes of the same folder, if it has been asked.
    """
    ours = _ids(tokenizer, text, options) if ours is None else ours
    verdict = _reference_of(tokenizer).check(text, options, ours)
    if verdict.same is False:
        return verdict
    theirs = _ids(built, text, options) if built and not encode_alike(tokenizer, built) else ours
    if built and theirs != ours:
        return against_transformers(built, ours, theirs, "Click to compare them.")
    if unread := (built or tokenizer).meta.unread:
        return verdict.without_transformers("its class may give others", unread)
    if built and verdict.same:
        return replace(verdict, message=f"{verdict.message} and {built.meta.built_by}")
    return verdict
