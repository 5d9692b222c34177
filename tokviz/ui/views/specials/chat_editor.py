"""The messages of a chat, and its template."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from tokviz.engine.errors import TokvizError
from tokviz.engine.prompts.chat import Chat, Message, template_of
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.specials.text_dialog import TemplateDialog, TextDialog
from tokviz.ui.widgets.controls import Choice, button, check_box
from tokviz.ui.widgets.layout import column, row, scrolling
from tokviz.ui.widgets.plain import label

_ROLES = ("user", "assistant", "system", "tool")
_MOST_ROWS = 60


class MessageRow(QWidget):
    def __init__(self, workspace: Workspace, change: Callable[[Message | None], None]) -> None:
        super().__init__()
        self.message: Message = {}
        self.role = Choice("", {role: role for role in _ROLES})
        self.content = ExactField(workspace.theme, "Message")
        self.role.setAccessibleName("Role")
        self.role.setFixedWidth(96)
        self.content.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.remove = button("✕", lambda: change(None), "quiet", "Remove this message")
        self.remove.setAccessibleName("Remove this message")
        self.setLayout(row(self.role, self.content, self.remove))
        self.role.chosen.connect(lambda role: change({**self.message, "role": role}))
        self.content.edited.connect(lambda: change({**self.message, "content": self.content.exact}))
        self.content.document().documentLayout().documentSizeChanged.connect(self._fit)

    def show_message(self, message: Message) -> None:
        self.message, content, role = message, message.get("content"), str(message["role"])
        self.role.set_options({each: each for each in (*_ROLES, role)})
        self.role.show_value(role)
        simple = isinstance(content, str)
        self.content.setReadOnly(not simple)
        self.content.setPlaceholderText("" if simple else "Not plain text: edit it as JSON.")
        self.content.show_text(content if isinstance(content, str) else "")
        self._fit()

    def _fit(self) -> None:
        lines = min(max(self.content.document().size().height(), 1), 6)
        self.content.setFixedHeight(round(lines * self.content.fontMetrics().lineSpacing()) + 17)


class ChatEditor(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.rows: list[MessageRow] = []
        self._list, self._more = column(spacing=4), label(role="muted")
        content = QWidget()
        content.setLayout(column(self._list, self._more, None))
        self.add = button("+ Add message", self._add, "link")
        self.prompt = check_box(
            "Generation prompt",
            "End with the opening of the assistant's turn.",
        )
        self.templates = Choice[str | None]("Template: ", {"default": None})
        self.as_json = button("JSON…", self._edit_json, hint="Paste messages and tools as JSON.")
        self.edit_template = button("Edit template…", self._edit_template)
        controls = row(
            self.add, None, self.prompt, self.as_json, self.templates, self.edit_template
        )
        self.setLayout(column(scrolling(content), controls))
        bind(workspace.options.specials, "chat.add_generation_prompt", self.prompt)
        bind(workspace.options.specials, "chat.template", self.templates)
        WhenVisible(
            self, self._refresh, workspace.options.specials.changed, workspace.tokenizers_changed
        )

    @property
    def _chat(self) -> Chat:
        return self._workspace.options.specials.value.chat

    def _change(self, **changes: object) -> None:
        if (chat := replace(self._chat, **changes)) != self._chat:  # type: ignore[arg-type]
            self._workspace.options.specials.change(chat=chat)

    def _refresh(self) -> None:
        chat = self._chat
        while len(self.rows) < min(len(chat.messages), _MOST_ROWS):
            self.rows.append(MessageRow(self._workspace, partial(self._replace, len(self.rows))))
            self._list.addWidget(self.rows[-1])
        for number, each in enumerate(self.rows):
            each.setVisible(number < len(chat.messages))
            each.remove.setEnabled(len(chat.messages) > 1)
            if number < len(chat.messages):
                each.show_message(chat.messages[number])
        hidden = list(chat.variables)
        if len(chat.messages) > _MOST_ROWS:
            hidden.insert(0, "more messages")
        self._more.setText(f"In the JSON: {', '.join(hidden)}" if hidden else "")
        self._more.setVisible(bool(hidden))
        options: dict[str, str | None] = {
            name: name for name in self._workspace.tokenizer.meta.chat_templates
        }
        options["default"] = None
        if chat.template not in options.values():
            options["edited"] = chat.template
        self.templates.set_options(options)
        self.templates.setVisible(len(options) > 1)

    def _replace(self, number: int, message: Message | None) -> None:
        messages = self._chat.messages
        self._change(
            messages=(*messages[:number], *filter(None, [message]), *messages[number + 1 :])
        )

    def _add(self) -> None:
        role = "assistant" if self._chat.messages[-1]["role"] == "user" else "user"
        self._change(messages=(*self._chat.messages, {"role": role, "content": ""}))
        self.rows[min(len(self._chat.messages), _MOST_ROWS) - 1].content.setFocus()

    def _edit_json(self) -> None:
        def apply(text: str) -> None:
            chat = Chat.from_json(text, "this")
            self._change(messages=chat.messages, variables=chat.variables)

        TextDialog(
            self, self._workspace, "Messages and tools as JSON", self._chat.as_json(), apply
        ).open()

    def _edit_template(self) -> None:
        try:
            source = template_of(self._workspace.tokenizer, self._chat)
        except TokvizError:
            source = ""

        def apply(text: str) -> None:
            self._change(template=text or None)

        TemplateDialog(self, self._workspace, "Chat template", source, apply).open()
