"""Reads a corpus as sources with names, such as one for each language."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import silent
from tokviz.engine.common.wording import quoted
from tokviz.engine.corpus.sources import Corpus, NamedSource, SourceFile, SourceWalk

MOST_SOURCES = 300  # each takes time in every step of training


@dataclass
class ListedSource:
    name: str
    size: int = 0  # of its files
    paths: list[Path] = field(default_factory=list)  # that have this name


def listed_sources(corpus: Corpus) -> list[ListedSource]:
    """Lists the sources, and reads no text. A stream of texts has none."""
    if not isinstance(corpus.sources, Sequence):
        return []
    if named := [each.name for each in corpus.sources if isinstance(each, NamedSource)]:
        return list(map(ListedSource, named))
    walk, sources = SourceWalk(replace(corpus, by_source=True), silent), dict[str, ListedSource]()
    for each in walk.sources():
        name = walk.name_of(each)
        source = sources.setdefault(name, ListedSource(name))
        if isinstance(each, SourceFile):
            source.size += each.size
            if (path := walk.source_path(each)) not in source.paths:
                source.paths.append(path)
    return list(sources.values())


def pooled_unless_few(corpus: Corpus) -> Corpus:
    """Stops a corpus from being read by source, if it has only one or too many."""
    is_few = corpus.by_source and 1 < len(listed_sources(corpus)) <= MOST_SOURCES
    return replace(corpus, by_source=is_few)


def distinct_source_names(corpus: Corpus) -> list[str]:
    """Names the sources, and refuses two with one name, or too many."""
    sources = listed_sources(corpus)
    for each in sources:
        if len(each.paths) > 1:
            raise TokvizError(
                f"{each.paths[0]} and {each.paths[1]} would both be the source "
                f"{quoted(each.name)}. Rename one, or put both into a folder of that name."
            )
    if len(sources) > MOST_SOURCES:
        raise TokvizError(
            f"There are {len(sources):,} sources, and the limit is {MOST_SOURCES}. Put the files "
            "of each source into a folder of its own."
        )
    return [each.name for each in sources]


def repeatable(corpus: Corpus) -> Corpus:
    """Makes a corpus fit to be read twice: texts that Python streams are kept in memory."""
    sources = [
        NamedSource(each.name, list(each.parts)) if isinstance(each, NamedSource) else each
        for each in corpus.sources
    ]
    for path in sources:
        if isinstance(path, Path) and path.exists() and not (path.is_file() or path.is_dir()):
            raise TokvizError(f"{path} must be read twice, and it is a pipe. Save it as a file.")
    return replace(corpus, sources=sources)
