"""Sets a tokenizer's roles, what goes around a text, and its chat template."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QListView, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.editing.chat_setup import (
    TEMPLATES,
    ReadyTemplate,
    Setup,
    setup_of,
    template_from,
    with_setup,
)
from tokviz.report.examination import SetupPreview, preview_setup
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.canvas import Canvas
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.widgets.controls import Choice, button, check_box
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle, tip

_ROLES = {
    "bos": ("Start (bos)", "Opens a text."),
    "eos": ("End (eos)", "Ends a text or a turn. Generation stops on it."),
    "pad": ("Padding (pad)", "Fills the short rows of a batch. It should differ from the end."),
    "unk": ("Unknown (unk)", "Names the token that stands for unknown text."),
    "cls": ("Class (cls)", "Opens the input of an encoder such as BERT."),
    "sep": ("Separator (sep)", "Ends each of an encoder's two texts."),
    "mask": ("Mask (mask)", "Hides a token that an encoder is to guess."),
}
_TITLES = {
    "chatml": "ChatML – <|im_start|>user … <|im_end|>",
    "role-tokens": "Role tokens – <|user|> … <|end|>",
    "plain": "Plain – User: …, closed by the end token",
}
_COLUMNS = 2
_PAUSE_MILLISECONDS = 150


class SetupDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace, self._tokenizer = workspace, workspace.tokenizer
        self.setWindowTitle(f"Set up {self._tokenizer.meta.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._present, theme = setup_of(self._tokenizer), workspace.theme
        self.roles = {name: self._role_field(name) for name in _ROLES}
        self.bos, self.eos = check_box("Start token before"), check_box("End token after")
        self.templates = Choice[ReadyTemplate]("Start from: ", self._templates())
        self.source = ExactField(theme, "Chat template", "Pick a template, or write Jinja here.")
        self.text, self.chat = Canvas(theme, "A text's tokens"), Canvas(theme, "A chat's tokens")
        self.remark = label(role="muted", wraps=True)
        self.apply = button("Apply", self._apply, "primary")
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._soon = workspace.jobs.later(_PAUSE_MILLISECONDS, self._preview)
        self._place_parts()
        self._show_present()
        self._connect_parts()

    def _role_field(self, name: str) -> QComboBox:
        field = QComboBox(editable=True)
        field.setView(QListView())
        field.setCompleter(None)  # type: ignore[arg-type]
        field.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        field.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        field.addItems(["", *(t.content for t in self._tokenizer.added_tokens if t.special)])
        field.setAccessibleName(_ROLES[name][0])
        field.setToolTip(tip(_ROLES[name][1]))
        if editor := field.lineEdit():
            editor.setPlaceholderText("none")
        return field

    def _templates(self) -> dict[str, ReadyTemplate]:
        own, tried = self._present.template, self._workspace.options.specials.value.chat.template
        offered = {"Its own": ReadyTemplate(own)} if own else {}
        offered |= {"None": ReadyTemplate("")}
        offered |= {_TITLES[name]: template for name, template in TEMPLATES.items()}
        for other in self._workspace.tokenizers:
            if other.meta.chat_templates.get("default", own) != own:
                offered[f"That of {other.meta.name}"] = template_from(other)
        if tried and tried not in self._tokenizer.meta.chat_templates:
            offered["The one edited in Specials"] = ReadyTemplate(tried)
        return offered

    def _place_parts(self) -> None:
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        for place, (name, field) in enumerate(self.roles.items()):
            line, side = divmod(place, _COLUMNS)
            grid.addWidget(label(_ROLES[name][0], "muted"), line, 2 * side)
            grid.addWidget(field, line, 2 * side + 1)
            grid.setColumnStretch(2 * side + 1, 1)
        roles = Card("Roles", grid)
        roles.note.setText("Pick a special token, or type a new one.")
        ends = Card("Around each text", self.text, controls=(self.bos, self.eos))
        template = Card("Chat template", self.source, self.chat, controls=(self.templates,))
        self.text.setFixedHeight(self.text.rows.height + 4)
        self.chat.setFixedHeight(2 * self.chat.rows.height + 4)
        self.chat.hint = "A short chat appears here, as the template writes it."
        buttons = row(self.remark, button("Cancel", self.reject), self.apply)
        buttons.setStretchFactor(self.remark, 1)
        layout = column(roles, ends, template, buttons, spacing=10, margin=10)
        layout.setStretchFactor(template, 1)
        self.setLayout(layout)
        self.resize(760, 620)

    def _show_present(self) -> None:
        for name, field in self.roles.items():
            field.setEditText(self._present.roles.get(name) or "")
        for box, present in zip((self.bos, self.eos), self._present.ends, strict=True):
            box.setChecked(bool(present))
        self.source.show_text(self._present.template or "")
        self._preview()

    def _connect_parts(self) -> None:
        typed = (field.editTextChanged for field in self.roles.values())
        for signal in (*typed, self.bos.toggled, self.eos.toggled, self.source.edited):
            signal.connect(lambda *_: self._soon.start())
        self.templates.chosen.connect(self._start_from)
        self.finished.connect(self._stop)

    def _start_from(self, template: ReadyTemplate) -> None:
        self.source.show_text(template.source)
        if template.end_of_turn:
            self.roles["eos"].setEditText(template.end_of_turn)
        self._soon.start()

    def _chosen(self) -> Setup:
        source, template = self.source.exact, self.templates.value
        intact = source == template.source  # it may put its markers together from parts
        texts = {name: replace_surrogates(f.currentText())[0] for name, f in self.roles.items()}
        return Setup(
            {name: text or None for name, text in texts.items()},
            (self.bos.isChecked(), self.eos.isChecked()),
            source,
            tuple(marker for marker in template.markers if intact or marker in source),
        )

    def _preview(self) -> None:
        self._slot.run(
            Job(preview_setup, (self._tokenizer, self._chosen()), self._show, self._refuse)
        )

    def _show(self, shown: SetupPreview) -> None:
        self.text.show_cells(ListedCells(shown.text, breaks_lines=False))
        self.chat.show_cells(ListedCells(shown.chat, breaks_lines=False))
        self.remark.setText(shown.problem or shown.remark)
        restyle(self.remark, "tone", "error" if shown.problem else "")

    def _refuse(self, error: TokvizError) -> None:
        self._show(SetupPreview([], [], problem=str(error)))

    def _apply(self) -> None:
        try:
            changed = with_setup(self._tokenizer, self._chosen())
        except TokvizError as error:
            self._refuse(error)
            return
        if changed is not self._tokenizer:
            self._workspace.opened.edit(changed, "Set roles, ends and template", self._tokenizer)
        self.accept()

    def _stop(self) -> None:
        self._slot.forget()
        self._soon.stop()
        self._soon.deleteLater()
