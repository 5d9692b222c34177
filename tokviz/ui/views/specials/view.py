"""Specials: what the model really receives, and the mistakes in it."""

from PySide6.QtWidgets import QWidget

from tokviz.engine.doctor.findings import Finding
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared.view import View, WhenVisible
from tokviz.ui.views.specials.findings import FindingsCard
from tokviz.ui.views.specials.fix_dialog import FixDialog
from tokviz.ui.views.specials.inputs import InputCard
from tokviz.ui.views.specials.output import OutputCard
from tokviz.ui.views.specials.token_list import TokenList
from tokviz.ui.widgets.layout import splitter


class SpecialsView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.input, self.output = InputCard(workspace), OutputCard(workspace)
        self.tokens, self.findings = TokenList(workspace), FindingsCard(workspace)
        shares: dict[QWidget, int] = {self.input: 34, self.output: 39, self.tokens: 27}
        self.fill_with(splitter({splitter(shares): 68, self.findings: 32}, across=True))
        self.setFocusProxy(self.findings.page)
        self.findings.shown.connect(self._show)
        self.findings.tried.connect(lambda finding: FixDialog(self, workspace, finding).open())
        WhenVisible(self, workspace.diagnosis.run_slow_rules, workspace.diagnosis.examined)

    def _show(self, finding: Finding) -> None:
        if finding.tokens:
            self.output.select(finding.tokens)
        else:
            path = self.workspace.diagnosis.tokenizer.meta.path
            folder = f" The tokenizer's files are in {path.parent}." if path else ""
            self.workspace.notify(Notice(f"Look at {finding.where}.{folder}", "info"))
