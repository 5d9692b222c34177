"""Reads tiktoken's rank files and Mistral's `tekken.json`."""

import binascii
import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.wording import quoted
from tokviz.engine.formats.schema.json_nodes import MAX_ID, JsonNode, at
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import JoinedRanks
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level, decoders
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.pre_tokenizers import bytes_split_by
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

FORMAT = "tiktoken"
TEKKEN_FORMAT = "tekken.json"


class Published(NamedTuple):
    """What a rank file leaves out, and its makers' code supplies."""

    sha256: str
    pattern: str
    special_tokens: Mapping[str, int]


def _numbered(first: int, names: list[str]) -> dict[str, int]:
    return {f"<|{name}|>": first + place for place, name in enumerate(names)}


_LLAMA3_NAMES = [
    "begin_of_text", "end_of_text", "reserved_special_token_0", "reserved_special_token_1",
    "finetune_right_pad_id", "step_id", "start_header_id", "end_header_id", "eom_id", "eot_id",
    "python_tag", "image", *(f"reserved_special_token_{n}" for n in range(2, 246)),
]  # fmt: skip
PUBLISHED = {
    "r50k_base": Published(
        "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
        splits.GPT2,
        {"<|endoftext|>": 50256},
    ),
    "p50k_base": Published(
        "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
        splits.GPT2,
        {"<|endoftext|>": 50256},
    ),
    "cl100k_base": Published(
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        splits.CL100K,
        _numbered(100257, ["endoftext", "fim_prefix", "fim_middle", "fim_suffix"])
        | {"<|endofprompt|>": 100276},
    ),
    "o200k_base": Published(
        "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
        splits.O200K,
        {"<|endoftext|>": 199999, "<|endofprompt|>": 200018},
    ),
    "llama3": Published(
        "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
        splits.GPT4,
        _numbered(128000, _LLAMA3_NAMES),
    ),
    "qwen": Published(
        "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186",
        splits.QWEN,
        _numbered(151643, ["endoftext", "im_start", "im_end", *(f"extra_{n}" for n in range(205))]),
    ),
}


class Variant(NamedTuple):
    """An encoding that shares the rank file of another, and has more special tokens."""

    base: str
    special_tokens: Mapping[str, int]


_HARMONY_NAMES = {
    199998: "startoftext", 200002: "return", 200003: "constrain", 200005: "channel",
    200006: "start", 200007: "end", 200008: "message", 200012: "call",
}  # fmt: skip
VARIANTS = {
    "p50k_edit": Variant("p50k_base", _numbered(50281, ["fim_prefix", "fim_middle", "fim_suffix"])),
    "o200k_harmony": Variant(
        "o200k_base",
        {
            f"<|{_HARMONY_NAMES.get(token_id, f'reserved_{token_id}')}|>": token_id
            for token_id in (199998, *range(200000, 201088))
        },
    ),
}
# Early tekken files do not list their special tokens.
_TEKKEN_SPECIALS = (
    "<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]",
    "[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]",
    "[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]",
    "[TOOL_CONTENT]",
)  # fmt: skip


def _spell_base64(text: str) -> str:
    return byte_level.spell(binascii.a2b_base64(text, strict_mode=True))


def parse_ranks(lines: list[str]) -> dict[str, int]:
    """Returns each token in its byte-level spelling, and its rank."""
    ranks: dict[str, int] = {}
    line_of_rank: dict[int, int] = {}
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()):
            continue
        try:
            encoded, digits = fields
            token, rank = _spell_base64(encoded), int(digits)
            if not 0 <= rank <= MAX_ID:
                raise ValueError
        except ValueError:
            raise Damaged(
                f"line {number} ({quoted(line)}) is not a base64 token and a rank"
            ) from None
        if rank in line_of_rank and ranks.get(token) != rank:
            raise Damaged(
                f"two tokens have the rank {rank}, on line {line_of_rank[rank]} and line {number}"
            )
        ranks[token], line_of_rank[rank] = rank, number
    return ranks


