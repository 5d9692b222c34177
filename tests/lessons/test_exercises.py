"""An exercise accepts the reference library's answer, and no other."""

from itertools import combinations

import pytest

from tests.support import compare
from tests.support.lessons import lesson_of, said
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.labels import plain
from tokviz.lessons.exercises import exercise_of
from tokviz.lessons.lesson import Page
from tokviz.lessons.scenes import opening_scene
from tokviz.lessons.sources import Made


def exercise_on(tokenizer, **page):
    page = Page(**page)
    return exercise_of(page, Made(tokenizer))


@pytest.mark.parametrize("name", ["bytes", "suffix", "wordpiece", "unigram"])
@pytest.mark.parametrize("word", ["thinks", "rethen", "xqzkjv"])
def test_cuts_and_counts(made, name, word):
    theirs = compare.theirs_from(made / f"{name}.json").encode(word, add_special_tokens=False)
    tokenizer = loading.load(made / f"{name}.json")
    cuts = exercise_on(tokenizer, text=word, ask="cuts")
    shift = len(cuts.symbols) - len(word)  # Unigram's mark for a space comes first
    right = {start - 1 + shift for start, _ in theirs.offsets[1:]}
    gaps = range(len(cuts.symbols) - 1)
    answers = [set(each) for size in range(len(gaps) + 1) for each in combinations(gaps, size)]
    assert [each for each in answers if cuts.mark(each)[0]] == [right]
    assert all(plain(cuts.mark(each)[1]).startswith("No: ") for each in answers if each != right)

    count = exercise_on(tokenizer, text=word, ask="count")
    assert [n for n in range(12) if count.mark(n)[0]] == [len(theirs.ids)]
    assert "fewer" in plain(count.mark(99)[1]) and "more" in plain(count.mark(0)[1])


def test_the_next_merge_in_a_piece():
    tokenizer = compare.both(compare.bpe(["a", "b", "c", "bc", "ab"], ["b c", "a b"]))[0]._inner
    exercise = exercise_on(tokenizer, view="merges", text="abcabc", ask="next merge")
    marks = {plain(pair): exercise.mark(name) for name, pair in exercise.choices.items()}
    assert {pair: is_right for pair, (is_right, _) in marks.items()} == {
        "[a] + [b]": False,
        "[b] + [c]": True,
        "[c] + [a]": False,
    }
    assert "another pair has a lower number" in plain(marks["[a] + [b]"][1])
    assert "no merge for [c] + [a]" in plain(marks["[c] + [a]"][1])


def test_the_rule_names_a_look_up_that_the_merges_would_miss():
    document = compare.bpe(["a", "b", "c", "bc", "ab", "abc"], ["b c", "a b", "ab c"])
    document["model"]["ignore_merges"] = True
    exercise = exercise_on(compare.both(document)[0]._inner, text="abc", ask="cuts")
    assert (exercise.mark(set())[0], "finds “abc”" in exercise.rule) == (True, True)


def test_an_open_exercise_s_caption_keeps_the_answer_back(tmp_path):
    source = "text: ab\nask: count\ncaption:\n- Of {characters} letters.\n- It was {count}."
    (page,) = lesson_of(tmp_path, source).pages
    scene = opening_scene(page, Made(loading.load(None)))
    assert said(page, type(scene)(scene.document, is_asking=True)) == "Of 2 letters."
    assert "It was" in said(page, scene)
