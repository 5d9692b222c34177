"""Reads a tokenizer object of another library, as the caller's script has left it."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from tokviz.engine.common.errors import Damaged, TokvizError, Unsupported
from tokviz.engine.formats.read import rank_files, roles, sentencepiece_model
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.pipeline import byte_level
from tokviz.engine.pipeline.post_processors import TemplateProcessing
from tokviz.engine.sources import locating, read_back, transformers_process
from tokviz.engine.sources.read_back import SAMPLE_TEXTS
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_GENERATION = "generation_config.json"


def read(live: object) -> Tokenizer:
    """Reads the object with the reader for its package.

    No library is imported to recognise its objects: whoever holds one has imported it.
    """
    packages = {base.__module__.partition(".")[0] for base in type(live).__mro__}
    for package, (attribute, reader) in _READERS.items():
        if package in packages and hasattr(live, attribute):
            library = f"{package} {getattr(sys.modules[package], '__version__', '')}".strip()
            try:
                return reader(live, library).with_metadata(built_by=library)
            except (Damaged, Unsupported) as error:
                raise TokvizError(f"Cannot read this {type(live).__name__}: {error}.") from None
    hint = " Give its `.tokenizer`." if hasattr(live, "tokenizer") else ""
    raise TokvizError(
        "Give a path, a Hub id, a preset, or a tokenizer of tokviz, transformers, tokenizers, "
        f"tiktoken or sentencepiece, not {_named(live)}.{hint}"
    )


def _named(given: object) -> str:
    if isinstance(given, type):
        return f"the class {given.__name__} itself"
    name = type(given).__name__
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"


def _serialized(serialize: Callable[[], Any]) -> Any:
    try:
        return serialize()
    except Exception as error:  # tokenizers raises nothing more exact
        raise TokvizError(
            f"Cannot read this tokenizer ({error}). tokviz cannot follow a stage that is written "
            "in Python: replace it with one of the library's own."
        ) from None


def _transformers(live: Any, library: str) -> Tokenizer:
    description = _serialized(lambda: transformers_process.describe(live, SAMPLE_TEXTS))
    name = PurePath(live.name_or_path or "").name or type(live).__name__
    return read_back.from_transformers(description, _generation_config(live)).named(name)


def _generation_config(live: Any) -> read_back.Documents:
    """Reads the generation config, for the stop ids.

    `config.json` is left out, as the script may have resized the model.
    """
    with suppress(TokvizError):
        folder = live.name_or_path and locating.locate(live.name_or_path, download=False).folder
        if folder and (found := Configs.read(folder).files.get(_GENERATION)):
            return {_GENERATION: found.value}
    return {}


def _tokenizers(live: Any, library: str) -> Tokenizer:
    tokenizer = read_back.from_pipeline(_serialized(live.to_str), library)
    splits = bool(getattr(live, "encode_special_tokens", False))
    if padding := getattr(live, "padding", None):
        tokenizer = roles.declare(tokenizer, {"pad": padding["pad_id"]}, library)
    return roles.guess(tokenizer.with_metadata(split_special_tokens=splits), declared=False)


def _tiktoken(live: Any, library: str) -> Tokenizer:
    """Reads an encoding by the three attributes that tiktoken's own guide to extending uses."""
    ranks = {byte_level.spell(token): rank for token, rank in live._mergeable_ranks.items()}
    tokenizer = rank_files.from_ranks(
        ranks, 0, live._pat_str, live._special_tokens, rank_files.FORMAT
    )
    return roles.guess(tokenizer.named(live.name), declared=False)


def _sentencepiece(live: Any, library: str) -> Tokenizer:
    """Reads a processor. To this library, `<s>` in a text is ordinary text."""
    tokenizer = sentencepiece_model.read(live.serialized_model_proto()).with_metadata(
        name="sentencepiece", split_special_tokens=True
    )
    if around := live.encode("", out_type=int):
        before, after = (tuple({each} & set(around)) for each in (live.bos_id(), live.eos_id()))
        tokenizer = replace(tokenizer, post_processors=(TemplateProcessing.around(before, after),))
    samples = [(text, live.encode(text, out_type=int)) for text in SAMPLE_TEXTS]
    checked = read_back.checked_against(tokenizer, samples, type(live).__name__)
    return roles.guess(checked, declared=True)


# By package: an attribute that its tokenizers have and its other objects lack, and their reader.
_READERS: dict[str, tuple[str, Callable[[Any, str], Tokenizer]]] = {
    "transformers": ("special_tokens_map", _transformers),
    "tokenizers": ("to_str", _tokenizers),
    "tiktoken": ("_mergeable_ranks", _tiktoken),
    "sentencepiece": ("serialized_model_proto", _sentencepiece),
}
