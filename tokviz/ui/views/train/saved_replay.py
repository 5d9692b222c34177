"""Keeps a small corpus's replay among the view's options, and so in the workspace."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.training.common.options import ReplayOptions
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.train.pages import Pages
from tokviz.ui.views.train.run import LiveTraining, Recipe, text_of
from tokviz.workspace.options import LONGEST_KEPT, KeptReplay


class ReplayKeeper:
    """Keeps a run's recipe, from which training gives the same run again in a moment."""

    def __init__(
        self, workspace: Workspace, run: LiveTraining, pages: Pages, restored: Callable[[], None]
    ) -> None:
        self._workspace, self._options = workspace, workspace.options.train
        self._run, self._pages, self._restored = run, pages, restored
        self._shown = KeptReplay()
        pages.moved.connect(self._keep)

    def _keep(self) -> None:
        log, kept = self._pages.log, KeptReplay()
        if log and log.is_small:
            corpus, options, recording = self._run.recipe_of(log)
            if text := text_of(corpus, LONGEST_KEPT):
                share = recording.held_out if isinstance(recording.held_out, float) else 0.0
                picks = tuple(chain.from_iterable(recording.picks))
                kept = KeptReplay(text, options, share, picks, self._pages.transport.position)
        self._shown = kept
        self._options.change(replay=kept)

    def restore(self) -> None:
        """Shows the replay of the options, unless it is on screen already."""
        kept, shown = self._options.value.replay, self._shown
        if kept == shown or self._run.slot.busy:
            return
        self._shown = kept
        if shown.text and replace(shown, position=kept.position) == kept:
            self._pages.transport.go(kept.position)
            return
        self._restored()
        self._pages.show_introduction()
        try:
            if kept.text:
                log = self._run.learn_at_once(_recipe(kept))
                self._pages.show_log(log, step=min(kept.position, log.step_count))
        except TokvizError as error:
            self._workspace.report(TokvizError(f"The workspace's replay was passed over. {error}"))


def _recipe(kept: KeptReplay) -> Recipe:
    if len(kept.text) > LONGEST_KEPT:
        raise TokvizError("Its corpus is too long. Press Train to make a new one.")
    picks = tuple(zip(kept.picks[::2], kept.picks[1::2], strict=False))
    return Corpus([kept.text]), kept.training, ReplayOptions(kept.held_out, True, picks)
