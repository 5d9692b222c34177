"""Quick looks at the start of a file or folder, for choosing what to do with it."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus import fields
from tokviz.engine.corpus.corpus import ROWS_SAMPLED, Corpus
from tokviz.engine.corpus.data_files import open_data
from tokviz.engine.corpus.folders import files_in, holds_records
from tokviz.engine.corpus.tables.base import sound_rows
from tokviz.engine.files.output_kinds import COMPRESSED_SUFFIXES

_FILES_SAMPLED = 8
_DATA_SUFFIXES = {".jsonl", ".ndjson", ".parquet", ".arrow", *COMPRESSED_SUFFIXES, ".npy"}
_OF_A_MODEL = re.compile(
    r"(tokenizer|vocab|merges|tekken|encoder|config)[^.]*\.(json|txt|bpe)$"
    r"|\.(model|tiktoken|gguf|safetensors)$|^(tokenizer|snapshots)$"
)


def field_names(corpus: Corpus) -> list[str]:
    """Lists the text fields of the corpus's first few files."""
    paths = (each for each in corpus.sources if isinstance(each, Path))
    files = (file for path in paths for file in (files_in(path) if path.is_dir() else [path]))
    found: dict[str, list[str]] = {}
    for path in islice(files, _FILES_SAMPLED):
        with suppress(TokvizError), open_data(path, corpus.encoding, corpus.columns) as file:
            rows = islice(sound_rows(file.table), ROWS_SAMPLED) if file.table else ()
            found |= fields.text_fields([row.fields for row in rows if row.fields])
    return list(found)


def is_data(path: Path) -> bool:
    """Tells whether a dropped file or folder is a corpus or a data set, and so no tokenizer.

    A file that is named or packed as data counts even if it is damaged, so that the error comes
    from the reader of data.
    """
    try:
        if path.is_dir():
            names = [each.name for each in path.iterdir()]
            return bool(names) and not any(map(_OF_A_MODEL.search, names))
        if not path.is_file() or _OF_A_MODEL.search(path.name):  # parsing these would take long
            return False
    except OSError:
        return False
    is_shard = path.suffix.lower() == ".bin" and "model" not in path.name
    if is_shard or _DATA_SUFFIXES & {each.lower() for each in path.suffixes}:
        return True
    with suppress(TokvizError), open_data(path) as file:
        if file.compression:
            return True
    return holds_records(path)
