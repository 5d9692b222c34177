"""Saves a tokenizer, with the map from its ids to its base's, under the rule for outputs."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.inputs import (
    is_earlier_output,
    note_earlier_output,
    recording_inputs,
    unrecorded,
)
from tokviz.engine.common.wording import first_few
from tokviz.engine.files import model_files, output_files
from tokviz.engine.files.atomic import Content
from tokviz.engine.files.model_files import ID_MAP_FILE, MODEL_CONFIGS, STANDARD_NAMES
from tokviz.engine.files.output_kinds import ID_MAP, OutputKind
from tokviz.engine.formats.read import gguf
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.read.detect import read_file
from tokviz.engine.formats.write import exporting
from tokviz.engine.formats.write.exporting import FOLDER, FORMATS
from tokviz.engine.saving.ancestry import Ancestry, ancestry_of
from tokviz.engine.saving.model_folder import ModelFolder
from tokviz.engine.saving.weight_fit import require_fit_for_weights
from tokviz.engine.saving.weight_surgery import Weights
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_FORMAT_BY_SUFFIX = {".json": "tokenizer.json", ".tiktoken": "tiktoken"}
_MODEL_FOLDER = OutputKind("a model folder", ())


@dataclass(frozen=True)
class Saved:
    notes: list[str]  # what the user should know, such as what the format could not hold
    id_map: Path | None
    base_name: str  # of the model that the map leads to


def format_for(output: str, otherwise: str) -> str:
    """Picks the format by the name: `model/` is a folder, and `x.tiktoken` a rank file."""
    if output_files.names_a_folder(output):
        return FOLDER
    return _FORMAT_BY_SUFFIX.get(Path(output).suffix.lower(), otherwise)


class Destination:
    """The files that a name and a format stand for.

    A file that loaders read together with a model's configs, such as the `tokenizer.json` of its
    folder, cannot be replaced alone. Such a file makes the destination that whole folder.
    """

    def __init__(self, output: str | os.PathLike[str], format_name: str) -> None:
        exporting.require_format(format_name)
        self.format_name, path = format_name, Path(output)
        names = [] if format_name == FOLDER else list(FORMATS[format_name].writers)
        is_folder = output_files.names_a_folder(output)
        self.file_named = not is_folder and (len(names) == 1 or path.name in names)
        if not (is_folder or self.file_named):
            output_files.require_fitting_name(path, _MODEL_FOLDER)
        self.folder = path.parent if self.file_named else path
        self.paths = {name: self.folder / name for name in names}  # by their usual names
        if self.file_named and len(names) == 1:
            self.paths = {names[0]: path}
            _require_own_name(path, format_name)
        self.is_model_folder = format_name == FOLDER or self._belongs_to_a_model()
        self.id_map = self.folder / ID_MAP_FILE
        if self.file_named and not self.is_model_folder:
            self.id_map = path.with_suffix(f".{ID_MAP_FILE}")

    def _belongs_to_a_model(self) -> bool:
        is_loaded = any(path.name in STANDARD_NAMES for path in self.paths.values())
        return (is_loaded or not self.file_named) and model_files.is_model_folder(self.folder)

    @property
    def kind(self) -> OutputKind:
        return OutputKind("a tokenizer", FORMATS[self.format_name].suffixes, _is_lone_tokenizer)

    def check_for_new_ids(self, *inputs: object, overwrite: bool, weights: Path | None) -> None:
        """Refuses, before training or pruning, what saving their result would refuse."""
        if weights:
            self.open_weights(weights)
        if not self.is_model_folder:
            for path in self.paths.values():
                output_files.check_output(path, self.kind, *inputs, overwrite=overwrite)
            if any(map(is_earlier_output, self.paths.values())):
                note_earlier_output(self.id_map)
            return
        output_files.check_folder(self.folder, *inputs, overwrite=True)
        if not weights:
            _refuse_weights(self.folder, model_files.weight_files(self.folder))
        may_be_the_same = bool(weights) and model_files.listed_files(self.folder) is not None
        if not may_be_the_same:
            output_files.check_folder(self.folder, overwrite=overwrite, file_named=self.file_named)

    def open_weights(self, path: Path) -> Weights:
        """Opens the weights to rebuild, provided that they can be saved here."""
        if self.format_name != FOLDER:
            raise TokvizError(
                f"Only a model folder holds weights, not {self.format_name}. Name a folder."
            )
        weights = Weights(path)
        if self.folder.is_dir() and self.folder.samefile(weights.folder):
            raise TokvizError(
                f"Cannot save to {self.folder}: the weights are read from there, and an output "
                "never replaces an input. Choose a new folder."
            )
        replaced = model_files.model_with_weights(self.folder)
        present = model_files.weight_files(self.folder)
        _refuse_weights(self.folder, [name for name in present if name not in replaced])
        return weights


def _refuse_weights(folder: Path, names: list[str]) -> None:
    if names:
        raise TokvizError(
            f"Cannot save to {folder}: its weights ({first_few(names, 2)}) would not fit the new "
            "ids. Choose a new folder."
        )


def save_tokenizer(
    tokenizer: Tokenizer,
    output: str | os.PathLike[str],
    format_name: str,
    *,
    base: Tokenizer | None = None,
    force: bool = False,
    overwrite: bool = False,
    keep_class: bool = False,
    weights: Path | None = None,
) -> Saved:
    """Writes the tokenizer's files, and the map of ids if they differ from the first model's.

    `base` is the tokenizer as it was read. `force` saves even if the format changes ids. With
    `keep_class`, a folder goes on naming the class of transformers that it did. `weights` are the
    base model's, to be rebuilt for the new ids.
    """
    destination, base = Destination(output, format_name), base or tokenizer
    with recording_inputs(tokenizer.meta.inputs):
        source = destination.open_weights(weights) if weights else None
        if destination.is_model_folder:
            output_files.check_folder(destination.folder, overwrite=True)
            if not source:
                require_fit_for_weights(tokenizer, destination.folder, base)
        ancestry = ancestry_of(tokenizer, base, source.owner if source else None)
        surgery = source.surgery(tokenizer, base, ancestry) if source else None
        content: ModelFolder | exporting.Export
        if format_name == FOLDER:
            saved = surgery.with_configs(tokenizer) if surgery else tokenizer
            content = ModelFolder(saved, base, destination.folder, keep_class=keep_class)
        else:
            content = exporting.Export(tokenizer, output, format_name)
        files = {**content.files, **(surgery.files() if surgery else {})}
        write = _write_folder if destination.is_model_folder else _write_files
        notes = write(destination, files, ancestry, overwrite, partial(content.verify, force=force))
    notes = [*content.notes, *notes, *(surgery.notes if surgery else ())]
    return Saved(notes, None if ancestry.id_map is None else destination.id_map, ancestry.name)


def _write_folder(
    destination: Destination,
    files: dict[str, Content],
    ancestry: Ancestry,
    overwrite: bool,
    verify: Callable[[], None],
) -> list[str]:
    """Replaces the folder's tokenizer, and returns notes on what stayed and what went."""
    folder, notes = destination.folder, []
    files = {destination.paths[n].name if destination.paths else n: files[n] for n in files}
    if id_map := ancestry.map_content():
        files[ID_MAP_FILE] = id_map
    brings_weights = any(name.endswith(".safetensors") for name in files)
    if model_files.weight_files(folder) and not brings_weights:
        of_weights = (*MODEL_CONFIGS, *model_files.PROCESSOR_CONFIGS)
        kept = [name for name in of_weights if name in files and (folder / name).exists()]
        if other := [name for name in kept if not output_files.holds(folder / name, files[name])]:
            notes.append(f"The weights there keep their own {' and '.join(other)}.")
        files = {name: data for name, data in files.items() if name not in kept}
    removed = output_files.write_folder(
        folder,
        files,
        ancestry.manifest_entries(),
        overwrite=overwrite,
        file_named=destination.file_named,
        verify=verify,
    )
    if removed:
        notes.append(f"Removed what was left of the earlier tokenizer: {', '.join(removed)}.")
    return notes


