"""What to train, and what to record of it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Final, Literal, get_args

import numpy as np

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import normalizers, unicode_forms
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.mixture import LEAST_WEIGHT, MOST_WEIGHT

Pair = tuple[int, int]
USUAL: Final = "usual"  # in place of a split pattern or an alphabet: whichever suits the model
ModelName = Literal["bpe", "wordpiece", "unigram"]
MODEL_TITLES: dict[ModelName, str] = {"bpe": "BPE", "wordpiece": "WordPiece", "unigram": "Unigram"}
Score = Literal["count", "likelihood"]
Alphabet = Literal["bytes", "characters"]
EndOfWord = Literal["glued", "separate"]
Ties = Literal["lowest", "first"]
Estimate = Literal["em", "counts"]
# They run in this order.
NORMALIZERS: dict[str, Stage] = {
    "nfc": unicode_forms.NFC(),
    "nfkc": unicode_forms.NFKC(),
    "lowercase": normalizers.Lowercase(),
    "collapse-spaces": normalizers.Replace(Pattern(r"[ \t]+"), " "),
}


@dataclass(frozen=True)
class TrainingOptions:
    vocab_size: int | None
    split: str | None = USUAL
    base: Tokenizer | None = None
    special_tokens: tuple[str, ...] = ()
    alphabet: Literal["usual", Alphabet] = USUAL
    normalize: tuple[str, ...] = ()
    min_count: int = 1
    max_token_length: int | None = None  # in the alphabet's units: bytes, or characters
    model: ModelName = "bpe"
    score: Score = "count"
    add: int | None = None  # how many tokens to learn, in place of `vocab_size`
    split_digits: bool = False
    end_of_word: EndOfWord | None = "glued"  # for BPE on characters
    ties: Ties = "lowest"  # the pair with the lowest ids, or the one that is first in the corpus
    estimate: Estimate = "em"  # Unigram's probabilities
    word_counts: bool = False  # whether the corpus is lines such as "5 low"
    mix: Mapping[str, float] = field(default_factory=dict, hash=False)  # weights, by source
    parallel: Corpus | None = None  # one text in each source's language, whose costs are to match
    superwords: int = 0  # how many of the last merges may cross spaces
    lossless: bool = False  # for Unigram

    @property
    def shares_among_sources(self) -> bool:
        return bool(self.mix) or self.parallel is not None

    @property
    def for_superwords(self) -> "TrainingOptions":
        """Gives the options of the merges that may cross spaces."""
        return replace(self, split="superwords")

    @property
    def starts_from_bytes(self) -> bool:
        from_characters = self.alphabet == "characters" or self.end_of_word == "separate"
        return not self.base and self.model == "bpe" and not from_characters

    def tokens_to_learn(self, first_size: int) -> int:
        """Gives how many to learn, from the size of the alphabet or base with special tokens."""
        return self.add or max((self.vocab_size or 0) - first_size, 0)

    def continuing(self, base: Tokenizer) -> "TrainingOptions":
        """Sets this base, and clears the choices that its pipeline settles."""
        plain = replace(self, split=USUAL, alphabet=USUAL, normalize=(), split_digits=False)
        plain = replace(plain, superwords=0, lossless=False)
        return replace(plain, base=base, end_of_word="glued", estimate="em")

    def validate(self) -> None:
        if self.split != USUAL:
            pre.chosen_pattern(self.split)
        self._validate_numbers()
        self._validate_model()
        self._validate_textbook_rules()
        _require_among("normalizer", self.normalize, NORMALIZERS)
        self._validate_special_tokens()
        self._validate_sharing()
        if self.superwords:
            self._validate_superwords()
        if self.lossless:
            self._validate_lossless()
        if self.base:
            self._validate_base(self.base)
        elif self.starts_from_bytes:
            self.require_room(256 + len(self.special_tokens), "the 256 bytes")

    def require_room(self, smallest: int, alphabet: str) -> None:
        if self.vocab_size is not None and self.vocab_size < smallest:
            raise TokvizError(
                f"A vocabulary of {self.vocab_size:,} has no room for {alphabet} and the "
                f"special tokens. Ask for at least {smallest}."
            )

    def _validate_numbers(self) -> None:
        if (self.vocab_size is None) == (self.add is None):
            raise TokvizError(
                "Give either vocab_size, the size of the whole vocabulary, or add, the number of "
                "tokens to learn."
            )
        optional = {
            "vocabulary size": self.vocab_size,
            "number of tokens to add": self.add,
            "maximum token length": self.max_token_length,
            "number of superwords": self.superwords or None,
        }
        given = {name: number for name, number in optional.items() if number is not None}
        for name, number in (given | {"minimum count": self.min_count}).items():
            if not isinstance(number, int | np.integer) or number < 1:
                raise TokvizError(
                    f"The {name} must be a whole number from 1, not {quoted(number)}."
                )

    def _validate_model(self) -> None:
        _require_among("model", [self.model], get_args(ModelName))
        _require_among("score", [self.score], get_args(Score))
        if self.alphabet != USUAL:
            _require_among("alphabet", [self.alphabet], get_args(Alphabet))
        if self.score == "likelihood" and self.model != "wordpiece":
            raise TokvizError(
                "Only WordPiece scores pairs by likelihood. Choose that model, or leave out the "
                "score."
            )
        if self.alphabet == "bytes" and self.model != "bpe":
            raise TokvizError(
                f"{MODEL_TITLES[self.model]} starts from characters, not from bytes. "
                "Leave out the alphabet."
            )

    def _validate_textbook_rules(self) -> None:
        _require_among("rule for ties", [self.ties], get_args(Ties))
        _require_among("estimate", [self.estimate], get_args(Estimate))
        if self.end_of_word not in (None, *get_args(EndOfWord)):
            raise TokvizError(
                f"There is no end-of-word mark {quoted(self.end_of_word)}. Choose from glued, "
                "separate, None."
            )
        if self.estimate == "counts" and self.model != "unigram":
            raise TokvizError("Only Unigram estimates probabilities. Leave out the estimate.")
        if self.ties == "first" and self.model == "unigram":
            raise TokvizError("Unigram merges no pairs. Leave out the rule for ties.")
        if self.end_of_word != "separate" or self.base:
            return
        if self.model != "bpe" or self.alphabet == "bytes":
            raise TokvizError(
                "Only BPE on characters has an end-of-word mark. Choose that, or leave it out."
            )
        if self.split not in (USUAL, "none", None) or self.split_digits:
            raise TokvizError(
                "A separate end-of-word mark stands for a space, and words are cut only there. "
                "Leave out the split pattern and the splitting of digits."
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

    def _validate_sharing(self) -> None:
        for name, weight in self.mix.items():
            if not (isinstance(weight, Real) and LEAST_WEIGHT <= weight <= MOST_WEIGHT):
                raise TokvizError(
                    f"The weight of {quoted(name)} must be a number from {LEAST_WEIGHT} to "
                    f"{MOST_WEIGHT:,}, not {quoted(weight)}."
                )
        if self.parallel is None:
            return
        if self.mix:
            raise TokvizError(
                "With equal cost, each merge is counted in one source alone, so weights would "
                "change nothing. Leave out the one or the other."
            )
        if self.model != "bpe":
            raise TokvizError("Only BPE is trained for equal cost. Choose it, or give weights.")
        if self.word_counts:
            raise TokvizError("Equal cost is measured on text. Leave out the word counts.")

    def _validate_superwords(self) -> None:
        if not self.starts_from_bytes:
            raise TokvizError(
                "Superwords need a new BPE on bytes, where a space is a symbol like any other. To "
                "let a base's new merges cross spaces, give it the split pattern superwords."
            )
        if self.word_counts:
            raise TokvizError("Word counts have no spaces for superwords to cross. Train on text.")
        if self.split not in (USUAL, "marks", "gpt4"):
            raise TokvizError(
                "Superwords are saved with a pattern of their own, under which another pattern's "
                "tokens would be out of reach. Leave out the split pattern."
            )
        merges = self.tokens_to_learn(256 + len(self.special_tokens))
        if self.superwords > merges:
            raise TokvizError(
                f"There are only {merges:,} merges, so {self.superwords:,} cannot be superwords. "
                "A fifth of them is usual."
            )

    def _validate_lossless(self) -> None:
        if self.model != "unigram" or self.estimate != "em":
            raise TokvizError(
                "Only Unigram, estimated by EM, can be made lossless. BPE on bytes already is."
            )
        if self.normalize:
            raise TokvizError("A normalizer changes the text. Leave it out, to lose nothing.")
        if self.split != USUAL and self.split not in splits.BY_NAME:
            raise TokvizError(
                "A lossless Unigram needs a named split pattern. Under another, a text that spells "
                "a byte token, such as <0x41>, could decode as that byte."
            )

    def _validate_base(self, base: Tokenizer) -> None:
        if not base.bpe:
            raise TokvizError(
                f"{base.meta.name} is {base.model.kind}, and only BPE can be trained further. "
                "Choose a BPE vocabulary, or train a new one."
            )
        if self.model != "bpe":
            raise TokvizError(f"{base.meta.name} is BPE, and stays so. Leave out the model.")
        if self.end_of_word != "glued":
            raise TokvizError(
                f"Training on from {base.meta.name} keeps its pipeline. Leave out the end-of-word "
                "mark."
            )
        if self.word_counts:
            raise TokvizError(
                f"Word counts lack the spaces that {base.meta.name} may need. Extend it on text."
            )
        if self.split_digits or self.alphabet != USUAL or self.normalize:
            raise TokvizError(
                f"Training on from {base.meta.name} keeps its pipeline. Leave out the splitting "
                "of digits, the alphabet and the normalizers."
            )

    def as_record(self) -> dict[str, object]:
        """Gives what a saved folder says of them: those that are not the default, with no path."""
        default = TrainingOptions(None)
        chosen = {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if getattr(self, each.name) != getattr(default, each.name)
        }
        chosen |= {"model": self.model}
        if chosen.pop("parallel", None):
            chosen["parity"] = True
        if chosen.pop("base", None) and self.base:
            chosen["base"] = self.base.meta.name
        # Such numbers as numpy's become plain ones.
        plain: dict[str, object] = json.loads(json.dumps(chosen, default=lambda n: n.item()))
        return plain


@dataclass(frozen=True)
class ReplayOptions:
    """What a run records besides its steps, and where it departs from the usual choice."""

    held_out: Corpus | float = 0.0  # text to measure and not train on, or a share of each text
    records_leaders: bool = False
    picks: tuple[Pair, ...] = ()  # the first merges, whether or not they are the best


def _is_text(token: str) -> bool:
    return not any("\ud800" <= char <= "\udfff" for char in token)


def _require_among(noun: str, given: Iterable[str], known: Iterable[str]) -> None:
    for name in given:
        if name not in known:
            raise TokvizError(f"There is no {noun} {quoted(name)}. Choose from {', '.join(known)}.")
