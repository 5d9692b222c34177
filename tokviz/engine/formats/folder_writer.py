"""Saves a tokenizer as a model folder, which transformers' AutoTokenizer loads."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import configs, tokenizer_json_writer
from tokviz.engine.formats.configs import MODEL_CONFIGS, TEMPLATE_FOLDER, TOKENIZER_CONFIG
from tokviz.engine.formats.folder_configs import (
    GENERIC_CLASS,
    MODEL_CONFIG,
    role_spellings,
    saved_configs,
    text_config,
)
from tokviz.engine.inputs import recording_inputs
from tokviz.engine.text.output_files import write_files
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted

_WEIGHTS = ("*.safetensors", "pytorch_model*.bin")
_GENERIC_CLASSES = (GENERIC_CLASS, "TokenizersBackend", None)


def folder_files(tokenizer: Tokenizer, *, keep_class: bool = False) -> dict[str, bytes]:
    """The folder's files, by their paths in it.

    `keep_class` is for a small change to a published model. transformers then goes on building
    the stages that it built before, which need not be those of `tokenizer.json`.
    """
    tokenizer = tokenizer.with_special_tokens(_plain_role_tokens(tokenizer))
    files = {"tokenizer.json": tokenizer_json_writer.write(tokenizer)}
    for name, document in saved_configs(tokenizer, keep_class=keep_class).items():
        text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
        files[name] = text.encode(errors="backslashreplace")
    for name, source in tokenizer.meta.chat_templates.items():
        files[_template_path(name)] = source.encode()
    return files


def save_folder(tokenizer: Tokenizer, folder: Path, *, keep_class: bool = False) -> list[str]:
    """Returns what the user should know. `exporting.save` checks the ids, and then calls this."""
    files = folder_files(tokenizer, keep_class=keep_class)
    require_fit_folder(tokenizer, folder)
    notes = [] if keep_class else list(_class_notes(tokenizer))
    has_weights = any(path for pattern in _WEIGHTS for path in folder.glob(pattern))
    if kept := [name for name in MODEL_CONFIGS if has_weights and (folder / name).exists()]:
        files = {name: data for name, data in files.items() if name not in kept}
        notes.append(f"The folder has a model's weights, so its {' and '.join(kept)} stayed as is.")
    notes += [*_size_notes(tokenizer, files), *_role_notes(tokenizer), *_template_notes(tokenizer)]
    with recording_inputs(tokenizer.meta.inputs):
        write_files({folder / name: data for name, data in files.items()})
    return notes


def require_fit_folder(tokenizer: Tokenizer, folder: Path) -> None:
    """Neither the tokenizer's source, nor a folder with files that would override the new ones."""
    if folder.exists() and not folder.is_dir():
        raise TokvizError(f"Cannot save a model folder as {folder}: it is a file. Name a folder.")
    templates = map(_template_path, tokenizer.meta.chat_templates)
    names = {"tokenizer.json", *saved_configs(tokenizer), *templates}
    source = tokenizer.meta.path
    is_source = source and source.exists() and folder.exists() and source.parent.samefile(folder)
    if is_source and any((folder / name).exists() for name in names):
        raise TokvizError(
            f"Cannot save to {folder}: {tokenizer.meta.name} was read from there, and an output "
            "never replaces an input. Choose a new or empty folder."
        )
    read = [folder / name for name in configs.FILE_NAMES if name not in MODEL_CONFIGS]
    for path in (*read, *folder.glob(f"{TEMPLATE_FOLDER}/*.jinja")):
        if path.exists() and path.relative_to(folder).as_posix() not in names:
            raise TokvizError(
                f"Cannot save to {folder}: {path.name} is left there from another tokenizer, and "
                "would be loaded with this one. Remove it, or choose a new or empty folder."
            )


def _template_path(name: str) -> str:
    if not name.replace("_", "").replace("-", "").isalnum():
        raise TokvizError(f"The chat template {quoted(name)} cannot be a file's name. Rename it.")
    return "chat_template.jinja" if name == "default" else f"{TEMPLATE_FOLDER}/{name}.jinja"


def _class_notes(tokenizer: Tokenizer) -> Iterator[str]:
    old = tokenizer.meta.configs.get(TOKENIZER_CONFIG, {}).get("tokenizer_class")
    if old not in _GENERIC_CLASSES:
        yield (
            f"The folder names {GENERIC_CLASS} in place of {quoted(old)}, so that transformers "
            "takes tokenizer.json as it is."
        )


def _plain_role_tokens(tokenizer: Tokenizer) -> list[str]:
    """transformers makes these special, so the file does too, and all its readers agree."""
    added = {token.content for token in tokenizer.added_tokens}
    return sorted({spelling for _, spelling in role_spellings(tokenizer)} - added)


def _role_notes(tokenizer: Tokenizer) -> Iterator[str]:
    for spelling in _plain_role_tokens(tokenizer):
        yield (
            f"In a model folder a token with a role is special, so text that spells "
            f"{quoted(spelling)} now gets that token's id."
        )


def _template_notes(tokenizer: Tokenizer) -> Iterator[str]:
    sources = "\n".join(tokenizer.meta.chat_templates.values())
    for role in sorted({"bos", "eos"} - tokenizer.meta.roles.keys()):
        if re.search(rf"\+\s*{role}_token\b|\b{role}_token\s*\+", sources):
            yield (
                f"The chat template adds {role}_token to its text, and no token has the role "
                f"{role}. transformers raises an error there, so set that role and save again."
            )


def _size_notes(tokenizer: Tokenizer, files: dict[str, bytes]) -> Iterator[str]:
    if MODEL_CONFIG in files:
        old = text_config(dict(tokenizer.meta.configs[MODEL_CONFIG])).get("vocab_size")
        new = text_config(json.loads(files[MODEL_CONFIG])).get("vocab_size")
        if old != new:
            yield (
                f"vocab_size in {MODEL_CONFIG} grew from {old:,} to {new:,}. Resize the model's "
                "embeddings to match."
            )
