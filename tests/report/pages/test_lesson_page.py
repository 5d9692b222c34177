"""A lesson as a page, at the size of a phone."""

import json
from dataclasses import replace

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By

from tests.support.commands import run
from tests.support.lessons import written
from tests.support.texts import AWKWARD
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.labels import plain
from tokviz.lessons import values
from tokviz.lessons.lesson import Page
from tokviz.lessons.scenes import opening_scene
from tokviz.lessons.sources import Made
from tokviz.report.pages.live import live_page

pytestmark = pytest.mark.slow

VALUES = """
const written = (label) =>
  `[${label.parts.map(([text, style]) => style === "code" ? `‹${text}›` : text).join("")}]`;
const [panel] = panels;
return JSON.stringify(JSON.parse(arguments[0]).map(([text, selected]) => {
  [panel.text, panel.selected] = [text, selected];
  panel.encode();
  panel.follow();
  return Object.fromEntries(Object.entries(valuesOf(panel)).map(([name, value]) =>
    [name, value?.map?.((part) => part.parts ? written(part) : part).join("") ?? value]));
}));"""


def verdict(reader):
    return " ".join(reader.texts(".verdict"))


def choose(reader, pair):
    choices = reader.browser.find_elements(By.CSS_SELECTOR, ".now [data-choice]")
    choice = next(each for each in choices if each.text == pair)
    reader.run("arguments[0].scrollIntoView({block: 'center'})", choice)
    choice.click()
    return verdict(reader)


def test_the_manual_s_lesson(reader, tmp_path):
    """By hand: an (25), ana (21), ana</w> (13), ban (10), banana</w> (6) and band (4)."""
    assert run("page", "--lesson", written(tmp_path), "-o", reader.path)[0] == 0
    reader.open(width=360)
    assert reader.texts(".caption")[0].endswith("now 107 tokens long.")  # 42 + 32 + 21 + 12
    reader.press(Keys.SPACE)
    assert reader.texts(".caption")[0].endswith("now 82 tokens long.")

    reader.press(Keys.SPACE)
    assert choose(reader, "b + an").startswith("No: b + an has 10.")
    assert choose(reader, "ana + </w>").startswith("Right. ana + </w> occurs 6 + 4 + 3 = 13")

    reader.press(Keys.PAGE_DOWN, Keys.PAGE_DOWN)
    assert reader.texts(".tokens") == []
    gaps = reader.browser.find_elements(By.CSS_SELECTOR, ".now .gap")
    for gap in (0, 1, 2, 3, 5, 6):  # c a b ana l </w>, with one cut too many
        gaps[gap].click()
    reader.click(".now .cuts + button")
    assert verdict(reader).startswith("No: a and n stay together, in ana")
    gaps[3].click()
    reader.click(".now .cuts + button")
    assert verdict(reader) == "Right. It takes 6 tokens: cabanal</w>."

    reader.press(Keys.PAGE_DOWN, Keys.PAGE_DOWN)
    field = reader.browser.find_element(By.CSS_SELECTOR, ".now [type=number]")
    for count, opening in ((4, "No: it takes more"), (6, "No: it takes fewer"), (5, "Right")):
        field.send_keys(Keys.BACKSPACE, count, Keys.ENTER)  # a </w> banana</w> band </w>
        assert verdict(reader).startswith(opening)

    reader.click("h1")
    reader.press(Keys.END)
    reader.retype("banana z")
    assert reader.texts(".caption [data-needs]") == [
        "Type a text. This one takes 3 tokens.",
        "The corpus had no “z”.",
    ]
    assert (len(reader.ids), reader.width <= 360) == (3, True)

    worksheet = reader.printed()
    reader.run("window.print = () => {}")
    reader.click("#print-key")
    key = reader.printed()
    for answer in ("13 times", "It takes 6 tokens", "It takes 5 tokens"):
        assert (answer in worksheet, answer in key) == (False, True)
    assert "This one takes" not in worksheet  # the last page begins with the text that is counted
    assert "Which pair merges next?" in worksheet and "most frequent" not in key


def test_a_view_that_no_browser_can_run_is_a_picture(reader, tmp_path, real):
    (tmp_path / "t5.json").write_bytes((real / "hf/t5-small/tokenizer.json").read_bytes())
    source = "text: hi\ntokenizer: t5.json\ncaption: Of {size}\n---\nview: vocabulary"
    assert run("page", "--lesson", written(tmp_path, source), "-o", reader.path)[0] == 0
    reader.open(width=360)
    assert reader.texts(".caption") == ["Of 32,100"]
    assert "Precompiled" in reader.texts(".note")[0]
    assert reader.run("return [...document.images].map((each) => each.naturalWidth)") == [1100] * 2
    assert reader.width <= 360


@pytest.mark.parametrize("name", [None, "wordpiece.json", "unigram.json", "wordlevel.json"])
def test_a_caption_has_the_same_values_as_in_the_window(reader, made, name):
    tokenizer = loading.load(name and made / name)
    reader.open(live_page([tokenizer], "\0"))
    texts = [*AWKWARD, "256 + 677 = 933\n100 + 704", "the cat. Once upon a "]
    cases = [(text, selected) for text in texts if len(text) < 100 for selected in (None, 0)]
    found = json.loads(reader.run(VALUES, json.dumps(cases)))
    for (text, selected), theirs in zip(cases, found, strict=True):
        scene = opening_scene(Page("merges", text=text), Made(tokenizer))
        scene = replace(scene, selected=selected if len(scene.document) else None)
        for each in set(values.names_in("merges")) - {"as written", "reason"}:
            ours = scene.value(each)
            ours = plain(ours) if isinstance(ours, list) else ours
            absent = (None, False) if not isinstance(ours, int) or ours is False else ()
            assert theirs.get(each) == ours or (theirs.get(each) in absent and ours in absent), (
                text,
                each,
            )
