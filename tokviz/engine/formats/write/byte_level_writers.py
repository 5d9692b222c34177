"""Writers of the formats that hold only byte-level BPE."""

import base64
import json

from tokviz.engine.common.errors import Unsupported
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.read.pair_files import MINBPE_HEADER
from tokviz.engine.formats.schema.merge_lists import as_merge_list
from tokviz.engine.formats.write.tokenizer_json_writer import spelled_merges, vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level
from tokviz.engine.pipeline.pre_tokenizers import Split
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def _bpe(tokenizer: Tokenizer) -> BPE:
    model = tokenizer.model
    if not isinstance(model, BPE) or not tokenizer.is_byte_level:
        raise Unsupported(f"{model.kind} over characters")
    return model


def split_pattern(tokenizer: Tokenizer) -> Pattern | None:
    """Returns the pattern that cuts the text, for formats that have room for one at most."""
    cuts = tokenizer.cuts
    if len(cuts) > 1 or (cuts and not isinstance(cuts[0], Split)):
        raise Unsupported("splitting that takes more than one pattern")
    return cuts[0].pattern if cuts and isinstance(cuts[0], Split) else None


def tiktoken(tokenizer: Tokenizer) -> bytes:
    _bpe(tokenizer)
    return b"".join(
        b"%s %d\n" % (base64.b64encode(byte_level.unspell(token)), token_id)
        for token, token_id in vocabulary(tokenizer, with_added=False).items()
        if token_id not in tokenizer.added_by_id and token
    )


def vocab_json(tokenizer: Tokenizer) -> bytes:
    return json.dumps(vocabulary(tokenizer, with_added=True), ensure_ascii=False).encode()


def merges_txt(tokenizer: Tokenizer) -> bytes:
    lines = ["#version: 0.2", *map(" ".join, spelled_merges(_bpe(tokenizer)))]
    return "".join(f"{line}\n" for line in lines).encode()


def _pairs(tokenizer: Tokenizer) -> dict[int, list[int]]:
    model = _bpe(tokenizer)
    alphabet = model.alphabet or model.vocab.ids
    if [alphabet.get(letter) for letter in byte_level.ALPHABET] != list(range(256)):
        raise Unsupported("a vocabulary whose ids 0 to 255 are not the bytes in order")
    rows = as_merge_list(model).merges.tolist()
    pairs = {joined: [left, right] for left, right, joined in rows}
    if [row[2] for row in rows] != sorted(pairs):
        raise Unsupported("a vocabulary whose ids are not in the order of its merges")
    return pairs


def pairs_json(tokenizer: Tokenizer) -> bytes:
    if not (pairs := _pairs(tokenizer)):
        raise Unsupported("a vocabulary without merges")
    return json.dumps(pairs).encode()


def minbpe(tokenizer: Tokenizer) -> bytes:
    pairs, pattern = _pairs(tokenizer), split_pattern(tokenizer)
    if list(pairs) != list(range(256, 256 + len(pairs))):
        raise Unsupported("a vocabulary whose merges are not numbered from 256 without gaps")
    for token in tokenizer.added_tokens:
        if token.content.split() != [token.content]:
            raise Unsupported(f"a special token with whitespace ({quoted(token.content)})")
    lines = [
        MINBPE_HEADER,
        pattern.portable().replace("\n", r"\n").replace("\r", r"\r") if pattern else "",
        str(len(tokenizer.added_tokens)),
        *(f"{token.content} {token.id}" for token in tokenizer.added_tokens),
        *(f"{left} {right}" for left, right in pairs.values()),
    ]
    return "".join(f"{line}\n" for line in lines).encode()
