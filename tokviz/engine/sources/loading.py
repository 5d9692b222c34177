"""From whatever names a tokenizer (a file, a folder, a preset, a Hub id) to the tokenizer."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import note_input, recording_inputs
from tokviz.engine.common.progress import Progress, Report, silent
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import CONFIG_NAMES, STANDARD_NAMES, TEMPLATE_FOLDER
from tokviz.engine.formats.read import detect, rank_files
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by, chosen_pattern
from tokviz.engine.sources import interpreters, locating, transformers_loader
from tokviz.engine.sources.locating import NotDownloaded as NotDownloaded
from tokviz.engine.sources.locating import Source
from tokviz.engine.sources.locating import exists as exists
from tokviz.engine.tokenizer.metadata import Loader
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_TEXT_SUFFIXES = (".txt", ".md", ".rst", ".tex", ".csv", ".tsv", ".log", ".py", ".js", ".c", ".rs")


def load(
    source: Source | None,
    pattern: str | None = None,
    report: Report = silent,
    *,
    download: bool = True,
    loader: Loader = "file",
    python: Source | None = None,
) -> Tokenizer:
    """Opens a tokenizer with either loader, and records the files that it came from.

    `pattern` replaces a split pattern that would have been guessed.

    `python` is the interpreter whose transformers loads the model, or else checks it later.
    """
    if loader not in get_args(Loader):
        raise TokvizError(f'loader must be "file" or "transformers", not {quoted(loader)}.')
    interpreter = None if python is None else interpreters.find(python)
    with recording_inputs() as read:
        location = locating.locate(source, report, download=download)
        if loader == "transformers":
            report(Progress("Asking transformers"))
            tokenizer = transformers_loader.load(location, interpreter, download=download)
        else:
            tokenizer = location.open()
        for path in _model_files(location.folder) if location.folder else ():
            note_input(path)
    tokenizer = tokenizer.with_metadata(python=interpreter, inputs=frozenset(read))
    return tokenizer if pattern is None else with_pattern(tokenizer, pattern)


def _model_files(folder: Path) -> list[Path]:
    """Lists the folder's tokenizer files, also those that only another loader reads."""
    paths = [folder / name for name in (*STANDARD_NAMES, *CONFIG_NAMES)]
    return [*filter(exists, paths), *folder.glob(f"{TEMPLATE_FOLDER}/*.jinja")]


def looks_like_text(path: Path) -> bool:
    """Tells whether a dropped file is meant as the text to encode, and not as a tokenizer."""
    named_as_vocabulary = "vocab" in path.name or "merges" in path.name
    return path.suffix.lower() in _TEXT_SUFFIXES and not named_as_vocabulary and path.is_file()


def with_pattern(tokenizer: Tokenizer, pattern: str) -> Tokenizer:
    if not detect.takes_pattern(tokenizer):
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
