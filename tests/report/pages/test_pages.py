"""The HTML pages, in a real browser."""

import os
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

import tokviz
from tests.support import compare, data, small
from tests.support.commands import run
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.run import learn
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.report.pages.encoding import encoding_page
from tokviz.report.pages.training import training_page

MARKUP = ["</script>", "<!--", "<b>x</b>", "&lt;", "\"'>", "{{7*7}}", "</style></title>"]


@pytest.fixture(scope="module")
def chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    data.need(browser, "chromium")
    data.need(driver, "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    flags = ["--headless=new", "--disable-background-networking", "--disable-component-update"]
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    # Given the driver's path, selenium downloads nothing.
    with webdriver.Chrome(options, Service(driver)) as session:
        yield session


class Reader:
    """Sees only what is displayed."""

    def __init__(self, chromium, folder):
        self.browser, self.path = chromium, folder / "page.html"

    def open(self, page=None, width=1100):
        if page:
            self.path.write_text(page, "utf-8")
        screen = {"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.get(self.path.as_uri())

    def texts(self, selector):
        return self.browser.execute_script(
            """return [...document.querySelectorAll(arguments[0])]
                .filter((each) => each.checkVisibility({visibilityProperty: true}))
                .map((each) => each.textContent.trim())""",
            selector,
        )

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, selector):
        self.browser.find_element(By.CSS_SELECTOR, selector).click()

    @property
    def place(self):
        return tuple(map(int, self.texts("#place")[0].split("/")))

    def on_every_stop(self, selector):
        seen = [self.texts(selector)]
        for _ in range(self.place[1] - self.place[0]):
            self.browser.execute_script("document.getElementById('next').click()")
            seen.append(self.texts(selector))
        return seen

    def printed(self):
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        text = self.browser.execute_script("return document.body.innerText")
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        return text


@pytest.fixture
def reader(chromium, tmp_path):
    yield Reader(chromium, tmp_path)
    assert chromium.get_log("browser") == []  # no error, and nothing that the policy blocked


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
    assert reader.on_every_stop(".vocabulary .active") == [*([each] for each in merges), []]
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


def test_markup_in_tokens_and_names_stays_text(reader):
    text = " ".join(MARKUP)
    options = TrainingOptions(None, add=60, alphabet="characters", split="none", end_of_word=None)
    log = learn(Corpus([text]), options, ReplayOptions())
    for page, result in (
        (training_page(log, name=text), ".corpus .chip"),
        (encoding_page(log.tokenizer().named(text), text), ".tokens .chip"),
    ):
        reader.open(page)
        reader.press(Keys.END)
        assert reader.texts(result) == MARKUP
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
