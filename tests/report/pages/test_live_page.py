"""The page that a reader types into, held equal to the engine in a real browser."""

import json
import random
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from selenium.webdriver import Keys

import tokviz
from tests.support import compare, data, pipelines, small
from tests.support.commands import run
from tests.support.texts import AWKWARD
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.tokenizer.labels import labels_of, plain
from tokviz.engine.tokenizer.tokenizer import EncodeOptions
from tokviz.engine.training.common.options import ReplayOptions, TrainingOptions
from tokviz.engine.training.run import learn
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.report.pages.live import live_page
from tokviz.report.pages.tokenizer_data import NotInBrowser, tokenizer_data

pytestmark = pytest.mark.slow

ENCODE = """
const [data, texts, parses] = JSON.parse(arguments[0]);
const tokenizer = data ? new Tokenizer(data) : tokenizers[0];
return texts.map((text) => {
  try { return tokenizer.encode(text, parses).ids; }
  catch (error) { if (error instanceof RangeError) return null; throw error; }
});"""
WALK = """
const written = (label) =>
  label.parts.map(([t, style]) => style === "code" ? `‹${t}›` : t).join("");
const said = (phrase = []) =>
  phrase.map((p) => typeof p === "string" ? p : `[${written(p)}]`).join("");
return JSON.stringify(JSON.parse(arguments[0]).map((piece) => {
  const walk = walkThrough(tokenizers[0], piece);
  return Array.from({length: walk.steps.length + 1}, (_, index) => {
    const {symbols, sentence, rivals, gaps = [], active = []} = walk.frame(index);
    const spans = walk.candidates(index)
      .map((c) => [c.start, c.end, written(c.label), c.note, c.chosen]);
    return [said(symbols), said(sentence), said(rivals), gaps, active, spans];
  });
}));"""


def random_texts(count):
    chance = random.Random(7)
    parts = sorted({*"".join(AWKWARD), *" ".join(AWKWARD).split(" "), " the", "ing", "'s"})

    def part():
        code = chance.choice([chance.randrange(0xD800), chance.randrange(0xE000, 0x32000)])
        return chr(code) if chance.random() < 0.15 else chance.choice(parts)

    return ["".join(part() for _ in range(chance.randrange(12))) for _ in range(count)]


TEXTS = [*AWKWARD, *random_texts(300), small.CORPUS[:3000], "a" * 20_000, " " * 5000]


def engine_ids(tokenizer, text, specials="parse"):
    try:
        return tokenizer.plain_ids(text, EncodeOptions(False, specials))
    except TokvizError:
        return None


def assert_same_ids(reader, tokenizer, texts, held=None):
    for specials in ("parse", "plain"):
        found = reader.run(ENCODE, json.dumps([held, texts, specials == "parse"]))
        for text, ids in zip(texts, found, strict=True):
            assert ids == engine_ids(tokenizer, text, specials), (text[:200], specials)


def engine_frames(tokenizer, piece):
    walk = walk_through(tokenizer, piece, merges_anyway=True)
    for index in range(len(walk) + 1):
        frame = walk.frame(index)
        spans = [[c.start, c.end, str(c.label), c.note, c.chosen] for c in walk.candidates(index)]
        said = map(plain, (frame.symbols, frame.sentence, frame.rivals))
        yield [*said, frame.gaps, list(frame.active), spans]


def assert_same(reader, tokenizer, texts=TEXTS):
    reader.open(live_page([tokenizer], ""))
    assert_same_ids(reader, tokenizer, texts)
    pieces = {piece[:24] for text in AWKWARD for piece in tokenizer.split(text).for_model}
    pieces = sorted(piece for piece in pieces if engine_ids(tokenizer, piece) is not None)
    for piece, frames in zip(pieces, json.loads(reader.run(WALK, json.dumps(pieces))), strict=True):
        assert frames == list(engine_frames(tokenizer, piece)), piece


@pytest.mark.parametrize(
    "name",
    [
        *(f"hf/{name}" for name in data.HF if name not in ("t5-small", "xlnet-base-cased")),
        *("tiktoken/cl100k_base.tiktoken", "sentencepiece/llama2.model"),
        *("sentencepiece/mistral-v3.model", "gguf/ggml-vocab-bert-bge.gguf", "pairs/toktkn.json"),
    ],
)
def test_published_vocabularies(reader, real, name):
    articles = [text.split("\n")[1] for text in data.udhr()]
    assert_same(reader, data.load(name)._inner, TEXTS + articles)


TRAINED = {
    "bytes": {"special_tokens": ("<|endoftext|>",)},
    "unsplit": {"split": "none", "normalize": ("nfkc", "lowercase", "collapse-spaces")},
    "digits": {"split": "gpt2", "split_digits": True, "normalize": ("nfc",)},
    "own pattern": {"split": r" ?\w+| ?[^\w\s]+|\s+"},
    "glued": {"alphabet": "characters"},
    "separate": {"alphabet": "characters", "end_of_word": "separate"},
    "wordpiece": {"model": "wordpiece"},
    "unigram": {"model": "unigram"},
    "superwords": {"superwords": 60},
    "lossless": {"model": "unigram", "lossless": True},
    "unigram with a pattern": {"model": "unigram", "split": "o200k"},
}


