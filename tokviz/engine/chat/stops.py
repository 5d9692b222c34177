"""The tokens that generation stops on."""

from tokviz.engine.files.model_files import GENERATION_CONFIG
from tokviz.engine.formats.read import gguf
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def stop_ids(tokenizer: Tokenizer) -> list[int]:
    """Returns the stop ids of the generation config, or of a GGUF file, or else the end token."""
    meta = tokenizer.meta
    listed = Configs.of(tokenizer).ids(GENERATION_CONFIG, "eos")
    own = meta.stop_ids if meta.format == gguf.FORMAT or not meta.configs else ()
    return list(listed or own or ([meta.roles["eos"].id] if "eos" in meta.roles else []))
