"""docs/python.md as released in 0.1.0. A failure here breaks users' programs: mend the code."""

import gzip
import json
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLabel, QWidget

import tokviz
from tests.released import naive
from tests.released.naive import CORPUS, GPT2, GPT4, WHOLE
from tests.support import compare, data, small

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")

TEXT, PAIR = "The café's [MASK] tokens 😎", "and the others"
ROWS, PAIRS = ["the tokens, and the other tokens.", "the"], ["one more of the rows", "a text"]
STARTER = data.REPOSITORY / "resources/starter/tokenizer.json"
CHAT = [{"role": "user", "content": "Hi"}]


def both_ways(function, **arguments):
    """The results by keyword and by position."""
    return [function(**arguments), function(*arguments.values())]


@pytest.fixture
def bert(made):
    return tokviz.load(made / "wordpiece.json"), compare.theirs_from(made / "wordpiece.json")


@pytest.fixture
def bpe(made):
    return tokviz.load(made / "bytes.json"), compare.theirs_from(made / "bytes.json")


def test_import_loads_no_qt_matplotlib_or_network_client():
    code = "import sys, tokviz; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"PySide6", "matplotlib", "huggingface_hub", "httpx", "requests", "urllib.request"}
    assert not heavy.intersection(loaded)


def test_load(made):
    expected = compare.theirs_from(STARTER).encode(TEXT).ids
    for tok in (tokviz.load(), tokviz.load(None), *both_ways(tokviz.load, source="starter")):
        assert isinstance(tok, tokviz.Tokenizer)
        assert tok.encode(TEXT).ids.tolist() == expected
    expected = compare.theirs_from(made / "bytes.json").encode(TEXT).ids
    for source in (made / "bytes.json", str(made / "bytes.json"), made / "bytes-files"):
        assert tokviz.load(source).encode(TEXT).ids.tolist() == expected


def test_load_a_hub_id_and_a_preset_from_the_cache(made, tmp_path, monkeypatch):
    for name in ("owner--name", "openai-community--gpt2"):
        folder = tmp_path / f"models--{name}"
        (folder / "refs").mkdir(parents=True)
        (folder / "refs/main").write_text("a" * 40)
        (snapshot := folder / "snapshots" / ("a" * 40)).mkdir(parents=True)
        shutil.copy(made / "bytes.json", snapshot / "tokenizer.json")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))  # read at import, hence the subprocess
    code = "import sys, tokviz\nfor s in sys.argv[1:]: print(tokviz.load(s).count('the tokens'))"
    sources = ["owner/name", "owner/name@main", "gpt2"]
    counts = subprocess.check_output([sys.executable, "-c", code, *sources], text=True).split()
    assert counts == [str(len(compare.theirs_from(made / "bytes.json").encode("the tokens")))] * 3


@pytest.mark.parametrize(
    ("name", "pattern"), [("gpt2", GPT2), ("gpt4", GPT4), ("none", WHOLE), ("..?|\n", "..?|\n")]
)
def test_load_with_a_pattern(made, name, pattern):
    tok = tokviz.load(made / "small.tiktoken", pattern=name)
    assert tok.encode(CORPUS).ids.tolist() == naive.by_tiktoken(small.ranks(made), pattern, CORPUS)


@pytest.mark.parametrize("name", ["cl100k", "o200k", "qwen", "tekken"])
def test_other_pattern_names(made, name):
    tok, text = tokviz.load(made / "small.tiktoken", pattern=name), "all cut these alike."
    assert tok.encode(text).ids.tolist() == naive.by_tiktoken(small.ranks(made), GPT4, text)


def test_refusals_and_warnings(bert, tmp_path):
    tok, theirs = bert
    for refused in (
        partial(tokviz.load, tmp_path / "missing.json"),
        partial(tok.encode, TEXT, specials="raise"),
        partial(tok.count, TEXT, specials="raise"),
        partial(tok.batch, [TEXT], specials="raise"),
        partial(tok.batch, ROWS, max_length=2),
        partial(tok.truncated, 500),
        partial(tok.render_chat, CHAT),
        partial(tok.save, tmp_path / "out", "tiktoken"),
        partial(tokviz.train, [CORPUS], 10),
    ):
        with pytest.raises(tokviz.TokvizError):
            refused()
    with pytest.warns(tokviz.TokvizWarning):
        assert tok.encode("a\ud800").ids.tolist() == theirs.encode("a\ufffd").ids


# Tokenizer and Encoding


