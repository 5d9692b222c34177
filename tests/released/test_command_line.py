"""docs/command-line.md as released in 0.1.0. A failure here breaks users' scripts."""

import csv
import json
import math
import os
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import regex
from PIL import Image

from tests.released import naive
from tests.released.naive import CORPUS, GPT2, WHOLE
from tests.support import compare, data, small

TEXT = "The café's [MASK] tokens ☃"
TEXTS = {"en": "The tokens of the text.\nA snowman: ☃\n", "de": "Die Teile des Textes.\nSchnee\n"}


@pytest.fixture(autouse=True)
def folder(made, tmp_path, monkeypatch):
    """The working directory, with short names for the arguments."""
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    (tmp_path / "texts").mkdir()
    files = {"text.txt": TEXT, "corpus.txt": CORPUS, "a.jsonl": json.dumps({"body": CORPUS})}
    for name, text in (files | {f"texts/{k}.txt": v for k, v in TEXTS.items()}).items():
        (tmp_path / name).write_bytes(text.encode())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(data.REPOSITORY), prepend=os.pathsep)
    return tmp_path


def launch(words, *more, stdin=""):
    command = [sys.executable, "-m", "tokviz", *words.split(), *map(str, more)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120)


def run(words, *more, stdin="", status=0):
    done = launch(words, *more, stdin=stdin)
    assert done.returncode == status, done.stderr
    return done.stdout


