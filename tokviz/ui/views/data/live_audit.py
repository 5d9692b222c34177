"""The audit of the open data set, which grows in the background and follows the tokenizer."""

from PySide6.QtCore import QObject, Signal

from tokviz.engine.audit.rows import RowSettings
from tokviz.engine.audit.run import Audit, AuditInput, Growth, audit_in_parts
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.records import require_same_files
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets.progress import ProgressLine


class LiveAudit(QObject):
    restarted = Signal()  # the rows' numbers may now mean other rows
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._options = workspace, workspace.options.data
        self._slot = workspace.jobs.slot_for_long_jobs()
        self.progress = ProgressLine(self._cancel)
        self._corpus: Corpus | None = None
        self._columns: dict[str, str] = {}
        self.input: AuditInput | None = None
        self.audit = Audit()
        self.verdict = Verdict(self.audit, None)
        self.is_whole = False
        self.problem = ""  # why it is not going to be whole

    def open(self, corpus: Corpus, columns: dict[str, str]) -> None:
        """Audits these files, even if they are the same as before, as they may have changed."""
        self._corpus, self._columns, self.input = corpus, columns, None
        self.follow()

    def reopen(self) -> None:
        self.input = None
        self.follow()

    def follow(self) -> None:
        """Starts a new audit if the tokenizer or a setting has changed.

        Another maximum length needs none.
        """
        if self._corpus:
            settings = RowSettings(self._options.value.train_on, self._columns)
            wanted = AuditInput(self._workspace.tokenizer, self._corpus, settings)
            if wanted != self.input:
                self._start(wanted)
        self._judge()

    def _start(self, wanted: AuditInput) -> None:
        self.input, self.audit, self.is_whole, self.problem = wanted, Audit(), False, ""
        self.progress.show_progress(Progress("Reading"))
        self._slot.run(Job(audit_in_parts, (wanted,), self._finish, self._fail, self._grow))
        self.restarted.emit()

    def _grow(self, growth: Progress) -> None:
        assert isinstance(growth, Growth)
        self.progress.show_progress(growth)
        self._add(growth.audit)

    def _finish(self, last: Audit) -> None:
        self.is_whole = True
        self.progress.hide()
        self._add(last)
        if self.audit.notes:
            self._workspace.notify_all(self.audit.notes)

    def _add(self, part: Audit) -> None:
        self.audit.add(part)
        self._workspace.jobs.inputs.update(each.source.path.absolute() for each in part.files)
        self._judge()

    def _fail(self, error: TokvizError) -> None:
        self._workspace.report(error)
        self._stop(str(error))

    def _cancel(self) -> None:
        self._slot.cancel()
        self._stop("Cancelled. The rest of the rows were not checked.")

    def _stop(self, problem: str) -> None:
        self.problem = problem
        self.progress.hide()
        self._judge()

    def _judge(self) -> None:
        self.verdict = Verdict(self.audit, self._options.value.max_length or None)
        self.changed.emit()

    def is_current(self) -> bool:
        """Tells whether the files are still as they were audited. If not, it offers a new audit."""
        assert self.input
        try:
            require_same_files(self.input.corpus, self.audit.files)
        except TokvizError as error:
            again = ("Audit again", self._audit_again)
            self._workspace.notify(Notice(f"No rows were saved. {error}", "error", again))
            self.is_whole = False
            self._stop("The data has changed since this audit.")
            return False
        return True

    def _audit_again(self) -> None:
        self._workspace.notify(None)
        self.reopen()
        self._workspace.show_view("data")
