"""Each rule that found something, once. Choosing one lists its rows."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QTextBrowser

from tokviz.engine.audit.passing_rows import name_for_copy, save_rows
from tokviz.engine.audit.split_rows import splits_among
from tokviz.engine.audit.verdict import SetFinding, Verdict
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few
from tokviz.engine.doctor.rule_table import Severity
from tokviz.report import audit_summary as summary
from tokviz.report.table_formats import TextTable
from tokviz.ui.jobs.outputs import Output
from tokviz.ui.state.theme import Look
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.data.live_audit import LiveAudit
from tokviz.ui.views.shared.forms import form
from tokviz.ui.widgets import saving
from tokviz.ui.widgets.controls import MenuButton
from tokviz.ui.widgets.export_actions import offer_table, offer_text
from tokviz.ui.widgets.layout import Card, row

_COLOURS = {"error": "error", "warning": "amber", "note": "border"}
_MOST_IN_FULL = 2  # of more, only the chosen one shows more than its heading
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class FindingList(QTextBrowser):
    """The findings as HTML. Each is a table, with an anchor that is named after its rule."""

    chosen = Signal(object)  # a rule, or None

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Findings")
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._rules: list[str] = []
        self._rule: str | None = None

    def show_findings(
        self, verdict: Verdict, rule: str | None, foot: list[str], look: Look
    ) -> None:
        of_rows, of_model = verdict.of_rows, verdict.of_model
        self._rules, self._rule = [each.found.rule for each in (*of_rows, *of_model)], rule
        place = self.verticalScrollBar().value()
        code = f"font-family:'{look.mono().families()[0]}';background:{look.names['neutral']}"
        self.setFont(look.prose())
        self.document().setDefaultStyleSheet(f"code {{ {code} }}")
        in_full = {rule or (of_rows and of_rows[0].found.rule) or ""}
        if len(of_rows) <= _MOST_IN_FULL:
            in_full |= {each.found.rule for each in of_rows}

        def entries(findings: list[SetFinding]) -> Iterator[str]:
            return (
                _entry(f, f.found.rule == rule, f.found.rule in in_full, look) for f in findings
            )

        muted = f'<p style="color:{look.names["muted"]}">{{}}</p>'
        parts = [*entries(of_rows)] or [muted.format(summary.no_findings(verdict))]
        if of_model:
            parts += [muted.format(f"{summary.ABOUT_THE_MODEL}:"), *entries(of_model)]
        parts += (muted.format(summary.as_html(each)) for each in foot)
        self.setHtml("".join(parts))
        self.verticalScrollBar().setValue(place)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        table = self.cursorForPosition(event.position().toPoint()).currentTable()
        if table and not self.textCursor().hasSelection():
            frames = self.document().rootFrame().childFrames()
            rule = self._rules[
                [each.firstPosition() for each in frames].index(table.firstPosition())
            ]
            self.chosen.emit(None if rule == self._rule else rule)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in _STEPS:
            super().keyPressEvent(event)
            return
        choices = [None, *dict.fromkeys(self._rules)]
        place = choices.index(self._rule if self._rule in choices else None) + _STEPS[event.key()]
        rule = choices[min(max(place, 0), len(choices) - 1)]
        self.chosen.emit(rule)
        self.scrollToAnchor(rule or "")


def _entry(finding: SetFinding, is_chosen: bool, in_full: bool, look: Look) -> str:
    found, names = finding.found, look.names
    rule = f'<span style="color:{names["muted"]}">{found.rule}</span>'
    lines = [
        f'<a name="{found.rule}"></a><b>{summary.as_html(summary.heading(finding))}</b>',
        summary.as_html(found.message),
        f"{summary.as_html(found.fix)} <nobr>{rule}</nobr>",
    ][: None if in_full else 1]
    return (
        f'<table cellspacing="0" width="100%" bgcolor="{names["tint" if is_chosen else "paper"]}" '
        f'style="margin-bottom:4px"><tr><td width="4" bgcolor="{names[_COLOURS[found.severity]]}">'
        f'</td><td style="padding:3px 6px 3px 9px">{"<br>".join(lines)}</td></tr></table>'
    )


class FindingsCard(Card):
    def __init__(self, workspace: Workspace, live: LiveAudit) -> None:
        self._workspace, self._live = workspace, live
        self.list = FindingList()
        ways = {
            "Those with no error…": partial(self._save_rows, "error"),
            "Those with no error and no warning…": partial(self._save_rows, "warning"),
        }
        self.keep = MenuButton("Save the rows that pass", ways, hint="Unchanged, to a new file.")
        super().__init__("Findings", self.list, form(workspace.theme, row(self.keep, None)))
        self.setMinimumWidth(280)
        offer_table(self.list, self._as_table, when=lambda: live.verdict.findings)
        offer_text(self.list)

    def _as_table(self) -> TextTable:
        counts = ((each.found, len(each.rows)) for each in self._live.verdict.findings)
        rows = [[f.severity, f.rule, str(count), f.message, f.fix] for f, count in counts]
        return TextTable(["Severity", "Rule", "Rows", "Finding", "Fix"], rows, numeric=[2])

    def show_findings(self, rule: str | None, *, with_assumptions: bool) -> None:
        live, findings = self._live, self._live.verdict.findings
        foot = [*summary.unread(live.audit.totals), *summary.duplicates(live.verdict)]
        if with_assumptions and live.audit.totals.count:
            foot.insert(0, summary.assumptions(live.verdict))
        self.list.show_findings(live.verdict, rule, foot, self._workspace.theme.look)
        hint = "click it again for all rows" if rule else "click one to see its rows"
        self.note.setText(hint if findings else "")
        self.keep.setEnabled(live.is_whole)

    def _save_rows(self, fail_on: Severity) -> None:
        workspace, live = self._workspace, self._live
        assert live.input
        if not live.is_current():
            return
        corpus, files, passing = live.input.corpus, live.audit.files, live.verdict.passing(fail_on)
        title = f"Save {passing.sum():,} of {len(passing):,} rows"
        filters = ""
        if splits := splits_among(name for each in files for _, name in each.splits):
            title += " in a new folder"
            filters = f"Folder with a file for each split: {first_few(list(splits), 4)} (*)"
        if not (chosen := saving.choose_path(self, title, str(name_for_copy(files)), filters)):
            return

        def failed(error: TokvizError) -> None:
            workspace.report(error)
            if live.is_whole:
                live.is_current()  # the files may have changed behind the dialog

        path = chosen[0]
        output = Output(path, partial(save_rows, path, corpus, files, passing))
        saving.Save(workspace, output, on_error=failed).start()
