"""Places where encoding can go wrong without an error."""

import base64
import json

import pytest
import sentencepiece
import tiktoken

import tokviz
from tests.support import compare, data, small
from tests.support.compare import added, assert_same, both, bpe, ids, load_quietly, words_with
from tests.support.pipelines import character_map
from tests.support.texts import AWKWARD
from tokviz.engine.patterns import pattern


@pytest.fixture
def bytes_document(made):
    return json.loads((made / "bytes.json").read_bytes())


def split(regex, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": behavior, "invert": invert}


def test_leftmost_wins_a_tie():
    ours, theirs = both(bpe(["a", "aa"], ["a a"]))
    assert_same(ours, theirs, "aaa")
    assert ours.encode("aaa").tokens == ["aa", "a"]


def test_rank_files_rank_the_joined_bytes_and_look_up_first(tmp_path):
    ranks = {bytes([n]): n for n in range(256)} | {b"bc": 256, b"ab": 257, b"abc": 258, b"xyz": 259}
    lines = (f"{base64.b64encode(token).decode()} {rank}\n" for token, rank in ranks.items())
    (tmp_path / "r").write_text("".join(lines))
    ours = tokviz.load(tmp_path / "r", pattern="none")
    theirs = tiktoken.Encoding("r", pat_str=".+", mergeable_ranks=ranks, special_tokens={})
    for text in ("abcd", "xyz", "xyzz"):
        assert ids(ours, text) == theirs.encode(text)


@pytest.mark.parametrize("ignore_merges", [False, True])
def test_merge_lists_look_up_first_only_if_asked(ignore_merges):
    assert_same(*both(bpe(["a", "b", "ab"], ignore_merges=ignore_merges)), "ab")


@pytest.mark.usefixtures("real")
def test_look_up_is_shown_as_a_step():
    (piece,) = data.load("hf/llama3").explain(" Việt").pieces
    assert piece.ids == [101798]
    assert [step.kind for step in piece.steps] == ["look-up"]


@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "single_word", "normalized", "special"])
def test_added_token_flags(flag, bytes_document):
    tokens = [added(2000, text, **{flag: True}) for text in ("ab", "abc", "bcd", "X")]
    ours, theirs = both(
        bytes_document | {"added_tokens": tokens, "normalizer": {"type": "Lowercase"}}
    )
    for text in ("abcd", "zabz", "z  ab \n z", "AB x X_ ab\u001c", "éab ab\u0301 ab-"):
        assert_same(ours, theirs, text)
        assert_same(ours, theirs, text, specials="plain")


@pytest.mark.parametrize(
    "regex",
    [
        *(
            r"\p{N}{1,3}+",
            r"\d++",
            r"\w$",
            r"^\w",
            r"\w\z",
            r"\w\Z",
            r"\A.",
            r"[[:punct:]]",
            r"\w+",
        ),
        *(r"\W", r"[a-z&&[^aeiou]]", r"[a[0-9]]+", r"[^\s[:alpha:]]", r"\s", r"\S+", r"\h+", r"\b"),
        *(r"(?i)ss|k", r"(?i:'s)", r"(?m:.)", r".", r"a{,2}", r"\x{1F60E}", r"\u00e9", r"x*"),
        *(r"\p{Han}+", r"\p{^L}", r"\p{Punct}", r"[\p{P}\p{S}]", r"(?<=a)a", r"(a)\1"),
        *(r"[[:alnum:]]+", r"[[:upper:]]", r"[[:space:]]", r"\p{Lu}\p{Ll}*", r"[\w-]+"),
    ],
)
def test_patterns_mean_what_oniguruma_means(regex):
    ours, theirs = words_with(pre_tokenizer=split(regex))
    for text in [*AWKWARD, "one\ntwo\n", "Kelvin \u212a ab"]:
        assert_same(ours, theirs, text)


