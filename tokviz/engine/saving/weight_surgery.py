"""Rebuilds a model's weights for a tokenizer's new ids.

Only the tensors with an entry for each token change: the input table, an untied output table and
an output bias. With the map [[2], [0, 1]], the new table is row 2, bit for bit, and then the mean
of rows 0 and 1.
"""

import json
from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing import renumbering
from tokviz.engine.editing.id_map import IdMap
from tokviz.engine.files import model_files
from tokviz.engine.files.atomic import Content
from tokviz.engine.files.model_files import MODEL_CONFIG, MODEL_CONFIGS, PROCESSOR_CONFIGS
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.write.folder_configs import text_config
from tokviz.engine.saving import weight_files
from tokviz.engine.saving.ancestry import Ancestry
from tokviz.engine.saving.side_files import read_files
from tokviz.engine.saving.weight_files import NewTensor, Tensor
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.metadata import GUESS
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary import embeddings

_INDEX = "model.safetensors.index.json"
_TOKEN_MODULES = {
    *embeddings.INPUT_MODULES,
    *embeddings.OUTPUT_MODULES,
    *("decoder", "predictions", "proj_out", "vocab_projector", "embed_tokens_per_layer"),
}
_QUANTIZED_PARTS = ("qweight", "scales", "absmax", "weight_scale", "weight_scale_inv", "SCB")
_ROWS_AT_A_TIME = 1024


