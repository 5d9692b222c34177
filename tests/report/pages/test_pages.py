"""The HTML pages, in a real browser."""

import re

import pytest
from selenium.webdriver import Keys

import tokviz
from tests.support import compare, small
from tests.support.commands import run
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.run import learn
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.report.pages.encoding import encoding_page
from tokviz.report.pages.live import live_page
from tokviz.report.pages.training import training_page

MARKUP = ["</script>", "<!--", "<b>x</b>", "&lt;", "\"'>", "{{7*7}}", "</style></title>"]


def textbook_page(name):
    book = TEXTBOOKS[name]
    log = learn(Corpus([book.corpus]), book.options, ReplayOptions())
    log.write_end_mark(as_underscore=book.underscore)
    return training_page(log)


def abc(**model):
    document = compare.bpe(["a", "b", "c", "bc", "ab", "abc"], ["b c", "a b", "ab c"])
    return compare.both(document | {"model": document["model"] | model})[0]


@pytest.mark.parametrize(
    ("name", "word"),
    [("bytes.json", "tokenizing"), ("wordpiece.json", "thinks"), ("unigram.json", "thinks")],
)
def test_the_steps_end_in_the_reference_s_tokens(reader, made, name, word):
    assert run("explain", made / name, "--text", word, "--html", reader.path)[0] == 0
    reader.open(width=360)
    theirs = compare.theirs_from(made / name)
    tokens = theirs.encode(word, add_special_tokens=False).tokens
    expected = [re.sub("[▁Ġ]", "·", token) for token in tokens]
    reader.press(Keys.END)
    assert reader.texts(".tokens small") == list(map(str, theirs.encode(word).ids))
    reader.press(Keys.PAGE_UP)
    assert reader.texts(".symbols .chip") == expected
    assert set(reader.texts(".chosen .chip")) >= {each for each in expected if len(each) > 1}
    assert reader.browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_keys_slider_and_tree(reader):
    reader.open(encoding_page(abc()._inner, "abcab"))
    rows = reader.on_every_stop(".symbols .chip")
    assert rows == [[], list("abcab"), ["a", "bc", "a", "b"], ["a", "bc", "ab"], []]
    reader.press(Keys.HOME, Keys.SPACE, Keys.ARROW_RIGHT, Keys.PAGE_DOWN, Keys.ARROW_LEFT)
    assert (reader.place, reader.texts(".bar .chip")) == ((3, 5), ["bc"])
    reader.click("[data-chapter]")
    assert (reader.place, reader.texts(".bar .chip")) == ((2, 5), [])
    reader.click("#slider")  # in its middle
    assert reader.place == (3, 5)


def test_a_look_up_is_followed_by_the_merges_that_it_skips(reader):
    reader.open(encoding_page(abc(ignore_merges=True)._inner, "abc"))
    assert reader.on_every_stop(".symbols .chip")[1:-1] == [["abc"], list("abc"), ["a", "bc"]]
    assert reader.texts(".tokens .chip") == ["abc"]


def test_the_textbook_s_merges_are_asked_and_then_told(reader):
    reader.open(textbook_page("jurafsky-martin"))
    merges = ["er", "er_", "ne", "new", "lo", "low", "newer_", "low_"]
    assert reader.on_every_stop(".vocabulary .active")[:9] == [*([each] for each in merges), []]
    reader.retype("lower newest")  # the last chapter tries the result
    assert reader.texts(".tokens .chip") == ["low", "er_", "new", "e", "s", "t", "_"]
    reader.click("h1")
    reader.press(Keys.HOME)
    reader.click("#hide-answers")
    assert (reader.texts(".sentence"), reader.texts(".answer")) == (["Which pair merges next?"], [])
    reader.press(Keys.PAGE_DOWN)
    assert reader.texts(".corpus .active") == ["er", "er"]


@pytest.mark.parametrize(
    ("page", "answers", "given"),
    [
        (lambda: textbook_page("course-unigram"), ["169.8", "23.5"], f"{15 / 210:.4f}"),
        (lambda: textbook_page("course-wordpiece"), ["1/20", "1/36"], "the highest score"),
        (lambda: encoding_page(abc()._inner, "abcab"), ["Step 1", "Result", "ids"], "#0"),
    ],
)
def test_a_handout_with_and_without_answers(reader, page, answers, given):
    reader.open(page())
    whole = reader.printed()
    reader.click("#hide-answers")
    blank = reader.printed()
    assert [each for each in answers if each in whole and each not in blank] == answers
    assert given in blank
    assert "Back" not in whole + blank


