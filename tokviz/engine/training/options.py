"""What to train, and the untrained tokenizer that follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from tokviz.engine.errors import TokvizError
from tokviz.engine.metadata import Metadata
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.pipeline import byte_level, decoders, normalizers, unicode_forms
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.patterns import Pattern
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted

Alphabet = Literal["bytes", "characters"]
# They run in this order.
NORMALIZERS: dict[str, Stage] = {
    "nfc": unicode_forms.NFC(),
    "nfkc": unicode_forms.NFKC(),
    "lowercase": normalizers.Lowercase(),
    "collapse-spaces": normalizers.Replace(Pattern(r"[ \t]+"), " "),
}
_END_OF_WORD, _UNKNOWN = "</w>", "<unk>"


@dataclass(frozen=True)
class TrainingOptions:
    vocab_size: int
    split: str | None = "gpt4"
    base: Tokenizer | None = None
    special_tokens: tuple[str, ...] = ()
    alphabet: Alphabet = "bytes"
    normalize: tuple[str, ...] = ()
    min_count: int = 1
    max_token_length: int | None = None  # in the alphabet's units: bytes, or characters

    def validate(self) -> None:
        pre.chosen_pattern(self.split)
        numbers = {"vocabulary size": self.vocab_size, "minimum count": self.min_count}
        if self.max_token_length is not None:
            numbers["maximum token length"] = self.max_token_length
        for name, number in numbers.items():
            if not isinstance(number, int | np.integer) or number < 1:
                raise TokvizError(
                    f"The {name} must be a whole number from 1, not {quoted(number)}."
                )
        _require_among("alphabet", [self.alphabet], get_args(Alphabet))
        _require_among("normalizer", self.normalize, NORMALIZERS)
        self._validate_special_tokens()
        if self.base:
            self._validate_base(self.base)
        elif self.alphabet == "bytes":
            self.require_room(256 + len(self.special_tokens), "the 256 bytes")

    def continuing(self, base: Tokenizer) -> "TrainingOptions":
        """With this base, and without the choices that its pipeline settles."""
        default = TrainingOptions(self.vocab_size)
        return replace(
            self,
            base=base,
            split=default.split,
            alphabet=default.alphabet,
            normalize=default.normalize,
        )

    def require_room(self, smallest: int, alphabet: str) -> None:
        if self.vocab_size < smallest:
            raise TokvizError(
                f"A vocabulary of {self.vocab_size:,} has no room for {alphabet} and the "
                f"special tokens. Ask for at least {smallest}."
            )

    def _validate_special_tokens(self) -> None:
        for place, token in enumerate(self.special_tokens):
            if not isinstance(token, str) or len(token) < 2 or not _is_text(token):
                raise TokvizError(
                    f"{quoted(token)} cannot be a special token, which takes two characters or "
                    "more. Use a spelling such as <|end|>."
                )
            if token in self.special_tokens[:place]:
                raise TokvizError(f"The special token {quoted(token)} is given twice. Remove one.")

    def _validate_base(self, base: Tokenizer) -> None:
        if not base.bpe:
            raise TokvizError(
                f"{base.meta.name} is {base.model.kind}, and only BPE can be trained further. "
                "Choose a BPE vocabulary, or train a new one."
            )
        if self != self.continuing(base):
            raise TokvizError(
                f"Training on from {base.meta.name} keeps its pipeline. "
                "Leave out the split pattern, the alphabet and the normalizers."
            )

    def untrained(self, characters: Iterable[str] = ()) -> Tokenizer:
        """Without the new special tokens. `characters` matter only to that alphabet."""
        if self.base:
            name = f"{self.base.meta.name}-continued"
            return self.base.with_metadata(name=name, format=Metadata.format, path=None, notes=())
        pattern, merges = pre.chosen_pattern(self.split), MergeList(np.zeros(0, np.int64))
        in_bytes = Tokenizer(
            BPE(Vocabulary.numbered(byte_level.ALPHABET), merges),
            normalizers=tuple(s for name, s in NORMALIZERS.items() if name in self.normalize),
            pre_tokenizers=pre.bytes_split_by(pattern),
            decoders=(decoders.ByteLevel(),),
            meta=Metadata(name="trained"),
        )
        if self.alphabet == "bytes":
            return in_bytes
        symbols = (char + mark for char in sorted(set(characters)) for mark in ("", _END_OF_WORD))
        vocab = Vocabulary.numbered([_UNKNOWN, *symbols])
        return replace(
            in_bytes,
            model=BPE(vocab, merges, _UNKNOWN, end_of_word_suffix=_END_OF_WORD),
            added_tokens=(AddedToken(0, _UNKNOWN, special=True),),
            pre_tokenizers=(pre.WhitespaceSplit(), *([pre.Split(pattern)] if pattern else [])),
            decoders=(decoders.BPEDecoder(_END_OF_WORD),),
        )


def _is_text(token: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in token)


def _require_among(noun: str, given: Iterable[str], known: Iterable[str]) -> None:
    for name in given:
        if name not in known:
            raise TokvizError(f"There is no {noun} {quoted(name)}. Choose from {', '.join(known)}.")
