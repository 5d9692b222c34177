"""A pattern's DFA cuts a text where `regex` does."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tokviz
from tests.support.kernel import every_job_large
from tests.support.pipelines import behavior, flag, one
from tests.support.texts import AWKWARD
from tokviz.engine.encoding.compiled_cuts import CompiledCuts, TooSlow
from tokviz.engine.encoding.compiled_split import packed
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.dfa import dfa_of
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline.pre_tokenizers import Split

character = one(
    *("a", "b", " ", "é", ".", r"\.", r"\n", r"\s", r"\S", r"\d", r"\p{L}", r"\p{Lu}", r"\P{N}"),
    *("[ab]", "[^a ]", r"[^\s\p{L}]", r"[a-c&&[^b]]", r"\w", "'"),
)
quantifier = one(
    "", "", "", "?", "*", "+", "{2}", "{1,3}", "{2,}", "+?", "??", "++", "?+", "{1,2}+"
)


def _grown(inner):
    branch = st.lists(st.tuples(inner, quantifier).map("".join), min_size=1, max_size=3)
    return st.lists(branch.map("".join), min_size=1, max_size=3).map("|".join).map("(?:{})".format)


looking = st.tuples(character, one("(?={})", "(?!{})"), character).map(
    lambda parts: f"(?:{parts[0]}{parts[1].format(parts[2])})"
)
atom = character | looking | one("(?i:'s|k)", "(?i:[sb]a)", r"(?:a\z)", "(?:b$)")
patterns = _grown(st.recursive(atom, _grown, max_leaves=4))
texts = st.lists(
    st.text("aab  \n.1éAS'ſ\N{KELVIN SIGN}ß😎\U00016ebc", min_size=1, max_size=20), min_size=8
)


def compiled_pieces(split, texts):
    cuts = CompiledCuts([split])
    assert not cuts.earlier_steps
    data, spans = packed(texts)
    (starts, ends), _ = cuts.split(data, spans)
    data = data.tobytes()
    return [data[a:b].decode() for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


def check(split, texts):
    assert compiled_pieces(split, texts) == [each for text in texts for each in split.apply(text)]


@given(patterns, one("oniguruma", "fancy_regex"), behavior, flag, texts)
def test_random_patterns(source, syntax, behavior, invert, texts):
    pattern = Pattern(source, syntax)
    assume(dfa_of(pattern))
    check(Split(pattern, behavior, invert), texts)


@pytest.mark.parametrize("syntax", ["oniguruma", "fancy_regex"])
@pytest.mark.parametrize("name", splits.BY_NAME)
def test_the_well_known_patterns(name, syntax):
    check(Split(Pattern(splits.BY_NAME[name], syntax)), [*filter(None, AWKWARD), "'ſ 'ß 'ﬆ 'ẗ a'K"])


@pytest.mark.parametrize(
    "source", [splits.GPT4, splits.O200K, r"\p{Han}+|[[:punct:]]|\w+", r"[一-龥]+|\p{Lu}"]
)
@pytest.mark.parametrize("step", [101, pytest.param(1, marks=pytest.mark.sweep)])
def test_code_points_have_the_classes_that_the_plain_pattern_gives(source, step):
    codes = np.setdiff1d([*range(0x300), *range(0, 0x110000, step)], range(0xD800, 0xE000))
    check(Split(Pattern(source)), ["".join(f"a{c}A{c}1{c} {c}!'{c}" for c in map(chr, codes))])


@pytest.mark.parametrize(
    "source",
    [
        r"(?<=a)b",
        r"a(?=bc)",
        r"^a",
        r"\ba",
        r"(a)\1",
        r"a*",
        r"(?:a*)+b",
        r"(?i:ss)",
        r"(?i:é)",
        "a{5000}",
        "[ab]*a[ab]{12}",
    ],
)
def test_what_no_dfa_can_do_is_left_to_regex(source):
    assert dfa_of(Pattern(source)) is None


def test_a_pattern_that_reads_text_again_and_again_is_left_to_regex():
    text = " " * 2000
    with pytest.raises(TooSlow):
        compiled_pieces(Split(Pattern(" *x| ")), [text])
    tokenizer = tokviz.train(["a  b"], 256, " *x| ")
    with every_job_large():
        assert tokenizer.encode(text).ids.tolist() == [ord(" ")] * len(text)
