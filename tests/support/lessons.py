"""The manual's own lesson, and captions as plain text."""

import html
import re

from tests.support.data import REPOSITORY
from tokviz.lessons.reading import read_lesson

FRUIT = re.search(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/teaching.md").read_text("utf-8"))[1]


def written(folder, text=FRUIT, name="fruit.lesson"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def lesson_of(folder, text=FRUIT):
    return read_lesson(written(folder, text))


def said(page, scene):
    """Gives the caption without its markup, and with each token in brackets."""
    marked = page.caption.html(scene.value, lambda label: html.escape(f"[{label}]"))
    return " ".join(html.unescape(re.sub("<.*?>", "", marked)).split())
