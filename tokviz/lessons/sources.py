"""Opens or trains a lesson's tokenizers."""

import re
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import NamedTuple

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.examples import examples
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.wordpiece import WordLevel
from tokviz.engine.pipeline.pre_tokenizers import WORDS_OR_SYMBOLS, Whitespace
from tokviz.engine.sources import catalogue, loading, locating, presets
from tokviz.engine.sources.locating import NotDownloaded
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.log import TrainingLog
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.common.untrained import untrained
from tokviz.engine.training.run import learn
from tokviz.lessons.lesson import Named, Page, Source, Training

_MODEL_ID = re.compile(r"(hf://)?\w[\w.-]*/\w[\w.-]*(@[\w./-]+)?")


class Made(NamedTuple):
    tokenizer: Tokenizer
    log: TrainingLog | None = None  # if it was trained


def _only_words() -> Tokenizer:
    """Builds a tokenizer that knows the words of the prose example, and no others."""
    known = sorted(set(re.findall(WORDS_OR_SYMBOLS, examples()["Prose"])))
    model = WordLevel(Vocabulary.numbered([WordLevel.unk_token, *known]))
    return Tokenizer(model, pre_tokenizers=(Whitespace(),), meta=Metadata(name="words"))


BUILT_IN: dict[str, Callable[[], Tokenizer]] = {
    "starter": lambda: locating.locate("starter", by_name=True).open(),
    "bytes": lambda: untrained(TrainingOptions(None)).named("no merges"),
    "words": _only_words,
}


def is_published(name: str) -> bool:
    """Tells whether it is a preset, or has the form of a model's id on the Hub."""
    is_preset = bool(catalogue.preset_of(name)) or presets.for_model(name) in presets.OPENAI
    return is_preset or bool(_MODEL_ID.fullmatch(name) and not name.endswith((".json", ".model")))


def lies_in(path: Path, folder: Path) -> bool:
    """Tells whether there is such a file or folder within this one, with all links followed."""
    try:
        return path.resolve(strict=True).is_relative_to(folder.resolve())
    except (OSError, ValueError, RuntimeError):
        return False


def make_all(page: Page, sources: Sequence[Source], allowed: Container[str]) -> dict[Source, Made]:
    """Makes these of a page's tokenizers. It downloads only what is `allowed`, by name."""
    made: dict[Source, Made] = {}
    for source in sources:
        try:
            if isinstance(source, Training):
                made[source] = _trained(source)
            else:
                made[source] = Made(_opened(source, page.path.parent, source.name in allowed))
        except NotDownloaded:
            raise
        except TokvizError as error:
            key = "train" if isinstance(source, Training) else "tokenizer"
            raise page.mistake(str(error), key) from None
    return made


def _trained(source: Training) -> Made:
    log = learn(Corpus([source.corpus]), source.options, ReplayOptions(records_leaders=True))
    log.write_end_mark(as_underscore=source.underscore)
    return Made(log.tokenizer().named(source.name), log)


def _opened(source: Named, folder: Path, download: bool) -> Tokenizer:
    if source.name in BUILT_IN:
        return BUILT_IN[source.name]()
    if source.path is None:
        return locating.locate(source.name, download=download, by_name=True).open()
    # A model's configs are read from beside its vocabulary, and may be links too.
    tokenizer = loading.load(source.path)
    for path in sorted(tokenizer.meta.inputs):
        if path.exists() and not lies_in(path, folder):
            raise TokvizError(f"{path.name} leads out of the lesson's folder. Copy the file there.")
    return tokenizer
