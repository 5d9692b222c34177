"""A caption has something true to say, whatever the user has typed or switched to."""

import pytest

from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.sources import loading
from tokviz.engine.tokenizer.labels import Label, labels_of, plain
from tokviz.ui.lessons.course import LESSONS
from tokviz.ui.lessons.scene import Scene

PAGES = [page for pages in LESSONS.values() for page in pages]
TEXTS = ["", " ", "\n", "7", "{a} {", "<|im_end|>", "\u200b\0", "語🦉 ǅ́", "12 345 ", "word " * 2100]


def scenes(tokenizer, text):
    document = whole_document(Encoder(tokenizer), text)
    yield Scene(document)
    if pieces := tokenizer.split(text).for_model:
        walk = walk_through(tokenizer, pieces[0])
        for step in {0, min(1, len(walk)), len(walk)}:
            yield Scene(document, range(len(document))[-1:], step, walk=walk)


@pytest.mark.parametrize("name", [None, "wordpiece.json", "unigram.json"])
def test_every_token_in_a_caption_is_on_screen(name, made):
    tokenizer = loading.load(name and made / name)
    for text in [*TEXTS, *{page.text for page in PAGES}]:
        for scene in scenes(tokenizer, text):
            shown = {labels_of(tokenizer)[each] for each in scene.document.ids.tolist()}
            for page in PAGES:
                phrase = page.caption_for(scene)
                assert 20 < len(plain(phrase)) < 450
                # The last page on Unigram names a rival, which is the point of it.
                if page is not LESSONS["Unigram"][-1]:
                    assert {part for part in phrase if isinstance(part, Label)} <= shown


def test_a_look_up_is_not_described_as_merging(made):
    tokenizer = loading.load(made / "small.tiktoken")
    page = LESSONS["Encoding with learned merges"][0]
    looked_up, merged = (
        plain(page.caption_for(list(scenes(tokenizer, text))[1])) for text in (" the", " thethe")
    )
    assert "needs no merging" in looked_up
    assert "spells the token with the lowest rank" in merged


def said(title, number, text, source=None):
    document = whole_document(Encoder(loading.load(source)), text)
    return plain(LESSONS[title][number].caption_for(Scene(document)))


def test_a_claim_goes_when_the_text_no_longer_bears_it_out():
    assert "leave that space off" in said("Why models trip", 2, "Once upon a ")
    assert "leave that space off" not in said("Why models trip", 2, "Once upon a")
    assert "“Mississippi” has 11 letters" in said("Why models trip", 0, "the Mississippi")
    assert "“é” takes 2 bytes, “€” takes 3 bytes." in said("Bytes and characters", 0, "é€")
    assert "No token here" in said("Bytes and characters", 1, "plain")
    assert "say the same" not in said("Bytes and characters", 2, "one\ntwo")
    assert "None is found" in said("Special tokens", 0, "<|im_end |>")
    assert "<|im_end|> is 1 token" in said("Special tokens", 2, "<|im_end|>")
    assert "about WordPiece, and what is shown now is BPE" in said("WordPiece", 2, "bum")
    assert "try a rare word" not in said("What a token is, and why", 3, "unsurprisingly")


def test_text_that_a_tokenizer_loses_is_called_lost(made):
    bert = made / "wordpiece.json"
    assert "no token for “🦉”" in said("Bytes and characters", 1, "a 🦉", bert)
    assert "loses some of the text" in said("Bytes and characters", 2, "a\n🦉", bert)
    assert "loses" not in said("Bytes and characters", 2, "a\n🦉")
    assert "drops the space" in said("Why models trip", 2, "Once upon a ", bert)
