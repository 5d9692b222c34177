import io
import json
import sys
from html.parser import HTMLParser

import pytest
import tokenizers

from tests.support.chat_rows import MARKUP, clean_rows, planted, write_lines
from tokviz.cli import main


@pytest.fixture
def tokviz(capsys):
    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return run


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_audit_leaves_json_a_page_and_the_rows_that_pass(tokviz, real, tmp_path):
    rows, expected = planted()
    path = write_lines(tmp_path / "<b>&set.jsonl", rows)
    page, kept = tmp_path / "report.html", tmp_path / "kept.jsonl"
    options = ("--max-length", 200, "--html", page, "--keep", kept, "--fail-on", "warning")
    status, out, err = tokviz("audit", real / "hf/qwen2.5", path, *options, "--json")
    result = json.loads(out)
    assert (status, result["rows"]) == (1, len(rows))
    assert {each["rule"]: each["rows"] for each in result["findings"] if each["count"]} == expected
    lines = path.read_bytes().splitlines(keepends=True)
    assert kept.read_bytes() == b"".join(line for n, line in enumerate(lines) if n % 5 != 3)
    assert "Wrote 52 of 65 rows" in err
    parsed = Page(page.read_text("utf-8"))
    assert not parsed.tags & {"script", "b", "img", "link"}
    assert not parsed.attributes & {"src", "href"}
    assert all(each in parsed.text for each in (MARKUP, "<b>&set.jsonl", "cut at 200", "Row 4:"))


def test_audit_for_people_and_its_status(tokviz, tmp_path):
    path = write_lines(tmp_path / "set.jsonl", [*clean_rows(3), {"\x1b[2J": 1}])
    status, out, _ = tokviz("audit", "starter", path)
    assert status == 1
    assert all(each in out for each in ("4 rows of messages", "[bad-row]", "Rows: 4\n"))
    assert "\x1b" not in out
    assert tokviz("audit", "starter", path, "--ignore", "bad-row")[0] == 0


def test_audit_has_the_ids_of_transformers_unless_the_file_is_asked_for(tokviz, real, tmp_path):
    from transformers import AutoTokenizer

    folder, (row,) = real / "hf/phi-3-mini", clean_rows(1)
    row["messages"][0]["content"] = "Supercilious"
    path, theirs = write_lines(tmp_path / "set.jsonl", [row]), AutoTokenizer.from_pretrained(folder)
    text = theirs.apply_chat_template(row["messages"], tokenize=False)
    file = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    expected = [len(each.encode(text, add_special_tokens=False)) for each in (theirs, file)]
    outputs = [tokviz("audit", folder, path, "--json", *m)[1] for m in ((), ("--loader", "file"))]
    assert [json.loads(each)["tokens"] for each in outputs] == expected
    assert ["space-after-special" in each for each in outputs] == [False, True]


def test_audit_as_trl_opens_with_what_it_assumed(tokviz, tmp_path):
    path = write_lines(tmp_path / "set.jsonl", [{"text": "a b c", "id": n} for n in range(4)])
    (config := tmp_path / "sft.yaml").write_text("lr_scheduler_type: cosine\npacking: true\n")
    options = ("--trainer", "trl", "--config", config, "--set", "max_length=10")
    status, out, _ = tokviz("audit", "starter", path, *options)
    opening = " ".join(out.split("\n\n")[0].split())
    assert all(
        each in opening for each in ("starter", "trl 1.20.0", "every token", "10", "appends")
    )
    assert all(
        each in out for each in ("the column `id`", "2 rows, with 20%", "3 exact duplicates")
    )
    result = json.loads(tokviz("audit", "starter", path, *options, "--json")[1])
    assert (status, result["assumed"], result["packed_rows"]) == (0, opening, 2)


