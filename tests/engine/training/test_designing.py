"""Sources with weights, equal cost, superwords, a lossless Unigram, and the default split."""

import json
from collections import Counter
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path

import pytest
import regex
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

import tokviz
from tests.support import small
from tests.support.commands import run
from tests.support.kernel import every_job_large
from tests.support.languages import PARALLEL, SOURCES, as_folder, made_up, tokens
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.encoding.segments import segments_of
from tokviz.engine.patterns import splits
from tokviz.engine.training.common import mixture
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.common.untrained import untrained
from tokviz.report.scorecard import ScoredText, score

pytestmark = pytest.mark.filterwarnings("ignore:The text ran out")
HINDI = "सभी मनुष्यों को गौरव और अधिकारों के मामले में जन्मजात स्वतन्त्रता प्राप्त है।"
TRICKY = [HINDI, "a  b\r\n\tc \n", "▁ <unk> <0x41><0xAB>", " ⚗😎\x00", "of the, and-so it's 12345."]


def same_in_the_libraries(tok, folder, texts):
    tok.save(folder, format="folder")
    fast = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json")
    auto = AutoTokenizer.from_pretrained(folder)
    for text in texts:
        assert tok.encode(text).ids.tolist() == fast.encode(text).ids == auto.encode(text)
    return fast, auto


# The default split


def test_the_default_keeps_a_word_with_marks_whole():
    word = "मनुष्यों"
    assert tokviz.train([word], add=30).count(word) == 1
    pieces = regex.findall(r"[^\p{L}]?\p{L}+|\P{L}+", word)
    assert tokviz.train([word], add=30, split="gpt4").count(word) == len(pieces) == 4


@given(st.text("aZ'sé1 \n\r.,-!中"))
def test_the_default_is_gpt4s_on_text_without_marks(text):
    assert regex.findall(splits.MARKS, text) == regex.findall(splits.GPT4, text)


@pytest.mark.filterwarnings(
    "ignore:The file holds no split pattern", "ignore:A rank file cannot hold"
)
@pytest.mark.parametrize("options", [{}, {"superwords": 40}])
def test_the_split_of_a_rank_file_is_guessed(options, tmp_path):
    tok = tokviz.train([HINDI * 5, small.CORPUS[:3000]], 700, **options)
    tok.save(tmp_path / "a.tiktoken", format="tiktoken")
    text = HINDI + small.CORPUS[:500]
    assert (
        tokviz.load(tmp_path / "a.tiktoken").encode(text).ids.tolist()
        == tok.encode(text).ids.tolist()
    )


def test_a_base_is_extended_under_a_new_split(tmp_path):
    base = tokviz.train([small.CORPUS], 500, split="gpt4")
    base.save(tmp_path / "base.json")
    with pytest.warns(tokviz.TokvizWarning, match="The new split alone changes the ids in [1-9]"):
        tok = tokviz.train([HINDI], base=base.with_split("gpt2"), add=5)
    lines = ["the (the", "12345", "the the"]
    changed = sum(tok.encode(line).ids.tolist() != base.encode(line).ids.tolist() for line in lines)
    assert tokviz.gains(tok, base, [HINDI], lines).changed_lines == changed
    with pytest.raises(tokviz.TokvizError, match=r"base.with_split\('gpt2'\)"):
        tokviz.train([HINDI], base=base, add=5, split="gpt2")

    words = ("--base", tmp_path / "base.json", "--split", "gpt2", "--add", 5, "-o", tmp_path / "o")
    status, _, said = run("train", "-", *words, given=HINDI.encode())
    assert (status, "The new split alone" in said) == (0, True)
    assert tokviz.diff(tokviz.load(tmp_path / "o"), tok).same


# Weights


@pytest.mark.parametrize("model", ["bpe", "wordpiece"])
@pytest.mark.parametrize(("mix", "times"), [({"hi": 8}, (1, 1, 8)), ({"en": 0.5}, (1, 2, 2))])
def test_a_weight_is_the_text_so_many_times(model, mix, times):
    repeated = [text for text, n in zip(SOURCES.values(), times, strict=True) for _ in range(n)]
    weighted = tokviz.train(SOURCES, add=60, mix=mix, model=model)
    assert tokens(weighted) == tokens(tokviz.train(repeated, add=60, model=model))
    assert tokens(weighted) != tokens(tokviz.train(SOURCES, add=60, model=model))