def assert_encoding(found, expected):
    assert isinstance(found, tokviz.Encoding)
    assert (found.ids.tolist(), found.type_ids.tolist()) == (expected.ids, expected.type_ids)
    assert (found.tokens, len(found)) == (expected.tokens, len(expected))
    assert found.offsets.tolist() == list(map(list, expected.offsets))
    for array in (found.ids, found.type_ids):
        assert isinstance(array, np.ndarray)
        assert not array.flags.writeable


def test_defaults_of_encode_count_and_decode(bert):
    tok, expected = bert[0], bert[1].encode(TEXT)
    assert_encoding(tok.encode(TEXT), expected)
    assert tok.count(TEXT) == len(expected)
    assert tok.decode(expected.ids) == bert[1].decode(expected.ids, skip_special_tokens=False)


@pytest.mark.parametrize("add", [True, False])
@pytest.mark.parametrize("specials", ["parse", "plain"])
def test_encode_and_count(bert, add, specials):
    tok, theirs = bert
    theirs.encode_special_tokens = specials == "plain"
    for found in both_ways(
        tok.encode, text=TEXT, pair=PAIR, add_special_tokens=add, specials=specials
    ):
        assert_encoding(found, theirs.encode(TEXT, PAIR, add_special_tokens=add))
    counts = both_ways(tok.count, text=TEXT, add_special_tokens=add, specials=specials)
    assert counts == [len(theirs.encode(TEXT, add_special_tokens=add))] * 2


def test_stored_padding_and_truncation_are_ignored(bert, tmp_path):
    theirs, expected = bert[1], bert[1].encode(TEXT)
    theirs.enable_truncation(4)
    theirs.enable_padding(length=99)
    theirs.save(str(tmp_path / "baked.json"))
    tok = tokviz.load(tmp_path / "baked.json")
    assert_encoding(tok.encode(TEXT), expected)
    assert tok.batch([TEXT]).input_ids.tolist() == [expected.ids]


def test_decode(bpe):
    tok, theirs = bpe
    ids = theirs.encode(TEXT + "<|endoftext|>").ids
    assert both_ways(tok.decode, ids=np.array(ids), skip_special_tokens=True) == [TEXT] * 2
    half = [theirs.token_to_id(naive.spelled(b"\xc3"))]
    assert tok.decode(half) == "\ufffd"
    assert both_ways(tok.decode_bytes, ids=half) == [b"\xc3"] * 2


def test_vocabulary_and_roles(bert):
    tok, theirs = bert
    the = theirs.token_to_id("the")
    assert tok.vocab_size == theirs.get_vocab_size()
    assert both_ways(tok.token_to_id, token="the") == [the] * 2
    assert both_ways(tok.id_to_token, id=the) == ["the"] * 2
    assert (tok.token_to_id("no such token"), tok.id_to_token(10**6)) == (None, None)
    for role in ("pad", "unk", "mask", "cls", "sep"):
        assert tok.roles[role] == theirs.token_to_id(f"[{role.upper()}]")
    assert tokviz.load().roles["turn_start"] == compare.theirs_from(STARTER).token_to_id(
        "<|im_start|>"
    )
    assert tok.roles["turn_start"] is None


def test_start_and_end_roles(made):
    roles = tokviz.load(made / "unigram.json").roles
    theirs = compare.theirs_from(made / "unigram.json")
    assert [roles["bos"], roles["eos"]] == list(map(theirs.token_to_id, ["<s>", "</s>"]))


def test_notebooks_show_an_encoding(bpe):
    assert "the" in bpe[0].encode("in the")._repr_html_()  # IPython's protocol


def test_explain(bpe, made):
    (tok, theirs), text = bpe, "the tokenization"
    for found in both_ways(tok.explain, text=text):
        assert list(found.ids) == theirs.encode(text).ids
        pieces = [(piece.spelling, tuple(piece.span)) for piece in found.pieces]
        assert pieces == theirs.pre_tokenizer.pre_tokenize_str(text)
        assert [piece.text for piece in found.pieces] == ["the", " tokenization"]
        last = found.stages[-1]
        assert (last.stage, list(last.pieces)) == ("pre-tokenizer", [p[0] for p in pieces])
        assert isinstance(last.name, str)
        for piece in found.pieces:
            keys = ("kind", "position", "left", "right", "rank", "id")
            steps = [{key: getattr(step, key) for key in keys} for step in piece.steps]
            naive.check_merges(made / "bytes.json", piece.spelling, steps, piece.ids)


