"""The counts, the round trip, and the check against the reference libraries."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QStatusBar, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.document import losses
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.sources.cross_check import ReferenceResult, cross_check
from tokviz.engine.sources.transformers_check import is_from_model_folder
from tokviz.engine.tokenizer.labels import Phrase, label_of_text
from tokviz.report.examination import compare_with_transformers
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.transformers_answers import TransformersAnswers
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.tokens.table import Column, Table
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.dialogs import show_dialog
from tokviz.ui.widgets.layout import row
from tokviz.ui.widgets.plain import ShortLabel, label, literal, restyle, tip
from tokviz.ui.window.files.tokenizer_opening import opened_before

_CHECK_AFTER = 400  # milliseconds without a change
_MOST_CHECKED = 500_000  # characters; tokenizers needs a second and 150 MB for each million
_ASKING = "AutoTokenizer may build another pipeline than the file's. Its answer takes some seconds."


def _subject_of(workspace: Workspace) -> str:
    """Says whose tokens are on show: the "text", another "input" such as a chat, or many "rows"."""
    chosen, in_specials = workspace.options.specials.value, workspace.view == "specials"
    if workspace.view == "data" or (in_specials and chosen.kind == "batch"):
        return "rows"
    is_more = chosen.kind != "text" or chosen.pair or chosen.prompt_template
    return "input" if in_specials and is_more else "text"


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self._workspace = workspace
        self.count, self.sizes = label(role="strong"), ShortLabel()
        self.count.setObjectName("token-count")
        self.round_trip = button("", self._show_differences, "quiet")
        self.check = button("", self._explain_check, "quiet")
        self.verdict: ReferenceResult | None = None
        content = self._content = QWidget()
        layout = row(self.count, self.sizes, self.round_trip, None, self.check, spacing=20)
        layout.setContentsMargins(12, 1, 10, 1)
        content.setLayout(layout)
        self.addPermanentWidget(content, 1)
        self._slot = workspace.jobs.slot_for_short_jobs()
        self._check_soon = workspace.jobs.later(_CHECK_AFTER, self._start_check)
        self._transformers = TransformersAnswers(workspace)
        self._transformers.answered.connect(self._start_check)
        workspace.document_changed.connect(self._refresh)
        workspace.view_changed.connect(self._follow_subject)
        workspace.options.specials.changed.connect(self._follow_subject)
        self._subject = "text"
        self._progress: tuple[QWidget, ...] = ()
        self._follow_subject()
        self._refresh()

    def add_progress(self, *lines: QWidget) -> None:
        """Shows these in place of the figures, whenever one of them is not hidden."""
        self._progress = lines
        for line in lines:
            self.insertPermanentWidget(0, line, 1)
            line.setContentsMargins(12, 0, 10, 0)
            line.hide()
            line.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self._show_content()
        return False

    def _show_content(self) -> None:
        is_idle = all(line.isHidden() for line in self._progress)
        self._content.setVisible(is_idle and self._subject != "rows")

    def _follow_subject(self) -> None:
        """Hides the text's figures beside a chat or a data set, as they would pass for theirs."""
        before, self._subject = self._subject, _subject_of(self._workspace)
        self._show_content()
        if "input" in (before, self._subject):
            self._refresh()

    def _refresh(self) -> None:
        self._show_figures()
        self._slot.forget()
        self._show_verdict(None)
        if self._workspace.live.settled:
            self._check_soon.start()

    def _show_figures(self) -> None:
        of_text = self._subject != "input"
        self.count.setVisible(of_text)
        self.sizes.setVisible(of_text)
        document = self._workspace.document
        size = document.byte_length
        parts = [counted(len(document.text), "character")]
        if document.complete:
            parts.append(counted(size, "byte"))
        if size and len(document):
            parts.append(f"{size / len(document):.2f} bytes per token")
        self.count.setText(self._workspace.live.count_text)
        self.sizes.setText("     ".join(parts))
        exact = losses.decodes_exactly(document)
        self.round_trip.setText(
            "✓ decodes back exactly" if exact else "≠ decodes differently: show"
        )
        self.round_trip.setVisible(of_text and (document.complete or not exact))
        self.round_trip.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, exact)
        self.round_trip.setFocusPolicy(Qt.FocusPolicy.NoFocus if exact else Qt.FocusPolicy.TabFocus)
        restyle(self.round_trip, "tone", "" if exact else "caution")

    def _start_check(self) -> None:
        if not self._workspace.live.settled:
            return
        self._transformers.ask()
        tokenizer = self._workspace.document.tokenizer
        two_loaders = tokenizer.meta.loader == "file" and is_from_model_folder(tokenizer)
        if self._subject != "input":
            self._check_text(two_loaders)
        elif two_loaders:
            self._check_input()

    def _check_input(self) -> None:
        def fail(problem: TokvizError | str) -> None:
            self._show_verdict(ReferenceResult("transformers not checked", None, str(problem)))

        workspace, answer = self._workspace, self._transformers.current
        if answer is None:
            self._show_verdict(ReferenceResult("asking transformers…", None, _ASKING))
        elif answer.built is None:
            fail(answer.problem)
        elif (
            prompt := workspace.diagnosis.prompt()
        ) == Prompt() and workspace.options.specials.value.has_bodies:
            fail("This JSON holds no text for it to encode.")
        else:
            arguments = (workspace.document.tokenizer, answer.built, prompt)
            self._slot.run(Job(compare_with_transformers, arguments, self._show_verdict, fail))

    def _check_text(self, two_loaders: bool) -> None:
        document, answer = self._workspace.document, self._transformers.current
        whole = len(document.text) <= _MOST_CHECKED

        def show(verdict: ReferenceResult) -> None:
            if two_loaders and not answer:
                verdict = verdict.without_transformers("asking transformers…", _ASKING)
            elif two_loaders and answer and answer.problem:
                verdict = verdict.without_transformers("transformers not checked", answer.problem)
            self._show_verdict(verdict, "" if whole or not verdict.same else " on the first part")

        def fail(error: TokvizError) -> None:
            show(ReferenceResult("not checked", None, str(error)))

        text, ids = document.text[:_MOST_CHECKED], document.ids.tolist() if whole else None
        built = answer.built if answer and two_loaders else None
        arguments = (document.tokenizer, text, document.encoder.options, ids, built)
        self._slot.run(Job(cross_check, arguments, show, fail))

    def _show_verdict(self, verdict: ReferenceResult | None, ending: str = "") -> None:
        self.verdict = verdict
        sign, tone = {True: ("✓ ", "good"), False: ("✗ ", "error"), None: ("", "")}[
            verdict.same if verdict else None
        ]
        self.check.setText(literal(f"{sign}{verdict.message}{ending}") if verdict else "")
        self.check.setToolTip(tip(verdict.detail if verdict else ""))
        restyle(self.check, "tone", tone)

    def _explain_check(self) -> None:
        if self.verdict and self.verdict.by_transformers:
            self._compare_loaders()
        elif self.verdict and (at := self.verdict.position) is not None:
            self._go_to(range(at, at + 1))
        elif self.verdict:
            other = "transformers" if self._subject == "input" else "the format's own library"
            how = f"tokviz compares its ids with those of {other}."
            self._workspace.notify_all([], f"{how} {self.verdict.detail}")

    def check_again(self) -> None:
        self._transformers.forget()
        self._refresh()

    def _compare_loaders(self) -> None:
        """Opens transformers' tokenizer, and shows the two in Compare.

        Compare shows only the text, so other input is shown in place, with that tokenizer.
        """
        workspace, answer = self._workspace, self._transformers.current
        assert answer and answer.built
        opened, file = workspace.opened, workspace.opened.current
        built = opened.add(answer.built, instead_of=opened_before(opened, answer.built))
        if self._subject == "input":
            return
        opened.use(file)
        workspace.options.compare.change(first=file.handle, second=built.handle, only_pair=True)
        workspace.show_view("compare")

    def _go_to(self, tokens: range) -> None:
        self._workspace.show_view("inspect")
        self._workspace.select(tokens, self)

    def _show_differences(self) -> None:

        document = self._workspace.document
        found = losses.differences(document)

        def shown(text: str) -> Phrase:
            return [label_of_text(text)] if text else ["nothing"]

        def before(at: int) -> str:
            return str(label_of_text(document.text[max(found[at].start - 16, 0) : found[at].start]))

        columns = [
            Column("Character", lambda at: f"{found[at].start:,}", 90, numeric=True),
            Column("After", before, 150),
            Column("The text has", lambda at: shown(found[at].original), 0),
            Column("It decodes as", lambda at: shown(found[at].decoded), 0),
        ]
        table = Table(self._workspace.theme, "Differences", columns)
        table.set_count(len(found))
        starts = [difference.start for difference in found]
        table.rows_selected.connect(
            lambda rows: self._go_to(document.covering(starts[rows[0]], starts[rows[0]] + 1))
        )
        show_dialog(self, "The first places where the decoded text differs", table, (680, 420))
