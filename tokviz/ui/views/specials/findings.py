"""The doctor's findings."""

import re
from html import escape

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, as_markdown
from tokviz.engine.tokenizer.labels import printable
from tokviz.report.table_formats import TextTable
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.view import WhenVisible, hide_while_presenting
from tokviz.ui.views.specials.stale import show_stale
from tokviz.ui.widgets import clipboard
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.export_actions import offer_table, offer_text
from tokviz.ui.widgets.layout import Card

_COLOURS = {"error": "error", "warning": "amber", "note": "border"}
_CODE = re.compile("`` (.+?) ``|`([^`]+)`")


class FindingsCard(Card):
    shown = Signal(object)
    tried = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName("Findings")
        self.copy = button("Copy", self._copy, hint="As Markdown, for a bug report.")
        super().__init__("Findings", self.page, controls=[self.copy])
        self.setMinimumWidth(280)
        hide_while_presenting(workspace.theme, self.copy)
        self._workspace, self._diagnosis = workspace, workspace.diagnosis
        self.listed: list[Finding] = []
        self.page.anchorClicked.connect(self._follow)
        offer_table(self.page, self._as_table, when=lambda: self.listed)
        offer_text(self.page)
        changes = (self._diagnosis.examined, self._diagnosis.outdated, workspace.theme.changed)
        WhenVisible(self, self._refresh, *changes)

    def _refresh(self) -> None:
        self.listed, place = self._diagnosis.findings, self.page.verticalScrollBar().value()
        counts = {severity: self._diagnosis.count(severity) for severity in _COLOURS}
        summary = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
        self.note.setText(self._diagnosis.pending or summary)
        show_stale(self.page, stale=bool(self._diagnosis.pending))
        self.page.setFont(self._workspace.theme.look.prose())
        entries = "".join(self._entry(number, each) for number, each in enumerate(self.listed))
        refused = any(each.rule == "template-error" for each in self.listed)
        if self._diagnosis.examination.problem and not refused:
            entries = f"<p>The input gives no tokens, so only the files were examined.</p>{entries}"
        self.page.setHtml(entries or "No findings for this input.")
        self.page.verticalScrollBar().setValue(place)

    def _entry(self, number: int, finding: Finding) -> str:
        look = self._workspace.theme.look
        font = f"white-space:pre;font-family:'{look.mono().families()[0]}';"
        font += f"background:{look.names['neutral']}"

        def prose(text: str) -> str:
            return _CODE.sub(
                lambda m: f'<span style="{font}">{m[1] or m[2]}</span>', escape(printable(text))
            )

        links = {"show": "Show me"} | ({"try": "Try the fix"} if finding.remedy else {})
        style = f"color:{look.names['accent']};text-decoration:none"
        actions = " · ".join(
            f'<a href="{key}:{number}" style="{style}">{text}</a>' for key, text in links.items()
        )
        rule = f'<span style="color:{look.names["muted"]}">{finding.rule}</span>'
        title = f"<b>{finding.severity.capitalize()}: {finding.title}</b>"
        lines = "<br>".join(
            filter(
                None,
                [title, prose(finding.message), prose(finding.fix), f"{actions} &nbsp; {rule}"],
            )
        )
        return (
            f'<table cellspacing="0" style="margin-bottom:14px"><tr><td width="4" '
            f'bgcolor="{look.names[_COLOURS[finding.severity]]}"></td>'
            f'<td style="padding-left:9px">{lines}</td></tr></table>'
        )

    def _follow(self, link: QUrl) -> None:
        if self._diagnosis.pending:
            return
        (self.shown if link.scheme() == "show" else self.tried).emit(self.listed[int(link.path())])

    def _as_table(self) -> TextTable:
        rows = [[each.severity, each.rule, each.message, each.fix] for each in self.listed]
        return TextTable(["Severity", "Rule", "Finding", "Fix"], rows)

    def _copy(self) -> None:
        clipboard.copy(as_markdown(self._diagnosis.tokenizer, self.listed))
        self.note.setText("copied as Markdown")