def test_explain_other_steps(made):
    def steps_of(path, text):
        return [partial(getattr, step) for step in tokviz.load(path).explain(text).pieces[0].steps]

    naive.check_other_steps(made, steps_of)


def test_with_special_tokens(bpe):
    (tok, theirs), text = bpe, "a<b>c<a>"
    before = theirs.encode(text)
    theirs.add_special_tokens(["<a>", "<b>"])
    for copy in both_ways(tok.with_special_tokens, tokens=["<a>", "<b>"]):
        assert_encoding(copy.encode(text), theirs.encode(text))
        assert copy.decode(copy.encode(text).ids, True) == "ac"
    assert_encoding(tok.encode(text), before)


def test_truncated(bpe, made):
    for copy in both_ways(bpe[0].truncated, vocab_size=300):
        assert copy.vocab_size == 300
        assert_encoding(copy.encode(CORPUS), naive.cut(made / "bytes.json", 300).encode(CORPUS))


def test_render_chat(made, tmp_path):
    shutil.copy(made / "bytes.json", tmp_path / "tokenizer.json")
    templates = [
        {"name": "default", "template": "{{ messages[0].content }} {{ add_generation_prompt }}"},
        {"name": "other", "template": "{{ tools[0].name }} {{ mood }}"},
    ]
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"chat_template": templates}))
    render = tokviz.load(tmp_path).render_chat
    assert render(CHAT) == "Hi False"
    assert both_ways(render, messages=CHAT, add_generation_prompt=True) == ["Hi True"] * 2
    assert render(CHAT, chat_template="other", tools=[{"name": "f"}], mood="calm") == "f calm"
    assert render(CHAT, chat_template="{{ messages[0].role }}") == "user"


# Batches


def assert_batch(batch, rows):
    assert isinstance(batch, tokviz.Batch)
    assert batch.input_ids.tolist() == [row.ids for row in rows]
    assert batch.token_type_ids.tolist() == [row.type_ids for row in rows]
    assert batch.attention_mask.tolist() == [row.attention_mask for row in rows]
    assert batch.keep_mask.tolist() == [row.attention_mask for row in rows]
    assert batch.lengths.tolist() == [sum(row.attention_mask) for row in rows]


def test_batch_defaults(bert):
    tok, theirs = bert
    theirs.enable_padding()
    assert_batch(tok.batch(ROWS), theirs.encode_batch(ROWS))
    assert_batch(tok.batch(ROWS, max_length=99, padding="longest"), theirs.encode_batch(ROWS))
    theirs.encode_special_tokens = True
    batch = tok.batch([TEXT], add_special_tokens=False, specials="plain")
    assert_batch(batch, theirs.encode_batch([TEXT], add_special_tokens=False))


@pytest.mark.parametrize("pad", ["[MASK]", 4])
def test_batch_arguments(bert, pad):
    tok, theirs = bert
    theirs.enable_padding(length=50, pad_id=4)
    arguments = {"max_length": 50, "padding": "max_length", "pad_token": pad, "stride": None}
    for batch in both_ways(tok.batch, texts=ROWS, pairs=PAIRS, **arguments):
        assert_batch(batch, theirs.encode_batch(list(zip(ROWS, PAIRS, strict=True))))


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("truncation", ["longest_first", "only_first", "only_second"])
def test_batch_truncation_and_sides(bert, truncation, side):
    tok, theirs = bert
    size = len(theirs.encode(ROWS[0], PAIRS[0])) - 2
    theirs.enable_truncation(size, strategy=truncation, direction=side)
    theirs.enable_padding(direction=side)
    batch = tok.batch(
        ROWS, PAIRS, size, truncation=truncation, truncation_side=side, padding_side=side
    )
    assert_batch(batch, theirs.encode_batch(list(zip(ROWS, PAIRS, strict=True))))


def test_batch_stride_sources_and_cut(bert):
    tok, theirs = bert
    whole = theirs.encode(ROWS[0], add_special_tokens=False).ids
    assert list(map(list, tok.batch(ROWS, max_length=5).cut)) == [whole[3:], []]
    theirs.enable_truncation(5, stride=1)
    theirs.enable_padding()
    first, second = theirs.encode_batch(ROWS)
    for batch in (
        tok.batch(ROWS, max_length=5, stride=1),
        tok.batch(ROWS, None, 5, "longest", None, 1),
    ):
        assert_batch(batch, [first, *first.overflowing, second])
        assert batch.sources.tolist() == [0] * (1 + len(first.overflowing)) + [1]


