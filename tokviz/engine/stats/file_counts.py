"""The number of tokens in each file of a corpus."""

from collections import Counter, deque
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from tokviz.engine.common.progress import Report, silent
from tokviz.engine.common.wording import counted
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.encoding.batches import CorpusBatch
from tokviz.engine.encoding.corpus_scan import scan_corpus
from tokviz.engine.encoding.plain_split import SplitBatch
from tokviz.engine.tokenizer.tokenizer import Tokenizer


class FileCounts(NamedTuple):
    tokens: dict[str, int]  # by path
    notes: list[str]


@dataclass
class _Sums:
    tokens: Counter[str] = field(default_factory=Counter)  # by name
    unknown: int = 0

    def update(self, other: "_Sums") -> None:
        self.tokens.update(other.tokens)
        self.unknown += other.unknown


def count_tokens(tokenizer: Tokenizer, corpus: Corpus, report: Report = silent) -> FileCounts:
    """Counts each text's tokens as if it were encoded whole, with no special tokens added."""
    run = scan_corpus(tokenizer, corpus, partial(_count, tokenizer.model.unk_id), _Sums(), report)
    deque(run, maxlen=0)
    tokens = {str(run.reader.files.get(name, name)): n for name, n in run.sum.tokens.items()}
    notes = list(run.reader.notes)
    if run.sum.unknown:
        unknown = counted(run.sum.unknown, "unknown token")
        notes.append(f"The count includes {unknown}. One of them can stand for much lost text.")
    return FileCounts(tokens, notes)


def _count(unk_id: int | None, batch: CorpusBatch, split: SplitBatch) -> _Sums:
    sums, (ids, edges) = _Sums(), split.ids()
    for name, own in batch.files:
        sums.tokens[name] += int(edges[own.stop] - edges[own.start])
    if unk_id is not None:
        sums.unknown = int(np.count_nonzero(ids == unk_id))
    return sums
