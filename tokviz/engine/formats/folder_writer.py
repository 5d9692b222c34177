"""Saves a tokenizer as a model folder."""

import json
from pathlib import Path

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import configs, exporting
from tokviz.engine.formats.configs import ADDED_TOKENS, TOKENIZER_CONFIG
from tokviz.engine.text.output_files import write_files
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.wording import quoted


def save_folder(tokenizer: Tokenizer, folder: Path) -> list[str]:
    """`tokenizer.json`, the configs and the chat templates. No file is ever replaced."""
    meta = tokenizer.meta
    documents = {
        name: dict(each)
        for name, each in meta.configs.items()
        if name not in (ADDED_TOKENS, "chat_template.json")
    }
    own = documents.setdefault(TOKENIZER_CONFIG, {})
    own.pop("chat_template", None)
    for name, role in meta.roles.items():
        if name != "turn_start" and (token := tokenizer.added_by_id.get(role.id)):
            own.setdefault(f"{name}_token", token.content)
    files = {
        folder / name: json.dumps(each, ensure_ascii=False, indent=2).encode()
        for name, each in documents.items()
    }
    for name, source in meta.chat_templates.items():
        if not name.replace("_", "").replace("-", "").isalnum():
            raise TokvizError(
                f"The chat template {quoted(name)} cannot be a file's name. Rename it."
            )
        relative = (
            "chat_template.jinja"
            if name == "default"
            else f"{configs.TEMPLATE_FOLDER}/{name}.jinja"
        )
        files[folder / relative] = source.encode()
    if taken := next((path for path in (folder / "tokenizer.json", *files) if path.exists()), None):
        raise TokvizError(
            f"{taken} exists, and a copy replaces nothing. Choose a new or empty folder."
        )
    notes = exporting.save(
        tokenizer.with_metadata(chat_templates={}), folder / "tokenizer.json", "tokenizer.json"
    )
    write_files(files)
    return notes
