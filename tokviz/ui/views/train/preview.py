"""The beginning of the corpus, in the pieces that training will count."""

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.training.common.count_lists import read_count_list
from tokviz.engine.training.common.options import TrainingOptions
from tokviz.engine.training.common.sample import Sample
from tokviz.engine.training.common.untrained import untrained
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.train.form import TrainingForm

_LENGTH = 600


class SplitPreview(Canvas):
    def __init__(self, workspace: Workspace, form: TrainingForm) -> None:
        super().__init__(workspace.theme, "Pieces of the text")
        self._workspace, self._form = workspace, form
        self.setMinimumHeight(60)
        changes = workspace.options.train.changed, workspace.document_changed, form.corpus.changed
        WhenVisible(self, self._refresh, *changes)

    def _refresh(self) -> None:
        options, first = self._form.training_options(), self._form.corpus.sources()[0]
        # Files are read only for training, and the current text stands in for them.
        text = (first if isinstance(first, str) else self._workspace.text)[:_LENGTH]
        try:
            is_list = options.word_counts and isinstance(first, str)
            pieces = _pieces(options, _listed_words(text) if is_list else [text])
            self.hint = "Type a corpus, and its pieces appear here."
        except TokvizError as error:
            pieces, self.hint = [], str(error)
        self.show_cells(ListedCells(pieces))


def _listed_words(opening: str) -> list[str]:
    whole_lines = opening if len(opening) < _LENGTH else opening.rpartition("\n")[0]
    return [word for _, word in read_count_list(whole_lines)]


def _pieces(options: TrainingOptions, texts: list[str]) -> list[Label]:
    splitter = untrained(options).with_special_tokens(options.special_tokens)

    def whole(word: str) -> list[Label]:
        return [labels_of(splitter).of_spelling(word)]

    return [piece for text in texts for piece in Sample(splitter, text).tokens(whole)]
