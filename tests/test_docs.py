"""The manual's examples run, and its lists are whole."""

import re
import shlex
import subprocess
import sys

import pytest

import tokviz
from tests.support.data import REPOSITORY
from tokviz.engine.doctor.rule_table import RULES
from tokviz.engine.stats.metrics import METRICS

PAGES = {
    path: path.read_text("utf-8")
    for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
}


def blocks(language):
    pattern = re.compile(f"```{language}\n(.*?)```", re.DOTALL)
    return [block for text in PAGES.values() for block in pattern.findall(text)]


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split("\n")[2][:40])
def test_python_examples(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


@pytest.mark.parametrize(
    "line",
    [line for block in blocks("sh") for line in block.split("\n") if line.startswith("tokviz ")],
)
def test_command_examples(line, tmp_path):
    words = shlex.split(
        line.replace("resources/", f"{REPOSITORY.as_posix()}/resources/"), comments=True
    )
    done = subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, capture_output=True)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr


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
