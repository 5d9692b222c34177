"""The four kinds of input, and the switches that they share."""

from typing import get_args

from PySide6.QtWidgets import QStackedWidget, QWidget

from tokviz.engine.prompts.inputs import InputKind
from tokviz.engine.prompts.prompt import PLACEHOLDER
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.live_diagnosis import MOST_EXAMINED
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.switches import EncodingSwitches
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.specials.batch_form import BatchForm
from tokviz.ui.views.specials.chat_editor import ChatEditor
from tokviz.ui.widgets.controls import Segments, number_field
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, tip

_KINDS: tuple[InputKind, ...] = get_args(InputKind)
_KIND_HINTS = {
    "Text": "One text, or a pair",
    "Chat": "Messages, put through the chat template",
    "Prompt + completion": "The two encoded apart and together, with the loss mask",
    "Batch": "Several rows, padded and cut to one length",
}


class InputCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        theme, diagnosis = workspace.theme, workspace.diagnosis
        self.kinds = Segments(_KIND_HINTS)
        self.text = ExactField(theme, "Text", "The text")
        self.pair = ExactField(theme, "Second text", "A second text, if it is a pair")
        self.completion = ExactField(theme, "Completion", "The completion")
        self.template = ExactField(
            theme, "Prompt template", f"A prompt template, such as query: {PLACEHOLDER}"
        )
        self.template.setMaximumHeight(34)
        self.chat, self.batch = ChatEditor(workspace), BatchForm(workspace)
        self.max_length = number_field("Maximum length", 0, 10**7, 0, empty="none")
        self._limit, texts, self._pages = QWidget(), QWidget(), QStackedWidget()
        self._limit.setToolTip(
            tip("The most tokens that the model takes, special tokens included.")
        )
        self._limit.setLayout(row(label("Max length", "muted"), self.max_length))
        texts.setLayout(column(row(self.text, self.pair, self.completion), self.template))
        for page in (texts, self.chat, self.batch):
            self._pages.addWidget(page)
        self.switches = EncodingSwitches(workspace)
        super().__init__(
            "Input", self._pages, row(self.switches, None, self._limit), controls=[self.kinds]
        )
        self.body.setStretchFactor(self._pages, 1)
        self._workspace = workspace
        self.kinds.chosen.connect(lambda number: diagnosis.change(kind=_KINDS[number]))
        self.text.edited.connect(lambda: workspace.set_text(self.text.exact))
        self.pair.edited.connect(lambda: diagnosis.change(pair=self.pair.exact))
        self.completion.edited.connect(lambda: diagnosis.change(completion=self.completion.exact))
        self.template.edited.connect(lambda: diagnosis.change(prompt_template=self.template.exact))
        self.max_length.valueChanged.connect(
            lambda value: diagnosis.change(max_length=value or None)
        )
        WhenVisible(self, self._refresh, diagnosis.inputs_changed, workspace.document_changed)

    def _refresh(self) -> None:
        inputs, text = self._workspace.diagnosis.inputs, self._workspace.text
        self.kinds.choose(_KINDS.index(inputs.kind))
        self._pages.setCurrentIndex({"chat": 1, "batch": 2}.get(inputs.kind, 0))
        long = len(text) > MOST_EXAMINED
        self.note.setText(
            f"the first {MOST_EXAMINED:,} characters"
            if long and not self._pages.currentIndex()
            else ""
        )
        self.text.setReadOnly(long)
        self.text.show_text(text[:MOST_EXAMINED])
        self.pair.show_text(inputs.pair)
        self.completion.show_text(inputs.completion)
        self.template.show_text(inputs.prompt_template)
        self.pair.setVisible(inputs.kind == "text")
        self.completion.setVisible(inputs.kind == "completion")
        self._limit.setVisible(inputs.kind != "batch")
        self.max_length.setValue(inputs.max_length or 0)