def test_a_weight_helps_its_source_under_unigram(real):
    novels = {"en": "en-moby-dick.txt", "ru": "ru-anna-karenina.txt"}
    texts = {name: (real / "text" / file).read_text("utf-8") for name, file in novels.items()}
    sources = {name: text[20_000:60_000] for name, text in texts.items()}

    def english_tokens(**mix):
        tok = tokviz.train(sources, 1500, model="unigram", mix=mix)
        return tok.count(texts["en"][60_000:80_000])

    pooled = english_tokens()
    assert english_tokens(en=2, ru=2) == pooled
    assert english_tokens(ru=0.99) == pytest.approx(pooled, rel=0.01)
    assert english_tokens(en=4) < 0.98 * pooled


@pytest.mark.parametrize(
    "options",
    [{}, {"superwords": 20}, {"parity": PARALLEL}, {"model": "unigram", "lossless": True}],
)
def test_each_held_out_source_has_its_curve(options):
    held = {"en": made_up("abcde", 0), "th": "มนุษย์ " * 5}
    streamed = {name: iter([text]) for name, text in SOURCES.items()}
    tok = tokviz.train(streamed, add=60, held_out=held, **options)
    ends = {name: curve[-1] for name, curve in tok.curve.held_out_by_source.items()}
    assert ends == {name: len(text.encode()) / tok.count(text) for name, text in held.items()}
    assert not tok.curve.losses


def test_a_share_is_the_same_text_for_every_run_and_for_the_scorecard(monkeypatch):
    monkeypatch.setattr(mixture, "_BLOCK_LENGTH", 1000)
    parts = list(mixture.divided([SOURCES["en"][:2500], SOURCES["en"][2500:]], 0.1))
    assert "".join(kept + end for kept, end in parts) == SOURCES["en"]
    ends = [end for _, end in parts]
    for split in ("marks", None):
        tok = tokviz.train([SOURCES["en"]], add=30, split=split, held_out=0.1)
        tokens_held = sum(map(tok.count, ends))
        assert tok.curve.held_out[-1] == len("".join(ends)) / tokens_held
        found = score(tok._inner, None, ScoredText(Corpus([SOURCES["en"]]), 0.1))
        assert found.study.total.tokens == tokens_held


# Equal cost


def naive_parity(sources, parallel, merges):
    def words(text):
        pieces = Counter(regex.findall(splits.MARKS, text))
        return [(list(piece.encode()), times) for piece, times in pieces.items()]

    training, measured = ({n: words(t) for n, t in each.items()} for each in (sources, parallel))
    spelled, chosen = [bytes([byte]) for byte in range(256)], []
    for _ in range(merges):
        costs = {name: sum(len(ids) * n for ids, n in rows) for name, rows in measured.items()}
        rested = [name for name in costs if chosen[-100:].count(name) <= 200 / len(costs)]
        chosen.append(max(rested, key=costs.get))
        counts = Counter()
        for ids, times in training[chosen[-1]]:
            for pair in pairwise(ids):
                counts[pair] += times
        left, right = min(counts, key=lambda pair: (-counts[pair], pair))
        for ids, _ in (row for part in (training, measured) for r in part.values() for row in r):
            for at in range(len(ids) - 1):
                if ids[at : at + 2] == [left, right]:
                    ids[at : at + 2] = [len(spelled)]
        spelled.append(spelled[left] + spelled[right])
    return spelled


@pytest.mark.parametrize("is_compiled", [False, True])
def test_equal_cost_merges_as_a_naive_trainer_does(is_compiled):
    # Merging can hardly help the second, so it is the window that gives the others their turn.
    sources = SOURCES | {"ru": " ".join(made_up("абвгд", seed, 40) for seed in range(5))}
    parallel = PARALLEL | {"ru": "ж" * 2000}
    with every_job_large() if is_compiled else nullcontext():
        tok = tokviz.train(sources, add=150, parity=parallel)
    expected = naive_parity(sources, parallel, 150)
    assert [tok.decode_bytes([each]) for each in range(tok.vocab_size)] == expected