@pytest.mark.parametrize("name", TRAINED)
def test_trained_vocabularies(reader, name):
    corpus = Corpus([small.CORPUS[:20_000], *AWKWARD[:20]])
    options = TrainingOptions(None, add=200, **TRAINED[name])
    assert_same(reader, learn(corpus, options, ReplayOptions()).tokenizer())


@pytest.mark.parametrize("name", TEXTBOOKS)
def test_the_textbooks_vocabularies(reader, name):
    book = TEXTBOOKS[name]
    log = learn(Corpus([book.corpus]), book.options, ReplayOptions())
    log.write_end_mark(as_underscore=book.underscore)
    assert_same(reader, log.tokenizer(), [*AWKWARD, "lower newest wider hugs pug bum"])


@pytest.mark.parametrize("kind", ["bytes", "fallback", "wordpiece", "unigram", "wordlevel"])
def test_random_pipelines(reader, made, kind):
    reader.open(live_page([tokviz.load()._inner], ""))
    texts = [*AWKWARD, "the A thing  <mask> é 1. a<s>a", *random_texts(20)]

    @settings(max_examples=max(settings().max_examples // 2, 1))
    @given(st.data())
    def check(source):
        tokenizer = pipelines.draw_both(source.draw, made, kind)[0]._inner
        try:
            held = tokenizer_data(tokenizer)
        except NotInBrowser:
            assume(False)
        assert_same_ids(reader, tokenizer, texts, held)

    check()


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["hf/clip", "hf/llama3", "gguf/ggml-vocab-bert-bge.gguf"])
def test_every_code_point(reader, real, name):
    tokenizer, codes = data.load(name)._inner, [*range(0xD800), *range(0xE000, 0x110000)]
    reader.open(live_page([tokenizer], ""))
    texts = ["a".join(map(chr, codes[at : at + 4000])) for at in range(0, len(codes), 4000)]
    for text in texts:
        assert reader.run(ENCODE, json.dumps([None, [text], True])) == [engine_ids(tokenizer, text)]


def test_typing_on_a_phone(reader, real):
    sources = [real / "hf" / name for name in ("llama2", "gpt2", "bert-base-cased")]
    opening = "\nfirst\r\nsecond"
    assert run("page", *sources, "--text", opening, "-o", reader.path)[0] == 0
    reader.open(width=360)
    theirs = [compare.theirs_from(source / "tokenizer.json") for source in sources]

    def expected(text):
        return [each.encode(text, add_special_tokens=False).ids for each in theirs]

    assert reader.ids == expected(opening)[0]
    reader.retype("Hello unkindly world")
    reader.press(*[Keys.ARROW_LEFT] * 6, " tokenization")  # these keys do not step
    ids = expected("Hello unkindly tokenization world")
    assert reader.texts(".tokens small") == [str(each) for row in ids for each in row]
    assert reader.texts(".count") == [f"{len(row)} tokens" for row in ids]
    assert reader.texts(".steps h2") == ["The piece ·tokenization under llama2"]

    reader.click(".lane:nth-child(2) .tokens > :nth-child(2) .chip")
    reader.press(Keys.END)
    assert reader.texts(".steps h2") == ["The piece ·unkindly under gpt2"]
    tokens = [each.replace("Ġ", "·") for each in theirs[1].encode(" unkindly").tokens]
    assert reader.texts(".symbols .chip") == tokens
    assert set(reader.texts(".chosen .chip")) == {each for each in tokens if len(each) > 1}
    for text in ("", "🦉" * 3000, "\u202e<s>" + "x" * 500):
        reader.paste(text)
        assert (reader.ids, reader.width <= 360) == (expected(text)[0], True)
    credits = " ".join(reader.texts(".credit"))
    assert "“gpt2”" in credits and "is given [CLS] the text [SEP]" in credits
    assert str(real) not in reader.path.read_text("utf-8")


def test_drawn_tokens_follow_every_edit(reader):
    tokenizer, chance, text = tokviz.load()._inner, random.Random(3), ""
    reader.open(live_page([tokenizer], text))
    for _ in range(60):
        at = chance.randint(0, len(text))
        text = text[:at] + chance.choice([" the", "a", "\n", "語", "", ""]) + text[at + (at % 3) :]
        reader.paste(text)
        labels = [labels_of(tokenizer)[each] for each in engine_ids(tokenizer, text)]
        assert reader.texts(".tokens .chip") == [re.sub("[‹›]", "", str(each)) for each in labels]


def test_gpt2_takes_under_a_megabyte(real):
    assert len(live_page([data.load("hf/gpt2")._inner], "").encode()) < 1_000_000


@pytest.mark.parametrize(
    ("name", "part"),
    [("hf/t5-small", "Precompiled"), ("sentencepiece/albert.model", "SentencePieceNormalizer")],
)
def test_what_cannot_be_run_exactly_is_refused_by_name(real, tmp_path, name, part):
    status, _, errors = run("page", "starter", real / name, "-o", tmp_path / "page.html")
    assert (status, part in errors, list(tmp_path.iterdir())) == (2, True, [])