def test_the_printed_unigram_exercise_does_not_cut_the_words(reader):
    reader.open(textbook_page("course-unigram"))
    reader.click("#hide-answers")
    reader.press(Keys.HOME)
    assert reader.texts(".exercise .corpus .chip") == list("hugpugpunbunhugs")


def test_a_lone_mark_is_never_set_among_latin_words(reader):
    """There the browser would give it a second dotted circle."""
    options = TrainingOptions(None, add=4, model="wordpiece", word_counts=True)
    corpus = Corpus(["5 किताब, 3 किताबें, 4 दुनिया"])
    reader.open(training_page(learn(corpus, options, ReplayOptions(records_leaders=True))))
    reader.run("document.querySelectorAll('.chip').forEach((each) => each.remove())")
    words = reader.run("return document.querySelector('main').textContent")
    assert ("It ties with" in words, "◌" in words) == (True, False)


@pytest.mark.parametrize(("word", "from_the_right"), [("سلم", True), ("low", False)])
def test_a_word_s_symbols_run_as_it_is_read(reader, word, from_the_right):
    log = learn(Corpus([word]), TrainingOptions(None, add=1), ReplayOptions())
    lefts = """return [...document.querySelector(arguments[0]).querySelectorAll('.chip')]
        .map((chip) => chip.getBoundingClientRect().left)"""
    for page, row in (
        (training_page(log), ".round .corpus .row"),
        (encoding_page(log.tokenizer(), word), ".step .symbols"),
        (live_page([log.tokenizer()], word), ".symbols"),
    ):
        reader.open(page)
        reader.run("document.documentElement.classList.remove('playing')")  # shows every step
        places = reader.run(lefts, row)
        assert len(set(places)) == len(word.encode())
        assert places == sorted(places, reverse=from_the_right)


def test_markup_in_tokens_and_names_stays_text(reader):
    text = " ".join(MARKUP)
    options = TrainingOptions(None, add=60, alphabet="characters", split="none", end_of_word=None)
    log = learn(Corpus([text]), options, ReplayOptions())
    named = log.tokenizer().named(text)
    for page in (
        training_page(log, name=text),
        encoding_page(named, text),
        live_page([named], text),
    ):
        reader.open(page)
        reader.press(Keys.END)
        if reader.texts("#text"):
            reader.paste(text)
        assert reader.texts(".tokens .chip") == MARKUP
        assert text in reader.texts("header")[0]
        assert not re.search(r"\b(src|href)=|url\(|@import", page)


def test_outputs_in_one_notebook_keep_to_themselves(reader):
    starter = tokviz.load("starter")
    outputs = [starter.explain(text)._repr_html_() for text in ('thing "</iframe>', "other")]
    reader.open("<meta charset=utf-8><h1>Notebook</h1>" + "".join(outputs))
    reader.browser.switch_to.frame(0)
    reader.click("#next")
    reader.press(Keys.ARROW_RIGHT)
    assert reader.place[0] == 3
    reader.browser.switch_to.default_content()
    assert reader.texts("h1, .chip") == ["Notebook"]
    reader.browser.switch_to.frame(1)
    assert (reader.place[0], reader.texts(".text")) == (1, ["other"])


@pytest.mark.parametrize("name", ["bytes.json", "wordpiece.json", "unigram.json", "wordlevel.json"])
def test_any_text_makes_a_page_of_moderate_size(made, name):
    tokenizer = tokviz.load(made / name)._inner
    for text in ("", " ", "a⚗\0\u202e😀", "ab" * 5000):
        assert len(encoding_page(tokenizer, text)) < 2_000_000
    assert f"of the text&#39;s {len(small.CORPUS):,} char" in encoding_page(tokenizer, small.CORPUS)


def test_a_long_run_says_what_it_leaves_out():
    page = training_page(learn(Corpus([small.CORPUS]), TrainingOptions(556), ReplayOptions()))
    assert f"the first {page.count('<h2>Step ')} of 300 steps" in page


def test_the_page_never_replaces_its_text(tmp_path):
    (path := tmp_path / "text.txt").write_text("mine")
    assert run("explain", "starter", "--file", path, "--html", path)[0] != 0
    assert path.read_text() == "mine"
