"""The settings of `tokenizer_config.json` that act beside the pipeline, as in transformers."""

from collections.abc import Mapping
from typing import Any, Literal

from tokviz.engine.files.model_files import MODEL_CONFIG, TOKENIZER_CONFIG
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Side = Literal["right", "left"]

# The classes that pad on the left unless a config says otherwise, in lower case.
_PADDED_ON_THE_LEFT = ("codellama", "cohere", "ergo", "gemma", "llama", "siglip2", "xlnet")
_NO_LIMIT = 10**9  # transformers writes 1e30 for a model that states none


def config_of(tokenizer: Tokenizer) -> Mapping[str, Any]:
    return tokenizer.meta.configs.get(TOKENIZER_CONFIG, {})


def padding_side(tokenizer: Tokenizer) -> Side:
    """Gives the side that the config or `tokenizer.json` states, or else that of the class."""
    if stated := _stated_side(tokenizer, "padding"):
        return stated
    model_type = tokenizer.meta.configs.get(MODEL_CONFIG, {}).get("model_type")
    family = str(config_of(tokenizer).get("tokenizer_class") or model_type).lower()
    if family.startswith("llama") and tokenizer.is_byte_level:  # these get the generic class
        return "right"
    return "left" if family.startswith(_PADDED_ON_THE_LEFT) else "right"


def truncation_side(tokenizer: Tokenizer) -> Side:
    return _stated_side(tokenizer, "truncation") or "right"


def _stated_side(tokenizer: Tokenizer, block: str) -> Side | None:
    stored = tokenizer.meta.stored.get(block)
    in_file = stored.get("direction") if isinstance(stored, dict) else None
    stated = str(config_of(tokenizer).get(f"{block}_side") or in_file).lower()
    sides: dict[str, Side] = {"left": "left", "right": "right"}
    return sides.get(stated)


def model_max_length(tokenizer: Tokenizer) -> int | None:
    """Gives the most tokens that the model takes, if the config says."""
    config = config_of(tokenizer)
    stated = config.get("model_max_length", config.get("max_len"))
    return int(stated) if isinstance(stated, int | float) and 1 <= stated < _NO_LIMIT else None