class Weights:
    """A model's safetensors files, with the tokenizer whose ids they have, if that is there."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path if path.is_dir() else path.parent
        paths = dict.fromkeys(embeddings.files_by_tensor(path).values())
        self._files = {each: weight_files.read_header(each) for each in sorted(paths)}
        self._tensors = [tensor for tensors, _ in self._files.values() for tensor in tensors]
        found = Configs.read(self.folder).files
        self._configs = {name: found[name].value for name in MODEL_CONFIGS if name in found}
        self._refuse_quantized()
        self.owner: Tokenizer | None = None
        if model_files.STANDARD_NAMES.intersection(model_files.entries(self.folder)):
            self.owner = loading.load(self.folder, download=False)

    def _refuse_quantized(self) -> None:
        config = self._configs.get(MODEL_CONFIG, {})
        stated = any(each.get("quantization_config") for each in (config, text_config(config)))
        if stated or config.get("quantization") or any(map(_is_quantized, self._tensors)):
            raise TokvizError(
                f"Cannot rebuild the weights of {self.path}: they are quantized. Give the "
                "unquantized model, and quantize the result."
            )

    def surgery(self, tokenizer: Tokenizer, base: Tokenizer, ancestry: Ancestry) -> "Surgery":
        """Plans the new tensors, or refuses weights that it cannot rebuild rightly."""
        id_map = ancestry.id_map or [[i] for i in range(tokenizer.highest_id + 1)]
        old = self.owner or base
        rows = len(embeddings.input_table(old, self.path))
        leads_past = ancestry.sha256 != old.meta.sha256  # to a tokenizer that is not at hand
        in_range = all(i < rows for ids in id_map for i in ids)
        if not (in_range if leads_past else embeddings.suits(old, rows)):
            raise TokvizError(
                f"The embeddings in {self.path} have {rows:,} rows, which do not fit the ids of "
                f"{ancestry.name}. Give the folder of that model's own weights."
            )
        sizes = {rows, self.owner.highest_id + 1} if self.owner else {rows}
        for tensor in self._tensors:
            if sizes.intersection(tensor.shape) and _token_axis(tensor, rows) is None:
                raise TokvizError(
                    f"Cannot rebuild the weights of {self.path}: {tensor.name} has the shape "
                    f"{tensor.shape}, with the vocabulary's size, and tokviz does not know whether "
                    "its entries belong to tokens. Save without the weights, and resize the model "
                    f"by {model_files.ID_MAP_FILE}."
                )
        kept = old.highest_id + 1
        unmoved = all(ids in ([i], []) for i, ids in enumerate(id_map[:kept]))
        if unmoved and len(id_map) >= kept and not leads_past:  # new tokens fill the padding first
            id_map = [ids or [i] for i, ids in enumerate(id_map)]
            id_map += [[i] for i in range(len(id_map), rows)]
        return Surgery(self._files, self._configs, rows, id_map, self.folder)


class Surgery:
    """The files and configs of a model whose token rows follow a map of ids."""

    def __init__(
        self,
        files: dict[Path, tuple[list[Tensor], dict[str, str] | None]],
        configs: dict[str, Any],
        rows: int,
        id_map: IdMap,
        folder: Path,
    ) -> None:
        self._files, self._configs, self._rows, self._folder = files, configs, rows, folder
        self._sources = [[i for i in ids if i < rows] for ids in id_map]
        self.new_rows = sum(len(ids) != 1 for ids in self._sources)

    def with_configs(self, tokenizer: Tokenizer) -> Tokenizer:
        """Gives the tokenizer the weights' own configs, with its ids and the new size in them."""
        new_ids = {
            ids[0]: i for i, ids in reversed(list(enumerate(self._sources))) if len(ids) == 1
        }
        configs = dict(tokenizer.meta.configs)
        for name, document in self._configs.items():
            moved = renumbering.with_new_ids(document, new_ids)
            moved = renumbering.with_ids_of(moved, configs.get(name) or _role_ids(tokenizer, moved))
            if name == MODEL_CONFIG:
                renumbering.set_vocab_size(moved, len(self._sources), self._rows)
            configs[name] = moved
        if configs == tokenizer.meta.configs:
            return tokenizer
        return tokenizer.with_metadata(configs=configs)

    def files(self) -> dict[str, Content]:
        """Gives the content of each file. It is read from the old ones as it is written."""
        count = len(self._files)
        files: dict[str, Content] = {**read_files(self._folder, list(PROCESSOR_CONFIGS))}
        written: dict[str, list[NewTensor]] = {}
        for number, (tensors, metadata) in enumerate(self._files.values(), 1):
            name = f"model-{number:05}-of-{count:05}.safetensors"
            name = name if count > 1 else "model.safetensors"
            written[name] = list(map(self._new_tensor, tensors))
            files[name] = weight_files.file_content(written[name], metadata)
        if count > 1:
            files[_INDEX] = _index(written)
        return files

    @property
    def notes(self) -> list[str]:
        if not self.new_rows:
            return []
        return [
            f"Each new token's row is the mean of its pieces' rows ({self.new_rows:,} in all). "
            "The model needs further training before it can use them well."
        ]

    def _new_tensor(self, tensor: Tensor) -> NewTensor:
        if (axis := _token_axis(tensor, self._rows)) is None:
            return NewTensor(tensor, tensor.shape, tensor.blocks)
        shape = (*tensor.shape[:axis], len(self._sources), *tensor.shape[axis + 1 :])
        return NewTensor(tensor, shape, partial(self._rebuilt_rows, tensor))

    def _rebuilt_rows(self, tensor: Tensor) -> Iterator[bytes]:
        shape = (self._rows, prod(tensor.shape) // self._rows)
        old = np.memmap(tensor.file, _numpy_type(tensor.dtype), "r", tensor.start, shape)
        for start in range(0, len(self._sources), _ROWS_AT_A_TIME):
            sources = self._sources[start : start + _ROWS_AT_A_TIME]
            block = old[[ids[0] if ids else 0 for ids in sources]]
            for at, ids in enumerate(sources):
                if len(ids) != 1:  # an id with no pieces starts from a sample of all rows
                    pieces = old[ids] if ids else old[:: max(self._rows // _ROWS_AT_A_TIME, 1)]
                    block[at] = pieces.astype(np.float64).mean(axis=0)
            yield block.tobytes()


def _token_axis(tensor: Tensor, rows: int) -> int | None:
    """Gives the axis with an entry for each token, if the tensor is a known table or bias."""
    *owners, last = tensor.name.split(".")
    if last == "final_logits_bias":  # BART's
        return 1 if tensor.shape == (1, rows) else None
    is_in_a_layer = any(map(str.isdigit, owners))
    is_known = bool(owners) and owners[-1] in _TOKEN_MODULES and last in ("weight", "bias")
    has_rows = tensor.shape[:1] == (rows,) and tensor.dtype in embeddings.FLOAT_TYPES
    return 0 if is_known and has_rows and not is_in_a_layer else None


def _is_quantized(tensor: Tensor) -> bool:
    last = tensor.name.rpartition(".")[2]
    is_packed = last == "weight" and tensor.dtype not in embeddings.FLOAT_TYPES
    return is_packed or last in _QUANTIZED_PARTS


def _numpy_type(name: str) -> Any:
    import ml_dtypes

    return {"F16": "<f2", "BF16": ml_dtypes.bfloat16, "F32": "<f4", "F64": "<f8"}[name]


def _role_ids(tokenizer: Tokenizer, config: dict[str, Any]) -> dict[str, Any]:
    """Gives a config's id keys for the tokenizer's roles. A list of ends keeps its others."""
    ids: dict[str, Any] = {}
    for name, role in tokenizer.meta.roles.items():
        key = f"{name}_token_id"
        listed = text_config(config).get(key, config.get(key))
        if role.source != GUESS and listed is not None:
            ids[key] = list(dict.fromkeys([*listed, role.id])) if type(listed) is list else role.id
    return ids | {"text_config": dict(ids)}


def _index(files: dict[str, list[NewTensor]]) -> bytes:
    tensors = [(each, name) for name, listed in files.items() for each in listed]
    document = {
        "metadata": {"total_size": sum(each.size for each, _ in tensors)},
        "weight_map": dict(sorted((each.source.name, name) for each, name in tensors)),
    }
    return (json.dumps(document, indent=2) + "\n").encode()
