"""The two switches that bear on the ids, wherever they are shown."""

from PySide6.QtWidgets import QWidget

from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.widgets.controls import Choice, check_box
from tokviz.ui.widgets.layout import row

_POLICIES: dict[str, Specials] = {
    "parse – a special token's spelling becomes its id": "parse",
    "plain – it is ordinary text": "plain",
    "raise – it is an error": "raise",
}


class EncodingSwitches(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        hint = "Let the post-processor put tokens such as [CLS] or <s> around the text."
        self.add_special = check_box("Add special tokens", hint)
        self.add_special.toggled.connect(workspace.set_add_special_tokens)
        self.policy = Choice("Specials: ", _POLICIES, "What a special token in your text becomes.")
        self.setLayout(row(self.add_special, self.policy))
        self.policy.chosen.connect(workspace.set_specials)
        workspace.document_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        encoder = self._workspace.encoder
        self.add_special.setChecked(encoder.options.add_special_tokens)
        if self.policy.value != encoder.options.specials:
            self.policy.show_value(encoder.options.specials)
