"""The files of a model's folder that hold its vocabulary a second time, or belong to its class."""

import re
from contextlib import suppress
from pathlib import Path

from tokviz.engine.common.errors import TokvizError, Unsupported, reading
from tokviz.engine.files import model_files
from tokviz.engine.files.model_files import PROCESSOR_CONFIGS, STANDARD_NAMES
from tokviz.engine.formats.read import sentencepiece_model
from tokviz.engine.formats.write import byte_level_writers, sentencepiece_writer
from tokviz.engine.tokenizer.settings import config_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def folder_of(tokenizer: Tokenizer) -> Path | None:
    """Gives the model's folder that the tokenizer was read from, if it was."""
    path = tokenizer.meta.path
    return path.parent if path and path.name in STANDARD_NAMES else None


def read_files(folder: Path, names: list[str]) -> dict[str, bytes]:
    """Gives the content of each of these files that exists."""
    files = {}
    for path in (folder / name for name in names):
        if path.is_file():
            with reading(path):
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def class_files(tokenizer: Tokenizer, folder: Path) -> dict[str, bytes]:
    """Gives what a class reads besides the vocabulary: a processor's configs, and its own code."""
    classes = str(config_of(tokenizer).get("auto_map"))
    modules = [f"{name}.py" for name in re.findall(r"'(\w+)\.\w+'", classes)]
    return read_files(folder, [*PROCESSOR_CONFIGS, *modules])


def other_vocabularies(tokenizer: Tokenizer, base: Tokenizer) -> tuple[dict[str, bytes], list[str]]:
    """Gives the base's vocabulary files with the new tokens, and notes on those that cannot be."""
    folder, path = folder_of(base), base.meta.path
    sources = {}
    if folder:
        names = STANDARD_NAMES.intersection(model_files.entries(folder)) - {"tokenizer.json"}
        sources = read_files(folder, sorted(names))
    elif path and path.is_file() and base.meta.format == sentencepiece_model.FORMAT:
        sources = {"tokenizer.model": read_files(path.parent, [path.name])[path.name]}
    files, notes = {}, []
    for name, data in sources.items():
        try:
            files[name] = _up_to_date(name, data, base, tokenizer)
        except Unsupported as error:
            notes.append(
                f"{name} was left out, as it cannot hold {error.args[0]}. A program that reads "
                "only that file has to be given tokenizer.json."
            )
    return files, notes


def _up_to_date(name: str, data: bytes, base: Tokenizer, tokenizer: Tokenizer) -> bytes:
    if sentencepiece_model.is_model(data):
        return sentencepiece_writer.rewrite(data, base, tokenizer)
    # transformers prefers tekken.json to the other files, and it has no place for any edit.
    is_unchanged = tokenizer is base or (tokenizer.model is base.model and name != "tekken.json")
    if is_unchanged:
        return data
    writers = {
        "vocab.json": byte_level_writers.vocab_json,
        "merges.txt": byte_level_writers.merges_txt,
        "vocab.txt": _vocab_txt,
    }
    with suppress(KeyError, TokvizError):
        return writers[name](tokenizer)
    raise Unsupported("the edits")


def _vocab_txt(tokenizer: Tokenizer) -> bytes:
    spellings = tokenizer.model.vocab.spellings
    return "".join(f"{spellings[token_id]}\n" for token_id in range(len(spellings))).encode()
