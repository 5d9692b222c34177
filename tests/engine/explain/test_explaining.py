"""Steps, boundaries and stages say what really happened."""

import json
from itertools import pairwise

import pytest
from hypothesis import given

import tokviz
from tests.support import compare, data, small
from tests.support.compare import added, both, bpe
from tests.support.texts import AWKWARD, any_text
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.explain.stage_changes import stage_changes
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.bpe import judge_guess
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.tokenizer.labels import plain
from tokviz.report.token_facts import occurrence_facts


def boundary(tokenizer, text, index):
    found = reason_before(whole_document(Encoder(tokenizer._inner), text), index)
    return found.cause, plain(found.sentence)


def replay(tokenizer, piece):
    """The ids that the steps alone lead to."""
    walk = walk_through(tokenizer._inner, piece.spelling)
    kinds = {step.kind for step in piece.steps}
    if "edge" in kinds:
        ends = {step.end: step for step in piece.steps if step.kind == "edge" and step.best}
        path = [ends[len(piece.spelling)]]
        while path[0].start:
            path.insert(0, ends[path[0].start])
        symbols = [edge.id for edge in path]
    elif kinds & {"attempt", "look-up"}:
        symbols = [step.id for step in piece.steps if getattr(step, "id", None) is not None]
    else:
        symbols = list(walk.trace.symbols)
        for step in (step for step in piece.steps if step.kind == "merge"):
            pair = slice(step.position, step.position + 2)
            assert list(map(walk.model.vocab.spelling, symbols[pair])) == [step.left, step.right]
            symbols[pair] = [step.id]
    if not walk.steps or len(walk.steps) < 40:
        assert all(plain(walk.frame(index).sentence) for index in range(len(walk.steps) + 1))
    return symbols


def check_replay(tokenizer, text):
    explanation = tokenizer.explain(text)
    assert explanation.ids == tokenizer.encode(text).ids.tolist()
    for piece in (piece for piece in explanation.pieces if piece.steps):
        symbols = replay(tokenizer, piece)
        stand_ins = {i for step in piece.steps if step.kind == "fallback" for i in step.ids}
        if not stand_ins and tokenizer._inner.model.unk_id not in piece.ids:
            assert symbols == piece.ids
        elif tokenizer._inner.model.kind != "WordPiece":
            stand_ins |= {tokenizer._inner.model.unk_id}
            known = [i for i in symbols if i >= 0 and i not in stand_ins]
            assert known == [i for i in piece.ids if i not in stand_ins]


@pytest.mark.usefixtures("real")
@pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")
@pytest.mark.parametrize("name", [n for n in data.EVERY_VOCABULARY if "toktkn" not in n])
def test_replaying_the_steps_gives_the_ids(name):
    for text in [*AWKWARD, *(text[:80] for text in data.udhr())]:
        check_replay(data.load(name), text)


@pytest.mark.parametrize("name", [*(f"{k}.json" for k in small.KINDS), "llama.model", "bpe.model"])
def test_everything_can_be_explained(name, made):
    tokenizer = compare.load_quietly(made / name)

    @given(any_text)
    def check(text):
        check_replay(tokenizer, text)
        document = whole_document(Encoder(tokenizer._inner), text)
        assert len(stage_changes(document.encoder, text)[-1].pieces) == len(document)
        for index, token_id in enumerate(document.ids.tolist()):
            assert plain(reason_before(document, index).sentence).endswith(".")
            assert occurrence_facts(document, index)["Id"] == str(token_id)

    check()


@pytest.mark.usefixtures("real")
def test_tokenization_in_gpt2():
    (piece,) = data.load("hf/gpt2").explain(" tokenization").pieces
    assert [step.rank for step in piece.steps] == [0, 5, 9, 12, 28, 39, 85, 272, 1378, 3208, 10985]
    cause, sentence = boundary(data.load("hf/gpt2"), " tokenization", 1)
    assert cause == "lost half"
    assert (
        "[en] + [i] (#43594) crossed here, but lost [i] to the earlier merge [i] + [z]" in sentence
    )


def test_causes_in_bpe():
    document = bpe(["a", "b", "c", " ", "ab", "bc", "<0x78>", "?"], ["b c", "a b"], unk_token="?")
    document["model"]["byte_fallback"] = True
    cut = {"type": "Split", "pattern": {"String": " "}, "behavior": "Isolated", "invert": False}
    wrap = {"type": "BertProcessing", "sep": ["<s>", 8], "cls": ["<s>", 8]}
    stages = {"pre_tokenizer": cut, "added_tokens": [added(8, "<s>", special=True)]}
    ours = both(document | stages)[0]
    assert boundary(ours, "ac", 0)[0] == "start"
    assert boundary(ours, "ac", 1) == ("no merge", "No merge joins [a] and [c].")
    assert boundary(ours, "a b", 1)[1].startswith("The pre-tokenizer (Split) cut here")
    assert boundary(ours, "a<s>b", 2)[0] == "special token"
    assert boundary(ours, "ax", 1)[0] == "byte fallback"
    assert boundary(ours, "ay", 1)[0] == "unknown"
    assert boundary(ours, "abc", 1)[1].startswith(
        "[a] + [b] (#1) crossed here, but lost [b] to the earlier merge [b] + [c] (#0)."
    )
    assert boundary(ours, "abc" * 500, 601) == boundary(ours, "abc", 1)
    assert (
        boundary(both(document | stages | {"post_processor": wrap})[0], "a", 1)[0]
        == "post-processor"
    )


