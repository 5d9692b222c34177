"""One difference between two tokenizers: its example, and what each makes of it."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tokviz.engine.compare.difference_kinds import Difference
from tokviz.engine.tokenizer.labels import Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.phrase import PhraseView
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import column, row
from tokviz.ui.widgets.plain import label

_TOKENS_SHOWN = 12


def _outcome(tokenizer: Tokenizer, ids: list[int] | None) -> Phrase:
    shown = (ids or [])[:_TOKENS_SHOWN]
    listed = " ".join(map(str, shown)) if shown else "no tokens"
    ending = "refuses it" if ids is None else listed
    return [f"{tokenizer.meta.name}: ", *(labels_of(tokenizer)[i] for i in shown), f" {ending}"]


class DifferenceRow(QWidget):
    def __init__(
        self, workspace: Workspace, pair: Sequence[Tokenizer], difference: Difference
    ) -> None:
        super().__init__()
        self.heading = label(difference.heading, wraps=True)
        self.use = button(
            "Use it as the text", lambda: workspace.set_text(difference.example), "link"
        )
        outcomes = [PhraseView(workspace.theme) for _ in pair]
        for view, tokenizer, ids in zip(outcomes, pair, difference.ids, strict=True):
            view.show_phrase(_outcome(tokenizer, ids))
        self.setLayout(column(self.heading, *outcomes, row(self.use, None), spacing=2))
