"""Reads a tokenizer file by what it holds. Names lie: Llama 3's `.model` is a rank file."""

import re
from itertools import islice
from pathlib import Path

from tokviz.engine.common.errors import TokvizError, reading
from tokviz.engine.common.garbage import collection_paused
from tokviz.engine.formats.read import (
    gguf,
    gguf_header,
    other_families,
    pair_files,
    rank_files,
    sentencepiece_model,
    tokenizer_json,
    vocab_files,
)
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.schema.json_nodes import JsonNode, lines_of, read_bytes, text_of
from tokviz.engine.pipeline import decoders
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_RANK_LINE = re.compile(r"\s*[A-Za-z0-9+/]{2,}={0,2}[ \t]+\d+\s*")
_WEB_PAGE = re.compile(r"\s*<(!doctype html|html|\?xml|head)\b", re.IGNORECASE)
_JSON_OBJECT = re.compile(r'\s*\{\s*(["}\']|\Z)')
_WRAPPED_JSON = re.compile(r'\s*(```|//|/\*).*\n\s*\{\s*"')
_JSON_LIST = re.compile(r'\s*\[\s*["\[{].*,')
_SCORED_PIECE = re.compile(r"\S+\t-?[\d.e+-]+\s*")


class NotATokenizer(TokvizError):
    def __init__(self, path: Path, cause: str = "", remedy: str = "") -> None:
        super().__init__(
            f"Cannot read {path}: {cause or 'it is in no tokenizer format that tokviz knows'}. "
            + (
                remedy
                or "Open a tokenizer.json, a .model, .tiktoken or .gguf file, or a model's folder."
            )
        )


def read_file(path: Path, configs: Configs) -> Tokenizer:
    """Detects the file's format from its content, and reads it with that format's reader."""
    with reading(path), collection_paused():  # Llama 3 has 280,000 lists to scan
        with path.open("rb") as file:
            if file.read(4) == gguf_header.MAGIC:
                file.seek(0)
                return gguf.read(gguf_header.read_header(file))
        data = read_bytes(path)
        if sentencepiece_model.is_model(data):
            return sentencepiece_model.read(data).with_notes(
                *other_families.sentencepiece_notes(path)
            )
        if b"\0" in data[:4096] and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise NotATokenizer(path)
        text = text_of(data)
        _refuse_failed_download(path, text)
        if _JSON_OBJECT.match(text):
            return _read_json(path, JsonNode.parse(text), configs)
        return _read_lines(path, lines_of(text), configs)


def takes_pattern(tokenizer: Tokenizer) -> bool:
    """Tells whether the file holds no split pattern, so that the user may choose one.

    A GGUF file only names its pattern, and one that was chosen stays valid once the name is known.
    """
    meta = tokenizer.meta
    if meta.format == gguf.FORMAT:
        return tokenizer.decoders == (decoders.ByteLevel(),)
    if meta.format == pair_files.MINBPE_FORMAT:
        return bool(meta.pattern) or tokenizer.pre_tokenizers == bytes_split_by(None)
    return bool(meta.guessed_split) or meta.format in pair_files.WITHOUT_PATTERN


def _refuse_failed_download(path: Path, text: str) -> None:
    """Refuses what a failed download leaves, such as a web page or a Git LFS pointer."""
    if not text.strip():
        raise NotATokenizer(path, "it is empty", "Download or export the file again.")
    if text.startswith("version https://git-lfs"):
        raise NotATokenizer(
            path,
            "it is a Git LFS pointer, and not the file itself",
            "Run `git lfs pull` in its repository, or open the model by its Hub id.",
        )
    if _WEB_PAGE.match(text):
        raise NotATokenizer(
            path,
            "it is an HTML page, saved in place of the file",
            "Use the page's download or raw link, or open the model by its Hub id.",
        )
    if _WRAPPED_JSON.match(text):
        raise NotATokenizer(
            path, "a code fence or a comment comes before its JSON", "Leave only the JSON."
        )
    if _JSON_LIST.match(text):
        raise NotATokenizer(path, "it is a JSON list, which no tokenizer file is")


def _read_json(path: Path, root: JsonNode, configs: Configs) -> Tokenizer:
    if isinstance(root["model"].value, dict):
        return tokenizer_json.read(root)

    if isinstance(root["config"].value, dict):
        if root["encoder"]:
            return pair_files.read_toktkn(root)
        if root["vocab"]:
            return rank_files.read_tekken(root)
    first = next(iter(root.value), "")
    if first.isdecimal() and isinstance(root.value[first], list):
        return pair_files.read_pairs(root)
    numbers = sum(type(value) is int for value in root.value.values())
    is_table = 10 * numbers > 9 * len(root.value)
    has_partner = vocab_files.find_partner(path) is not None
    if (is_table or path.name == "vocab.json") and not has_partner:
        other_families.check_json(path, root.value, configs)
    if is_table or (path.name == "vocab.json" and has_partner):
        return vocab_files.read_bpe(path, vocab_files.partner(path), configs)
    if root["added_tokens"] or root["pre_tokenizer"]:
        raise root["model"].wrong("an object")
    raise NotATokenizer(path, "it is JSON, but it holds no vocabulary")


def _read_lines(path: Path, lines: list[str], configs: Configs) -> Tokenizer:
    head = list(islice(filter(str.strip, lines), 200))

    def mostly(count: int) -> bool:
        return 10 * count >= 9 * len(head)

    other_families.check_lines(path, head)
    if lines[0].rstrip() == pair_files.MINBPE_HEADER:
        return pair_files.read_minbpe(lines)
    if _RANK_LINE.fullmatch(head[0]) and "=" in "".join(head[:3]):
        return rank_files.read(lines)
    if head[0].startswith("#version") or mostly(
        sum(line.strip(" ").count(" ") == 1 for line in head)
    ):
        return vocab_files.read_bpe(vocab_files.partner(path), path, configs)
    if all(map(_SCORED_PIECE.fullmatch, head)):
        raise NotATokenizer(
            path,
            "it lists pieces with their scores, as SentencePiece does for people to read",
            "Open the .model file that was saved with it.",
        )
    has_unknown = any(line.rstrip() in ("[UNK]", "<unk>") for line in lines)
    if mostly(sum(" " not in line.strip() for line in head)) and (
        has_unknown or "vocab" in path.name
    ):
        return vocab_files.read_wordpiece(lines, configs)
    raise NotATokenizer(path)
