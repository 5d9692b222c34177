"""Asks transformers about the current tokenizer's folder, once and in the background."""

from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.rules.loader_rules import compare_loaders
from tokviz.engine.sources.transformers_check import Rebuilt, is_from_model_folder
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state import settings
from tokviz.ui.state.workspace import Workspace


class Answer(NamedTuple):
    built: Tokenizer | None
    problem: str  # why there is none
    findings: list[Finding]


class TransformersAnswers(QObject):
    answered = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._slot = workspace.jobs.slot_for_long_jobs()  # whose process ends with the job
        self._answers: dict[tuple[Tokenizer, str | None], Answer] = {}
        workspace.tokenizers_changed.connect(self._follow_tokenizers)

    @property
    def _question(self) -> tuple[Tokenizer, str | None]:
        tokenizer = self._workspace.tokenizer
        return tokenizer, tokenizer.meta.python or settings.python()

    @property
    def current(self) -> Answer | None:
        return self._answers.get(self._question)

    def ask(self) -> None:
        """Asks in the background, unless there is nothing to ask or it has been asked already."""
        question = tokenizer, _ = self._question

        def keep(result: tuple[Rebuilt, list[Finding]]) -> None:
            rebuilt, findings = result
            built = rebuilt.applied_to(tokenizer)
            self._answers[question] = Answer(built, rebuilt.problem, findings)
            self._share_findings()
            self.answered.emit()

        def fail(error: TokvizError) -> None:
            keep((Rebuilt(problem=str(error)), []))

        under_way = self._slot.busy and self._slot.has_run(compare_loaders, question)
        if is_from_model_folder(tokenizer) and not self.current and not under_way:
            self._slot.run(Job(compare_loaders, question, keep, fail))

    def forget(self) -> None:
        """Drops all answers, for when the user has chosen or mended an interpreter."""
        self._slot.forget()
        self._answers.clear()

    def _share_findings(self) -> None:
        if answer := self.current:
            self._workspace.diagnosis.show_loader_findings(
                self._question[0], answer.findings, answer.built
            )

    def _follow_tokenizers(self) -> None:
        still_open = self._workspace.tokenizers
        self._answers = {key: each for key, each in self._answers.items() if key[0] in still_open}
        self._share_findings()
