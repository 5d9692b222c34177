"""What transformers builds from the folder that a tokenizer's file came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.model_files import STANDARD_NAMES
from tokviz.engine.formats.exact_form import same_model
from tokviz.engine.sources import transformers_loader
from tokviz.engine.sources.locating import Location
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class Rebuilt:
    """The parts that transformers builds otherwise, so that a vocabulary is not held twice."""

    changes: Mapping[str, Any] = field(default_factory=dict)  # of the tokenizer's fields
    problem: str = ""  # why it could not be asked
    is_installed: bool = True

    def applied_to(self, tokenizer: Tokenizer) -> Tokenizer | None:
        return None if self.problem else replace(tokenizer, **self.changes)


def is_from_model_folder(tokenizer: Tokenizer) -> bool:
    """Tells whether the tokenizer is unedited and has configs for transformers to go by."""
    meta = tokenizer.meta
    in_folder = meta.path is not None and meta.path.name in STANDARD_NAMES and bool(meta.configs)
    return in_folder and not meta.edited and meta.source != "starter"


def rebuilt_by_transformers(tokenizer: Tokenizer, python: str | None) -> Rebuilt:
    """Has transformers load the same folder. Nothing is downloaded, as nobody asked for this."""
    meta = tokenizer.meta
    assert meta.path
    try:
        location = Location(meta.path, meta.source, meta.name)
        built = transformers_loader.load(location, python, download=False)
    except TokvizError as error:
        is_missing = isinstance(error, transformers_loader.NotInstalled)
        return Rebuilt(problem=str(error), is_installed=not is_missing)
    if same_model(tokenizer.model, built.model):
        built = replace(built, model=tokenizer.model)
    parts = {each.name: getattr(built, each.name) for each in fields(built)}
    return Rebuilt({name: part for name, part in parts.items() if part != getattr(tokenizer, name)})


def trainers_rebuild(tokenizer: Tokenizer) -> bool:
    """Tells whether it was read from files that a trainer would have transformers load."""
    meta = tokenizer.meta
    return meta.loader == "file" and meta.pattern is None and is_from_model_folder(tokenizer)


def as_trainers_load(tokenizer: Tokenizer) -> Tokenizer:
    """Returns what transformers builds from the model's folder, since trainers use that.

    Any other tokenizer is returned as it is, and so is this one where transformers is not
    installed. If it cannot load the folder, or its Python was named, a note says so.
    """
    if not trainers_rebuild(tokenizer):
        return tokenizer
    meta = tokenizer.meta
    rebuilt = rebuilt_by_transformers(tokenizer, meta.python)
    if built := rebuilt.applied_to(tokenizer):
        return built.with_metadata(inputs=meta.inputs)
    if not rebuilt.is_installed and meta.python is None:
        return tokenizer
    note = f"These are the ids of the model's files, which a trainer may not get. {rebuilt.problem}"
    return tokenizer.with_metadata(notes=(*meta.notes, note))


def encode_alike(first: Tokenizer, second: Tokenizer) -> bool:
    """Tells whether all that bears on ids is the same, so that no text needs to be tried."""

    def bearing_on_ids(tokenizer: Tokenizer) -> tuple[object, ...]:
        stages = tokenizer.model, tokenizer.normalizers, tokenizer.pre_tokenizers
        added = set(tokenizer.added_tokens), tokenizer.meta.split_special_tokens
        return *stages, *added, tokenizer.wrap([-1])

    return bearing_on_ids(first) == bearing_on_ids(second)
