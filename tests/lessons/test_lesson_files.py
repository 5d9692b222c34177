"""Reading and writing lessons, and what they may not do."""

import shutil

import pytest

from tests.support.commands import run
from tests.support.lessons import FRUIT, lesson_of, written
from tests.support.texts import AWKWARD
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.sources import hub, loading
from tokviz.engine.training.textbooks import TEXTBOOKS
from tokviz.lessons.lesson import STARTER, Page, Training
from tokviz.lessons.reading import read_lesson
from tokviz.lessons.web_page import make_tokenizers
from tokviz.lessons.writing import add_page


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("text: a\n---\ntext: b\nveiw: merges", 4, "Choose from caption, view"),
        ("text: a\nview: merge", 2, "Choose from inspect, merges"),
        ("text: a\ncaption: x\ntext: b", 3, "A line with --- begins a new page"),
        ("text: a\ncaption: Note: this", 2, "in quotes"),
        ("text: a\ncaption: {count} tokens", 2, "in quotes"),
        ("text: a\ncaption: the mark ## continues", 2, "for a comment"),
        ("view: inspect\ntext: #hashtag", 2, "for a comment"),
        ("text: &a b", 1, "in quotes"),
        ('text: a\ncaption: "open\n---\ntext: b', 2, "in quotes"),
        ("text: a\ncaption: |\n  one\n  two {cuont}", 4, "no value 'cuont'. Choose from name"),
        ("text: a\ncaption: It is {tokens now}", 2, "this view has no value"),
        ("text: a\ncaption:\n  - fine\n  - if lats step: x", 4, "no value 'lats step'"),
        ("text: a\ncaption:\n  - Note: x", 3, "only “if …”"),
        ("train:\n\tcorpus: a", 2, "Indent with spaces"),
        ("train:\n  corpus: ab\n  add: many", 3, "whole number"),
        ("text: a\ntrain:\n  corpus: ab\n  model: bpee", 3, "no model 'bpee'"),
        ("train:\n  file: nothing.txt", 2, "not in the lesson's folder"),
        ("text: a\nview: train", 2, "needs a corpus"),
        ("text: a\nselect: b", 2, "the text has no 'b'"),
        ("text: a\nstep: 2", 2, "have steps"),
        ("text: ab\nview: merges\n\nstep: 40", 4, "there are only"),
        ("text: a\nask: next merge", 2, "no merge of BPE comes next"),
        ("ask: count", 1, "needs a text"),
        ("text: !!python/object/apply:os.getcwd []", 1, "takes a text"),
        ("text: a\x07", 1, "control character"),
        ("text: " + "[" * 700, 1, "nested too deeply"),
        ("just words", 1, "key: value"),
        ("title: Nothing yet\n---\n", 1, "there is no page"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_line(tmp_path, text, line, words):
    status, _, message = run("page", "--lesson", written(tmp_path, text), "-o", tmp_path / "o.html")
    assert (status, (tmp_path / "o.html").exists()) == (2, False)
    assert f"fruit.lesson, line {line}: " in message
    assert words in message


def test_a_text_is_what_it_looks_like(tmp_path):
    texts = ["no", "007", "1e3", "2026-01-01", "~", "a#b"]
    pages = lesson_of(tmp_path, "\n---\n".join(f"text: {text}" for text in texts)).pages
    assert [page.text for page in pages] == texts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_notepad_is_the_same_lesson(tmp_path, encoding):
    source = FRUIT + "---\ntext: |\n  two\n  lines\n"
    clean = lesson_of(tmp_path, source)
    clean.path.write_bytes(source.replace("\n", "\r\n").encode(encoding))
    assert read_lesson(clean.path) == clean
    assert clean.pages[-1].text == "two\nlines"


def test_only_files_in_its_own_folder_are_read(tmp_path, made, monkeypatch):
    (folder := tmp_path / "class").mkdir()
    (folder / "model").mkdir()
    (tmp_path / "private.txt").write_text("private words")
    (tmp_path / "config.json").write_text("{}")
    for place in (tmp_path / "outside.json", folder / "own.json", folder / "model/tokenizer.json"):
        shutil.copy(made / "bytes.json", place)
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    (folder / "model/tokenizer_config.json").symlink_to(tmp_path / "config.json")
    monkeypatch.chdir(tmp_path)
    for line in (
        *(f"tokenizer: {name}" for name in ("../outside.json", "outside.json", "model")),
        f"tokenizer: {tmp_path / 'outside.json'}",
        *(f"train: {{file: {name}}}" for name in ("../private.txt", "link.txt", "private.txt")),
    ):
        with pytest.raises(TokvizError, match=r"line 1: .* the lesson's folder"):
            make_tokenizers(lesson_of(folder, line), ())
    (own,) = make_tokenizers(lesson_of(folder, "tokenizer: own.json"), ()).values()
    assert own.tokenizer.meta.path == folder / "own.json"


def test_nothing_is_downloaded_unasked(tmp_path, made, monkeypatch):
    fetched = []
    monkeypatch.setattr(hub, "fetch_files", lambda a, _: fetched.append(a) or made / "bytes.json")
    words = ("page", "--lesson", written(tmp_path, "tokenizer: gpt2"), "-o", tmp_path / "o.html")
    status, _, message = run(*words)
    assert (status, "--download" in message, fetched) == (2, True, [])
    assert (run(*words, "--download")[0], len(fetched)) == (0, 1)


def test_added_pages_read_back_and_leave_the_rest_alone(tmp_path):
    path = written(tmp_path, opening := f"# My own comment\n{FRUIT}".rstrip())
    for text in AWKWARD:
        number = add_page(path, Page(text=text), [STARTER])
    assert path.read_text("utf-8").startswith(opening)
    assert [page.text for page in read_lesson(path).pages[5:number]] == AWKWARD


@pytest.mark.parametrize("name", TEXTBOOKS)
def test_an_added_training_keeps_its_rules(tmp_path, name):
    book, path = TEXTBOOKS[name], tmp_path / "new.lesson"
    training = Training(book.corpus, book.options, underscore=book.underscore)
    add_page(path, Page("train", steps=(2,)), [training])
    assert read_lesson(path).pages[0].sources == (training,)


def test_a_tokenizer_from_elsewhere_is_copied_beside_the_lesson(tmp_path, made):
    tokenizer, path = loading.load(made / "wordpiece.json"), tmp_path / "new.lesson"
    for text in ("thinks", "again"):
        add_page(path, Page(text=text), [tokenizer])
    (copy,) = make_tokenizers(read_lesson(path), ()).values()
    assert copy.tokenizer.meta.path.parent == tmp_path
    assert copy.tokenizer.model.vocab.ids == tokenizer.model.vocab.ids


def test_no_page_is_added_to_what_is_no_lesson(tmp_path):
    path = written(tmp_path, "my notes")
    with pytest.raises(TokvizError, match="line 1"):
        add_page(path, Page(text="a"), [STARTER])
    assert path.read_text() == "my notes"
