"""What is already at an output's place: every command against every kind of obstacle."""

import json
import shutil
from pathlib import Path

import pytest
from transformers import AutoTokenizer

import tokviz
from tests.support import compare, small, weights
from tests.support.commands import run

pytestmark = pytest.mark.filterwarnings("ignore::tokviz.TokvizWarning")

ROWS = "".join(json.dumps({"text": line}) + "\n" for line in small.LINES[:3] if line.strip())


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def other_model(folder, made):
    """A WordPiece model as transformers saves one, in a clone of its repository."""
    (folder / ".git").mkdir(parents=True)
    shutil.copy(made / "wordpiece.json", folder / "tokenizer.json")
    (folder / "additional_chat_templates").mkdir()
    texts = {
        "vocab.txt": "[UNK]\n",
        "tokenizer_config.json": '{"tokenizer_class": "BertTokenizer"}',
        "special_tokens_map.json": '{"pad_token": "[PAD]"}',
        "config.json": '{"model_type": "bert"}',
        "chat_template.jinja": "{{ messages }}",
        "additional_chat_templates/tools.jinja": "{{ tools }}",
        "README.md": "Mine",
        ".git/HEAD": "ref",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


@pytest.fixture
def work(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(made / "bytes.json", "source.json")
    Path("corpus.txt").write_text(small.CORPUS[:2000], "utf-8")
    Path("rows.jsonl").write_text(ROWS, "utf-8")
    return tmp_path


@pytest.fixture(scope="module")
def precious(made, tmp_path_factory):
    """Data, weights and models that no command reads, and the inputs that the commands do."""
    home = tmp_path_factory.mktemp("precious")
    other_model(home / "model", made)
    weights.model_folder(made, home / "weighted")
    (home / "data").mkdir()
    for suffix in ("", ".jsonl", ".json", ".html", ".png", ".pdf", ".tiktoken", ".model", ".txt"):
        (home / f"data/train{suffix}").write_text('[{"text": "precious"}]\n')
    (home / "data/train.csv").write_text("Text,Language\nprecious,en\n")
    (home / "data/counts.json").write_text('{"low": 5, "lower": 2}')
    (home / "data/paper.pdf").write_text("%PDF-1.4\n<< /Type /Pages /Count 12 >>")
    shutil.copy(home / "weighted/model.safetensors", home / "data")
    shutil.copy(made / "wordpiece.json", home / "locked.json")
    (home / "locked.json").chmod(0o444)
    (home / "link.json").symlink_to("model/tokenizer.json")
    shutil.copy(made / "bytes.json", home / "source.json")
    (home / "corpus.txt").write_text(small.CORPUS[:600], "utf-8")
    (home / "rows.jsonl").write_text(ROWS, "utf-8")
    return home


COMMANDS = [
    "convert source.json --add-token New -o",
    *(f"convert source.json --force --format {name} -o" for name in ("folder", "tiktoken")),
    "convert source.json --force --format vocab-merges -o",
    "convert source.json -o",
    "prune source.json --corpus corpus.txt --vocab-size 400 -o",
    *(f"train corpus.txt --vocab-size 260 {flag}" for flag in ("-o", "--html")),
    "train corpus.txt --base source.json --add 2 -o new.json --gains",
    "explain source.json --text the --html",
    "stats source.json --corpus corpus.txt --plot",
    *(f"audit source.json rows.jsonl {flag}" for flag in ("--html", "--keep")),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_no_byte_changes_without_overwrite(command, precious, tmp_path, monkeypatch):
    shutil.copytree(precious, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    before = contents(".")
    files = sorted(before.keys() - {"source.json"})  # `train` does not read it, and may replace it
    if command.startswith("audit"):  # it has to run before it can tell
        files = [name for name in files if name.endswith((".jsonl", "train", ".csv", ".html"))]
    for target in [*files, "model", "weighted/", "data/"]:
        status, _, message = run(*command.split(), target)
        after = contents(".")
        assert {name: after.get(name) for name in before} == before, target
        added = {Path(name).parent.name for name in after.keys() - before.keys()}
        assert not added & {"model", "weighted"}, target
        if target in before:
            assert (status, Path(target).parts[0] in message) == (2, True), target


def test_a_folder_holds_only_what_was_saved_last(tmp_path):
    saves = [(1, "folder"), (0, "folder"), (2, "tiktoken"), (1, "folder")]
    plain = tokviz.train(["aaabdaaabac"], 258)
    tokenizers = [plain, plain.with_chat_template("{{ messages }}"), plain.truncated(257)]
    home = tmp_path
    plain.save(home / "reused", "folder")
    for step, (which, kind) in enumerate(saves):
        tokenizers[which].save(home / "reused", kind)
        tokenizers[which].save(f"{home}/{step}/", kind)
        reused, fresh = contents(home / "reused"), contents(home / str(step))
        assert json.loads(reused.pop("tokviz.json"))["files"] == sorted(reused)
        assert reused == {name: data for name, data in fresh.items() if name != "tokviz.json"}


@pytest.mark.parametrize(
    "command",
    [
        "convert source.json -o out/",
        "convert source.json -o out --format vocab-merges --force",
        "prune source.json --corpus corpus.txt --vocab-size 400 -o out.json",
        "prune source.json --corpus corpus.txt --vocab-size 400 -o out",
        "train corpus.txt --vocab-size 260 -o out/ --html out/run.html --plot out.csv",
        "train corpus.txt --vocab-size 260 -o out.tiktoken --plot out.pdf",
        "train corpus.txt --base source.json --add 2 -o out --gains out.csv --plot out.svg",
        "explain source.json --text the --html out.html",
        "audit source.json rows.jsonl --html out.html --keep out.jsonl",
        *(
            f"stats source.json --corpus corpus.txt --plot out.csv --chart {chart}"
            for chart in ("size", "language", "file", "along", "lengths", "ranks")
        ),
        "stats source.json --corpus corpus.txt --plot out.png",
    ],
)
def test_a_command_replaces_its_own_output(command, work):
    assert run(*command.split())[0] == 0
    first = contents(".")
    Path("corpus.txt").write_text(small.CORPUS[:1500].swapcase(), "utf-8")
    tokviz.load("source.json").truncated(500).save("cut.json")
    assert run(*command.replace("source.json", "cut.json").split())[0] == 0
    now = contents(".")
    assert any(now[name] != first[name] for name in first if name.startswith("out"))


@pytest.mark.parametrize("target", ["mine", "mine/tokenizer.json"])
def test_overwrite_replaces_another_model_as_a_set(target, work, made):
    other_model(work / "mine", made)
    status, _, message = run("convert", "source.json", "-o", target)
    assert (status, "tokenizer.json" in message, "--overwrite" in message) == (2, True, True)
    assert run("convert", "source.json", "-o", target, "--overwrite")[0] == 0
    left = contents("mine")
    written = json.loads(left.pop("tokviz.json"))["files"]
    assert (left.pop("README.md"), left.pop(".git/HEAD")) == (b"Mine", b"ref")
    assert sorted(left) == written
    expected = compare.theirs_from("source.json").encode("The end").ids
    assert tokviz.load("mine").encode("The end").ids.tolist() == expected


@pytest.mark.parametrize(
    "command",
    [
        "prune source.json --corpus corpus.txt --vocab-size 400",
        "train corpus.txt --vocab-size 300",
        "convert source.json --remove-token he",
        "convert source.json --add-token Newcomer",
        "convert starter",
    ],
)
@pytest.mark.parametrize("has_tokenizer", [True, False])
def test_weights_that_would_not_fit_are_refused_even_with_overwrite(
    command, has_tokenizer, work, made
):
    weights.model_folder(made, work / "copy")
    if not has_tokenizer:
        Path("copy/tokenizer.json").unlink()
    before = contents("copy")
    status, _, message = run(*command.split(), "-o", "copy/", "--overwrite")
    assert (status, "model.safetensors" in message, contents("copy")) == (2, True, before)


def test_weights_that_fit_stay_with_their_config(work, made):
    weights.model_folder(made, work / "copy")
    before, edit = contents("copy"), ("convert", "source.json", "--chat-template", "plain")
    assert run(*edit, "-o", "copy")[0] == 2
    assert run(*edit, "-o", "copy", "--overwrite")[0] == 0
    assert run(*edit, "-o", "copy")[0] == 0  # it holds these bytes by now
    after = contents("copy")
    assert all(after[name] == before[name] for name in ("model.safetensors", "config.json"))
    assert "chat_template.jinja" in after


def test_hidden_files_leave_a_folder_empty(work):
    Path("ds").mkdir()
    Path("ds/.DS_Store").write_bytes(b"\0\0\0\1Bud1")
    assert run("convert", "starter", "-o", "ds")[0] == 0
    assert AutoTokenizer.from_pretrained("ds").chat_template


def test_a_list_of_files_cannot_name_others(work):
    tokviz.load("source.json").save("out", "folder")
    Path("out/README.md").write_text("Mine")
    Path("out/config.json").write_text('{"theme": "dark"}')
    listed = json.loads(Path("out/tokviz.json").read_text())["files"]
    Path("out/tokviz.json").write_text(
        json.dumps({"files": [*listed, "README.md", "../rows.jsonl"]})
    )
    tokviz.load().save("out", "folder")
    assert all(Path(name).exists() for name in ("out/README.md", "out/config.json", "rows.jsonl"))
    Path("out/added_tokens.json").write_text("{}")
    with pytest.raises(tokviz.TokvizError, match=r"added_tokens\.json, which tokviz did not write"):
        tokviz.load().save("out", "folder")


def test_a_linked_file_of_a_folder_is_replaced_and_its_target_spared(work, made):
    shutil.copy(made / "wordpiece.json", "blob")
    Path("snapshot").mkdir()
    Path("snapshot/tokenizer.json").symlink_to("../blob")
    tokviz.load("source.json").save("snapshot", "folder", overwrite=True)
    assert Path("blob").read_bytes() == (made / "wordpiece.json").read_bytes()


@pytest.mark.parametrize("failing", range(7))
def test_a_failed_rename_leaves_the_whole_old_folder(failing, work, monkeypatch):
    tokviz.load().save("out", "folder")
    before, calls, rename = contents("out"), [], Path.replace

    def replace(source, target):
        if "out" in Path(target).parts:
            calls.append(target)
            if len(calls) == failing + 1:
                raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(tokviz.TokvizError, match="No space"):
        tokviz.load("source.json").save("out", "folder")
    assert contents("out") == before


def test_a_replaced_file_keeps_its_permissions(work):
    tokviz.load().save("out.json")
    Path("out.json").chmod(0o640)
    tokviz.load("source.json").save("out.json")
    assert Path("out.json").stat().st_mode & 0o777 == 0o640


def test_an_outdated_map_of_ids_goes_with_its_tokenizer(work):
    run("prune", "source.json", "--corpus", "corpus.txt", "--vocab-size", 400, "-o", "out.json")
    assert run("convert", "out.json", "-o", "out.tiktoken")[0] == 0
    assert Path("out.ids_in_base.json").exists()
    assert run("convert", "source.json", "-o", "out.json")[0] == 0
    assert not Path("out.ids_in_base.json").exists()


@pytest.mark.parametrize(
    "command",
    [
        *(f"convert source.json -o new{end}" for end in (".model", ".safetensors", ".GGUF")),
        "convert source.json -o vocab.txt",
        "convert source.json -o config.json",
        "convert source.json -o new.json --format tiktoken",
        "convert source.json -o new.json --format folder",
        "train corpus.txt --vocab-size 260 -o new.jsonl",
        "audit source.json rows.jsonl --html new.jsonl",
        "audit source.json rows.jsonl --keep new.html",
        "explain source.json --text a --html new.json",
        "--screenshot new.jpg",
    ],
)
def test_a_name_that_promises_another_kind_is_refused(command, work):
    before = contents(".")
    status, _, message = run(*command.split(), "--overwrite")
    assert (status, "that name stands for" in message, contents(".")) == (2, True, before)


def test_python_follows_the_same_rule(work):
    tok = tokviz.load("source.json")
    report, batch = tokviz.audit(tok, ["a text"]), tok.batch(["a"])
    for save in (tok.save, report.save, batch.save):
        Path("mine.json").write_text(ROWS)
        with pytest.raises(tokviz.TokvizError, match="overwrite=True"):
            save("mine.json")
        assert Path("mine.json").read_text() == ROWS
        save("mine.json", overwrite=True)
        save("mine.json")
        assert Path("mine.json").read_text() != ROWS
    report.save("report.json")
    tokviz.audit(tok, ["two", "texts"]).save("report.json")
    assert json.loads(Path("report.json").read_text())["rows"] == 2


@pytest.mark.parametrize(
    "command",
    [
        "train data --vocab-size 260 -o data/out/ --html data/run.html --plot data/curve.csv",
        "train data --vocab-size 260 -o data/out.json",
        "prune source.json --corpus data --vocab-size 400 -o data/out.json",
        "stats source.json --corpus data --plot data/out.svg",
        "audit source.json data --html data/out.html",
    ],
)
def test_an_output_in_the_folder_of_data_is_not_read_the_next_time(command, work):
    Path("data").mkdir()
    Path("data/rows.jsonl").write_text(json.dumps({"text": small.CORPUS[:2000]}))
    status, printed, _ = run(*command.split())
    first = contents("data")
    assert run(*command.split())[:2] == (status, printed)
    assert status == 0
    assert contents("data").keys() == first.keys()
    assert all(contents("data")[name] == first[name] for name in first if ".json" in name)