@pytest.mark.parametrize("regex", [r"\R", "(?x)", "(?~"])
def test_pattern_that_cannot_be_translated_is_refused_by_name(regex):
    with pytest.raises(tokviz.TokvizError, match="is not supported") as caught:
        words_with(pre_tokenizer=split(f"{regex}a" + ")" * regex.endswith("~")))
    assert regex in str(caught.value)


@pytest.mark.parametrize(
    "stages",
    [
        {"pre_tokenizer": {"type": "WhitespaceSplit"}},
        {"pre_tokenizer": {"type": "Whitespace"}},
        {"normalizer": {"type": "Strip", "strip_left": True, "strip_right": True}},
    ],
)
def test_whitespace_is_unicodes_and_not_pythons(stages):
    for text in ("\x1ca\x1cb\x1c", "\x85a\x85b\x85"):
        assert_same(*words_with(**stages), text)


@pytest.mark.parametrize("normalizer", ["NFKC", "NFC", "Lowercase"])
def test_unicode_is_the_references_version(normalizer, bytes_document):
    ours, theirs = both(bytes_document | {"normalizer": {"type": normalizer}})
    newer = "\u32ff\ua7f2\U0001f16c\U00011938\ua7cb\u1c89\U00010d50\U000323b0\U00016ea0\u088f"
    for text in ("ΟΣ", "aİb", *(f"a{char}b" for char in newer)):
        assert_same(ours, theirs, text)


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize(
    "behavior", ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
)
def test_each_split_works_on_the_pieces_of_the_last(behavior, invert):
    stages = [split(r"\d", behavior, invert), split(r"^a|-", behavior, invert)]
    pair = words_with(pre_tokenizer={"type": "Sequence", "pretokenizers": stages})
    assert_same(*pair, "1aa--b22a-3")


