"""The legend, the glossary, the manual, and what the first launch says."""

import re
import shutil

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QLabel

from tests.support.data import REPOSITORY
from tokviz.engine.common import resources
from tokviz.ui.window.files.picker import Picker
from tokviz.ui.window.help.legend import legend
from tokviz.ui.window.help.manual import Manual, manual_pages


def test_the_legend_shows_each_spelling_as_the_views_do(app):
    entries = [entry for group in legend().values() for entry in group]
    drawn = {each.written: "".join(map(str, each.tokens)) for each in entries}
    expected = {"Ġthe": "·the", "▁the": "·the", "Ċ": "↵", "Ã©": "é", "<0xF0>": "‹F0›"}
    assert expected.items() <= drawn.items()
    faint = {t for e in entries for each in e.tokens for t, style in each.parts if style == "faint"}
    assert faint >= {"·", "↵", "→", "␍", "##", "</w>"}
    kinds = {token.kind for each in entries for token in each.tokens}
    assert kinds == {"normal", "special", "added", "unknown", "invalid"}
    app.menu("What the marks mean")
    dialog = app.window.findChild(QDialog)
    assert not dialog.grab().isNull()
    assert {each.meaning for each in entries} <= {w.text() for w in dialog.findChildren(QLabel)}
    dialog.close()


def test_the_manual_follows_links_and_searches(app, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    app.menu("Glossary")
    manual = app.window.findChild(Manual)
    page = manual.page
    assert manual.contents.currentItem().text() == "Glossary"
    assert "</w>" in page.toPlainText()
    page.anchorClicked.emit(QUrl("loaders.md#what-diff-tells"))
    assert page.textCursor().block().text() == "What diff tells"
    assert page.verticalScrollBar().value() > 0
    app.click(manual.back)
    assert page.path.name == "glossary.md"
    page.anchorClicked.emit(QUrl("https://example.org/"))
    assert (opened, page.path.name) == ([QUrl("https://example.org/")], "glossary.md")
    manual.search.setText("tekken")
    assert page.textCursor().selectedText().lower() == "tekken"
    manual.search.setText("no page says this")
    assert manual.contents.count() == 0
    # Qt takes anything in angle brackets for HTML, and can lose the rest of a page to it.
    for path in manual_pages():
        page.show_page(path)
        last = re.findall(r"[A-Za-z]{3,}", re.sub(r"\]\(.*?\)", "", path.read_text("utf-8")))[-1]
        assert last in page.toPlainText()[-300:], path
    manual.close()


def test_an_installed_wheel_has_its_own_manual(tmp_path, monkeypatch):
    folder = tmp_path / "tokviz" / "resources" / "manual"
    shutil.copytree(REPOSITORY / "docs", folder / "docs", ignore=shutil.ignore_patterns("images"))
    shutil.copy(REPOSITORY / "README.md", folder)
    monkeypatch.setattr(resources, "_PACKAGE", tmp_path / "tokviz")
    assert set(manual_pages()) == set(folder.rglob("*.md"))


def test_only_the_first_launch_says_what_the_starter_is(app, tmp_path, monkeypatch):
    monkeypatch.setattr("tokviz.workspace.sessions.user_state_path", lambda _: tmp_path)
    window, welcome = app.window, app.window.welcome
    assert not welcome.isVisible()  # in a window that a script opened
    window.remember_between_launches(resume=True)
    assert welcome.isVisible()
    assert "the starter, a small vocabulary of 8,192 tokens" in welcome.words.text()
    app.click(welcome.models)
    window.findChild(Picker).reject()
    app.click(welcome.learn)
    assert (window.lesson_player.title, welcome.isVisible()) == ("What a token is, and why", False)
    window.lesson_player.end()
    welcome.show_once()
    assert not welcome.isVisible()
