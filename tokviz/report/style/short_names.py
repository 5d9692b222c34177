"""Tells namesakes apart by as little of their paths as it takes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix
from pathlib import Path, PurePath

Parts = tuple[str, ...]


def _shortest_endings(paths: Sequence[Parts]) -> list[Parts]:
    """Returns the shortest ending that tells each path apart: b/c and d/c for a/b/c and a/d/c."""
    distinct = set(paths)
    uses = Counter(path[start:] for path in distinct for start in range(len(path)))
    return [
        next((path[-n:] for n in range(1, len(path)) if uses[path[-n:]] == 1), path)
        for path in paths
    ]


def file_names(files: Iterable[str]) -> dict[str, str]:
    """Returns a name for each file of a corpus. Only those of namesakes are shortened."""
    paths = {file: PurePath(file).parts or (file,) for file in files}
    uses = Counter(parts[-1] for parts in paths.values())
    endings = _shortest_endings(list(paths.values()))
    return {
        file: "/".join(ending) if uses[parts[-1]] > 1 else file
        for (file, parts), ending in zip(paths.items(), endings, strict=True)
    }


def tokenizer_names(names: Sequence[str], sources: Sequence[str]) -> list[str]:
    """Tells namesakes apart by their sources.

    Two called "final", from runs/a/final and runs/b/final, become a/final and b/final.
    """
    places_by_name = defaultdict(list)
    for place, name in enumerate(names):
        places_by_name[name].append(place)
    result = list(names)
    for name, places in places_by_name.items():
        marks = _differences([_parts(sources[place]) for place in places])
        for place, mark in zip(places, marks, strict=True):
            result[place] = "/".join(mark if mark and name in mark[-1] else (*mark, name))
    return numbered(result)


def numbered(names: Sequence[str]) -> list[str]:
    """Gives the second of two equal names a number, as the window does."""
    seen, result = Counter[str](), []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def _parts(source: str) -> Parts:
    path = Path(source)
    if not path.exists():  # a preset, or a model on the Hub
        return path.parts
    path = path.resolve()
    return (path.parent if path.name == "tokenizer.json" else path).parts


def _differences(paths: Sequence[Parts]) -> list[Parts]:
    """Returns the last parts in which the paths differ."""
    shared = len(commonprefix([path[::-1] for path in paths]))  # noqa: RUF071 - whole parts
    return _shortest_endings([path[: len(path) - shared] for path in paths])
