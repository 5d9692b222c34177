"""The messages of a chat, its variables and its template."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from tokviz.engine.chat.chat import Chat, template_of
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.editing.edits import with_chat_template
from tokviz.engine.serving.bodies import read_body
from tokviz.engine.serving.served import chat_in
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared.binding import bind
from tokviz.ui.views.shared.view import WhenVisible
from tokviz.ui.views.specials import chat_form
from tokviz.ui.views.specials.chat_form import Field, Line, Path
from tokviz.ui.views.specials.message_rows import LineList, MessageRow
from tokviz.ui.views.specials.text_dialog import TemplateDialog, TextDialog
from tokviz.ui.widgets.controls import Choice, MenuButton, button, check_box
from tokviz.ui.widgets.layout import column, row, scrolling
from tokviz.ui.widgets.plain import label

_MOST_ROWS = 60
_SETTINGS = Field(
    ("settings",), "Variables", "name = value", chat_form.as_lines, chat_form.from_lines
)


class ChatEditor(QWidget):
    entered = Signal(int)  # the number of the message that is being edited
    comparing_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.rows: list[MessageRow] = []
        self.extras = LineList(workspace.theme, self._change_at)
        self._list, self._more = column(spacing=4), label(role="muted")
        content = QWidget()
        content.setLayout(column(self._list, self._more, self.extras, None, spacing=4))
        self._area = scrolling(content)
        self.add = button("+ Add message", self._add, "link")
        entries = {
            "Offer a tool": self._add_tool,
            "Set a variable, such as enable_thinking": self._add_variable,
            "Edit everything as JSON…": self._edit_json,
            "Compare with a request": self.comparing_wanted.emit,
        }
        self.more = MenuButton("More", entries, hint="Tools, variables, and the chat as JSON")
        self.prompt = check_box(
            "Generation prompt", "End with the opening of the assistant's turn."
        )
        self.templates = Choice[str | None]("Template: ", {"default": None})
        self.edit_template = button("Edit template…", self._edit_template)
        controls = row(self.add, None, self.prompt, self.more, self.templates, self.edit_template)
        self.setLayout(column(self._area, controls))
        options = workspace.options.specials
        bind(options, "chat.add_generation_prompt", self.prompt)
        bind(options, "chat.template", self.templates)
        examined = workspace.diagnosis.examined
        WhenVisible(self, self._refresh, options.changed, workspace.tokenizers_changed, examined)

    @property
    def _chat(self) -> Chat:
        return self._workspace.options.specials.value.chat

    @property
    def _document(self) -> dict[str, Any]:
        """What the fields' paths lead into."""
        settings = dict(self._chat.variables)
        tools = {"tools": settings.pop("tools")} if settings.get("tools") else {}
        return {"messages": self._chat.messages, "settings": settings, **tools}

    def _change(self, **changes: Any) -> None:
        if (chat := replace(self._chat, **changes)) != self._chat:
            self._workspace.options.specials.change(chat=chat)

    def _change_at(self, path: Path, value: object) -> None:
        document = chat_form.changed_at(self._document, path, value)
        messages, settings = document.pop("messages"), document.pop("settings", {})
        self._change(messages=tuple(messages), variables=settings | document)

    def _refresh(self) -> None:
        document, theme = self._document, self._workspace.theme
        count = len(document["messages"])
        for number in range(len(self.rows), min(count, _MOST_ROWS)):
            self.rows.append(MessageRow(theme, number, self._change_at))
            self.rows[-1].entered.connect(partial(self.entered.emit, number))
            self._list.addWidget(self.rows[-1])
        dropped = self._workspace.diagnosis.examination.dropped_parts
        for number, each in enumerate(self.rows):
            each.setVisible(number < count)
            if number < count:
                each.show_message(document)
                each.mark_dropped(dropped)
        self._more.setText(f"{count - _MOST_ROWS:,} more messages are in the JSON.")
        self._more.setVisible(count > _MOST_ROWS)
        lines = list(chat_form.tool_lines(document.get("tools")))
        typing = any(each.hasFocus() for r in self.extras.rows[len(lines) :] for each in r.fields)
        if document["settings"] or typing:
            lines.append(Line("variables", _SETTINGS.path, (_SETTINGS,)))
        self.extras.show_lines(lines, document)
        self.extras.mark_dropped(dropped)
        self._list_templates()

    def _list_templates(self) -> None:
        names = self._workspace.tokenizer.meta.chat_templates
        options: dict[str, str | None] = {name: name for name in names} | {"default": None}
        if self._chat.template not in options.values():
            options["edited – this chat's own, which is not saved with the tokenizer"] = (
                self._chat.template
            )
        self.templates.set_options(options)
        self.templates.setVisible(len(options) > 1)

    def _add(self) -> None:
        messages = self._chat.messages
        self._change(messages=(*messages, chat_form.next_message(messages)))
        self._go_to(self.rows[min(len(messages), _MOST_ROWS - 1)].content)

    def _add_tool(self) -> None:
        tools = self._document.get("tools")
        known = tools if isinstance(tools, list) else []
        self._change_at(("tools",), [*known, chat_form.new_tool()])
        self._go_to(self.extras.rows[len(list(chat_form.tool_lines(known)))].fields[0])

    def _add_variable(self) -> None:
        self._change_at(_SETTINGS.path, self._document["settings"] or {"enable_thinking": False})
        self._go_to(self.extras.rows[-1].fields[0])

    def _go_to(self, field: QWidget) -> None:
        field.setFocus()
        QTimer.singleShot(0, field, lambda: self._area.ensureWidgetVisible(field))  # once laid out

    def _edit_json(self) -> None:
        def apply(text: str) -> None:
            body = read_body(text, "this")
            if body.kind != "row":
                self._workspace.options.specials.change(body=text)
                return
            chat = chat_in(body, "this")
            self._workspace.options.specials.change(body="")
            if chat.messages[-1]["role"] != self._chat.messages[-1]["role"]:
                self._change(add_generation_prompt=chat.add_generation_prompt)
            self._change(messages=chat.messages, variables=chat.variables)
            if chat.template:
                self._change(template=chat.template)

        title = "Messages and variables as JSON"
        TextDialog(self, self._workspace, title, self._chat.as_json(), apply).open()

    def _edit_template(self) -> None:
        """Opens the template's editor.

        While the dialog is open the draft belongs to the chat, and then to the tokenizer.
        """
        chosen, templates = self._chat.template, self._workspace.tokenizer.meta.chat_templates
        try:
            source = template_of(self._workspace.tokenizer, self._chat)
        except TokvizError:
            source = ""
        chosen = chosen if chosen in templates else None
        name = chosen or next((n for n, text in templates.items() if text == source), "default")

        def draft(text: str) -> None:
            self._change(template=text or chosen)

        dialog = TemplateDialog(self, self._workspace, "Chat template", source, draft)
        dialog.finished.connect(lambda: self._keep_template(name, dialog.field.exact, chosen))
        dialog.open()

    def _keep_template(self, name: str, source: str, chosen: str | None) -> None:
        workspace = self._workspace
        if source and source != workspace.tokenizer.meta.chat_templates.get(name):
            changed = with_chat_template(workspace.tokenizer, source, name)
            copy = workspace.opened.edit(changed, "Edit the chat template")
            message = f"The template is now part of {copy.name}, which is not saved yet."
            save = partial(workspace.save_wanted.emit, copy.tokenizer)
            workspace.notify(Notice(message, "info", ("Save…", save)))
        self._change(template=chosen)
