"""The kinds of file that tokviz writes: what each may be called, and how one is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

PAGE_MARK = '<meta name="generator" content="tokviz">'  # in the head of each page

_DATA = (".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".arrow")
COMPRESSED_SUFFIXES = (".gz", ".zst", ".xz", ".bz2")  # which tokviz can unpack
_PROMISES = {
    "JSON": (".json",),
    "rows of data": _DATA,
    "arrays": (".npz", ".npy"),
    "a model's weights": (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".onnx", ".h5"),
    "a GGUF model": (".gguf",),
    "a SentencePiece model": (".model", ".spm"),
    "a tiktoken rank file": (".tiktoken",),
    "a chat template": (".jinja",),
    "a web page": (".html", ".htm"),
    "a PNG picture": (".png",),
    "an SVG picture": (".svg",),
    "a PDF": (".pdf",),
    "another kind of picture": (".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff", ".bmp"),
    "a document": (".md", ".tex", ".docx", ".xlsx", ".ipynb"),
    "a program or its settings": (".py", ".yaml", ".yml", ".toml"),
    "a compressed file": (*COMPRESSED_SUFFIXES, ".zip", ".tar"),
    "a workspace": (".tokviz",),
    "a lesson": (".lesson",),
}
PROMISED_BY = {suffix: noun for noun, suffixes in _PROMISES.items() for suffix in suffixes}

_HEAD_BYTES, _PICTURE_BYTES = 2**12, 2**25


@dataclass(frozen=True)
class OutputKind:
    noun: str
    suffixes: tuple[str, ...]  # the first is the usual one
    # Whether an existing file is of this kind, and so may be replaced unasked. Data never may.
    recognises: Callable[[Path], bool] | None = None


def _begins_with(pattern: str, length: int, path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(pattern.encode("latin-1"), file.read(length), re.DOTALL))


def _beginning_with(pattern: str, length: int = _HEAD_BYTES) -> Callable[[Path], bool]:
    return partial(_begins_with, pattern, length)


# A PDF of several pages is a document.
_is_one_page = _beginning_with(r"%PDF.*?/Type\s*/Pages\b[^>]*/Count 1\b", _PICTURE_BYTES)
# CSV has no room for a mark, so tokviz knows its tables by their headings.
_HEADINGS = "|".join(
    (
        r"(Tokenizer|Text),Vocabulary size \(tokens\),",
        r'Tokenizer,"?(Length of the token|Rank \(1|Place in )',
        r'Tokenizer,"?(Bytes per token \(higher|Tokens relative to)',
        r'Kind,"Place, from the lowest score"',
        r"tokenizer,corpus,vocab_size,bytes,tokens,",
        r"Language,[^\n]*\nGini,",
        r"id,token,uses,gain,damaged,changed",
    )
)

PAGE = OutputKind("a web page", (".html", ".htm"), _beginning_with(f"<!DOCTYPE.*{PAGE_MARK}"))
PNG = OutputKind("a PNG picture", (".png",), _beginning_with("\x89PNG\r\n"))
CSV_TABLE = OutputKind("a table in CSV", (".csv",), _beginning_with(_HEADINGS))
JSON_REPORT = OutputKind(
    "a report in JSON", (".json",), _beginning_with(r'\{"rows": \d+, "tokens": \d+, "trained"')
)
WORKSPACE = OutputKind(
    "a workspace", (".tokviz",), _beginning_with(r'\W*\{\s*"format":\s*"tokviz workspace"')
)
ID_MAP = OutputKind("a map of ids", (".json",), _beginning_with(r"\[\[[\d,\[\]]*"))
ROWS = OutputKind("rows of data", (*_DATA, ".json"))
BATCH = OutputKind("a batch", (".npz", ".json"))

# For outputs whose format the user chooses by the suffix.
BY_FORMAT = {
    "html": PAGE,
    "png": PNG,
    "svg": OutputKind("an SVG picture", (".svg",), _beginning_with(r"\W*<(\?xml.*<)?svg\b")),
    "pdf": OutputKind("a PDF", (".pdf",), _is_one_page),
    "csv": CSV_TABLE,
    "md": OutputKind("a table in Markdown", (".md",)),
    "tex": OutputKind("a table in LaTeX", (".tex",)),
    "npz": BATCH,
    "json": BATCH,
}
