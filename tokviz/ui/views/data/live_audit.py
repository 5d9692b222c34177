"""The audit of the open data set, which grows in the background and follows the tokenizer."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.run import Audit, AuditInput, Growth, audit_in_parts
from tokviz.engine.audit.trained_rows import AuditedRows
from tokviz.engine.audit.trl.settings import TrlSettings
from tokviz.engine.audit.trl.tokenizer_changes import as_trl_changes
from tokviz.engine.audit.verdict import Verdict
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.progress import Progress
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.corpus.records import require_same_files
from tokviz.engine.sources.transformers_check import trainers_rebuild
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.transformers_answers import TransformersAnswers
from tokviz.ui.state.workspace import Notice, Workspace
from tokviz.ui.widgets.progress import ProgressLine

_MOST_PACKED = 5000  # rows, so that the figures keep up with a drag


class LiveAudit(QObject):
    restarted = Signal()  # the rows' numbers may now mean other rows
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace, self._options = workspace, workspace.options.data
        self._slot = workspace.jobs.slot_for_long_jobs()
        self.progress = ProgressLine(self._cancel)
        self._corpus: Corpus | None = None
        self._reading = RowSettings()  # the columns and the type of ids
        self.trl: TrlSettings | None = None
        self._answers = workspace.findChild(TransformersAnswers) or TransformersAnswers(workspace)
        self._answers.answered.connect(self._take_answer)
        self._asked: tuple[object, ...] | None = None  # all that the present audit follows from
        self.input: AuditInput | None = None
        self.audit = Audit()
        self.verdict = Verdict(self.audit, None)
        self.problem = ""  # why it is not going to be whole

    @property
    def is_whole(self) -> bool:
        return self.audit.is_whole and not (self.problem or self._awaits_transformers)

    @property
    def by_transformers(self) -> bool:
        return self._options.value.by_transformers

    @property
    def rows(self) -> AuditedRows:
        assert self.input
        return AuditedRows.of(self.input, self.audit)

    def open(self, corpus: Corpus, reading: RowSettings) -> None:
        """Audits these files, even if they are the same as before, as they may have changed."""
        self._corpus, self._reading = corpus, reading
        self.reopen()

    def reopen(self) -> None:
        self._asked = None
        self.follow()

    def choose_trainer(self, trl: TrlSettings | None, by_transformers: bool) -> None:
        self.trl, limit = trl, trl.max_length if trl else self._options.value.max_length
        self._options.change(max_length=limit, by_transformers=by_transformers)
        self.follow()

    def follow(self) -> None:
        """Starts a new audit if the tokenizer or a setting has changed.

        Another maximum length needs none.
        """
        if self._corpus:
            if self._awaits_transformers:
                self._answers.ask()
            train_on = "assistant" if self.trl else self._options.value.train_on
            settings = replace(self._reading, train_on=train_on, trl=self.trl)
            tokenizer = self._trainers_tokenizer()
            if (asked := (tokenizer, self._corpus, settings)) != self._asked:
                self._asked = asked
                self._start(AuditInput(tokenizer, self._corpus, settings))
        self._judge()

    @property
    def _awaits_transformers(self) -> bool:
        is_wanted = self.by_transformers and trainers_rebuild(self._workspace.tokenizer)
        return is_wanted and self._answers.current is None

    def _trainers_tokenizer(self) -> Tokenizer:
        """Gives what transformers builds. Until it has answered, the file's ids stand in."""
        tokenizer, answer = self._workspace.tokenizer, self._answers.current
        if self.by_transformers and trainers_rebuild(tokenizer) and answer and answer.built:
            return answer.built
        return tokenizer

    def _take_answer(self) -> None:
        """Follows it at once, unless the audit is of another tokenizer and so is not on show."""
        if self._asked and self._asked[0] is self._workspace.tokenizer and not self.problem:
            self.follow()

    def _start(self, wanted: AuditInput) -> None:
        self.input, self.audit, self.problem = wanted, Audit(), ""
        self.restarted.emit()
        try:
            if self.trl:
                changed = as_trl_changes(wanted.tokenizer, self.trl, download=False)
                self.input = replace(wanted, tokenizer=changed)
        except TokvizError as error:
            self._slot.cancel()
            self._fail(error)
            return
        self.progress.show_progress(Progress("Reading"))
        self._slot.run(Job(audit_in_parts, (self.input,), self._finish, self._fail, self._grow))

    def _grow(self, growth: Progress) -> None:
        assert isinstance(growth, Growth)
        self.progress.show_progress(growth)
        self._add(growth.audit)

    def _finish(self, last: Audit) -> None:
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
        self.verdict = Verdict(self.audit, self._options.value.max_length or None, (), _MOST_PACKED)
        self.changed.emit()

    def is_current(self) -> bool:
        """Tells whether the files are still as they were audited. If not, it offers a new audit."""
        assert self.input
        try:
            require_same_files(self.input.corpus, self.audit.files)
        except TokvizError as error:
            again = ("Audit again", self._audit_again)
            self._workspace.notify(Notice(f"No rows were saved. {error}", "error", again))
            self._stop("The data has changed since this audit.")
            return False
        return True

    def _audit_again(self) -> None:
        self._workspace.notify(None)
        self.reopen()
        self._workspace.show_view("data")