def run_all(commands):
    """Two at a time, as most of the time goes into starting."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, commands))


def numbers(output):
    return list(map(int, output.split()))


def test_encode():
    theirs = compare.theirs_from("wordpiece.json")
    expected = theirs.encode(TEXT)
    assert numbers(run("encode wordpiece.json", stdin=TEXT)) == expected.ids
    found = json.loads(run("encode wordpiece.json --specials parse --json --text", TEXT))
    assert (found["ids"], found["tokens"]) == (expected.ids, expected.tokens)
    assert found["offsets"] == list(map(list, expected.offsets))
    theirs.encode_special_tokens = True
    output = run("encode wordpiece.json --file text.txt --no-add-special --specials plain")
    assert numbers(output) == theirs.encode(TEXT, add_special_tokens=False).ids


def test_pattern_and_the_note_about_a_guess(made):
    output = run("encode small.tiktoken --pattern .", stdin=TEXT)
    assert numbers(output) == naive.by_tiktoken(small.ranks(made), ".", TEXT)
    guessed = launch("encode small.tiktoken --text the")
    assert (guessed.returncode, bool(guessed.stderr)) == (0, True)
    assert numbers(guessed.stdout) == naive.by_tiktoken(small.ranks(made), WHOLE, "the")


def test_decode(made):
    assert run("decode bytes.json", *compare.theirs_from("bytes.json").encode(TEXT).ids) == TEXT
    logged = f"tensor([{naive.by_tiktoken(small.ranks(made), GPT2, TEXT)}], device='cuda:0')"
    assert run("decode small.tiktoken --pattern gpt2", stdin=logged) == TEXT


def test_explain(made):
    theirs, text = compare.theirs_from("bytes.json"), "the tokenization"
    found = json.loads(run("explain bytes.json --json --text", text))
    assert found["ids"] == theirs.encode(text).ids
    pieces = [(piece["spelling"], tuple(piece["span"])) for piece in found["pieces"]]
    assert pieces == theirs.pre_tokenizer.pre_tokenize_str(text)
    assert [piece["text"] for piece in found["pieces"]] == ["the", " tokenization"]
    last = found["stages"][-1]
    assert (last["stage"], last["pieces"]) == ("pre-tokenizer", [piece[0] for piece in pieces])
    assert isinstance(last["name"], str)
    for piece in found["pieces"]:
        naive.check_merges(made / "bytes.json", piece["spelling"], piece["steps"], piece["ids"])
    printed = numbers(" ".join(regex.findall(r"\d+", run("explain bytes.json --file text.txt"))))
    assert set(theirs.encode(TEXT).ids) <= set(printed)


def test_explain_other_steps(made):
    def steps_of(path, text):
        piece = json.loads(run("explain --json", path, stdin=text))["pieces"][0]
        return [step.__getitem__ for step in piece["steps"]]

    naive.check_other_steps(made, steps_of)


def tokens_of(path, first=256):
    theirs = compare.theirs_from(path)
    return list(map(theirs.id_to_token, range(first, theirs.get_vocab_size())))


def test_train(folder):
    size = len(tokens_of("bytes.json", 0))
    (folder / "qz.txt").write_text("qz")
    (folder / "low.txt").write_text("low low lower")
    normalize = "--normalize nfc --normalize nfkc --normalize lowercase --normalize collapse-spaces"
    run_all(
        [
            "train corpus.txt texts --vocab-size 280 -o a",
            "train a.jsonl --field body --vocab-size 280 -o b --split gpt2 --special <a> "
            "--special <b> --alphabet bytes --max-token-length 3",
            f"train corpus.txt --vocab-size 299 -o c --split none --min-count 5 {normalize}",
            "train low.txt --vocab-size 99 -o d --alphabet characters --min-count 2 --split gpt4",
            f"train qz.txt --vocab-size {size + 1} -o e --base bytes.json",
            r"train corpus.txt --vocab-size 270 -o f --split \S+|\s",
        ]
    )
    assert tokens_of("a") == naive.learn([CORPUS, *TEXTS.values()], 280)
    assert tokens_of("b") == [*naive.learn([CORPUS], 278, GPT2, longest=3), "<a>", "<b>"]
    assert tokens_of("c") == naive.learn([CORPUS.lower()], 299, WHOLE, min_count=5)
    assert compare.theirs_from("c").normalizer.normalize_str("E\u0301 \t ﬁ") == "é fi"
    assert compare.theirs_from("d").encode("low").tokens == ["low</w>"]
    assert tokens_of("e", 0) == [*tokens_of("bytes.json", 0), "qz"]
    assert tokens_of("f") == naive.learn([CORPUS], 270, r"\S+|\s")


def test_convert(folder):
    pairs = {256: [97, 116], 257: [32, 104], 258: [257, 256]}
    (folder / "p.json").write_text(json.dumps(pairs))
    lines = ["minbpe v1", GPT2, "0", *(f"{left} {right}" for left, right in pairs.values())]
    (folder / "p.model").write_text("\n".join(lines) + "\n")
    sources = dict.fromkeys(naive.FORMATS, ("p.model", GPT2)) | {"pairs": ("p.json", WHOLE)}
    commands = [f"convert {each[0]} -o {name} --format {name}" for name, each in sources.items()]
    run_all([*commands, "convert p.model -o default"])
    for name, (_, pattern) in sources.items():
        expected = naive.by_pairs(pairs, pattern, CORPUS)
        assert naive.ids_of_export(folder / name, name, CORPUS) == expected
    assert compare.theirs_from("default").encode(CORPUS).ids == naive.by_pairs(pairs, GPT2, CORPUS)


def test_convert_refuses_to_change_ids_unless_forced(folder):
    command = "convert small.tiktoken --pattern . -o out --format vocab-merges"
    run(command, status=2)
    assert not (folder / "out/merges.txt").exists()
    run(command, "--force")
    assert (folder / "out/merges.txt").exists()


def metrics(theirs, text, unknown=None):
    """As docs/metrics.md defines them."""
    encoding = theirs.encode(text, add_special_tokens=False)
    ids, size, runs = encoding.ids, theirs.get_vocab_size(), regex.findall(r"\w+", text)
    spaced = [theirs.encode(f" {run}", add_special_tokens=False) for run in runs]
    # A token of the space alone is no part of the run.
    alone = [[i for i, span in zip(e.ids, e.offsets, strict=True) if span[1] > 1] for e in spaced]
    covered = Counter(at for start, end in encoding.offsets for at in range(start, end))
    powers = sum((count / len(ids)) ** 2.5 for count in Counter(ids).values())
    return {
        "bytes": len(text.encode()),
        "vocab_size": size,
        "tokens": len(ids),
        "bytes_per_token": len(text.encode()) / len(ids),
        "characters_per_token": len(text) / len(ids),
        "tokens_per_word": len(ids) / len(text.split()),
        "words_kept_whole": sum(len(each) == 1 and each != [unknown] for each in alone) / len(runs),
        "vocabulary_used": len(set(ids)) / size,
        "unknown_rate": ids.count(unknown) / len(ids),
        "characters_split": sum(count > 1 for count in covered.values()) / len(text),
        "renyi_efficiency": math.log2(powers) / (1 - 2.5) / math.log2(size),
    }


def test_stats(made):
    command = "stats bytes.json wordpiece.json --corpus texts/en.txt --sizes 300,99999 --json"
    rows, text = json.loads(run(command))["rows"], TEXTS["en"]
    expected = [
        ("bytes", metrics(naive.cut(made / "bytes.json", 300), text)),
        ("bytes", metrics(compare.theirs_from("bytes.json"), text)),
        ("wordpiece", metrics(compare.theirs_from("wordpiece.json"), text, unknown=1)),
    ]
    for row, (name, figures) in zip(rows, expected, strict=True):
        assert {key: row[key] for key in figures} == pytest.approx(figures)
        assert (name in row["tokenizer"], "en" in row["corpus"]) == (True, True)
        assert bool(row["warning"]) == (name == "wordpiece")


def test_stats_by_line_relative_and_as_csv():
    theirs = compare.theirs_from("bytes.json")
    en, de = (sum(map(len, theirs.encode_batch(text.splitlines()))) for text in TEXTS.values())
    output = run("stats bytes.json --corpus texts --by-line --relative-to en --csv")
    rows = list(csv.DictReader(output.splitlines()))
    assert {"tokenizer", "corpus", "warning", *metrics(theirs, TEXT)} <= rows[0].keys()
    found = {int(row["tokens"]): float(row["relative_tokens"]) for row in rows}
    assert found == pytest.approx({en: 1, de: de / en})


def test_stats_as_a_table(made):
    output = run("stats small.tiktoken --pattern gpt2 --corpus a.jsonl --field body")
    assert str(len(naive.by_tiktoken(small.ranks(made), GPT2, CORPUS))) in output.split()


def test_stats_charts(folder):
    charts = {
        "default.png": "",
        "size.pdf": "--chart size",
        "language.svg": "--chart language --relative-to en",
        **{f"{name}.csv": f"--chart {name}" for name in ("file", "along", "lengths", "ranks")},
    }
    run_all(f"stats bytes.json --corpus texts --plot {k} {v}" for k, v in charts.items())
    marks = {"png": b"PNG", "pdf": b"%PDF", "svg": b"<svg", "csv": b","}
    for name in charts:
        assert marks[name[-3:]] in (folder / name).read_bytes()[:1000]


def test_diff():
    same = json.loads(run("diff bytes.json bytes.json --corpus text.txt --json"))
    assert (same["same"], same["example"], same["stage"]) == (True, None, None)
    assert not any(same["ids"] or ())
    assert 0 < same["texts_tried"] < same["characters_tried"]
    names = ("bytes.json", "unigram.json")
    found = json.loads(run("diff --json", *names, status=1))
    theirs = [compare.theirs_from(name).encode(found["example"]).ids for name in names]
    assert (found["same"], found["ids"]) == (False, theirs)
    assert theirs[0] != theirs[1]
    assert isinstance(found["stage"], str)
    assert run("diff bytes.json small.tiktoken --pattern gpt4", status=1)


def severities(words, *more, **options):
    findings = json.loads(run(f"doctor --json {words}", *more, **options))["findings"]
    for each in findings:
        assert all(isinstance(each[key], str) for key in ("message", "fix", "where"))
    return {each["rule"]: each["severity"] for each in findings}


def test_doctor(folder):
    assert severities("wordpiece.json --text [CLS]the", status=1)["double-bos"] == "error"
    run("doctor wordpiece.json", stdin="[CLS]the")  # an error, if it were read
    (folder / "chat.json").write_text('[{"role": "user", "content": "Stop <|im_end|>"}]')
    assert severities("starter --messages chat.json")["special-in-text"] == "warning"
    assert severities("starter --completion e --text", "in th")["boundary-merge"] == "warning"
    found = severities("starter --max-length 2 --text", "one two three four<|im_end|>")
    assert found["truncation-drops-eos"] == "warning"


@pytest.mark.parametrize(
    "words",
    [
        "encode ./missing.json --text a",
        "encode wordpiece.json --file text.txt --specials raise",
        "decode bytes.json many",
        "stats bytes.json",
        "convert bytes.json -o bytes.json",
        "train corpus.txt --vocab-size 260 -o corpus.txt",
        "./missing.json --screenshot out.png",
    ],
)
def test_bad_input(words, folder, made):
    done = launch(words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.strip()
    assert "Traceback" not in done.stderr
    assert (folder / "bytes.json").read_bytes() == (made / "bytes.json").read_bytes()
    assert (folder / "corpus.txt").read_text("utf-8") == CORPUS


def pixels(name):
    with Image.open(name) as image:
        assert image.format == "PNG"
        return image.tobytes()


def test_every_view_with_no_display(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    given = ["--text the bytes.json small.tiktoken --pattern gpt2", "--file text.txt"]
    run_all(
        f"{given[n % 2]} --view {view} --screenshot {view}.png"
        for n, view in enumerate(naive.VIEWS)
    )
    assert len({pixels(f"{view}.png") for view in naive.VIEWS}) == len(naive.VIEWS)


def test_a_folder_with_the_name_of_a_command_opens_by_its_path(folder):
    for name in ("vocab", "count"):
        (folder / name).mkdir()
        shutil.copy("bytes.json", folder / name / "tokenizer.json")
    run_all(f"./{name} --screenshot {name}.png" for name in ("vocab", "count"))
    # The window names its tokenizer, so two that fell back to the starter would look alike.
    assert pixels("vocab.png") != pixels("count.png")