def test_equal_cost_on_the_declaration_of_human_rights(real, tmp_path):
    lines = {p.stem: p.read_text("utf-8").splitlines() for p in (real / "udhr").glob("*.txt")}
    sources = {name: own[:18] for name, own in sorted(lines.items())}
    sources["en"].append((real / "text/en-pride-and-prejudice.txt").read_text("utf-8")[:500_000])
    tok = tokviz.train(sources, 8000, parity={name: own[18:24] for name, own in lines.items()})
    fast, _ = same_in_the_libraries(tok, tmp_path, TRICKY)
    costs = [sum(len(fast.encode(line).ids) for line in own[24:]) for own in lines.values()]
    gini = sum(abs(a - b) for a in costs for b in costs) / (2 * len(costs) * sum(costs))
    assert gini <= 0.035
    assert sum(costs) <= 40_500


# Superwords


def test_only_the_last_merges_cross_spaces(tmp_path):
    tok = tokviz.train([small.CORPUS], 600, superwords=100)
    assert tokens(tok)[:500] == tokens(tokviz.train([small.CORPUS], 500))
    assert any(regex.search(r"\w \w", tok.decode([each])) for each in range(500, 600))
    assert tok.curve.training[-1] == len(small.CORPUS.encode()) / tok.count(small.CORPUS)
    same_in_the_libraries(tok, tmp_path, [*TRICKY, small.CORPUS])
    saved = json.loads((tmp_path / "tokviz.json").read_bytes())["training"]
    assert saved == {"vocab_size": 600, "superwords": 100, "model": "bpe"}


def test_superwords_save_over_a_tenth_of_a_novel(real):
    corpus = [real / "text/en-middlemarch.txt"]
    held = (real / "text/en-pride-and-prejudice.txt").read_text("utf-8")
    plain, crossing = (tokviz.train(corpus, 8000, superwords=n).count(held) for n in (0, 1600))
    assert crossing <= 0.89 * plain


@given(st.text("ab1 \n.,;-'’!(", min_size=2))
def test_safe_cuts_leave_superwords_whole(text):
    splitter = untrained(TrainingOptions(300, "superwords"))
    parts = [segment.text for segment in segments_of(splitter, [text], 1)]
    pieces = [piece for part in parts for piece in regex.findall(splits.SUPERWORDS, part)]
    assert pieces == regex.findall(splits.SUPERWORDS, text)


# A lossless Unigram


@pytest.fixture(scope="module")
def lossless(tmp_path_factory):
    tok = tokviz.train([small.CORPUS, "<0x41> " * 50], 700, model="unigram", lossless=True)
    return tok, *same_in_the_libraries(tok, tmp_path_factory.mktemp("lossless"), TRICKY)


@given(st.lists(st.sampled_from(TRICKY) | st.text()).map("".join))
def test_a_lossless_unigram_gives_any_text_back(lossless, text):
    tok, fast, auto = lossless
    ids = tok.encode(text).ids.tolist()
    assert ids == fast.encode(text).ids
    assert text == tok.decode(ids) == fast.decode(ids, False) == auto.decode(ids)


def test_a_lossless_unigram_has_its_size_and_no_finding(lossless):
    tok, *_ = lossless
    assert tok.vocab_size == tok.curve.vocab_sizes[-1] == 700
    assert [each for each in tokviz.diagnose(tok, TRICKY[1]) if each.severity != "note"] == []
    assert tokviz.stats([tok], TRICKY)[0]["warning"] == ""


