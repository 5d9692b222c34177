"""Rules about the tokenizer's own file."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, and_more, code, editing, finding, named
from tokviz.engine.editing import repairs
from tokviz.engine.formats.read import gguf, tokenizer_json
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.model_input.prompt import Prompt, encode_prompt
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.lineage import trace_lineage

_LONGEST_GAP = 100_000
# Sound vocabularies leave out control codes, and bytes that only unassigned characters begin with.
_EVERYDAY_BYTES = frozenset([*b"\t\n", *range(0x20, 0x7F), *range(0x80, 0xC0), *range(0xC2, 0xDC)])
_TRIED_TOKENS = 300


def file_of(tokenizer: Tokenizer) -> str:
    return tokenizer.meta.path.name if tokenizer.meta.path else "the vocabulary"


def id_clash(tokenizer: Tokenizer) -> Iterator[Finding]:
    vocab, file = tokenizer.model.vocab, file_of(tokenizer)
    said = [(file, text, i) for text, i in vocab.ids.items() if vocab.spellings[i] != text]
    said += [
        (f"{file}: {c.key}", c.content, c.id)
        for c in tokenizer.meta.declared_ids
        if c.key == "added_tokens"
    ]
    said += [
        (name, token.content, token.id) for name, token in Configs.of(tokenizer).numbered_tokens()
    ]
    owners: dict[int, dict[str, str]] = defaultdict(dict)
    for place, text, token_id in said:
        if token_id in vocab.spellings:
            owners[token_id].setdefault(vocab.spellings[token_id], file)
        owners[token_id].setdefault(text, place)
    if clashes := [(token_id, texts) for token_id, texts in owners.items() if len(texts) > 1]:
        token_id, texts = clashes[0]
        both = " and ".join(f"{code(text)} in {place}" for text, place in texts.items())
        yield finding(
            "id-clash",
            f"Id {token_id} is {both}. Loaders disagree on which it means.{and_more(len(clashes))}",
            "Regenerate the folder's tokenizer files together.",
            list(texts.values())[-1],
        )


def added_id_shifted(tokenizer: Tokenizer) -> Iterator[Finding]:
    declared_ids = (
        declared_id
        for declared_id in tokenizer.meta.declared_ids
        if declared_id.key == "added_tokens" and declared_id.content
    )
    given = {
        declared_id: tokenizer.token_to_id(declared_id.content) or 0 for declared_id in declared_ids
    }
    if shifted := [
        declared_id for declared_id, token_id in given.items() if token_id != declared_id.id
    ]:
        first, size = shifted[0], len(tokenizer.model.vocab)
        only_gaps = all(
            size <= given[declared_id] < declared_id.id < size + _LONGEST_GAP
            for declared_id in shifted
        )
        yield finding(
            "added-id-shifted",
            f"{code(first.content)} is declared as id {first.id}, and gets {given[first]} on "
            f"loading, so the model reads another row of its embeddings.{and_more(len(shifted))}",
            "Fill the gap with reserved tokens, so that the ids follow each other.",
            f"{file_of(tokenizer)}: added_tokens",
            remedy=editing(repairs.with_gaps_filled) if only_gaps else None,
            example=partial(encode_prompt, prompt=Prompt(first.content)),
        )


def stale_processor_id(tokenizer: Tokenizer) -> Iterator[Finding]:
    declared_ids = {
        c: tokenizer.token_to_id(c.content)
        for c in tokenizer.meta.declared_ids
        if c.key != "added_tokens"
    }
    # A padding block names `[PAD]` by default, whether or not the vocabulary has one.
    stale = {
        c: real
        for c, real in declared_ids.items()
        if real != c.id and (real is not None or c.key != "padding")
    }
    repair = editing(
        repairs.with_processor_ids, {c.id: real for c, real in stale.items() if real is not None}
    )
    problems = [
        (c.key, f"gives {code(c.content)} the id {named(tokenizer, c.id)}, but that token "
        + ("does not exist" if real is None else f"is {real}"), None if real is None else repair)
        for c, real in stale.items()
    ]  # fmt: skip
    unknown = [i for i in tokenizer.encode("", "").ids.tolist() if not tokenizer.has_id(i)]
    problems = problems or [
        ("post_processor", f"holds the id {named(tokenizer, i)}", None) for i in unknown
    ]
    for key, problem, remedy in problems[:3]:
        yield finding(
            "stale-processor-id",
            f"The {key} block {problem}. Every input gets the wrong token.",
            "Rebuild the block from the present vocabulary.",
            f"{file_of(tokenizer)}: {key}",
            remedy=remedy,
            example=partial(encode_prompt, prompt=Prompt("Hello")),
        )


def special_not_matched(tokenizer: Tokenizer) -> Iterator[Finding]:
    contexts = {"a letter": "a", "a space": "a ", "a line break": "a\n"}
    doubtful = [t for t in tokenizer.added_tokens if t.special and (t.normalized or t.single_word)]
    missed = {
        token: (name, before)
        for token in doubtful[:_TRIED_TOKENS]
        for name, before in reversed(contexts.items())
        if token not in [found.token for found in tokenizer.split(before + token.content).found]
    }
    for token, (name, before) in list(missed.items())[:1]:
        flag = "normalized" if token.normalized else "single_word"
        yield finding(
            "special-not-matched",
            f"After {name}, {named(tokenizer, token.id)} is not found and becomes ordinary "
            f"text.{and_more(len(missed))}",
            f"Set `{flag}: false` on it.",
            f"{file_of(tokenizer)}: added_tokens",
            remedy=editing(repairs.with_plain_matching, list(missed)),
            example=partial(encode_prompt, prompt=Prompt(before + token.content)),
        )


def byte_id_collision(tokenizer: Tokenizer) -> Iterator[Finding]:
    if tokenizer.model.has_id_collisions:
        decoded = tokenizer.decode(tokenizer.encode("café").ids.tolist())
        example = f" `café` decodes as {code(decoded)}." if decoded != "café" else ""
        yield finding(
            "byte-id-collision",
            f"Some ids below 256 stand for both a byte and a merge, so text is garbled.{example}",
            "Renumber the merges from 256.",
            file_of(tokenizer),
            remedy=editing(repairs.renumbered_from_256),
            example=partial(encode_prompt, prompt=Prompt("café")),
        )


def baked_in_length(tokenizer: Tokenizer) -> Iterator[Finding]:
    if keys := [key for key, block in tokenizer.meta.stored.items() if block]:
        yield finding(
            "baked-in-length",
            f"The file stores {' and '.join(keys)}. Programs that load it directly will cap or "
            "pad every text, and so miscount.",
            "Set `truncation` and `padding` to null.",
            f"{file_of(tokenizer)}: {', '.join(keys)}",
            remedy=editing(repairs.without_stored_lengths),
        )


def format_too_new(tokenizer: Tokenizer) -> Iterator[Finding]:
    if tokenizer.meta.format == tokenizer_json.FORMAT_2:
        yield finding(
            "format-too-new",
            "tokenizers 0.23, and so transformers 5.27, fails on it with a bare JSON error.",
            "Write version 1.0 with `tokviz convert`.",
            f"{file_of(tokenizer)}: version",
            remedy=editing(repairs.as_version_1),
        )


def gguf_pre_tokenizer(tokenizer: Tokenizer) -> Iterator[Finding]:
    gap, where = gguf.pre_tokenizer_gap(tokenizer), f"{file_of(tokenizer)}: tokenizer.ggml.pre"
    if gap == "missing":
        yield finding(
            "gguf-pre-tokenizer",
            "The file names no pre-tokenizer, so llama.cpp uses its default one. The text may be "
            "split otherwise than in training.",
            "Convert the model again with a current llama.cpp.",
            where,
            title="the file names no pre-tokenizer",
        )
    elif gap == "unknown":
        yield finding(
            "gguf-pre-tokenizer",
            f"{' '.join(tokenizer.meta.notes)} The gap is in tokviz, whose ids may differ from "
            "llama.cpp's. The file may well be sound.",
            "Give the model's split pattern with `--pattern`, or open its tokenizer.json.",
            where,
            title="tokviz does not know the pre-tokenizer",
        )


def missing_tokens(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Reports a stage that counts on tokens which the vocabulary lacks."""
    model, ids, where = tokenizer.model, tokenizer.model.vocab.ids, f"{file_of(tokenizer)}: model"
    outcome = "is dropped" if model.unk_token is None else "becomes the unknown token"
    alphabet = (tokenizer.bpe and tokenizer.bpe.alphabet) or ids
    if tokenizer.is_byte_level and tokenizer.bpe:
        spell, stage = byte_level.ALPHABET.__getitem__, "The pipeline is byte-level"
        fix = "Train again with all 256 bytes as the first alphabet, as `tokviz train` does."
    else:
        spell, stage = "<0x{:02X}>".format, "The model has `byte_fallback`"
        fix = "Add the tokens `<0x00>` to `<0xFF>`, or set `byte_fallback` to false."
    if (tokenizer.is_byte_level and tokenizer.bpe) or model.byte_fallback:
        lacking = [byte for byte in range(256) if spell(byte) not in alphabet]
        has_letter = [byte for byte in lacking if byte < 128 and chr(byte) in alphabet]
        if _EVERYDAY_BYTES.intersection(lacking).difference(has_letter):
            message = f"{stage}, but {len(lacking)} of the 256 bytes have no token."
            yield finding("missing-tokens", f"{message} Text with them {outcome}.", fix, where)
    if model.unk_token is not None and model.unk_id is None and not tokenizer.is_byte_level:
        message = f"The unknown token {code(model.unk_token)} is not in the vocabulary."
        fix = "Add it to the vocabulary. Until then, any text that needs it raises an error."
        yield finding("missing-tokens", message, fix, where)
    for mark in (model.continuing_subword_prefix, model.end_of_word_suffix, _space_mark(tokenizer)):
        if mark and not any(mark in spelling for spelling in ids):
            message = f"The stages mark words with {code(mark)}, and no token has that mark."
            yield finding("missing-tokens", message, "Train again with the same stages.", where)


def _space_mark(tokenizer: Tokenizer) -> str:
    return "▁" if any("▁" in piece for piece in tokenizer.split("a b").texts) else ""


def unreachable_tokens(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Reports tokens that their own text does not give. A large vocabulary takes seconds."""
    if not tokenizer.bpe:
        return
    lineage = trace_lineage(tokenizer, find_merges=False)
    unmerged, unreachable = set(lineage.unmerged.tolist()), set(lineage.unreachable.tolist())
    groups = {
        "no merges lead there, so it is never produced": sorted(unmerged & unreachable),
        "the normalizer or the split breaks its text up first": lineage.broken_up.tolist(),
        "found only by looking the whole piece up": sorted(unmerged - unreachable),
    }
    sentences = [
        f"{counted(len(ids), 'token')}, such as {named(tokenizer, ids[0])}: {how}."
        for how, ids in groups.items()
        if ids
    ]
    if sentences:
        message = " ".join(sentences)
        yield finding("unreachable-tokens", message, "", file_of(tokenizer))


CHECKS = (
    id_clash,
    missing_tokens,
    added_id_shifted,
    stale_processor_id,
    special_not_matched,
    byte_id_collision,
    baked_in_length,
    format_too_new,
    gguf_pre_tokenizer,
)
