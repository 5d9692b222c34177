"""Saves a tokenizer in any format, after reading the result back and comparing the ids."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tokviz.engine.difference import probes
from tokviz.engine.difference.entry_check import first_differing_entries
from tokviz.engine.difference.pair import TokenizerPair
from tokviz.engine.errors import TokvizError, Unsupported
from tokviz.engine.formats import folder_writer, tokenizer_json_writer, writers
from tokviz.engine.formats.configs import Configs
from tokviz.engine.formats.detect import read_file
from tokviz.engine.inputs import recording_inputs
from tokviz.engine.models.unigram import SentencePieceUnigram
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by
from tokviz.engine.text.output_files import names_a_folder, write_files
from tokviz.engine.tokenizer import EncodeOptions, Tokenizer
from tokviz.engine.wording import quoted


class ChangedIds(TokvizError):
    """The export would give other ids. It can be forced."""


@dataclass(frozen=True)
class Format:
    label: str
    # By file name. A format of several files is saved to a folder.
    writers: Mapping[str, Callable[[Tokenizer], bytes]]
    holds_added_tokens: bool = False
    holds_pipeline: bool = False


FORMATS = {
    "tokenizer.json": Format(
        "tokenizer.json", {"tokenizer.json": tokenizer_json_writer.write}, True, True
    ),
    "tiktoken": Format("tiktoken rank file", {"tokenizer.tiktoken": writers.tiktoken}),
    "vocab-merges": Format(
        "vocab.json + merges.txt",
        {"merges.txt": writers.merges_txt, "vocab.json": writers.vocab_json},
    ),
    "minbpe": Format("minbpe model", {"tokenizer.model": writers.minbpe}, True),
    "pairs": Format("pair file", {"pairs.json": writers.pairs_json}),
}

FOLDER = "folder"  # a `tokenizer.json` with its configs and chat templates
FORMAT_NAMES = (FOLDER, *FORMATS)
_SUFFIX_MEANINGS = {
    ".json": "JSON",
    ".model": "a SentencePiece model",
    ".spm": "a SentencePiece model",
    ".tiktoken": "a rank file",
    ".safetensors": "weights",
}


def save(
    tokenizer: Tokenizer,
    path: str | os.PathLike[str],
    format_name: str,
    *,
    force: bool = False,
    keep_class: bool = False,
) -> list[str]:
    """Returns what the user should know: each thing that the format could not hold.

    With `keep_class`, a folder's configs go on naming the class of transformers that they did.
    """
    if format_name not in FORMAT_NAMES:
        raise TokvizError(
            f"There is no format {quoted(format_name)}. Choose from {', '.join(FORMAT_NAMES)}."
        )
    check_name(path)
    with recording_inputs(tokenizer.meta.inputs):
        if format_name == FOLDER:
            without_templates = tokenizer.with_metadata(
                chat_templates={}
            )  # they get their own files
            _, notes = _checked_files(without_templates, path, "tokenizer.json", force=force)
            return notes + folder_writer.save_folder(tokenizer, Path(path), keep_class=keep_class)
        files, notes = _checked_files(tokenizer, path, format_name, force=force)
        return notes + _write(files, path, format_name)


def _checked_files(
    tokenizer: Tokenizer, path: str | os.PathLike[str], format_name: str, *, force: bool
) -> tuple[dict[str, bytes], list[str]]:
    """The content by file name, and notes."""
    target = FORMATS[format_name]
    refusal = f"Cannot save {tokenizer.meta.name} to {path} as {format_name}"
    remedy = "" if target.holds_pipeline else " Save it as tokenizer.json, which holds more."
    try:
        files = {name: write(tokenizer) for name, write in target.writers.items()}
        notes = _losses(tokenizer, format_name)
        copy = _read_back(files, tokenizer, format_name)
    except Unsupported as error:
        remedy = remedy or " Keep the file that it came from."
        raise TokvizError(f"{refusal}: the format cannot hold {error.args[0]}.{remedy}") from None
    specials: Specials = "parse" if target.holds_added_tokens else "plain"
    pair = TokenizerPair(tokenizer, copy, EncodeOptions(target.holds_pipeline, specials))
    everyday = pair.first_difference(probes.ordinary())
    text = everyday or pair.first_difference(probes.rare(tokenizer))
    if text is None and not (target.holds_pipeline and _entries_tell_nothing(tokenizer, copy)):
        text = first_differing_entries(pair)
    if text is not None:
        example = pair.describe(pair.shrink(text))
        if not force and (everyday or not _differs_by_nature(tokenizer)):
            raise ChangedIds(
                " ".join([f"{refusal}: it would give other ids: {example}.{remedy}", *notes])
            )
        notes.append(f"The saved file gives other ids for some text: {example}.")
    return files, notes


def check_name(path: str | os.PathLike[str]) -> None:
    """Under this name any of our formats would pass for a model, and might replace one."""
    if Path(path).suffix.lower() == ".gguf" and not names_a_folder(path):
        raise TokvizError(
            f"Cannot write {path}: tokviz does not write GGUF. "
            f"It writes {', '.join(FORMAT_NAMES)}. Choose another name."
        )


def _write(files: Mapping[str, bytes], path: str | os.PathLike[str], format_name: str) -> list[str]:
    place, notes = Path(path), []
    if len(files) > 1 or names_a_folder(path):
        folder = place.parent if len(files) > 1 and place.name in files else place
        contents = {folder / name: data for name, data in files.items()}
    else:
        ((usual_name, data),) = files.items()
        contents, suffix = {place: data}, place.suffix.lower()
        if (
            suffix in _SUFFIX_MEANINGS
            and suffix != Path(usual_name).suffix
            and (format_name, suffix) != ("tiktoken", ".model")
        ):
            notes.append(
                f"{place.name} holds a {FORMATS[format_name].label}, but other programs take "
                f"{suffix} for {_SUFFIX_MEANINGS[suffix]}. The usual name is {usual_name}."
            )
    write_files(contents)
    return notes


def _entries_tell_nothing(original: Tokenizer, copy: Tokenizer) -> bool:
    """Trying them all takes seconds. A copy that is built of the same parts cannot differ."""

    def parts(tokenizer: Tokenizer) -> tuple[object, ...]:
        model, ranking = tokenizer.model, tokenizer.bpe and tokenizer.bpe.ranking
        stages = (set(tokenizer.added_tokens), tokenizer.steps)
        return type(model), type(ranking), model.vocab.ids, *stages

    return _differs_by_nature(original) or parts(original) == parts(copy)


def _differs_by_nature(tokenizer: Tokenizer) -> bool:
    """No `tokenizer.json` can follow SentencePiece in every corner, so a warning has to do."""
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
        pattern = writers.split_pattern(tokenizer)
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
        write_files({Path(folder, name): data for name, data in files.items()})
        copy = read_file(Path(folder, next(iter(files))), Configs(Path(folder), {}))
    if format_name == "tiktoken":  # its users always pass the pattern themselves
        stages = bytes_split_by(writers.split_pattern(original), drop_unmatched=True)
        return replace(copy, pre_tokenizers=stages)
    return copy
