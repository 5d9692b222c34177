"""Measuring tokenizers on a corpus, and finding where two differ."""

from collections.abc import Iterable
from dataclasses import dataclass

from tokviz.api.arguments import Sources, Texts, corpus_of, warn, whole_numbers
from tokviz.api.tokenizer import Tokenizer, inner_of
from tokviz.engine.compare.chat_differences import ChatDifference, chat_difference
from tokviz.engine.compare.difference_kinds import Difference
from tokviz.engine.compare.difference_search import search_difference
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.named_sources import repeatable
from tokviz.engine.stats.measuring import measure
from tokviz.engine.stats.metrics import Figures
from tokviz.report.stats_rows import at_sizes, rows_of


def stats(
    tokenizers: Tokenizer | Iterable[Tokenizer],
    corpus: Texts | Sources,
    *,
    sizes: Iterable[int] = (),
    by_line: bool = False,
    relative_to: str | None = None,
    field: str | None = None,
    encoding: str | None = None,
    raw: bool = False,
    gitignore: bool = False,
) -> list[Figures]:
    """Measures how well tokenizers compress a corpus.

    Args:
        tokenizers: One tokenizer or several.
        corpus: Texts and paths, or a dict of them by name. A `str` is text.
        sizes: Measures each BPE vocabulary as if it were cut to these sizes.
        by_line: Encodes each line by itself, without its line end.
        relative_to: The file or source that `relative_tokens` are counted against.
        field, encoding, raw, gitignore: How files are read, as for `tokviz.train`.

    Returns:
        The rows of `tokviz stats --json`: a dict for each tokenizer and each file or source.

    >>> rows = tokviz.stats([tokviz.load()], {"short": ["the"], "long": ["the cat"]})
    >>> [(row["corpus"], row["bytes"]) for row in rows]
    [('short', 3), ('long', 7)]
    """
    given = tokenizers if isinstance(tokenizers, Iterable) else [tokenizers]
    variants, notes = at_sizes(list(map(inner_of, given)), whole_numbers(sizes))
    texts = corpus_of(corpus, Corpus((), field, encoding, raw, gitignore))
    measures, reading_notes = measure(
        variants, repeatable(texts) if variants[1:] else texts, by_line
    )
    warn(notes + reading_notes)
    return [row for each in measures for row in rows_of(each, relative_to)]


@dataclass(frozen=True)
class Diff:
    """What `tokviz.diff` found.

    Attributes:
        same: Whether all the texts that were tried, and the chats, got the same ids.
        example: The shortest text on which the ids differ, or None.
        differences: One for each kind of text, with its `example`, the `stage` that causes it, and
            both tokenizers' `ids`.
        chat: A chat that the templates write differently, with both `texts`, or None.

    >>> tok = tokviz.load()
    >>> tokviz.diff(tok, tok.with_tokens(["zq"])).example
    'zq'
    """

    same: bool
    example: str | None
    differences: list[Difference]
    chat: ChatDifference | None


def diff(
    a: Tokenizer,
    b: Tokenizer,
    corpus: Texts | None = None,
    *,
    field: str | None = None,
    encoding: str | None = None,
    raw: bool = False,
    gitignore: bool = False,
) -> Diff:
    """Searches for the kinds of text on which two tokenizers give different ids.

    Args:
        a, b: The two tokenizers.
        corpus: More text to try. A `str` is text, and a `Path` is a file or folder.
        field, encoding, raw, gitignore: How files are read, as for `tokviz.train`.

    Returns:
        A `Diff`, with the verdict of `tokviz diff`.

    >>> tokviz.diff(tokviz.load(), tokviz.load()).same
    True
    """
    first, second = inner_of(a), inner_of(b)
    reading = Corpus((), field, encoding, raw, gitignore)
    found = search_difference(first, second, corpus_of(() if corpus is None else corpus, reading))
    warn(found.notes)
    chat, shortest = chat_difference(first, second), found.shortest
    example = shortest.example if shortest else None
    return Diff(not (found.differences or chat), example, list(found.differences), chat)
