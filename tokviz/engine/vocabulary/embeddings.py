"""Finds a model's embedding table in its safetensors files, and reads no other tensor."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.common.errors import Damaged, TokvizError, reading
from tokviz.engine.common.wording import first_few
from tokviz.engine.files.model_files import STANDARD_NAMES
from tokviz.engine.formats.schema.json_nodes import JsonNode, read_bytes, text_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Floats = NDArray[np.float64]

# What models call the module with a row for each token, on the way in and on the way out.
INPUT_MODULES = (
    *("embed_tokens", "wte", "word_embeddings", "word_embedding", "shared", "tok_embeddings"),
    *("embed_in", "token_embedding", "tokens_embed", "embeddings", "embedding", "embed"),
)
OUTPUT_MODULES = ("lm_head", "embed_out", "output_layer", "output", "head")
_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")
FLOAT_TYPES = ("F16", "BF16", "F32", "F64")
_ROWS_AT_A_TIME = 1024
_REMEDY = "Download the weights again; a clone without Git LFS holds only pointers to them."


@dataclass(frozen=True)
class WeightTable:
    file: Path
    name: str
    shape: tuple[int, ...]
    dtype: str
    modified: int  # so that results kept for a file that has changed are not used

    def __len__(self) -> int:
        return self.shape[0]

    def rows(self, ids: Sequence[int]) -> Floats:
        with open_weights(self.file) as file:
            tensor = file.get_slice(self.name)
            return np.concatenate([tensor[at : at + 1] for at in ids]).astype(np.float64)

    def blocks(self) -> Iterator[Floats]:
        """Yields all rows, a few at a time, as a large table takes gigabytes."""
        with open_weights(self.file) as file:
            tensor = file.get_slice(self.name)
            for start in range(0, len(self), _ROWS_AT_A_TIME):
                yield tensor[start : min(start + _ROWS_AT_A_TIME, len(self))].astype(np.float64)


@dataclass(frozen=True)
class Embeddings:
    table: WeightTable
    tied: bool  # the same table also scores the output


def weights_beside(tokenizer: Tokenizer) -> Path | None:
    """Returns the tokenizer's folder, if it is a model's and has safetensors files."""
    path = tokenizer.meta.path
    if path and path.name in STANDARD_NAMES and _visible(path.parent.glob("*.safetensors")):
        return path.parent
    return None


def input_table(tokenizer: Tokenizer, weights: Path) -> WeightTable:
    """Returns the table of token embeddings whose length is nearest to the tokenizer's."""
    files = files_by_tensor(weights)
    inputs = _tables(files, INPUT_MODULES)
    if not inputs:
        raise TokvizError(
            f"{weights} has no table of token embeddings under a name that tokviz knows, such as "
            "embed_tokens.weight. Choose the folder of the whole model, and not of an adapter."
        )
    return min(inputs, key=lambda each: abs(len(each) - tokenizer.highest_id))


def find_embeddings(tokenizer: Tokenizer, weights: Path) -> Embeddings:
    """Finds the input table, and whether it is tied.

    `weights` is a folder, a safetensors file, or the index of several.
    """
    table, files = input_table(tokenizer, weights), files_by_tensor(weights)
    _require_fit(tokenizer, table)
    stated = _stated_tying(table.file.parent)
    return Embeddings(table, _has_no_other_head(files, table) if stated is None else stated)


def files_by_tensor(weights: Path) -> dict[str, Path]:
    """Gives the file of each tensor, from the files that transformers would load."""
    with reading(weights):
        files = _visible(weights.iterdir()) if weights.is_dir() else [weights]
        weights.stat()
    if (whole := weights / "model.safetensors") in files:  # any index is from an earlier save
        files = [whole]
    present = [path for path in files if path.suffix == ".safetensors"]
    for index in (path for path in files[::-1] if path.name.endswith(".safetensors.index.json")):
        with reading(index):
            entries = JsonNode.parse(text_of(read_bytes(index)))["weight_map"].items()
            listed = {name: index.parent / Path(file.of(str)).name for name, file in entries}
        is_stale = bool(present) and set(listed.values()).isdisjoint(present)
        if not is_stale:
            return listed
    found: dict[str, Path] = {}
    for path in present:
        with open_weights(path) as file:
            found |= dict.fromkeys(file.keys(), path)
    if not found:
        raise TokvizError(_without_weights(weights, files))
    return found