def test_a_warning_about_the_model_keeps_every_sound_row(tokviz, real, tmp_path):
    path, kept = write_lines(tmp_path / "set.jsonl", clean_rows(5)), tmp_path / "kept.jsonl"
    options = ("--loader", "file", "--fail-on", "warning", "--keep", kept)
    status, out, _ = tokviz("audit", real / "hf/phi-3-mini", path, *options)
    assert (status, kept.read_bytes()) == (1, path.read_bytes())
    assert out.index("No findings in the rows.") < out.index("[space-after-special]")


def test_audit_with_chosen_columns(tokviz, tmp_path):
    (path := tmp_path / "set.csv").write_text("q,a\nOne and one?, Two.\nTwo and two?, Four.\n")
    assert tokviz("audit", "starter", path)[0] == 1
    columns = ("--column", "prompt=q", "--column", "completion=a")
    status, out, _ = tokviz("audit", "starter", path, *columns)
    assert (status, "2 rows of prompt and completion" in out) == (0, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--keep set.jsonl", "also an input"),
        ("--html set.jsonl", "also an input"),
        ("--keep out.csv", "Name the file .jsonl"),
        ("--keep out --html out", "Give each its own name"),
        ("--max-length 0", "1 or more"),
        ("--column text", "PART=NAME"),
        ("--set packing=true", "Add --trainer trl"),
        ("--trainer trl --train-on assistant", "assistant_only_loss"),
        ("--trainer trl --set packng=true", "closest is packing"),
        ("--trainer trl --set packing=2", "true or false"),
        ("--trainer trl --config missing.yaml", "missing.yaml"),
        ("--dtype uint16", ".bin shards"),
    ],
)
def test_audit_refuses_before_it_writes(tokviz, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    path = write_lines(tmp_path / "set.jsonl", clean_rows(2))
    before = path.read_bytes()
    status, out, err = tokviz("audit", "starter", "set.jsonl", *options.split())
    assert (status, out, words in err) == (2, "", True)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("name", ["bytes", "wordpiece", "unigram"])
def test_count(tokviz, made, tmp_path, monkeypatch, name):
    source = made / f"{name}.json"
    reference = tokenizers.Tokenizer.from_file(str(source))
    texts = {"a.txt": "Some words.\r\n<|endoftext|> é\n", "empty.txt": "", "b/c.py": "x = 1\n" * 50}
    ignored = {".gitignore": "*.log\n", "run.log": "Left out."}
    (tmp_path / "b").mkdir()
    for file, text in (texts | ignored).items():
        (tmp_path / file).write_bytes(text.encode())

    def size(text):
        return len(reference.encode(text, add_special_tokens=False))

    def counted(*words):
        result = json.loads(tokviz("count", source, *words, "--json")[1])
        assert result["total"] == sum(each["tokens"] for each in result["files"])
        return {each["path"]: each["tokens"] for each in result["files"]}

    expected = {str(tmp_path / file): size(text) for file, text in texts.items()}
    assert counted(tmp_path) == expected
    log = {str(tmp_path / "run.log"): size("Left out.")}
    assert counted(tmp_path, "--no-gitignore") == expected | log
    assert counted(tmp_path / "run.log") == log
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"From a pipe.")))
    total = size("From a pipe.")
    assert tokviz("count", source)[1].split() == [str(total), "-", str(total), "total"]


def test_count_owns_up_to_unknown_tokens(tokviz, made, tmp_path):
    source, text = made / "wordpiece.json", "the 🦉 and the 🦔"
    (tmp_path / "a.txt").write_text(text, "utf-8")
    unknown = tokenizers.Tokenizer.from_file(str(source)).encode(text).tokens.count("[UNK]")
    assert f"includes {unknown} unknown tokens" in tokviz("count", source, tmp_path)[2]
    assert "unknown" not in tokviz("count", made / "bytes.json", tmp_path)[2]


@pytest.mark.parametrize(
    "words",
    [
        "count starter --field text",
        "decode starter 5 --encoding cp1251",
        "encode starter --text a --encoding cp1251",
    ],
)
def test_a_flag_that_could_do_nothing_is_refused(tokviz, words):
    status, out, err = tokviz(*words.split())
    assert (status, out, words.split()[-2] in err) == (2, "", True)
