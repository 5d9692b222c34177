"""Works out what a page shows, with no window."""

from dataclasses import replace
from itertools import islice

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import Document, whole_document
from tokviz.engine.explain.boundaries import piece_near
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.base import Walkthrough
from tokviz.engine.explain.walkthrough.whole_text import TextWalkthrough
from tokviz.engine.training.replay import frames_of
from tokviz.lessons.lesson import Page
from tokviz.lessons.sources import Made
from tokviz.lessons.values import Scene

_LONGEST_REPLAYED = 400  # characters of a whole text, as in Merges


def opening_scene(page: Page, made: Made) -> Scene:
    """Works out what the window would show of a page, before any step."""
    encoder = Encoder(made.tokenizer, page.encode_options)
    try:
        document = whole_document(encoder, page.text)
    except TokvizError as error:
        raise page.mistake(str(error), "text") from None
    at = page.text.rfind(page.select)
    selected = next(iter(document.covering(at, at + 1)), None) if page.select else None
    walk = _walk(page, document, selected) if page.view == "merges" else None
    return Scene(document, selected, walk=walk, log=made.log if page.view == "train" else None)


def _walk(
    page: Page, document: Document, selected: int | None
) -> Walkthrough | TextWalkthrough | None:
    if "whole text" in page.show and document.tokenizer.bpe:
        return TextWalkthrough(document.encoder, page.text[:_LONGEST_REPLAYED], merges_anyway=True)
    if not len(document) or not (piece := piece_near(document, selected or 0)[0]):
        return None
    return walk_through(document.tokenizer, piece, merges_anyway=True)


def at_steps(scene: Scene, steps: list[int]) -> list[Scene]:
    if not scene.log:
        return [replace(scene, step=step) for step in steps]
    frames = enumerate(islice(frames_of(scene.log), max(steps) + 1))
    return [replace(scene, step=step, frame=frame) for step, frame in frames if step in steps]


def stops_of(page: Page, scene: Scene) -> list[int]:
    """Lists the steps that a page shows. An exercise has only one, and passes over a look-up."""
    stops, walk = page.stops(scene.step_count), scene.walk
    if page.ask == "next merge" and isinstance(walk, Walkthrough) and not page.steps:
        stops = [step for step in stops if walk.frame(step).joins] or stops
    elif page.ask and page.ask != "next merge":
        stops = stops[-1:]
    return stops[:1] if page.ask else stops
