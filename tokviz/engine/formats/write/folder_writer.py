"""Makes the files of a model folder, which transformers' AutoTokenizer loads."""

import json
import re
from collections.abc import Iterator

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.files.model_files import MODEL_CONFIG, TEMPLATE_FOLDER, TOKENIZER_CONFIG
from tokviz.engine.formats.write import tokenizer_json_writer
from tokviz.engine.formats.write.folder_configs import (
    GENERIC_CLASS,
    role_spellings,
    saved_configs,
    text_config,
)
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_GENERIC_CLASSES = (GENERIC_CLASS, "TokenizersBackend", None)


def folder_files(tokenizer: Tokenizer, *, keep_class: bool = False) -> dict[str, bytes]:
    """Returns the folder's files, by their paths in it.

    `keep_class` is for a small change to a published model. transformers then goes on building the
    stages that it built before, which need not be those of `tokenizer.json`.
    """
    tokenizer = tokenizer.with_special_tokens(_plain_role_tokens(tokenizer))
    files = {"tokenizer.json": tokenizer_json_writer.write(tokenizer)}
    for name, document in saved_configs(tokenizer, keep_class=keep_class).items():
        text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
        files[name] = text.encode(errors="backslashreplace")
    for name, source in tokenizer.meta.chat_templates.items():
        files[_template_path(name)] = source.encode()
    return files


def folder_notes(tokenizer: Tokenizer, files: dict[str, bytes], *, keep_class: bool) -> list[str]:
    """Says where the folder with these files departs from the tokenizer's source."""
    return [
        *(() if keep_class else _class_notes(tokenizer)),
        *_size_notes(tokenizer, files),
        *_role_notes(tokenizer),
        *_template_notes(tokenizer),
    ]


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
    """Returns the tokens that have a role and are not added tokens.

    transformers makes these special, so the file does too, and all its readers agree.
    """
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
