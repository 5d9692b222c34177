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
from tokviz.engine.tokenizer.metadata import GUESS
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def folder_files(tokenizer: Tokenizer, *, keep_class: bool = False) -> dict[str, bytes]:
    """Returns the folder's files, by their paths in it.

    With `keep_class`, transformers goes on building the model's own class, whose stages need not
    be those of `tokenizer.json`.
    """
    tokenizer = tokenizer.with_special_tokens(_plain_role_tokens(tokenizer))
    files = {"tokenizer.json": tokenizer_json_writer.write(tokenizer)}
    for name, document in saved_configs(tokenizer, keep_class=keep_class).items():
        text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
        files[name] = text.encode(errors="backslashreplace")
    for name, source in tokenizer.meta.chat_templates.items():
        files[_template_path(name)] = source.encode()
    return files


def folder_notes(tokenizer: Tokenizer, files: dict[str, bytes]) -> list[str]:
    """Says where the folder with these files departs from the tokenizer's source."""
    is_generic = json.loads(files[TOKENIZER_CONFIG]).get("tokenizer_class") == GENERIC_CLASS
    return [
        *_size_notes(tokenizer, files),
        *(_guess_notes(tokenizer) if is_generic else ()),  # a class brings its own roles
        *_role_notes(tokenizer),
        *_template_notes(tokenizer),
    ]


def _template_path(name: str) -> str:
    if not name.replace("_", "").replace("-", "").isalnum():
        raise TokvizError(f"The chat template {quoted(name)} cannot be a file's name. Rename it.")
    return "chat_template.jinja" if name == "default" else f"{TEMPLATE_FOLDER}/{name}.jinja"


def _guess_notes(tokenizer: Tokenizer) -> Iterator[str]:
    roles = tokenizer.meta.roles.items()
    if guessed := [name for name, role in roles if role.source == GUESS and name != "turn_start"]:
        yield (
            f"No file states the roles {', '.join(guessed)}. tokviz only guessed them, so the "
            "folder leaves them out. To have one written, set it."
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
                "embeddings to match, or save it with the weights."
            )
