"""The formats that can be written, what each can hold, and an export that checks its ids."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tokviz.engine.common.errors import TokvizError, Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.equivalence import probes
from tokviz.engine.equivalence.entry_check import first_differing_entries
from tokviz.engine.equivalence.pair import TokenizerPair
from tokviz.engine.files.atomic import replace_files
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.read.detect import read_file
from tokviz.engine.formats.write import byte_level_writers, tokenizer_json_writer
from tokviz.engine.formats.write.tokenizer_json_writer import vocabulary
from tokviz.engine.models.unigram import SentencePieceUnigram
from tokviz.engine.patterns import splits
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

_WHOLE_PIPELINE = ("folder", "tokenizer.json")
# These look at the bytes' ids first, and so refuse a large published vocabulary at once.
_OF_PAIRS = {"minbpe": byte_level_writers.minbpe, "pairs": byte_level_writers.pairs_json}
_PATTERN_WHEN_READ = {"vocab-merges": [splits.GPT2], "pairs": []}


class ChangedIds(TokvizError):
    """The export would give other ids. It can be forced."""


@dataclass(frozen=True)
class Format:
    """One format that can be written: its files, and how much of a tokenizer they hold."""

    label: str
    # By file name. A format of several files is saved to a folder.
    writers: Mapping[str, Callable[[Tokenizer], bytes]]
    suffixes: tuple[str, ...]  # that do not promise another format
    holds_added_tokens: bool = False
    holds_pipeline: bool = False


FORMATS = {
    "tokenizer.json": Format(
        "tokenizer.json", {"tokenizer.json": tokenizer_json_writer.write}, (".json",), True, True
    ),
    "tiktoken": Format(
        "tiktoken rank file",
        {"tokenizer.tiktoken": byte_level_writers.tiktoken},
        (".tiktoken", ".model"),  # Meta's is tokenizer.model
    ),
    "vocab-merges": Format(
        "vocab.json + merges.txt",
        {"merges.txt": byte_level_writers.merges_txt, "vocab.json": byte_level_writers.vocab_json},
        (".json",),
    ),
    "minbpe": Format(
        "minbpe model", {"tokenizer.model": byte_level_writers.minbpe}, (".model",), True
    ),
    "pairs": Format("pair file", {"pairs.json": byte_level_writers.pairs_json}, (".json",)),
}

FOLDER = "folder"  # a `tokenizer.json` with its configs and chat templates
FORMAT_NAMES = (FOLDER, *FORMATS)


def require_format(name: str) -> None:
    if name not in FORMAT_NAMES:
        raise TokvizError(
            f"There is no format {quoted(name)}. Choose from {', '.join(FORMAT_NAMES)}."
        )


class Export:
    """A tokenizer's files in one format, before they are written. `path` is only for messages."""

    def __init__(
        self, tokenizer: Tokenizer, path: str | os.PathLike[str], format_name: str
    ) -> None:
        self._tokenizer, self._format_name = tokenizer, format_name
        self._format = FORMATS[format_name]
        self._refusal = f"Cannot save {tokenizer.meta.name} to {path} as {self._format_name}"
        self._remedy = " Save it as tokenizer.json, which holds more."
        if self._format.holds_pipeline:
            self._remedy = ""
        with self._refusing_the_unsupported():
            writers = self._format.writers.items()
            self.files = {name: write(self._tokenizer) for name, write in writers}
            self.notes = _losses(self._tokenizer, self._format_name)  # what the user should know

    @contextmanager
    def _refusing_the_unsupported(self) -> Iterator[None]:
        try:
            yield
        except Unsupported as error:
            remedy = self._remedy or " Keep the file that it came from."
            cause = f"the format cannot hold {error.args[0]}"
            raise TokvizError(f"{self._refusal}: {cause}.{remedy}") from None

    def verify(self, *, force: bool) -> None:
        """Reads the files back and compares the ids. With `force`, a difference is only a note."""
        tokenizer, target = self._tokenizer, self._format
        with self._refusing_the_unsupported():
            copy = _read_back(self.files, tokenizer, self._format_name)
        specials: Specials = "parse" if target.holds_added_tokens else "plain"
        pair = TokenizerPair(tokenizer, copy, EncodeOptions(target.holds_pipeline, specials))
        everyday = pair.first_of_many(probes.ordinary())
        text = everyday or pair.first_of_many(probes.rare(tokenizer))
        if text is None and not (target.holds_pipeline and _entries_tell_nothing(tokenizer, copy)):
            text = first_differing_entries(pair)
        if text is None:
            return
        example = pair.describe(pair.shrink(text))
        if not force and (everyday or not _differs_by_nature(tokenizer)):
            refusal = f"{self._refusal}: it would give other ids: {example}.{self._remedy}"
            raise ChangedIds(" ".join([refusal, *self.notes]))
        self.notes.append(f"The saved file gives other ids for some text: {example}.")


