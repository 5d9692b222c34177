"""From whatever names a tokenizer (a file, a folder, a preset, a Hub id) to the tokenizer."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tokviz.engine.errors import TokvizError, reading
from tokviz.engine.formats import configs, rank_files, roles
from tokviz.engine.formats.configs import Configs
from tokviz.engine.formats.detect import NotATokenizer, read_file
from tokviz.engine.metadata import Metadata
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by, chosen_pattern
from tokviz.engine.progress import Report, silent
from tokviz.engine.resources import resource
from tokviz.engine.sources import hub, presets
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted

Source = str | os.PathLike[str]

STANDARD_NAMES = {name for group in hub.VOCABULARY_FILES for name in group}
_HASHED_BYTES = 2**26
_TEXT_SUFFIXES = (".txt", ".md", ".rst", ".tex", ".csv", ".tsv", ".log", ".py", ".js", ".c", ".rs")
_SUFFIXES = (".gguf", ".tiktoken", ".model", ".json", ".txt", ".bpe")


class NotDownloaded(TokvizError):
    def __str__(self) -> str:
        return f"{self.args[0]} is not on this computer, and was not downloaded."


def exists(source: Source) -> bool:
    """pathlib raises for names that are too long, and for the homes of unknown users."""
    return os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111


def load(
    source: Source | None,
    pattern: str | None = None,
    report: Report = silent,
    *,
    download: bool = True,
) -> Tokenizer:
    """`pattern` replaces a split pattern that would have been guessed."""
    source = "starter" if source is None else source
    if exists(source):
        path = Path(source).expanduser().absolute()
        tokenizer = _open_path(path).with_metadata(source=str(path))
    else:
        tokenizer = _find(source, report, download).with_metadata(source=source)
    if pattern is not None:
        return with_pattern(tokenizer, pattern)
    return tokenizer


def checksum(path: Path) -> str:

    with reading(path), path.open("rb") as file:
        return hashlib.sha256(file.read(_HASHED_BYTES)).hexdigest()


def looks_like_text(path: Path) -> bool:
    """For a dropped file, which could be meant as a tokenizer or as the text to encode."""
    named_as_vocabulary = "vocab" in path.name or "merges" in path.name
    return path.suffix.lower() in _TEXT_SUFFIXES and not named_as_vocabulary and path.is_file()


def with_pattern(tokenizer: Tokenizer, pattern: str) -> Tokenizer:
    if not tokenizer.meta.guessed_split:
        raise TokvizError(
            f"{tokenizer.meta.name} has a split pattern of its own. Open it without choosing one."
        )
    drops = tokenizer.meta.format == rank_files.FORMAT
    stages = bytes_split_by(chosen_pattern(pattern), drop_unmatched=drops)
    return replace(
        tokenizer,
        pre_tokenizers=stages,
        meta=replace(tokenizer.meta, guessed_split=None, pattern=pattern),
    )


def _find(source: Source, report: Report, download: bool) -> Tokenizer:
    name = os.fspath(source)
    if isinstance(source, str):
        if name == "starter":
            return _open_path(resource("starter")).named(name)
        if name in presets.OPENAI:
            path = presets.fetch_ranks(name, report) if download else presets.cached_ranks(name)
            if path is None:
                raise NotDownloaded(name)
            return _open_file(path, beside=False)
        repository = hub.parse_id(name)
        if repository and not name.endswith(_SUFFIXES):
            repo_id, revision = repository
            full_id = presets.HUB.get(repo_id, repo_id)
            folder = (
                hub.fetch(full_id, revision, report) if download else hub.cached(full_id, revision)
            )
            if folder is None:
                raise NotDownloaded(name)
            label = repo_id.rpartition("/")[2]
            return _open_path(folder).named(f"{label}@{revision}" if revision else label)
    raise TokvizError(
        f"There is no file or folder {quoted(name, 300)}. Check the path, or give a Hub id such "
        "as openai-community/gpt2."
    )


def _open_path(path: Path) -> Tokenizer:
    """Configs belong to a folder's tokenizer, and not to any file that was saved beside them."""
    if path.is_dir():
        return _open_folder(path)
    if path.name in configs.FILE_NAMES:
        with suppress(NotATokenizer):
            return _open_folder(path.parent)
    return _open_file(path, beside=path.name in STANDARD_NAMES)


def _open_folder(folder: Path) -> Tokenizer:
    for name, *_ in hub.VOCABULARY_FILES:
        if (folder / name).is_file():
            return _open_file(folder / name, beside=True)
    with reading(folder):
        files = [path for path in sorted(folder.iterdir()) if path.name not in configs.FILE_NAMES]
    for suffix in _SUFFIXES:
        found = [path for path in files if path.suffix == suffix and path.is_file()]
        if len(found) > 1:
            names = ", ".join(path.name for path in found[:4])
            raise NotATokenizer(
                folder, f"it holds several candidates ({names})", "Open one of them."
            )
        if found:
            return _open_file(found[0], beside=True)
    raise NotATokenizer(folder, "the folder holds no tokenizer file")


def _open_file(path: Path, *, beside: bool) -> Tokenizer:
    neighbours = Configs.read(path.parent) if beside else Configs(path.parent, {})
    tokenizer = read_file(path, neighbours)
    declared = bool(tokenizer.meta.roles or neighbours.role_tokens())
    if beside:
        tokenizer = neighbours.apply(tokenizer)
    name = tokenizer.meta.name
    if name == Metadata.name:
        name = path.parent.resolve().name if path.name in STANDARD_NAMES else path.stem
    path = tokenizer.meta.path or path
    return roles.guess(
        tokenizer.with_metadata(name=name or path.name, path=path, sha256=checksum(path)),
        declared=declared,
    )