def test_causes_in_wordpiece_and_unigram():
    vocab = {"[UNK]": 0, "a": 1, "ab": 2, "##c": 3, "##bc": 4}
    options = {"unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model = {"type": "WordPiece", "vocab": vocab, "max_input_chars_per_word": 9, **options}
    assert boundary(both({"model": model})[0], "abc", 1)[0] == "longest match"
    scores = [["?", 0.0], ["a", -1.0], ["b", -9.0], ["c", -1.0], ["ab", -2.0], ["bc", -4.0]]
    unigram = both({"model": {"type": "Unigram", "unk_id": 0, "vocab": scores}})[0]
    cause, sentence = boundary(unigram, "abc", 1)
    assert cause == "best path"
    assert "uses [bc] and scores -5.00, against -3.00" in sentence


def test_stages_mark_what_is_changed_dropped_and_added():
    parts = [{"type": "Lowercase"}, {"type": "StripAccents"}, {"type": "Prepend", "prepend": "_"}]
    normalizer = {"type": "Sequence", "normalizers": parts}
    ours = compare.words_with(normalizer=normalizer, pre_tokenizer={"type": "WhitespaceSplit"})[0]
    stages = {s.name: s.pieces for s in stage_changes(Encoder(ours._inner), "Ab\u0301 c")}
    assert stages["Lowercase"] == [[("a", "changed"), ("b\u0301 c", "same")]]
    assert stages["StripAccents"] == [[("ab", "same"), ("\u0301", "dropped"), (" c", "same")]]
    assert stages["Prepend"] == [[("_", "added"), ("ab c", "same")]]
    assert stages["WhitespaceSplit"] == [[("_ab", "same"), (" ", "dropped")], [("c", "same")]]


def test_notebooks_get_coloured_and_escaped_tokens():
    html = tokviz.load().encode("<script>&😎<|endoftext|>")._repr_html_()
    assert "<script" not in html
    assert "&lt;|endoftext|&gt;" in html
    assert "background:#" in html
    assert "\ufffd" not in html


@pytest.mark.parametrize("name", ["bytes.json", "small.tiktoken", "llama.model"])
@given(text=any_text)
def test_whole_text_goes_in_rank_order_to_the_same_tokens(name, made, text):
    tokenizer = compare.load_quietly(made / name)
    walk = TextWalkthrough(Encoder(tokenizer._inner), f"the thin thing {text} aaaa")
    frames = [walk.frame(index) for index in range(len(walk) + 1)]
    for frame, following in pairwise(frames[:-1]):
        joined = [symbol.data for symbol in frame.symbols]
        for at in sorted(frame.joins, reverse=True):
            joined[at : at + 2] = [joined[at] + joined[at + 1]]
        assert joined == [symbol.data for symbol in following.symbols]
    expected = compare.ids(tokenizer, f"the thin thing {text} aaaa", "parse")
    assert [symbol.id for symbol in frames[-1].symbols] == expected


def test_guesses_are_judged():
    ours = both(bpe(["a", "b", "c", "ab", "bc"], ["b c", "a b"]))[0]._inner
    frame = walk_through(ours, "abcbc").frame(0)
    verdicts = [judge_guess(ours.model, frame, gap) for gap in range(4)]
    assert [right for right, _ in verdicts] == [False, True, False, False]
    assert [plain(why).split()[0] for _, why in verdicts] == ["Not", "Right.", "No:", "Nearly:"]


@pytest.mark.usefixtures("real")
def test_llama_3s_first_word_and_its_merge_numbers_are_explained():
    tok = data.load("hf/llama3")
    assert tok.explain("We paid").boundaries[1].sentence.startswith("The text begins here.")
    merges = json.loads(data.read("hf/llama3/tokenizer.json"))["model"]["merges"]
    ranks = [n for n, pair in enumerate(merges) if "".join(pair).replace(" ", "") == "Ġpaid"]
    fact = occurrence_facts(whole_document(Encoder(tok._inner), "We paid"), 2)["Merge"]
    assert fact.startswith(f"#{ranks[0]} to #{ranks[-1]} of {len(merges):,}: each pair")
