"""What the first launch says: what the starter is, and where to go from it."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from tokviz.ui.lessons.player import LessonPlayer
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column
from tokviz.ui.widgets.plain import label

_SHOWN = "welcome/shown"
_WORDS = (
    "These tokens come from the starter, a small vocabulary of {size:,} tokens that ships with "
    "tokviz. No model uses it: open GPT, Llama or BERT to see their counts and ids."
)


class Welcome(QWidget):
    def __init__(
        self, workspace: Workspace, pick: Callable[[], None], player: LessonPlayer
    ) -> None:
        super().__init__()
        self._workspace = workspace
        self.words = label(wraps=True)
        self.models = button("Open a real model…", pick, "primary")
        self.learn = button("Take the first lesson", player.begin)
        self.dismiss = button("Dismiss", self.hide)
        controls = (self.models, self.learn, self.dismiss)
        layout = column(Card("Welcome to tokviz", self.words, controls=controls))
        layout.setContentsMargins(10, 10, 10, 0)
        self.setLayout(layout)
        workspace.tokenizers_changed.connect(self._hide_unless_it_applies)
        workspace.theme.changed.connect(self._hide_unless_it_applies)
        player.toggled.connect(self.hide)
        self.hide()

    def show_once(self) -> None:
        """Shows the welcome on the first launch that shows the starter."""
        store = settings.store()
        if self._applies and not store.contains(_SHOWN):
            store.setValue(_SHOWN, True)
            self.words.setText(_WORDS.format(size=self._workspace.tokenizer.vocab_size))
            self.show()

    @property
    def _applies(self) -> bool:
        workspace = self._workspace
        return workspace.tokenizer.meta.source == "starter" and not workspace.theme.presenting

    def _hide_unless_it_applies(self) -> None:
        if not self._applies:
            self.hide()
