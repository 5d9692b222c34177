"""How a token is shown, anywhere: whitespace made visible, and half a character as hex."""

import re
import unicodedata
from itertools import groupby
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import regex

from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.metadata import GUESS
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# "faint" stands for whitespace, or is a mark such as ##. "code" is a byte or code point in hex.
Style = Literal["text", "faint", "code"]
Phrase = list["str | Label"]  # words with tokens among them
TokenKind = Literal["normal", "special", "added", "unknown", "invalid"]

_PLACEHOLDERS = {" ": "·", "\n": "↵", "\t": "→", "\r": "␍"}
_UNSEEN = regex.compile(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MAX_CHARACTERS = 120


class Label(NamedTuple):
    parts: tuple[tuple[str, Style], ...]
    data: bytes
    kind: TokenKind = "normal"
    id: int = 0

    @property
    def ends_line(self) -> bool:
        return self.data.endswith(b"\n") or (self.kind == "normal" and b"\n" in self.data[-2:])

    def __str__(self) -> str:
        return "".join(f"‹{text}›" if style == "code" else text for text, style in self.parts)


def _part(char: str, first: bool) -> tuple[str, Style]:
    if char in _PLACEHOLDERS:
        return _PLACEHOLDERS[char], "faint"
    if "\udc80" <= char <= "\udcff":
        return f"{ord(char) - 0xDC00:02X}", "code"
    if _UNSEEN.match(char):
        return f"U+{ord(char):04X}", "code"
    needs_base = first and unicodedata.category(char).startswith("M")
    return f"◌{char}" if needs_base else char, "text"


def label_of_bytes(data: bytes, kind: TokenKind = "normal", token_id: int = 0) -> Label:
    """Labels some bytes, with what cannot be seen made visible and a long run cut short."""
    text = data[: 4 * _MAX_CHARACTERS + 4].decode(errors="surrogateescape")
    singles = [_part(char, place == 0) for place, char in enumerate(text[:_MAX_CHARACTERS])]
    if len(text) > _MAX_CHARACTERS:
        singles.append(("…", "faint"))
    parts: list[tuple[str, Style]] = []
    for style, group in groupby(singles, lambda part: part[1]):
        run = list(group)
        parts += run if style == "code" else [("".join(part[0] for part in run), style)]
    return Label(tuple(parts), data, kind, token_id)


def label_of_text(text: str) -> Label:
    return label_of_bytes(text[: _MAX_CHARACTERS + 1].encode(errors="surrogateescape"))


def plain(phrase: Phrase) -> str:
    return "".join(part if isinstance(part, str) else f"[{part}]" for part in phrase)


def printable(text: str) -> str:
    """Escapes whatever could act on a terminal. Line feeds and tabs stay."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"‹{code - 0xDC00:02X}›" if 0xDC80 <= code <= 0xDCFF else ascii(match[0])[1:-1]

    return _CONTROLS.sub(escaped, text)


class Labels:
    """The labels of one tokenizer, made on demand."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._model, self._added = tokenizer.model, tokenizer.added_by_id
        self._byte_level = tokenizer.is_byte_level
        self._marks_spaces = "▁" in tokenizer.model.vocab.ids or any(
            "▁" in piece for piece in tokenizer.split("a b").texts
        )
        self.end_mark = tokenizer.meta.end_mark or self._model.end_of_word_suffix
        self._made: dict[int, Label] = {}

    def __getitem__(self, token_id: int) -> Label:
        if token_id not in self._made:
            self._made[token_id] = self._make(token_id)
        return self._made[token_id]

    def has_made(self, label: Label) -> bool:
        """Tells whether it is the label of one of this tokenizer's tokens."""
        return self._made.get(label.id) is label

    def bytes_of(self, spelling: str) -> bytes:
        """Gives what a token or a piece, as the model spells it, stands for."""
        if self._byte_level:
            return byte_level.unspell(spelling)
        return (spelling.replace("▁", " ") if self._marks_spaces else spelling).encode()

    def of_spelling(self, spelling: str) -> Label:
        return label_of_bytes(self.bytes_of(spelling), token_id=sum(map(ord, spelling[:64])))

    def of_symbol(self, symbol: int) -> Label:
        """Labels a symbol of BPE: an id, or `~code` for a character with no token."""
        return self[symbol] if symbol >= 0 else self.of_spelling(chr(~symbol))

    def data_of(self, token_id: int) -> bytes:
        """Gives a label's bytes, without the cost of the label."""
        spelling = self._model.vocab.spellings.get(token_id)
        if spelling is None or token_id in self._added or spelling.startswith("<0x"):
            return self[token_id].data
        return self.bytes_of(self.split_marks(spelling)[1])

    def split_marks(self, spelling: str) -> tuple[str, str, str]:
        """Cuts a spelling into a prefix such as ##, the token proper, and a suffix such as </w>."""
        rest = spelling.removeprefix(self._model.continuing_subword_prefix) or spelling
        core = rest.removesuffix(self._model.end_of_word_suffix) or rest
        return spelling[: len(spelling) - len(rest)], core, rest[len(core) :]

    def _make(self, token_id: int) -> Label:
        added, spelling = self._added.get(token_id), self._model.vocab.spellings.get(token_id)
        if token_id == self._model.unk_id and spelling and not self._byte_level:
            return label_of_bytes(spelling.encode(), "unknown", token_id)
        if added:
            kind: TokenKind = "special" if added.special else "added"
            return label_of_bytes(added.content.encode(), kind, token_id)
        if spelling is None:
            return Label(((str(token_id), "text"),), b"", "invalid", token_id)
        byte = byte_level.fallback_byte(spelling) if self._model.byte_fallback else None
        if byte is not None:
            return label_of_bytes(bytes([byte]), token_id=token_id)
        return self.of_token(spelling, token_id)

    def of_token(self, spelling: str, token_id: int) -> Label:
        """Labels an ordinary token, which need not be in the vocabulary yet."""
        prefix, core, suffix = self.split_marks(spelling)
        label = label_of_bytes(self.bytes_of(core))
        parts: list[tuple[str, Style]] = [(prefix, "faint"), *label.parts]
        if core == self._model.end_of_word_suffix:
            parts = []
        if suffix or not parts:
            parts.append((self.end_mark, "faint"))
        return Label(tuple(part for part in parts if part[0]), label.data, "normal", token_id)


_LABELS: WeakKeyDictionary[Tokenizer, Labels] = WeakKeyDictionary()


def labels_of(tokenizer: Tokenizer) -> Labels:
    if tokenizer not in _LABELS:
        _LABELS[tokenizer] = Labels(tokenizer)
    return _LABELS[tokenizer]


def is_partial(data: bytes) -> bool:
    """Tells whether the bytes hold part of a character."""
    return not data.isascii() and data.decode(errors="ignore").encode() != data


def kind_of(tokenizer: Tokenizer, token_id: int) -> str:
    label = labels_of(tokenizer)[token_id]
    if label.kind != "normal":
        return label.kind
    return "byte" if len(label.data) == 1 and is_partial(label.data) else "ordinary"


def roles_text(tokenizer: Tokenizer, token_id: int) -> str:
    roles = {name: role for name, role in tokenizer.meta.roles.items() if role.id == token_id}
    return ", ".join(
        name + (" (a guess)" if role.source == GUESS else "") for name, role in roles.items()
    )
