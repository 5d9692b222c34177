"""Changes to a copy of a tokenizer: its tokens, roles and configs."""

from dataclasses import asdict, replace
from typing import Any

from tokviz.engine.errors import TokvizError
from tokviz.engine.formats import configs
from tokviz.engine.formats.configs import TOKENIZER_CONFIG, Configs
from tokviz.engine.metadata import DeclaredId
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer import Tokenizer


def edited(tokenizer: Tokenizer, **stages: Any) -> Tokenizer:
    name = tokenizer.meta.name + ("-edited" if not tokenizer.meta.edited else "")
    return replace(tokenizer, **stages).with_metadata(name=name, edited=True, notes=())


def with_config(tokenizer: Tokenizer, file: str, key: str, value: object) -> Tokenizer:
    documents = tokenizer.meta.configs
    changed = tokenizer.with_metadata(
        configs={**documents, file: {**documents.get(file, {}), key: value}}
    )
    return edited(Configs.of(changed).with_roles(changed))


def with_token(tokenizer: Tokenizer, token: AddedToken) -> Tokenizer:
    """Adds it or changes its flags, in the configs too."""
    if not token.content:
        raise TokvizError("A token cannot be empty. Type its spelling.")
    changed = tokenizer.with_added_token(token)
    new = next(each for each in changed.added_tokens if each.content == token.content)
    declared_ids = [
        c for c in changed.meta.declared_ids if (c.key, c.content) != ("added_tokens", new.content)
    ]
    changed = edited(
        changed.with_metadata(
            declared_ids=(*declared_ids, DeclaredId("added_tokens", new.content, new.id))
        )
    )
    listed = tokenizer.meta.configs.get(TOKENIZER_CONFIG, {}).get("added_tokens_decoder")
    if not listed:
        return changed
    entry = {key: value for key, value in asdict(new).items() if key != "id"}
    return with_config(
        changed, TOKENIZER_CONFIG, "added_tokens_decoder", {**listed, str(new.id): entry}
    )


def with_role(tokenizer: Tokenizer, role: str, content: str) -> Tokenizer:
    changed = with_config(tokenizer, TOKENIZER_CONFIG, f"{role}_token", content)
    for file in (configs.SPECIAL_TOKENS_MAP, *configs.MODEL_CONFIGS):
        for key, value in (
            (f"{role}_token", content),
            (f"{role}_token_id", changed.token_to_id(content)),
        ):
            if key in changed.meta.configs.get(file, {}):
                changed = with_config(changed, file, key, value)
    return changed
