"""The number of tokens in each file of a corpus."""

from collections import Counter, deque
from typing import NamedTuple

from tokviz.engine.arrays import IntArray
from tokviz.engine.compression.batches import Batch
from tokviz.engine.compression.corpus_pass import CorpusPass
from tokviz.engine.progress import Report, silent
from tokviz.engine.text.corpus import Corpus
from tokviz.engine.tokenizer import Tokenizer


class FileCounts(NamedTuple):
    tokens: dict[str, int]  # by path
    notes: list[str]
    counted_by: str


def count_tokens(tokenizer: Tokenizer, corpus: Corpus, report: Report = silent) -> FileCounts:
    """Each text counts as if encoded whole, with no special tokens added."""
    run = CorpusPass(tokenizer, corpus, _count, Counter[str], report)
    deque(run.steps(), maxlen=0)
    tokens = {str(run.reader.files.get(name, name)): count for name, count in run.sum.items()}
    return FileCounts(tokens, run.reader.notes, run.counted_by)


def _count(batch: Batch, ids: list[IntArray]) -> Counter[str]:
    counts = Counter[str]()
    for name, own in batch.files:
        counts[name] += sum(map(len, ids[own]))
    return counts
