"""From a lesson's page to the views' options, and back."""

from dataclasses import replace

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.patterns import splits
from tokviz.engine.training.common.options import USUAL
from tokviz.engine.vocabulary.search import Query
from tokviz.lessons.lesson import SHOWS, Page, Training
from tokviz.ui.state.workspace import Workspace
from tokviz.workspace.options import (
    OWN_PATTERN,
    CompressionOptions,
    InspectMode,
    InspectOptions,
    MergesOptions,
    SpecialsOptions,
    TrainViewOptions,
    VocabularyOptions,
)

_MODES: tuple[InspectMode, ...] = ("stages", "table", "flowing")


def set_options(workspace: Workspace, page: Page) -> None:
    options, guesses = workspace.options, "guess" in page.show and not page.ask
    mode = next((each for each in _MODES if each in page.show), InspectOptions.mode)
    workspace.set_encode_options(page.encode_options)
    options.inspect.set(InspectOptions(mode, show_ids="ids" in page.show))
    scope = "text" if "whole text" in page.show else MergesOptions.scope
    options.merges.set(MergesOptions(scope, guesses, merges_anyway=True))
    options.train.change(guessing=guesses)
    # Relative to English, a vocabulary that is bad at every language would look the fairest.
    options.compression.set(CompressionOptions(relative_to=""))
    options.vocabulary.set(VocabularyOptions(Query(page.search)))
    options.specials.set(SpecialsOptions("chat" if "chat" in page.show else "text"))


def train_options(source: Training) -> TrainViewOptions:
    """Fills in Train's form, so that the class can change the run and press Train."""
    form, training = TrainViewOptions(), source.options
    if training.split not in (USUAL, "none", *splits.BY_NAME):
        form = replace(form, own_pattern=training.split or "")
        training = replace(training, split=OWN_PATTERN)
    training = replace(training, vocab_size=training.vocab_size or form.training.vocab_size)
    return replace(form, own_text=source.corpus, training=training, underscore=source.underscore)


def page_on_show(workspace: Workspace, step: int) -> Page:
    """Describes the view as a page, but for its tokenizers."""
    view, options, document = workspace.view, workspace.options.value, workspace.document
    is_other_input = view == "specials" and options.specials.kind != "text"
    if view not in SHOWS or is_other_input:
        raise TokvizError("A lesson's page holds a text, and no data or chat. Show a text.")
    shown = {
        options.inspect.mode: True,
        "ids": options.inspect.show_ids,
        "whole text": options.merges.scope == "text",
        "guess": options.train.guessing if view == "train" else options.merges.guessing,
    }
    select = ""
    if workspace.selection and view in ("inspect", "merges"):
        start, end = document.span(workspace.selection)
        while end < len(document.text) and document.text.rfind(document.text[start:end]) != start:
            end += end - start + 1  # a page selects the last occurrence
        select = document.text[start:end]
    return Page(
        view,
        text=workspace.text,
        select=select,
        steps=(step,) if step else (),
        show=frozenset(name for name in SHOWS[view] if shown.get(name)),
        search=options.vocabulary.query.search if view == "vocabulary" else "",
        plain_specials=workspace.encoder.options.specials == "plain",
    )


def training_on_show(options: TrainViewOptions, name: str = Training.name) -> Training:
    replay = options.replay
    if not replay.text or replay.picks or replay.held_out:
        raise TokvizError(
            "A lesson trains on a small corpus, with no picks and nothing held out. Train on one "
            "here, or write the page by hand."
        )
    return Training(replay.text, replay.training, name, options.underscore)