# Refusals, and the command


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"mix": {"hindi": 2}}, "no source called 'hindi'"),
        ({"mix": {"hi": 0}}, "must be a number from"),
        ({"mix": {"hi": float("nan")}}, "must be a number from"),
        ({"mix": {"hi": 2}, "parity": PARALLEL}, "weights would change nothing"),
        ({"parity": PARALLEL, "model": "unigram"}, "Only BPE"),
        ({"parity": {"en": "a", "ru": "б"}}, "there is none for 'hi'"),
        ({"parity": PARALLEL | {"hi": ""}}, "there is none for 'hi'"),
        ({"superwords": 5, "model": "wordpiece"}, "a new BPE on bytes"),
        ({"superwords": 5, "split": "gpt2"}, "Leave out the split pattern"),
        ({"superwords": 21}, "only 20 merges"),
        ({"superwords": -1}, "a whole number"),
        ({"lossless": True}, "Only Unigram"),
        ({"lossless": True, "model": "unigram", "normalize": ["nfkc"]}, "changes the text"),
        ({"lossless": True, "model": "unigram", "split": None}, "a named split pattern"),
    ],
)
def test_options_that_do_not_go_together(options, cause):
    with pytest.raises(tokviz.TokvizError, match=cause):
        tokviz.train(SOURCES, add=20, **options)


def test_the_command_takes_paths_or_a_folders_entries_for_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_folder(SOURCES, Path("texts"))
    as_folder(PARALLEL, Path("dev"))
    order = dict(sorted(SOURCES.items()))
    for words, options in [
        ("texts --mix hi=8", {"mix": {"hi": 8}}),
        ("texts/en.txt texts/hi.txt texts/ru.txt --mix hi=8", {"mix": {"hi": 8}}),
        ("texts --parity dev", {"parity": Path("dev")}),
    ]:
        status, printed, said = run("train", *words.split(), "--add=60", "--held-out=dev", "-o=o/")
        assert status == 0
        tok = tokviz.train(order, add=60, **options)
        assert tokens(tokviz.load("o")) == tokens(tok)
        assert (
            f"hi {len(PARALLEL['hi'].encode()) / tok.count(PARALLEL['hi']):.2f}" in printed + said
        )
    assert json.loads(Path("o/tokviz.json").read_bytes())["training"]["parity"] is True
    assert str(tmp_path) not in Path("o/tokviz.json").read_text()
    status, _, said = run("train", "texts/en.txt", "dev/en.txt", "--mix=en=2", "--add=5", "-o=x")
    assert (status, "would both be the source 'en'" in said) == (2, True)
    assert "there is only one" in run("train", "texts/en.txt", "--mix=en=2", "--add=5", "-o=x")[2]


def test_a_figure_that_lost_text_makes_better_is_in_brackets(tmp_path):
    (tmp_path / "en.txt").write_text(SOURCES["en"].strip())
    (tmp_path / "zh.txt").write_text("人人生而自由" * 20, "utf-8")
    words = (tmp_path / "en.txt", "--model=unigram", "--add=20", "--held-out", tmp_path / "zh.txt")
    _, printed, said = run("train", *words, "-o", tmp_path / "o", "--plot", tmp_path / "c.csv")
    assert regex.search(r"token: [\d.]+ on the training text, and \([\d.]+\)", printed + said)
    assert "held out (loses text)" in (tmp_path / "c.csv").read_text()


def test_sizes_are_not_passed_over_in_silence(made, tmp_path):
    (tmp_path / "a.txt").write_text("the cat")
    words = ("--corpus", tmp_path / "a.txt", "--sizes", "300")
    status, _, said = run("stats", made / "wordpiece.json", *words)
    assert (status, "only BPE can be cut" in said) == (2, True)
    status, _, said = run("stats", made / "wordpiece.json", made / "bytes.json", *words)
    assert (status, "It is measured whole" in said) == (0, True)


def test_python_gives_the_commands_rows_and_verdict(made, tmp_path):
    folder, paths = as_folder(PARALLEL, tmp_path / "dev"), [made / "bytes.json", "starter"]
    first, second = map(tokviz.load, paths)
    printed = run("stats", *paths, "--corpus", folder, "--relative-to=en", "--json")[1]
    assert tokviz.stats([first, second], folder, relative_to="en") == json.loads(printed)["rows"]
    rows = tokviz.stats([first, second], iter(["the cat"]))
    assert [row["tokens"] for row in rows] == [first.count("the cat"), second.count("the cat")]
    found = tokviz.diff(first, second)
    assert not found.same
    assert first.encode(found.example).ids.tolist() != second.encode(found.example).ids.tolist()
