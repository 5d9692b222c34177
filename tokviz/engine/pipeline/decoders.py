"""Decoders. Public classes and their fields are named as in `tokenizer.json`."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import groupby

from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.pre_tokenizers import PrependScheme

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_TIDY = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " do not", " 's", " 've", " 're")


@dataclass(frozen=True)
class Decoder(ABC):
    @abstractmethod
    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        """Rewrites the tokens on their way back to text.

        With `lossless`, bytes that are not UTF-8 become surrogate escapes and not U+FFFD.
        """


def _tidy(text: str) -> str:
    for spaced in _TIDY:
        text = text.replace(spaced, " don't" if spaced == " do not" else spaced.strip(" "))
    return text


def _group_fallback(tokens: list[str]) -> list[str | bytes]:
    """Gives the tokens, with each run of the likes of `<0x0A>` turned into bytes."""
    result: list[str | bytes] = []
    for is_byte, group in groupby(tokens, lambda t: byte_level.fallback_byte(t) is not None):
        run = list(group)
        result += [bytes(int(token[3:5], 16) for token in run)] if is_byte else run
    return result


@dataclass(frozen=True)
class ByteLevel(Decoder):
    # tokenizers insists on these in the file, and decodes alike whatever they hold.
    add_prefix_space: bool = True
    trim_offsets: bool = True
    use_regex: bool = True

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        data = {token: byte_level.unspell(token) for token in set(tokens)}
        joined = b"".join(map(data.__getitem__, tokens))
        return [joined.decode(errors="surrogateescape" if lossless else "replace")]


class ByteFallback(Decoder):
    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        result: list[str] = []
        for item in _group_fallback(tokens):
            text = item if isinstance(item, str) else item.decode(errors="surrogateescape")
            spoiled = not lossless and _ESCAPED_BYTE.search(text)
            result += ["\ufffd"] * len(item) if spoiled else [text]
        return result


class Fuse(Decoder):
    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        return ["".join(tokens)]


@dataclass(frozen=True)
class Replace(Decoder):
    pattern: Pattern
    content: str

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        return [self.pattern.replace(token, self.content) for token in tokens]


@dataclass(frozen=True)
class Strip(Decoder):
    content: str
    start: int = 0
    stop: int = 0

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        return [self._strip(token) for token in tokens]

    def _strip(self, token: str) -> str:
        left = min(self.start, len(token) - len(token.lstrip(self.content)))
        right = min(self.stop, len(token) - len(token.rstrip(self.content)))
        return token[left : len(token) - right]


@dataclass(frozen=True)
class Metaspace(Decoder):
    replacement: str = "▁"
    prepend_scheme: PrependScheme = "always"
    split: bool = True

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        opening = " " if self.prepend_scheme == "never" else ""
        return [
            token.replace(self.replacement, " " if place else opening)
            for place, token in enumerate(tokens)
        ]


@dataclass(frozen=True)
class WordPiece(Decoder):
    prefix: str = "##"
    cleanup: bool = True

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        spaced = tokens[:1] + [
            token[len(self.prefix) :] if token.startswith(self.prefix) else f" {token}"
            for token in tokens[1:]
        ]
        return list(map(_tidy, spaced)) if self.cleanup else spaced


@dataclass(frozen=True)
class BPEDecoder(Decoder):
    suffix: str = "</w>"

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        return [
            token.replace(self.suffix, " " if place < len(tokens) else "")
            for place, token in enumerate(tokens, 1)
        ]


@dataclass(frozen=True)
class CTC(Decoder):
    pad_token: str = "<pad>"
    word_delimiter_token: str = "|"
    cleanup: bool = True

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        kept = [token.replace(self.pad_token, "") for token, _ in groupby(tokens)]
        if self.cleanup:
            kept = [_tidy(token).replace(self.word_delimiter_token, " ") for token in kept]
        return list(filter(None, kept))


@dataclass(frozen=True)
class SentencePieceDecoder(Decoder):
    add_dummy_prefix: bool
    remove_extra_whitespaces: bool
    unk_piece: str
    unk_surface: str
    control_pieces: frozenset[str]
    denormalizer: SentencePieceNormalizer | None = None

    def decode(self, tokens: list[str], *, lossless: bool) -> list[str]:
        parts: list[str] = []
        opening = self.add_dummy_prefix or self.remove_extra_whitespaces
        for item in _group_fallback(tokens):
            if isinstance(item, bytes):
                text = item.decode(errors="surrogateescape")
                parts.append(text if lossless else _ESCAPED_BYTE.sub("\ufffd", text))
            elif item in self.control_pieces:
                parts.append(item)
                continue
            elif item == self.unk_piece:
                parts.append(self.unk_surface)
            else:
                parts.append((item.removeprefix("▁") if opening else item).replace("▁", " "))
            opening = opening and self.remove_extra_whitespaces and not parts[-1]
        text = "".join(parts)
        if self.denormalizer and not _ESCAPED_BYTE.search(text):
            text = self.denormalizer.rewrite(text)
        return [text]