def _entries_tell_nothing(original: Tokenizer, copy: Tokenizer) -> bool:
    """Tells whether the check of every vocabulary entry can be skipped.

    Trying them all takes seconds. A copy that is built of the same parts cannot differ.
    """

    def parts(tokenizer: Tokenizer) -> tuple[object, ...]:
        model, ranking = tokenizer.model, tokenizer.bpe and tokenizer.bpe.ranking
        stages = (set(tokenizer.added_tokens), tokenizer.steps)
        return type(model), type(ranking), model.vocab.ids, *stages

    return _differs_by_nature(original) or parts(original) == parts(copy)


def _differs_by_nature(tokenizer: Tokenizer) -> bool:
    """Tells whether it has SentencePiece rules that no `tokenizer.json` follows exactly."""
    return isinstance(tokenizer.model, SentencePieceUnigram) or any(
        isinstance(stage, SentencePieceNormalizer) and stage.precompiled_charsmap
        for stage in tokenizer.normalizers
    )


def _losses(tokenizer: Tokenizer, format_name: str) -> list[str]:
    target, lost, notes = FORMATS[format_name], [], []
    if not target.holds_pipeline:
        if tokenizer.normalizers:
            lost.append("the normalizer")
        if len(tokenizer.encode("")):
            lost.append("the tokens put around each text")
    if tokenizer.added_tokens and not target.holds_added_tokens:
        what = "the marking of" if format_name == "vocab-merges" else "the"
        lost.append(f"{what} special and added tokens ({len(tokenizer.added_tokens):,})")
    if tokenizer.meta.chat_templates:
        lost.append("the chat template")
    if lost:
        notes.append(f"The format cannot hold {'; '.join(lost)}.")
    if format_name == "tiktoken":
        pattern = byte_level_writers.split_pattern(tokenizer)
        source = pattern.portable() if pattern else r"[\s\S]+"
        notes.append(f"A rank file cannot hold the split pattern. Open it with this one: {source}")
    if format_name in ("vocab-merges", "pairs"):
        reads = "splits as GPT-2 does" if format_name == "vocab-merges" else "does not split"
        notes.append(f"The format cannot hold a split pattern, so whatever reads it {reads}.")
    if target.holds_pipeline and _differs_by_nature(tokenizer):
        notes.append(
            "tokenizers cannot hold SentencePiece's exact rules: it applies the character map by "
            "grapheme and settles near-ties with wider floats, so rare text gets other ids."
        )
    return notes


def _read_back(files: Mapping[str, bytes], original: Tokenizer, format_name: str) -> Tokenizer:
    with tempfile.TemporaryDirectory() as folder:
        replace_files({Path(folder, name): data for name, data in files.items()})
        copy = read_file(Path(folder, next(iter(files))), Configs(Path(folder), {}))
    if format_name == "tiktoken":  # its users always pass the pattern themselves
        stages = bytes_split_by(byte_level_writers.split_pattern(original), drop_unmatched=True)
        return replace(copy, pre_tokenizers=stages)
    return copy


def cannot_hold(tokenizer: Tokenizer, format_name: str) -> str | None:
    """Returns what the format has no place for, if that rules the export out."""
    try:
        if format_name not in _OF_PAIRS:
            vocabulary(tokenizer, with_added=False)
        if format_name in _WHOLE_PIPELINE:
            return None
        if not (tokenizer.bpe and tokenizer.is_byte_level):
            return "anything but byte-level BPE"
        if format_name == "tiktoken":
            byte_level_writers.split_pattern(tokenizer)
        elif format_name in _OF_PAIRS:
            _OF_PAIRS[format_name](tokenizer)
    except Unsupported as error:
        return str(error.args[0])
    return None


def may_change_ids(tokenizer: Tokenizer, format_name: str) -> bool:
    """Tells whether the format loses a stage. Only reading it back shows what that does."""
    if format_name in _WHOLE_PIPELINE:
        return False
    cuts = tokenizer.cuts
    patterns = [getattr(getattr(step, "pattern", None), "source", None) for step in cuts]
    rewrites = len(tokenizer.steps) - len(cuts) > 1  # besides spelling bytes as characters
    return rewrites or patterns != _PATTERN_WHEN_READ.get(format_name, patterns)
