"""One training run, from texts to a finished tokenizer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np

from tokviz.engine.errors import TokvizError, quoted
from tokviz.engine.metadata import Metadata
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.pipeline import byte_level, decoders
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by, chosen_pattern
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.trainer import Trainer
from tokviz.engine.unicode import replace_surrogates

_REPORT_SECONDS = 0.05


@dataclass(frozen=True)
class Options:
    vocab_size: int
    split: str | None = "gpt4"
    special_tokens: tuple[str, ...] = ()

    def validate(self) -> None:
        chosen_pattern(self.split)
        for place, token in enumerate(self.special_tokens):
            if len(token.encode(errors="replace")) < 2:
                raise TokvizError(
                    f"{quoted(token)} is too short for a special token, as every byte already "
                    "has an id. Use a spelling such as <|end|>."
                )
            if token in self.special_tokens[:place]:
                raise TokvizError(f"The special token {quoted(token)} is given twice. Remove one.")
        smallest = 256 + len(self.special_tokens)
        if self.vocab_size < smallest:
            raise TokvizError(
                f"A vocabulary of {self.vocab_size:,} has no room for the 256 bytes and the "
                f"special tokens. Ask for at least {smallest}."
            )


@dataclass(frozen=True)
class Learned:
    """One merge, as it is reported during a run."""

    id: int
    left: bytes
    right: bytes
    count: int
    bytes_per_token: float


def train(texts: Iterable[str], options: Options, report: Report = silent) -> Tokenizer:
    """Progress carries a list of the merges learned since the last report."""
    options.validate()
    pieces = _count_pieces(texts, _assemble([], options), report)
    trainer = Trainer(pieces.items())
    tokens = size = sum(len(piece) * count for piece, count in pieces.items())
    data = [bytes([byte]) for byte in range(256)]
    merges: list[tuple[int, int, int]] = []
    wanted = options.vocab_size - 256 - len(options.special_tokens)
    news: list[Learned] = []
    reported = monotonic()
    while len(merges) < wanted and (pair := trainer.best_pair()):
        new_id, count, (left, right) = len(data), trainer.counts[pair], pair
        tokens -= trainer.merge(pair, new_id)
        merges.append((left, right, new_id))
        data.append(data[left] + data[right])
        news.append(Learned(new_id, data[left], data[right], count, size / tokens))
        if monotonic() - reported > _REPORT_SECONDS:
            report(Progress("Learning merges", len(merges), wanted, news))
            news, reported = [], monotonic()
    report(Progress("Learning merges", len(merges), wanted, news))
    tokenizer = _assemble(merges, options)
    if len(merges) < wanted:
        return tokenizer.noting(
            f"The text ran out of pairs after {len(merges):,} merges, so the vocabulary has "
            f"{tokenizer.vocab_size:,} tokens and not {options.vocab_size:,}. More text gives more."
        )
    return tokenizer


def _count_pieces(texts: Iterable[str], untrained: Tokenizer, report: Report) -> Counter[bytes]:
    """Special tokens in the text are cut out, as they will be when it is encoded."""
    counts: Counter[str] = Counter()
    characters = 0
    for text in texts:
        if not characters or len(text) > 10_000:
            report(Progress("Reading the text"))
        counts.update(untrained.split(replace_surrogates(text)[0]).texts)
        characters += len(text)
    if not characters:
        raise TokvizError("There is no text to train on. Choose files or text that are not empty.")
    return Counter({byte_level.unspell(piece): count for piece, count in counts.items()})


def _assemble(merges: Sequence[tuple[int, int, int]], options: Options) -> Tokenizer:
    spellings = list(byte_level.ALPHABET)
    for left, right, _ in merges:
        spellings.append(spellings[left] + spellings[right])
    vocab = Vocabulary.numbered(spellings)
    if clash := next((token for token in options.special_tokens if token in vocab.ids), None):
        raise TokvizError(
            f"The special token {quoted(clash)} is how tokenizer.json spells an ordinary token. "
            "Use a spelling such as <|end|>."
        )
    tokenizer = Tokenizer(
        BPE(vocab, MergeList(np.array(merges, np.int64))),
        pre_tokenizers=bytes_split_by(chosen_pattern(options.split)),
        decoders=(decoders.ByteLevel(),),
        meta=Metadata(name="trained"),
    )
    numbered = enumerate(options.special_tokens, len(spellings))
    added = tuple(AddedToken(token_id, text, special=True) for token_id, text in numbered)
    return replace(tokenizer, added_tokens=added)
