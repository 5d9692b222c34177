"""What trl changes in a tokenizer before it encodes anything."""

from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path

from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.wording import quoted
from tokviz.engine.editing.edits import spelling_of, with_added
from tokviz.engine.files.model_files import TOKENIZER_CONFIG
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.metadata import Role
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# Any other template NAME.jinja is swapped for NAME_training.jinja, if there is one.
_SHARING_A_TRAINING_TEMPLATE = ("muse_spark_v2", "qwen3_6_v2", "qwen3_8_v2")


def as_trl_changes(tokenizer: Tokenizer, settings: TrlSettings, *, download: bool) -> Tokenizer:
    """Applies `eos_token` and `chat_template_path`, and swaps in trl's own training template."""
    if settings.eos_token is not None:
        tokenizer = _with_end_token(tokenizer, settings.eos_token)
    if (source := settings.chat_template_path) is not None:
        if source.endswith((".jinja", ".j2")):
            with reading(path := Path(source)):
                tokenizer = _with_template(tokenizer, path.read_text("utf-8", "replace"))
        else:
            tokenizer = _with_chats_of(tokenizer, loading.load(source, download=download))
    if settings.assistant_only_loss and (template := _training_template(tokenizer)):
        tokenizer = _with_template(tokenizer, template)
    return tokenizer


def _with_template(tokenizer: Tokenizer, template: str) -> Tokenizer:
    return tokenizer.with_metadata(chat_templates={"default": template})


def _with_end_token(tokenizer: Tokenizer, spelling: str) -> Tokenizer:
    if (token_id := tokenizer.token_to_id(spelling)) is None:
        raise TokvizError(
            f"The eos_token {quoted(spelling)} is no token of {tokenizer.meta.name}, so trl would "
            "stop with an error. Name one that is."
        )
    meta = tokenizer.meta
    roles = {**meta.roles, "eos": Role(token_id, TOKENIZER_CONFIG)}
    return tokenizer.with_metadata(roles=roles, stop_ids=(token_id, *meta.stop_ids))


def _with_chats_of(tokenizer: Tokenizer, other: Tokenizer) -> Tokenizer:
    """Takes over another model's template, added tokens and end token."""
    if "default" not in other.meta.chat_templates or "eos" not in other.meta.roles:
        raise TokvizError(
            f"{other.meta.name} lacks a chat template or an end token. Give chat_template_path a "
            "chat model, or a .jinja file."
        )
    in_order = sorted(other.added_tokens, key=attrgetter("id"))
    new = [each for each in in_order if tokenizer.token_to_id(each.content) is None]
    grown = with_added(tokenizer, new)
    grown = replace(grown, meta=replace(grown.meta, name=tokenizer.meta.name))
    grown = _with_end_token(grown, spelling_of(other, other.meta.roles["eos"].id))
    return _with_template(grown, other.meta.chat_templates["default"])


@lru_cache(maxsize=4)
def template_folder(python: str | None) -> Path | None:
    """Finds the templates of an installed trl, without importing it, which would import torch."""
    if python:
        environment = Path(python).parent.parent
        packages = [*environment.glob("lib/python*/site-packages/trl")]
        packages += environment.glob("Lib/site-packages/trl")
    else:
        spec = find_spec("trl")
        packages = list(map(Path, (spec and spec.submodule_search_locations) or ()))
    folders = (each / "chat_templates" for each in packages)
    return next(filter(Path.is_dir, folders), None)


def _training_template(tokenizer: Tokenizer) -> str | None:
    own, folder = (
        tokenizer.meta.chat_templates.get("default"),
        template_folder(tokenizer.meta.python),
    )
    if not (own and folder):
        return None
    for path in sorted(folder.glob("*.jinja")):
        if path.read_text("utf-8").removesuffix("\n") == own.removesuffix("\n"):
            is_shared = path.stem in _SHARING_A_TRAINING_TEMPLATE
            name = path.stem.removesuffix("_v2") if is_shared else path.stem
            if (training := folder / f"{name}_training.jinja").is_file():
                return training.read_text("utf-8")
    return None
