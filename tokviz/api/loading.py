"""Opening a tokenizer."""

import os

from tokviz.api.arguments import warn
from tokviz.api.tokenizer import Tokenizer, inner_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.sources import live, loading
from tokviz.engine.tokenizer import tokenizer as engine
from tokviz.engine.tokenizer.metadata import Loader


def load(
    source: object = None,
    loader: Loader = "file",
    python: str | os.PathLike[str] | None = None,
    *,
    pattern: str | None = None,
) -> Tokenizer:
    """Opens a tokenizer, and returns it as a `Tokenizer`.

    Args:
        source: A file, a model's folder, a Hub id or a preset, or a tokenizer of transformers,
            tokenizers, tiktoken or sentencepiece. By default, the starter vocabulary.
        loader: "file" follows the files. "transformers" gives what `AutoTokenizer` builds.
        python: The Python in which to run transformers, if not this one.
        pattern: The name or source of the split pattern, for a file that holds none.

    >>> tok = tokviz.load()
    >>> tok.encode("the cat").tokens
    ['the', 'Ġcat']
    """
    if not isinstance(python, str | os.PathLike | None):
        raise TokvizError(f"Give `python` as a path, not as {quoted(python)}.")
    if isinstance(source, str | os.PathLike | None):
        inner = loading.load(source, pattern, loader=loader, python=python)
        warn(inner.meta.warnings)
        return Tokenizer(inner)
    if python is not None or pattern is not None:
        raise TokvizError("A tokenizer object is read as it is. Leave out `python` and `pattern`.")
    inner = inner_or_live(source)
    if loader != "file" and inner.meta.built_by.partition(" ")[0] != loader:
        raise TokvizError(
            "A tokenizer object is read as it is. Leave out `loader`, or give the model's folder "
            "or Hub id."
        )
    return Tokenizer(inner)


def inner_or_live(tok: object) -> engine.Tokenizer:
    """Returns the engine's tokenizer for one of ours, or for another library's."""
    if isinstance(tok, Tokenizer):
        return inner_of(tok)
    if isinstance(tok, str | os.PathLike):
        raise TokvizError("Give a tokenizer, and not its name. Open it with tokviz.load first.")
    inner = live.read(tok)
    warn(inner.meta.warnings, 4)
    return inner