def _visible(paths: Iterable[Path]) -> list[Path]:
    """Leaves out hidden files, such as the `._model.safetensors` that macOS adds to a copy."""
    return sorted(path for path in paths if not path.name.startswith("."))


def _without_weights(weights: Path, files: list[Path]) -> str:
    if pickles := [path.name for path in files if path.suffix in _PICKLES]:
        return (
            f"{weights} has only pickled weights ({first_few(pickles, 2)}), which can run code "
            "when they are opened, so tokviz leaves them shut. Get the model's safetensors files."
        )
    return (
        f"{weights} has no safetensors weights, and tokviz downloads none. Download the model, "
        "as with `hf download OWNER/NAME --local-dir FOLDER`, and choose that folder."
    )


def _tables(files: dict[str, Path], modules: tuple[str, ...]) -> list[WeightTable]:
    """Returns the matrices of modules with these names.

    Those of a layer have a number in their name.
    """
    tables = []
    for name, path in files.items():
        *owners, last = name.split(".")
        if (
            last == "weight"
            and owners
            and owners[-1] in modules
            and not any(map(str.isdigit, owners))
        ):
            with open_weights(path) as file:
                tensor = file.get_slice(name)
                facts = tuple(tensor.get_shape()), tensor.get_dtype(), path.stat().st_mtime_ns
            tables.append(WeightTable(path, name, *facts))
    return [table for table in tables if len(table.shape) == 2 and all(table.shape)]


def suits(tokenizer: Tokenizer, rows: int) -> bool:
    """Tells whether a table of this length can be the tokenizer's.

    Tables are often padded a little, and tokens that were added since have no row.
    """
    return 0.9 * len(tokenizer.model.vocab) <= rows <= 1.1 * (tokenizer.highest_id + 1) + 1024


def _require_fit(tokenizer: Tokenizer, table: WeightTable) -> None:
    size = tokenizer.highest_id + 1
    if not suits(tokenizer, len(table)):
        raise TokvizError(
            f"{table.name} in {table.file} has {len(table):,} rows, and {tokenizer.meta.name} has "
            f"{size:,} ids, so they do not belong together. Choose that model's own weights."
        )
    if table.dtype not in FLOAT_TYPES:
        raise TokvizError(
            f"{table.name} in {table.file} is quantized ({table.dtype}), which hides the small "
            "differences that matter here. Choose the unquantized model."
        )


def _stated_tying(folder: Path) -> bool | None:
    if not (path := folder / "config.json").is_file():
        return None
    with reading(path):
        config = JsonNode.parse(text_of(read_bytes(path)))
        stated = (each["tie_word_embeddings"].value for each in (config, config["text_config"]))
        return next((each for each in stated if isinstance(each, bool)), None)


def _has_no_other_head(files: dict[str, Path], table: WeightTable) -> bool:
    """Tells whether any output table is just a copy, as some files hold a tied table twice."""
    heads = [each for each in _tables(files, OUTPUT_MODULES) if each.shape == table.shape]
    sample = (0, len(table) // 2)
    return all(
        head.dtype == table.dtype and np.array_equal(head.rows(sample), table.rows(sample))
        for head in heads
    )


@contextmanager
def open_weights(path: Path) -> Iterator[Any]:
    import ml_dtypes  # noqa: F401 - it teaches numpy bfloat16
    from safetensors import SafetensorError, safe_open

    with reading(path, _REMEDY):
        path.stat()
        try:
            with safe_open(path, "numpy") as file:
                yield file
        except SafetensorError as error:
            raise Damaged(f"it is not a whole safetensors file ({error})") from None
