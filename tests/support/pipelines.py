"""Strategies that compose a `tokenizer.json` from every kind of stage."""

import base64
import json
from functools import cache

from hypothesis import assume
from hypothesis import strategies as st
from sentencepiece import sentencepiece_model_pb2

from tests.support import compare

flag = st.booleans()


def stage(kind, **fields):
    return st.fixed_dictionaries({"type": st.just(kind), **fields})


def one(*values):
    return st.sampled_from(values)


def sequence(key, members, most=3):
    return st.none() | members | stage("Sequence", **{key: st.lists(members, max_size=most)})


pattern = one(
    *({"String": text} for text in (" ", "a", "e ", "▁")),
    *({"Regex": text} for text in (r"\s+", r"\d", r"\w+", " {2,}", r"[[:punct:]]", r"\p{L}+| ")),
)
behavior = one("Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous")
byte_level = stage("ByteLevel", add_prefix_space=flag, trim_offsets=flag, use_regex=flag)
metaspace = stage(
    "Metaspace",
    replacement=one("▁", "_"),
    prepend_scheme=one("always", "first", "never"),
    split=flag,
)
replace = stage("Replace", pattern=pattern, content=one("", " ", "▁", "xy"))


def normalizers(character_map):
    return st.one_of(
        *map(
            stage, ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "Nmt", "StripAccents", "ByteLevel")
        ),
        stage("Strip", strip_left=flag, strip_right=flag),
        stage("Prepend", prepend=one("▁", "ab")),
        stage("Precompiled", precompiled_charsmap=st.just(character_map)),
        stage(
            "BertNormalizer",
            clean_text=flag,
            handle_chinese_chars=flag,
            strip_accents=st.none() | flag,
            lowercase=flag,
        ),
        replace,
    )


pre_tokenizers = st.one_of(
    *map(stage, ("BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts")),
    stage("CharDelimiterSplit", delimiter=one(" ", "e")),
    stage("Digits", individual_digits=flag),
    stage("FixedLength", length=one(1, 4)),
    stage("Punctuation", behavior=behavior),
    stage("Split", pattern=pattern, behavior=behavior, invert=flag),
    byte_level,
    metaspace,
)
ends = {"sep": st.just(["s", 2]), "cls": st.just(["c", 1])}
TEMPLATE = {
    "type": "TemplateProcessing",
    "single": [
        {"SpecialToken": {"id": "x", "type_id": 3}},
        {"Sequence": {"id": "A", "type_id": 1}},
    ],
    "pair": [
        {"Sequence": {"id": "B", "type_id": 0}},
        {"SpecialToken": {"id": "x", "type_id": 1}},
        {"Sequence": {"id": "A", "type_id": 2}},
    ],
    "special_tokens": {"x": {"id": "x", "ids": [1, 2], "tokens": ["c", "s"]}},
}
wrappers = st.one_of(
    stage("BertProcessing", **ends),
    stage("RobertaProcessing", trim_offsets=flag, add_prefix_space=flag, **ends),
    st.just(TEMPLATE),
)
post_processors = st.one_of(
    st.none(), byte_level, wrappers, stage("Sequence", processors=st.tuples(byte_level, wrappers))
)
decoders = st.one_of(
    *map(stage, ("ByteFallback", "Fuse")),
    stage("BPEDecoder", suffix=one("</w>", "e")),
    stage("CTC", pad_token=one("<unk>"), word_delimiter_token=one("|", "▁"), cleanup=flag),
    stage("Strip", content=one(" ", "▁"), start=one(0, 1, 2), stop=one(0, 1)),
    stage("WordPiece", prefix=one("##"), cleanup=flag),
    byte_level,
    metaspace,
    replace,
)
added_tokens = st.dictionaries(
    one("<mask>", "the", "A", "ing", "  ", "<s>a", "é", "1."),
    st.fixed_dictionaries(
        dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), flag)
    ),
    max_size=3,
)


@cache
def character_map(made):
    model = sentencepiece_model_pb2.ModelProto.FromString((made / "bpe.model").read_bytes())
    return base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()


@cache
def stages(made):
    """Gives each key's strategy. Hypothesis checks a new one for longer than it draws."""
    return {
        "normalizer": sequence("normalizers", normalizers(character_map(made))),
        "pre_tokenizer": sequence("pretokenizers", pre_tokenizers),
        "post_processor": post_processors,
        "decoder": sequence("decoders", decoders),
    }


def draw_both(draw, made, kind):
    """A random pipeline around a small vocabulary, in tokviz and in tokenizers."""
    document = json.loads((made / f"{kind}.json").read_bytes())
    document |= {key: draw(strategy) for key, strategy in stages(made).items()}
    extra = draw(added_tokens).items()
    document["added_tokens"] += [compare.added(5000, text, **flags) for text, flags in extra]
    if document["model"]["type"] == "BPE":
        document["model"] |= {"fuse_unk": draw(flag), "ignore_merges": draw(flag)}
        document["model"] |= draw(one({}, {"unk_token": None}))
    ours, theirs = compare.both(document)
    spellings = [ours._inner.spellings[token.id] for token in ours._inner.added_tokens]
    assume(all(spellings) and len(set(spellings)) == len(spellings))
    return ours, theirs