@pytest.mark.parametrize(
    "stages",
    [
        *(
            {"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme}}
            for scheme in ("always", "first", "never")
        ),
        {"pre_tokenizer": None, "normalizer": {"type": "Prepend", "prepend": "▁"}},
    ],
)
def test_who_prepends_a_mark(stages, made):
    ours, theirs = both(json.loads((made / "fallback.json").read_bytes()) | stages)
    for text in ("hello", " hello", "▁hello", "<s>hello", "a<s> hello"):
        assert_same(ours, theirs, text)


def test_character_map_in_each_librarys_way(made, bytes_document):
    normalizer = {"type": "Precompiled", "precompiled_charsmap": character_map(made)}
    ours, theirs = both(bytes_document | {"normalizer": normalizer})
    processor = sentencepiece.SentencePieceProcessor(str(made / "bpe.model"))
    for text in ("ﬁ\u0301", "e\u0301\u0302", "～", "\u1112\u1161\u11ab", "ｶﾞ", "a\r\nb"):
        assert_same(ours, theirs, text)
        assert tokviz.load(made / "bpe.model")._inner.normalize(text) == processor.normalize(text)


def test_unigram_ties(real):
    path = real / "sentencepiece/xlnet-base-cased.model"
    processor, ours = sentencepiece.SentencePieceProcessor(str(path)), tokviz.load(path)
    theirs = compare.theirs_from(real / "hf/xlnet-base-cased/tokenizer.json")
    for text in (f"n{letter * count}" for letter in "o!.a" for count in range(1, 30)):
        assert ids(ours, text) == processor.encode(text)
        assert_same(data.load("hf/xlnet-base-cased"), theirs, text)


@pytest.mark.parametrize(
    "options",
    [{}, {"unk_token": "?"}, {"unk_token": "?", "fuse_unk": True}, {"byte_fallback": True}],
)
def test_unknown_characters(options):
    assert_same(*both(bpe(["a", "b", "ab", "?", "<0x78>"], ["a b"], **options)), "axxb ayb")


def test_dropped_character_is_shown():
    (piece,) = both(bpe(["a", "b", "ab"], ["a b"]))[0].explain("axb").pieces
    assert (piece.steps[0].text, piece.steps[0].ids, piece.ids) == ("x", (), [2])


def test_sentencepiece_matches_user_defined_and_never_control_pieces(made):
    ours = tokviz.load(made / "unigram.model")
    assert ours.token_to_id("<sep>") in ids(ours, "a<sep>b")
    assert ours.token_to_id("<ctl>") not in ids(ours, "a<ctl>b")
    assert ours.token_to_id("<ctl>") in ids(ours, "a<ctl>b", "parse")


def test_offsets_overlap_leave_gaps_and_are_empty(made, bytes_document):
    assert_same(*both(bytes_document), "\U0001fae0")
    assert_same(
        load_quietly(made / "wordpiece.json"), compare.theirs_from(made / "wordpiece.json"), "a  b"
    )


@pytest.mark.parametrize("char", "a^ ")
@pytest.mark.parametrize("kind", ["bytes", "unigram", "wordpiece"])
def test_a_long_run_of_one_character(kind, char, made):
    """A quadratic loop would take hours."""
    path, text = made / f"{kind}.json", char * 200_000
    assert tokviz.load(path).encode(text).ids.tolist() == compare.theirs_from(path).encode(text).ids


def test_endless_backtracking_is_stopped(monkeypatch):
    monkeypatch.setattr(pattern, "_BASE_SECONDS", 0.05)
    ours, _ = words_with(pre_tokenizer=split(r"(a|aa)+(?=b)\1c"))
    with pytest.raises(tokviz.TokvizError, match="takes too long"):
        ours.encode("a" * 200)


def test_lone_surrogates_are_replaced_with_a_warning():
    starter = tokviz.load()
    with pytest.warns(tokviz.TokvizWarning, match="surrogate"):
        assert starter.decode(starter.encode("a\ud800b").ids) == "a\ufffdb"


def test_special_token_policies():
    starter, text = tokviz.load(), "a<|endoftext|>"
    assert ids(starter, text, "parse")[-1] == starter.token_to_id("<|endoftext|>")
    assert starter.decode(ids(starter, text, "plain"), skip_special_tokens=True) == text
    with pytest.raises(tokviz.TokvizError, match="endoftext"):
        starter.encode(text, specials="raise")


def test_stored_padding_and_truncation_are_ignored(bytes_document):
    stored = {"truncation": {"max_length": 3, "strategy": "LongestFirst", "stride": 0}}
    assert_same(*both(bytes_document | stored), small.LINES[0])


def test_two_ids_with_the_same_bytes_are_both_kept(tmp_path):
    pairs = {256: [97, 98], 257: [98, 99], 258: [256, 99], 259: [97, 257]}
    (tmp_path / "p.json").write_text(json.dumps(pairs))
    ours = tokviz.load(tmp_path / "p.json")
    assert (ours.vocab_size, ours.decode([258, 259])) == (260, "abcabc")
    with pytest.raises(tokviz.TokvizError, match="two ids"):
        ours.save(tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()


def test_toktkn_collision(tmp_path):
    document = {"encoder": [[["97", "98"], "169"]], "config": {"special_tokens_map": None}}
    (tmp_path / "t.json").write_text(json.dumps(document))
    with pytest.warns(tokviz.TokvizWarning, match="collide"):
        assert ids(tokviz.load(tmp_path / "t.json"), "abé") == [169, 0xC3, 0xA9]


def test_a_second_byte_decoder_passes_half_a_character_on(bytes_document):
    twice = {"type": "Sequence", "decoders": [bytes_document["decoder"]] * 2}
    ours, theirs = both(bytes_document | {"decoder": twice})
    half = [theirs.token_to_id("è")]  # GPT-2's letter for the byte E8
    assert (ours.decode(half), ours.decode_bytes(half)) == (theirs.decode(half), b"\xe8")
