"""Cutting a pattern into alternatives, wording them, and telling which one took a match."""

import pytest
import regex

from tests.support import texts
from tokviz import TokvizError
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.alternatives import (
    alternatives_at,
    alternatives_of,
    check_typed,
    on_one_line,
)
from tokviz.engine.patterns.pattern import Pattern

TEXT = "We'VE paid 1234567,  haven't we?\n\n  सभी 人人 " + " ".join(texts.AWKWARD[:8])


@pytest.mark.parametrize("name", splits.BY_NAME)
def test_the_alternative_is_the_group_that_matches(name):
    pattern = Pattern(splits.BY_NAME[name], "fancy_regex")
    sources = [each.source for each in alternatives_of(pattern)]
    assert "|".join(sources) == pattern.source
    matches = regex.finditer("|".join(f"({each})" for each in sources), TEXT)
    expected = {match.start(): match.lastindex - 1 for match in matches}
    assert alternatives_at(pattern, TEXT, list(expected)) == expected
    assert not any("\\" in each.words for each in alternatives_of(pattern))


def test_bars_in_groups_and_classes_do_not_cut_and_groups_keep_their_numbers():
    pattern = Pattern(r"(a|b)\1|[|]|\||(c)\2|.")
    assert [each.source for each in alternatives_of(pattern)] == [
        r"(a|b)\1",
        "[|]",
        r"\|",
        r"(c)\2",
        ".",
    ]
    assert alternatives_at(pattern, "bbcc|ca", [0, 2, 4, 5]) == {0: 0, 2: 3, 4: 1, 5: 4}


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (r" ?\p{L}+", "perhaps a space, then letters"),
        (r"\p{N}{1,3}", "1 to 3 digits"),
        (r"\d{2,}(?!\.)", "2 or more digits, unless before “.”"),
        (r"[^\s\d]", "a character other than whitespace or digits"),
        (r"http[s]?://", "“http”, then perhaps a “s”, then “://”"),
    ],
)
def test_an_alternative_in_words(source, words):
    assert alternatives_of(Pattern(source))[0].words == words


def test_a_pattern_on_one_line_matches_the_same():
    pattern = Pattern("[\r\n]|\\\t|\\\\\n")
    assert on_one_line(pattern).source == r"[\r\n]|\t|\\\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        *(("", "empty"), ("(a", "unfinished"), ("a)", "unmatched"), ("*", "nothing to repeat")),
        *((r"\p{Nope}", "Nope"), (r"(?#a)", "not supported"), ("(" * 400 + ")" * 400, "deeply")),
        *((r"(a|aa)+b(?=c)|(?:a?a?)*\d", "too slow"), ("(a{999}){999}", "repeats")),
    ],
)
def test_a_typed_pattern_is_refused_with_its_cause(source, cause):
    with pytest.raises(TokvizError, match=cause):
        check_typed(Pattern(source), "b")