def test_batch_skip(bert):
    tok, theirs = bert
    keep = [int(token not in ",.") for token in theirs.encode(ROWS[0]).tokens]
    assert tok.batch(ROWS[:1], skip=",.").keep_mask.tolist() == [keep]


def test_batch_wrap_labels_and_shifted(bpe):
    tok, theirs = bpe
    end = theirs.token_to_id("<|endoftext|>")
    rows = [[end, *row.ids, end] for row in theirs.encode_batch(ROWS)]
    ids, by_position = (
        np.array([row + [fill] * (len(rows[0]) - len(row)) for row in rows]) for fill in (end, -100)
    )
    by_id = np.where(ids == end, -100, ids)
    batch = tok.batch(ROWS, pad_token=end, wrap=True)
    assert batch.input_ids.tolist() == ids.tolist()
    for arguments, labels in (
        ({}, by_position),
        ({"mask_by": "position"}, by_position),
        ({"mask_by": "id"}, by_id),
    ):
        for found in both_ways(batch.labels, **arguments):
            assert found.tolist() == labels.tolist()
        for inputs, targets in both_ways(batch.shifted, **arguments):
            assert inputs.tolist() == ids[:, :-1].tolist()
            assert targets.tolist() == labels[:, 1:].tolist()


def test_batch_save(bert, tmp_path):
    batch = bert[0].batch(ROWS)
    batch.save(str(tmp_path / "a.json"), extra=np.arange(2))
    batch.save(path=tmp_path / "a.npz", extra=np.arange(2))
    names = ("input_ids", "attention_mask", "token_type_ids", "keep_mask", "lengths", "sources")
    with np.load(tmp_path / "a.npz") as arrays:
        for saved in (json.loads((tmp_path / "a.json").read_bytes()), arrays):
            assert list(saved["extra"]) == [0, 1]
            assert all(np.array_equal(saved[name], getattr(batch, name)) for name in names)


# Training


def learned(tok, first=256):
    return [tok.id_to_token(i) for i in range(first, tok.vocab_size)]


def test_train_arguments():
    assert learned(tokviz.train([CORPUS], 280)) == naive.learn([CORPUS], 280)
    arguments = {"vocab_size": 280, "split": "gpt2", "base": None, "special_tokens": ["<e>"]}
    for tok in both_ways(tokviz.train, texts=[f"{CORPUS}<e><e><e>"], **arguments):
        assert learned(tok) == [*naive.learn([CORPUS], 279, GPT2), "<e>"]


@pytest.mark.parametrize(
    ("options", "naively"),
    [
        ({"split": "gpt4", "alphabet": "bytes"}, {}),
        ({"split": None}, {"pattern": WHOLE}),
        ({"split": r"\S+|\s"}, {"pattern": r"\S+|\s"}),
        ({"min_count": 3}, {"min_count": 3}),
        ({"max_token_length": 2}, {"longest": 2}),
    ],
)
def test_train_options(options, naively):
    assert learned(tokviz.train([CORPUS], 280, **options)) == naive.learn([CORPUS], 280, **naively)


@pytest.mark.parametrize(
    ("name", "text", "normal"),
    [
        ("nfc", "e\u0301ﬁ", "éﬁ"),
        ("nfkc", "e\u0301ﬁ", "éfi"),
        ("lowercase", "THE", "the"),
        ("collapse-spaces", "a \t b", "a b"),
    ],
)
def test_train_normalizes(name, text, normal):
    tok = tokviz.train([text], 257, normalize=[name])
    assert (learned(tok), tok.decode(tok.encode(text).ids)) == (naive.learn([normal], 257), normal)


def test_train_on_characters():
    tok = tokviz.train(["low low lower"], 99, alphabet="characters", min_count=2)
    assert tok.id_to_token(0) == "<unk>"
    assert tok.encode("low lower").tokens == ["low</w>", "lo", "w", "e", "r</w>"]


def test_train_continues_a_base(bpe):
    base, theirs = bpe
    size = theirs.get_vocab_size()
    for tok in both_ways(tokviz.train, texts=["qz"], vocab_size=size + 1, split="gpt4", base=base):
        assert learned(tok, 0) == [*map(theirs.id_to_token, range(size)), "qz"]


def test_train_on_files(tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.txt").write_bytes(CORPUS.encode())
    record = json.dumps({"text": CORPUS, "meta": {"title": "zzzz"}}).encode()
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(record))
    (tmp_path / "a.ndjson").write_bytes(record)
    for name in ("texts", "texts/a.txt", "a.jsonl.gz", "a.ndjson"):
        assert learned(tokviz.train([tmp_path / name], 270)) == naive.learn([CORPUS], 270)
    assert learned(tokviz.train([tmp_path / "a.ndjson"], 257, field="meta.title")) == ["zz"]


