"""A caption has something true to say, whatever the user has typed or switched to."""

from dataclasses import replace

import pytest

from tests.support import data
from tests.support.lessons import lesson_of, said
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.lessons.reading import bundled_lessons, read_lesson
from tokviz.lessons.scenes import opening_scene
from tokviz.lessons.sources import Made

LESSONS = {title: read_lesson(path).pages for title, path in bundled_lessons().items()}
PAGES = [page for pages in LESSONS.values() for page in pages if page.view in ("inspect", "merges")]
TEXTS = ["\n", "7", "{a} {", "<|im_end|>", "\u200b\0", "語🦉 ǅ́", "12 345 ", "word " * 2100]


def scene_of(page, text, tokenizer):
    changed = replace(page, text=text, select=page.select if page.select in text else "")
    return replace(opening_scene(changed, Made(tokenizer)), is_as_written=False)


def caption(title, number, text=None, tokenizer=None):
    page = LESSONS[title][number]
    return said(page, scene_of(page, text or page.text, tokenizer or loading.load(None)))


@pytest.mark.parametrize("name", [None, "wordpiece.json", "unigram.json"])
def test_every_token_in_a_caption_is_on_screen(name, made):
    tokenizer = loading.load(name and made / name)
    for page in PAGES:
        for text in [*TEXTS, page.text]:
            scene, quoted = scene_of(page, text, tokenizer), set()
            if not len(scene.document) or (page.about and not scene.value(page.about)):
                continue
            scene = replace(scene, step=scene.step_count)
            page.caption.html(scene.value, lambda label, quoted=quoted: quoted.add(label) or "")
            assert page.view == "merges" or 20 < len(said(page, scene)) < 450
            # The last page on Unigram names a rival, which is the point of it.
            if page is not LESSONS["Unigram"][-1]:
                assert quoted <= {labels_of(tokenizer)[i] for i in scene.document.ids.tolist()}


def test_a_look_up_is_not_described_as_merging(made):
    tokenizer, title = loading.load(made / "small.tiktoken"), "Encoding with learned merges"
    assert "needs no merging" in caption(title, 0, " the", tokenizer)
    assert "spells the token with the lowest rank" in caption(title, 0, " thethe", tokenizer)


def test_a_claim_goes_when_the_text_no_longer_bears_it_out():
    assert "leave that space off" in caption("Why models trip", 2, "Once upon a ")
    assert "leave that space off" not in caption("Why models trip", 2, "Once upon a")
    assert "“Mississippi” has 11 characters" in caption("Why models trip", 0, "the Mississippi")
    assert "has 2 characters in 5 bytes." in caption("Bytes and characters", 0, "é€")
    assert "No token here" in caption("Bytes and characters", 1, "plain")
    assert "say the same" not in caption("Bytes and characters", 2, "one\ntwo")
    assert "None is found" in caption("Special tokens", 0, "<|im_end |>")
    assert "Try a rare word" not in caption("What a token is, and why", 3, "unsurprisingly")


def test_text_that_a_tokenizer_loses_is_called_lost(made):
    bert = loading.load(made / "wordpiece.json")
    assert "no token for “🦉”" in caption("Bytes and characters", 1, "a 🦉", bert)
    assert "loses some of the text" in caption("Bytes and characters", 2, "a\n🦉", bert)
    assert "loses" not in caption("Bytes and characters", 2, "a\n🦉")
    assert "leave that space off" not in caption("Why models trip", 2, None, bert)


def test_the_last_lesson_is_true_of_other_tokenizers(real):
    llama3, qwen = (data.load(f"hf/{name}")._inner for name in ("llama3", "qwen2.5"))
    assert "do not line up" in caption("Why models trip", 1)
    for tokenizer in (llama3, qwen):  # a token for each number, and one for each digit
        assert "do not line up" not in caption("Why models trip", 1, None, tokenizer)
        assert "internet" not in caption("Why models trip", 3, None, tokenizer)
    assert "Compare [123][4] with [567]" in caption("Why models trip", 1, "1234 + 567", llama3)


def test_markdown_is_text_and_links_only_to_the_web(tmp_path):
    (page,) = lesson_of(
        tmp_path,
        """text: <b>
caption: |
  **{count:token}** in {text}, `{count}` <script>x</script> ![a](/etc/x.png)
  [a](javascript:x) [b](https://example.org "{text}")

  Gone with {unknown}.
""",
    ).pages
    marked = page.caption.html(scene_of(page, "<b>", loading.load(None)).value, str)
    assert marked.split("\n")[:2] == [
        "<p><strong>3 tokens</strong> in &lt;b&gt;, <code>{count}</code> "
        "&lt;script&gt;x&lt;/script&gt; ![a](/etc/x.png)",
        '[a](javascript:x) <a href="https://example.org" title="{text}">b</a></p>',
    ]
    assert "Gone" not in marked