def read(lines: list[str]) -> Tokenizer:
    """Reads a rank file.

    A published one gets its pattern and special tokens, and any other a guess.
    """
    ranks = parse_ranks(lines)
    # Blank lines and stray spaces must not hide a published file, and with it its special tokens.
    as_published = "".join(f"{' '.join(fields)}\n" for fields in map(str.split, lines) if fields)
    digest = hashlib.sha256(as_published.encode()).hexdigest()
    for name, known in PUBLISHED.items():
        if known.sha256 == digest:
            return from_ranks(ranks, 0, known.pattern, known.special_tokens, FORMAT).named(name)
    guess = _likeliest_split(ranks)
    tokenizer = from_ranks(ranks, 0, splits.BY_NAME[guess], {}, FORMAT)
    return replace(tokenizer, meta=replace(tokenizer.meta, guessed_split=guess))


def as_variant(base: Tokenizer, name: str) -> Tokenizer:
    """Adds a variant's special tokens to its base.

    tiktoken spells 200018 in two ways. The base's spelling comes last, and so names the id.
    """
    more = VARIANTS[name].special_tokens
    added = (AddedToken(token_id, text, special=True) for text, token_id in more.items())
    ordered = sorted([*added, *base.added_tokens], key=lambda token: token.id)
    return replace(base, added_tokens=tuple(ordered)).named(name)


def _likeliest_split(ranks: dict[str, int]) -> str:
    """Guesses the split pattern: the one that cuts through the fewest tokens.

    Tokens are learned inside pieces, so the right pattern leaves them whole.
    """
    sample = list(ranks)[:: len(ranks) // 4000 + 1]
    texts = [byte_level.unspell(token).decode(errors="ignore") for token in sample]

    def cut_through(name: str) -> int:
        pattern = Pattern(splits.BY_NAME[name])
        return sum(len(pattern.spans(text)) > 1 for text in texts)

    names = ["gpt4", "gpt2", "o200k", "marks"]
    if any(re.search(r"\w \w", text) for text in texts):
        names.append("superwords")
    return min(names, key=cut_through)


def read_tekken(root: JsonNode) -> Tokenizer:
    config = root["config"]
    offset, size = config["default_num_special_tokens"].id(), config["default_vocab_size"].id()
    entries = root["vocab"].of(list)
    if not 0 <= size - offset <= len(entries) or offset > 2**20:
        raise config["default_vocab_size"].wrong("the number of tokens, special ones included")
    ranks = {}
    for index, entry in enumerate(entries[: size - offset]):
        try:
            if entry["rank"] != index:
                raise ValueError
            ranks[_spell_base64(entry["token_bytes"])] = index
        except (KeyError, TypeError, ValueError):
            raise JsonNode(entry, f"vocab[{index}]").wrong(
                f"a base64 token of rank {index}"
            ) from None
    listed = {item["rank"].id(): item["token_str"].of(str) for item in root["special_tokens"]}
    names = listed or dict(enumerate(_TEKKEN_SPECIALS))
    specials = {names.get(rank) or f"<SPECIAL_{rank}>": rank for rank in range(offset)}
    with at("config.pattern"):
        return from_ranks(ranks, offset, config["pattern"].of(str), specials, TEKKEN_FORMAT)


def from_ranks(
    ranks: dict[str, int], offset: int, source: str, specials: Mapping[str, int], format_name: str
) -> Tokenizer:
    """Builds a tokenizer whose ids are the ranks plus `offset`, with the split pattern `source`."""
    vocab = Vocabulary({token: rank + offset for token, rank in ranks.items()})
    if len(vocab.spellings) < len(ranks):
        twice = next(i for token, i in vocab.ids.items() if vocab.spellings[i] != token)
        raise Damaged(f"two tokens have the rank {twice - offset}")
    pattern = Pattern(source, "fancy_regex")
    pattern.validate()
    missing = sum(letter not in ranks for letter in byte_level.ALPHABET)
    notes = (f"{missing} of the 256 bytes have no token, and are dropped.",) if missing else ()
    ranking = JoinedRanks(vocab, {rank + offset: rank for rank in ranks.values()})
    return Tokenizer(
        BPE(vocab, ranking, ignore_merges=True),
        tuple(AddedToken(token_id, text, special=True) for text, token_id in specials.items()),
        pre_tokenizers=bytes_split_by(pattern, drop_unmatched=True),
        decoders=(decoders.ByteLevel(),),
        meta=Metadata(format=format_name, notes=notes),
    )