# Saving


def test_save_as_tokenizer_json_by_default(bert, tmp_path):
    bert[0].save(str(tmp_path / "out"))
    assert compare.theirs_from(tmp_path / "out").encode(TEXT).ids == bert[1].encode(TEXT).ids


@pytest.mark.parametrize("name", naive.FORMATS)
def test_save(name, tmp_path):
    split, pattern = (None, WHOLE) if name == "pairs" else ("gpt2", GPT2)
    tok = tokviz.train([CORPUS], 270, split)
    tok.save(tmp_path / "a", name)
    tok.save(path=tmp_path / "b", format=name, force=False)
    expected = naive.learned_ids(CORPUS, 270, pattern)
    assert [naive.ids_of_export(tmp_path / each, name, CORPUS) for each in "ab"] == [expected] * 2


def test_save_refuses_to_change_ids_unless_forced(tmp_path):
    tok = tokviz.train([CORPUS], 270, None)
    with pytest.raises(tokviz.TokvizError):
        tok.save(tmp_path / "out", "vocab-merges")
    assert not (tmp_path / "out/merges.txt").exists()
    tok.save(tmp_path / "out", "vocab-merges", force=True)
    assert (tmp_path / "out/merges.txt").exists()


# Findings


def severities(findings):
    for each in findings:
        assert isinstance(each, tokviz.Finding)
        assert all(isinstance(part, str) for part in (each.message, each.fix, each.where))
    errors = [each.severity == "error" for each in findings]
    assert errors == sorted(errors, reverse=True)
    return {each.rule: each.severity for each in findings}


def test_diagnose(bert, made):
    assert isinstance(tokviz.diagnose(bert[0]), list)
    assert severities(tokviz.diagnose(tokviz.load(made / "unigram.json")))["no-pad"] == "note"
    for found in both_ways(tokviz.diagnose, tok=bert[0], text="[CLS] the"):
        assert severities(found)["double-bos"] == "error"
    starter, chat = tokviz.load(), [{"role": "user", "content": "Stop <|im_end|>"}]
    for found in both_ways(tokviz.diagnose, tok=starter, text=None, messages=chat):
        assert severities(found)["special-in-text"] == "warning"
    given = {"tok": starter, "text": "in th", "messages": None}
    for found in both_ways(tokviz.diagnose, **given, completion="e"):
        assert severities(found)["boundary-merge"] == "warning"
    given["text"] = "one two three four<|im_end|>"
    for found in both_ways(tokviz.diagnose, **given, completion=None, max_length=2):
        assert severities(found)["truncation-drops-eos"] == "warning"


# The window


def shown(window):
    count = window.findChild(QLabel, "token-count").text().split()[0]
    return window.findChild(QWidget, "text-input").toPlainText(), count


@pytest.mark.parametrize("view", naive.VIEWS)
def test_show(qtbot, bpe, view):
    (tok, theirs), running = bpe, QApplication.instance()
    if view == "inspect":
        window = tokviz.show(tok, TEXT, view, False)
    else:
        window = tokviz.show(tok=tok, text=TEXT, view=view, block=False)
    try:
        assert (window.isVisible(), QApplication.instance()) == (True, running)
        qtbot.waitUntil(lambda: shown(window) == (TEXT, str(len(theirs.encode(TEXT)))))
        editor = window.findChild(QWidget, "text-input")
        assert editor.isVisible() or view != "inspect"
        qtbot.keyClicks(editor, "xyz ")
        typed = editor.toPlainText()
        assert "xyz " in typed
        qtbot.waitUntil(lambda: shown(window) == (typed, str(len(theirs.encode(typed)))))
    finally:
        window.close()


def test_show_blocks_on_the_starter_by_default(qtbot):
    seen, earlier = [], set(QApplication.topLevelWidgets())

    def close():
        for window in set(QApplication.topLevelWidgets()) - earlier:
            if window.isVisible() and (editor := window.findChild(QWidget, "text-input")):
                seen.append((editor.isVisible(), *shown(window)))
                window.close()

    timer = QTimer(interval=100, timeout=close)
    timer.start()
    window = tokviz.show()
    timer.stop()
    [(on_inspect, text, count)] = seen
    assert (on_inspect, window.isVisible()) == (True, False)
    assert count == f"{len(compare.theirs_from(STARTER).encode(text)):,}"