def _write_files(
    destination: Destination,
    files: dict[str, Content],
    ancestry: Ancestry,
    overwrite: bool,
    verify: Callable[[], None],
) -> list[str]:
    """Writes the files and their map of ids, and returns a note if an outdated map went."""
    outputs: dict[Path, tuple[Content, OutputKind]] = {
        path: (files[name], destination.kind) for name, path in destination.paths.items()
    }
    is_replaced = any(
        path.exists() and not output_files.holds(path, data) for path, (data, _) in outputs.items()
    )
    outdated = []
    if id_map := ancestry.map_content():
        if not output_files.holds(destination.id_map, id_map):  # two formats can share one map
            outputs[destination.id_map] = (id_map, ID_MAP)
    elif is_replaced and destination.id_map.exists():
        outdated.append(destination.id_map)
    output_files.write_outputs(outputs, outdated, overwrite=overwrite, verify=verify)
    return [f"Removed {path}, which was of the earlier tokenizer." for path in outdated]


def _require_own_name(path: Path, format_name: str) -> None:
    """Refuses a name such as `vocab.txt`, which loaders know as another format's."""
    chosen = FORMATS[format_name]
    if path.name in ("vocab.json", "vocab.txt", "merges.txt", "tekken.json") or (
        path.name == "tokenizer.json" and format_name != "tokenizer.json"
    ):
        raise TokvizError(
            f"Cannot write a tokenizer ({chosen.label}) as {path}: that name stands for another "
            f"format. Choose that format, or a name such as {next(iter(chosen.writers))}."
        )
    output_files.require_fitting_name(
        path, OutputKind(f"a tokenizer ({chosen.label})", chosen.suffixes)
    )


def _is_lone_tokenizer(path: Path) -> bool:
    """Tells whether the file holds a tokenizer, and is no model and no part of one."""
    file = path.resolve()
    if model_files.is_model_folder(file.parent):
        has_standard_one = not STANDARD_NAMES.isdisjoint(model_files.entries(file.parent))
        if file.name in STANDARD_NAMES or not has_standard_one:
            return False
    with unrecorded(), suppress(TokvizError):
        return read_file(path, Configs(path.parent, {})).meta.format != gguf.FORMAT
    return False
