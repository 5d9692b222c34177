"""The manual's examples run, and its lists are whole."""

import re
import shutil
from pathlib import Path

import pytest

import tokviz
from tests.support import console, data
from tests.support.data import REPOSITORY
from tokviz.engine.doctor.rule_table import RULES
from tokviz.engine.sources import hub, presets
from tokviz.engine.stats.metrics import METRICS

PAGES = {
    path: path.read_text("utf-8")
    for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}

# The test data that stands for each model and file that a `console` block names.
MODELS = {
    "openai-community/gpt2": "hf/gpt2",
    "Qwen/Qwen2.5-0.5B-Instruct": "hf/qwen2.5",
    "microsoft/Phi-3-mini-4k-instruct": "hf/phi-3-mini",
    "google-bert/bert-base-cased": "hf/bert-base-cased",
    "answerdotai/ModernBERT-base": "hf/modernbert",
    "FacebookAI/roberta-base": "hf/roberta-base",
    "google-t5/t5-small": "hf/t5-small",
}
FILES = {
    "udhr": "udhr",
    "kto_en_demo.json": "datasets/kto_en_demo.json",
    "alpaca_en_demo.json": "datasets/alpaca_en_demo.json",
    "anna-karenina.txt": "text/ru-anna-karenina.txt",
    "moby-dick.txt": "text/en-moby-dick.txt",
}
# The blocks that need a model or a file which the test data lacks, each by its `name_of`.
NOT_RUN = []


def blocks(language):
    pattern = re.compile(f"```{language}\n(.*?)```", re.DOTALL)
    return [block for text in PAGES.values() for block in pattern.findall(text)]


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split("\n")[2][:40])
def test_python_examples(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """A shell in a folder that holds only `resources/`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(REPOSITORY / "resources", "resources")
    return console.Shell()


@pytest.mark.parametrize(
    "line",
    [line for block in blocks("sh") for line in block.split("\n") if line.startswith("tokviz ")],
)
def test_commands_shown_without_output_succeed(line, shell):
    output = shell.run(line)
    assert (shell.status, bool(output)) == (0, True), output


def name_of(block):
    """A block's name is its first call of tokviz."""
    return re.search(r"tokviz .*", block)[0]


@pytest.fixture
def published(monkeypatch):
    """Finds a file in the test data. The models that a command would download come from there."""

    def find(name):
        data.need(data.ROOT / name, "TOKVIZ_TEST_DATA")
        return data.ROOT / name

    def find_model(address, report):
        assert address.repo_id in MODELS, "Add the model to MODELS, or the block to NOT_RUN."
        return find(MODELS[address.repo_id])

    monkeypatch.setattr(hub, "fetch_files", find_model)
    monkeypatch.setattr(presets, "fetch_ranks", lambda name, _: find(f"tiktoken/{name}.tiktoken"))
    return find


@pytest.mark.parametrize(
    "block", [block for block in blocks("console") if name_of(block) not in NOT_RUN], ids=name_of
)
def test_commands_print_what_is_shown(block, shell, published):
    for name in FILES.keys() & {word.rstrip("/") for word in block.split()}:
        Path(name).symlink_to(published(FILES[name]))
    for command, shown in console.steps(block):
        output = shell.run(command)
        assert console.matches(shown, output), f"$ {command}\n{output}"


def test_each_block_that_is_not_run_exists():
    assert set(NOT_RUN) <= set(map(name_of, blocks("console")))


@pytest.mark.parametrize(
    ("shown", "same"),
    [
        ("a\nb.\nc\n", True),
        ("a\n…\n", True),
        ("…\na\n…\nc\n", True),
        ("a\nb.\n", False),
        ("a\n..\nc\n", False),
        ("…\nc\n…\na\n", False),
        ("", False),
    ],
)
def test_only_an_ellipsis_stands_for_other_lines(shown, same):
    assert console.matches(shown, "a\nb.\nc\n") == same


def test_a_block_can_make_files_and_use_the_shell(shell):
    block = (
        "$ NAME=a.txt\n$ cat > $NAME <<'EOF'\n$ one\nEOF\n$ cat \\\n  a.txt\n$NAME\n"
        "$ tokviz decode starter 'x>'\n$ echo $?\n"
    )
    outputs = [shell.run(command) for command, _ in console.steps(block)]
    assert outputs[:3] == ["", "", "$ one\n"]
    assert ("not a token id" in outputs[3], outputs[4:]) == (True, ["2\n"])


def anchors(text):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for link in re.findall(r'(?:\]\(|<img src=")(?!http)([^)"]+)', text):
            name, _, anchor = link.partition("#")
            target = (path.parent / name).resolve() if name else path
            assert target.exists(), (path, link)
            assert not anchor or anchor in anchors(target.read_text("utf-8")), (path, link)


def test_every_public_name_rule_and_metric_is_described():
    manual = "\n".join(PAGES.values())
    members = [
        name for kind in (tokviz.Tokenizer, tokviz.Encoding, tokviz.Batch) for name in vars(kind)
    ]
    for name in [*tokviz.__all__, *members, *RULES, *METRICS]:
        assert name.startswith("_") or f"`{name}" in manual, name
