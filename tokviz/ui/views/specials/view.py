"""Specials: what the model really receives, and the mistakes in it."""

from tokviz.engine.doctor.findings import Finding
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.views.shared.view import View, WhenVisible, hide_while_presenting
from tokviz.ui.views.specials.bodies import take_bodies
from tokviz.ui.views.specials.findings import FindingsCard
from tokviz.ui.views.specials.fix_dialog import FixDialog
from tokviz.ui.views.specials.inputs import InputCard
from tokviz.ui.views.specials.output import OutputCard
from tokviz.ui.views.specials.token_list import TokenList
from tokviz.ui.widgets.layout import scrolling, splitter

_NARROWEST_INPUTS, _ROOM_FOR_TWO = 590, 290  # pixels; the latter for the tokens of two inputs


class SpecialsView(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.input, self.output = InputCard(workspace), OutputCard(workspace)
        self.tokens, self.findings = TokenList(workspace), FindingsCard(workspace)
        inputs = scrolling(splitter({self.input: 44, self.output: 56}))
        inputs.setMinimumWidth(_NARROWEST_INPUTS)
        upper = splitter({inputs: 63, self.findings: 37}, across=True)
        self.fill_with(splitter({upper: 70, self.tokens: 30}))
        WhenVisible(self, self._make_room, workspace.options.specials.changed)
        self.setFocusProxy(self.findings.page)
        hide_while_presenting(self.theme, self.input, self.tokens)
        self.input.chat.entered.connect(self.output.select_message)
        self.findings.shown.connect(self._show)
        self.findings.tried.connect(lambda finding: FixDialog(self, workspace, finding).open())
        WhenVisible(self, workspace.diagnosis.run_slow_rules, workspace.diagnosis.examined)
        WhenVisible(self, self._place_findings, workspace.diagnosis.examined, self.theme.changed)

    def take_paste(self, *texts: str) -> bool:
        """Takes a request, a response or a chat, wherever in the view it is pasted."""
        return take_bodies(self.workspace, *texts)

    def step(self, by: int) -> bool:
        return self.output.step(by)

    def _make_room(self) -> None:
        chosen = self.workspace.options.specials.value
        self.output.setMinimumHeight(
            _ROOM_FOR_TWO if chosen.has_bodies and chosen.second_body else 0
        )

    def _place_findings(self) -> None:
        """Gives the tokens the room of the findings while presenting, unless one is an error."""
        has_errors = self.workspace.diagnosis.count("error") > 0
        self.findings.setHidden(self.theme.presenting and not has_errors)

    def _show(self, finding: Finding) -> None:
        if finding.tokens:
            self.output.select(finding.tokens)
        else:
            path = self.workspace.diagnosis.tokenizer.meta.path
            folder = f" The tokenizer's files are in {path.parent}." if path else ""
            self.workspace.notify(Notice(f"Look at {finding.where}.{folder}", "info"))
