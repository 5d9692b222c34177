"""The tokens that generation stops on."""

from tokviz.engine.formats import gguf
from tokviz.engine.formats.configs import Configs
from tokviz.engine.tokenizer import Tokenizer

GENERATION_CONFIG = "generation_config.json"


def stop_ids(tokenizer: Tokenizer) -> list[int]:
    """Those of the generation config, or of a GGUF file, or else the end token."""
    meta = tokenizer.meta
    listed = Configs.of(tokenizer).ids(GENERATION_CONFIG, "eos")
    own = meta.stop_ids if meta.format == gguf.FORMAT or not meta.configs else ()
    return list(listed or own or ([meta.roles["eos"].id] if "eos" in meta.roles else []))
