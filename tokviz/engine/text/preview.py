"""Quick looks at the start of a file or folder, for choosing what to do with it."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from tokviz.engine.errors import TokvizError
from tokviz.engine.text import fields
from tokviz.engine.text.corpus import ROWS_SAMPLED, Corpus
from tokviz.engine.text.data_files import open_data
from tokviz.engine.text.folders import files_in, holds_records
from tokviz.engine.text.tables.base import sound_rows

_FILES_SAMPLED = 8
_TOKENIZER_WORDS = ("tokenizer", "vocab", "merges", "tekken", ".model", ".tiktoken", ".gguf")


def field_names(corpus: Corpus) -> list[str]:
    """The text fields of its first few files."""
    paths = (each for each in corpus.sources if isinstance(each, Path))
    files = (file for path in paths for file in (files_in(path) if path.is_dir() else [path]))
    found: dict[str, list[str]] = {}
    for path in islice(files, _FILES_SAMPLED):
        with suppress(TokvizError), open_data(path, corpus.encoding, corpus.field) as file:
            rows = islice(sound_rows(file.table), ROWS_SAMPLED) if file.table else ()
            found |= fields.text_fields([row.fields for row in rows if row.fields])
    return list(found)


def is_data(path: Path) -> bool:
    """Whether a dropped file or folder is a corpus or a data set, and so no tokenizer."""
    if path.is_dir():
        files = files_in(path)
        is_model = any(word in file.name for file in files for word in _TOKENIZER_WORDS)
        return bool(files) and not is_model and not (path / "config.json").exists()
    with suppress(TokvizError), open_data(path) as file:
        if file.compression and not file.head.lstrip().startswith("{"):
            return True
    return holds_records(path)
