"""The cache of machine code, with a stand-in for the compiler where the real one is too slow."""

import os
import subprocess
import sys

import pytest

from tests.support import data
from tokviz.engine.kernel import cache

LARGE_JOB = "import tokviz; print(tokviz.load().count('one two ' * 200_000))"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKVIZ_KERNEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def compile_all(folder):
    """Acts as numba does: it reads what is there, and else writes it."""
    if folder is None:
        return "not kept"
    path = folder / "module" / "function.nbc"
    if not path.exists():
        path.parent.mkdir()
        path.write_text("machine code")
    return path.read_text()


def run(script):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )


def test_code_is_compiled_once(root):
    assert cache.read(compile_all) is None
    assert cache.write(compile_all) == cache.read(compile_all) == "machine code"
    assert list(root.iterdir()) == [cache.folder()]


@pytest.mark.parametrize("name", ["module/function.nbc", "checksum"])
@pytest.mark.parametrize("content", [b"", b"machine", b"machine cody", None])
def test_a_damaged_cache_is_never_read_and_is_replaced(name, content, root):
    cache.write(compile_all)
    (cache.folder() / name).unlink()
    if content is not None:
        (cache.folder() / name).write_bytes(content)
    assert cache.read(compile_all) is None
    assert cache.write(compile_all) == cache.read(compile_all) == "machine code"


def test_code_is_compiled_where_it_cannot_be_kept(root):
    root.write_text("a file in place of the folder")
    assert cache.read(compile_all) is None
    assert cache.write(compile_all) == "not kept"


def test_an_interrupted_compile_leaves_nothing(root):
    def interrupted(folder):
        compile_all(folder)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.write(interrupted)
    assert not list(root.iterdir())


def test_a_change_to_any_source_gives_another_folder(root, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    folders = set()
    for text in ("a = 1", "a = 2"):
        (tmp_path / "helpers.py").write_text(text)
        os.utime(tmp_path / "helpers.py", (0, 0))
        folders.add(cache.folder())
    assert len(folders) == 2


def test_only_old_folders_of_the_kernel_are_cleared_away(root):
    for name in ["presets", *(f"kernel-{number:016x}" for number in range(12))]:
        (root / name).mkdir(parents=True)
        os.utime(root / name, (0, 0))
    cache.write(compile_all)
    assert len(list(root.glob("kernel-*"))) == 8
    assert cache.is_sound() and (root / "presets").is_dir()


def test_short_jobs_never_load_the_compiler(tmp_path):
    readme = str(data.REPOSITORY / "README.md")
    script = f"""
import sys, tokviz
from tokviz.cli import main
tok = tokviz.load()
tok.encode("a b " * 9999).offsets
tokviz.train([{"low lower"!r}], 260).save({str(tmp_path / "tokenizer.json")!r})
tokviz.audit(tok, [{{"text": "a"}}])
main(["count", "starter", {readme!r}])
main(["stats", "starter", "--corpus", {readme!r}])
assert not {{"numba", "llvmlite", "loky"}} & sys.modules.keys()
"""
    run(script)


@pytest.mark.slow
def test_the_real_compile_is_announced_once(root):
    first, second = run(LARGE_JOB), run(LARGE_JOB)
    assert first.stdout == second.stdout
    assert "Compiling the encoder, once" in first.stderr
    assert not second.stderr
