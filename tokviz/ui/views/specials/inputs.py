"""The four kinds of input, and the switches that they share."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from tokviz.engine.model_input.prompt import PLACEHOLDER
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.live_diagnosis import MOST_EXAMINED
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import ZERO_IS_NONE, bind
from tokviz.ui.views.shared.switches import EncodingSwitches
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.specials.batch_form import BatchForm
from tokviz.ui.views.specials.bodies import BodyEditors
from tokviz.ui.views.specials.chat_editor import ChatEditor
from tokviz.ui.views.specials.message_rows import GrowingField
from tokviz.ui.widgets.controls import Segment, Segments, check_box, number_field
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, tip
from tokviz.workspace.options import InputKind

_KINDS: dict[InputKind, Segment] = {
    "text": Segment("Text", "One text, or a pair"),
    "chat": Segment("Chat", "Messages, or a request or response that you paste"),
    "completion": Segment(
        "Prompt + completion", "The two encoded apart and together, with the loss mask"
    ),
    "batch": Segment("Batch", "Several rows, padded and cut to one length"),
}


class InputCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        theme, options = workspace.theme, workspace.options.specials
        self.kinds = Segments(_KINDS)
        self.text = ExactField(theme, "Text", "The text")
        self.pair = ExactField(theme, "Second text", "A second text, if it is a pair")
        self.completion = ExactField(theme, "Completion", "The completion")
        self.template = GrowingField(
            theme, "Prompt template", f"A prompt template, such as query: {PLACEHOLDER}"
        )
        self.chat, self.batch = ChatEditor(workspace), BatchForm(workspace)
        self.bodies = BodyEditors(workspace, self.chat)
        self.chat.comparing_wanted.connect(self.bodies.toggle_comparing)
        self.max_length = number_field("Maximum length", 0, 10**7, empty="none")
        self._limit, texts, self._pages = QWidget(), QWidget(), QStackedWidget()
        self._limit.setToolTip(
            tip("The most tokens that the model takes, special tokens included.")
        )
        self._limit.setLayout(row(label("Max length", "muted"), self.max_length))
        texts.setLayout(column(row(self.text, self.pair, self.completion), self.template))
        for page in (texts, self.bodies, self.batch):
            self._pages.addWidget(page)
        self.switches = EncodingSwitches(workspace)
        self.add_to_chat = check_box(
            "Add special tokens",
            "As when the rendered text is encoded in a second step. apply_chat_template adds none.",
        )
        switches = row(self.add_to_chat, self.switches, None, self._limit)
        super().__init__("Input", self._pages, switches, controls=[self.kinds])
        self.body.setStretchFactor(self._pages, 1)
        self._workspace = workspace
        self.text.edited.connect(lambda: workspace.rewrite_text(self.text.exact))
        bind(options, "kind", self.kinds)
        bind(options, "add_special_tokens_to_chat", self.add_to_chat)
        bind(options, "pair", self.pair)
        bind(options, "completion", self.completion)
        bind(options, "prompt_template", self.template)
        bind(options, "max_length", self.max_length, ZERO_IS_NONE)
        WhenVisible(self, self._refresh, options.changed, workspace.document_changed)

    def _refresh(self) -> None:
        inputs, text = self._workspace.options.specials.value, self._workspace.text
        self._pages.setCurrentIndex({"chat": 1, "batch": 2}.get(inputs.kind, 0))
        long = len(text) > MOST_EXAMINED
        self.note.setText(
            f"the first {MOST_EXAMINED:,} characters"
            if long and not self._pages.currentIndex()
            else ""
        )
        self.text.setReadOnly(long)
        self.text.show_text(text[:MOST_EXAMINED])
        self.pair.setVisible(inputs.kind == "text")
        self.completion.setVisible(inputs.kind == "completion")
        has_body = inputs.kind == "chat" and bool(inputs.body)  # which has its own settings
        self.add_to_chat.setVisible(inputs.kind == "chat" and not has_body)
        self.switches.setVisible(not has_body)
        self.switches.add_special.setVisible(inputs.kind != "chat")
        self._limit.setVisible(inputs.kind != "batch" and not inputs.has_bodies)
