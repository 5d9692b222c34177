"""A whole lesson as one live HTML file, which also prints as a worksheet and its key."""

from base64 import b64encode
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tokviz.engine.common.wording import counted
from tokviz.engine.explain.boundaries import reason_before
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.lessons.exercises import Exercise, exercise_of
from tokviz.lessons.lesson import Lesson, Page, Source
from tokviz.lessons.scenes import at_steps, opening_scene, stops_of
from tokviz.lessons.sources import Made, make_all
from tokviz.lessons.values import Scene
from tokviz.report.pages.live import Panel, render_live
from tokviz.report.pages.rendering import chip_html
from tokviz.report.pages.tokenizer_data import NotInBrowser, tokenizer_data

_MOST_REPLAYED = 100  # steps of one page
_MOST_REASONS = 200


class Picture(NamedTuple):
    png: bytes
    caption: str  # as HTML


PictureOf = Callable[[Page, Mapping[Source, Made]], Picture]


@dataclass
class _Chapter:
    """One page of the lesson, which is live, replays its frames, or is a picture."""

    page: Page
    panel: Panel | None = None
    frames: list[tuple[Scene, str]] = field(default_factory=list)  # each with its caption
    picture: str = ""  # a PNG in base 64
    caption: str = ""  # of the picture
    exercise: Exercise | None = None
    question_caption: str = ""
    note: str = ""
    answers: bool = False  # its view answers an exercise, and so stays off the worksheet


def make_tokenizers(lesson: Lesson, allowed: Container[str]) -> dict[Source, Made]:
    made: dict[Source, Made] = {}
    for page in lesson.pages:
        made |= make_all(page, [each for each in page.sources if each not in made], allowed)
    return made


def lesson_page(lesson: Lesson, made: Mapping[Source, Made], picture_of: PictureOf) -> str:
    """Returns the HTML. `picture_of` is asked only for the views that a browser cannot run."""
    chapters = [_chapter(page, made, picture_of) for page in lesson.pages]
    asked = set()
    for chapter in chapters:
        subject = (chapter.page.text, chapter.page.sources[0], chapter.page.view == "train")
        if chapter.exercise:
            asked.add(subject)
        chapter.answers = subject in asked
    return render_live(
        "lesson.html",
        [each for chapter in chapters if chapter.panel for each in chapter.panel.tokenizers],
        title=lesson.title,
        about=f"A lesson of {counted(len(chapters), 'page')}",
        notes=[],
        chapters=chapters,
    )


def _chapter(page: Page, made: Mapping[Source, Made], picture_of: PictureOf) -> _Chapter:
    chapter, scene = _Chapter(page), opening_scene(page, made[page.sources[0]])
    page.require_steps(scene.step_count)
    stops = stops_of(page, scene)
    if page.ask:
        chapter.exercise = exercise_of(page, made[page.sources[0]])
        chapter.question_caption = page.caption.html(
            replace(scene, is_asking=True).value, chip_html
        )
    if scene.log or isinstance(scene.walk, TextWalkthrough):
        scenes = at_steps(scene, stops[:_MOST_REPLAYED])
        chapter.frames = [(each, page.caption.html(each.value, chip_html)) for each in scenes]
        if len(stops) > _MOST_REPLAYED:
            chapter.note = f"This page has the first {_MOST_REPLAYED} of its {len(stops):,} steps."
        return chapter
    if page.view in ("inspect", "merges", "compare"):
        try:
            chapter.panel = _panel(page, made, scene, stops)
            return chapter
        except NotInBrowser as refusal:
            chapter.note = f"{refusal.cause} So this is a picture."
    png, chapter.caption = picture_of(page, made)
    chapter.picture = b64encode(png).decode()
    return chapter


def _panel(page: Page, made: Mapping[Source, Made], scene: Scene, stops: list[int]) -> Panel:
    tokenizers, document = [made[source].tokenizer for source in page.sources], scene.document
    for tokenizer in tokenizers:
        tokenizer_data(tokenizer)
    explained = min(len(document), _MOST_REASONS) if page.caption.quotes("reason") else 0
    return Panel(
        tokenizers,
        page.text,
        not page.plain_specials,
        scene.selected,
        shows_steps=page.view == "merges",
        shows_stages="stages" in page.show,
        steps=stops,
        reasons=[reason_before(document, at).sentence for at in range(explained)],
    )
