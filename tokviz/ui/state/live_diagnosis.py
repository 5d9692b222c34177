"""Keeps the doctor's findings in step with the input, whichever view is showing.

The doctor is imported at the first examination, which comes after the first paint.
"""

from dataclasses import replace
from functools import cached_property

from PySide6.QtCore import QObject, Signal

from tokviz.engine.doctor.diagnosis import slow_findings
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.errors import TokvizError
from tokviz.engine.prompts.inputs import Inputs
from tokviz.engine.prompts.prompt import Prompt
from tokviz.engine.tokenizer import Tokenizer
from tokviz.present.examination import Examination, examine
from tokviz.ui.state.jobs import Job, Jobs
from tokviz.ui.state.live_document import LiveDocument

MOST_EXAMINED = 50_000  # characters of the text
_AFTER_TYPING = 120  # milliseconds


class LiveDiagnosis(QObject):
    inputs_changed = Signal()
    examined = Signal()

    def __init__(self, jobs: Jobs, live: LiveDocument) -> None:
        super().__init__(jobs)
        self._live = live
        self.tokenizer = live.draft.tokenizer  # the one that the examination is of
        self._slow: dict[Tokenizer, list[Finding]] = {}
        self._worker, self._slow_worker = jobs.worker(stays=True), jobs.worker()
        self._asked: object = None
        self._soon = jobs.later(_AFTER_TYPING, self._examine)
        live.changed.connect(self._soon.start)
        self._soon.start()

    @cached_property
    def inputs(self) -> Inputs:

        return Inputs()

    @cached_property
    def examination(self) -> Examination:

        return Examination()

    @property
    def findings(self) -> list[Finding]:
        return self.examination.findings + self._slow.get(self.tokenizer, [])

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def change(self, **changes: object) -> None:
        self.inputs = replace(self.inputs, **changes)  # type: ignore[arg-type]
        self.inputs_changed.emit()
        self._soon.start()

    def prompt(self) -> Prompt:

        inputs, encoder = self.inputs, self._live.draft.encoder
        prompt = Prompt(
            max_length=inputs.max_length,
            add_special_tokens=encoder.add_special_tokens,
            specials=encoder.specials,
        )
        if inputs.kind == "chat":
            return replace(prompt, chat=inputs.chat)
        prompt = replace(
            prompt,
            text=self._live.draft.text[:MOST_EXAMINED],
            prompt_template=inputs.prompt_template,
        )
        if inputs.kind == "completion":
            return replace(prompt, completion=inputs.completion)
        return replace(prompt, pair=inputs.pair or None)

    def _examine(self) -> None:

        tokenizer, prompt, rows = self._live.draft.tokenizer, self.prompt(), self.inputs.rows
        options = replace(
            rows.options, add_special_tokens=prompt.add_special_tokens, specials=prompt.specials
        )
        given = replace(rows, options=options) if self.inputs.kind == "batch" else prompt

        def show(examination: Examination) -> None:
            self.tokenizer, self.examination = tokenizer, examination
            self.examined.emit()

        def fail(error: TokvizError) -> None:
            show(Examination(problem=error))

        if self._asked != (asked := (tokenizer, given, self.inputs.all_policies)):
            self._asked = asked
            self._worker.run(Job(examine, asked[1:], show, fail, held=(tokenizer,)))

    def run_slow_rules(self) -> None:
        """They give only notes, so they wait until someone looks."""

        tokenizer = self.tokenizer

        def keep(findings: list[Finding]) -> None:
            self._slow[tokenizer] = findings
            self.examined.emit()

        if tokenizer not in self._slow:
            self._slow = {tokenizer: []}
            self._slow_worker.run(Job(slow_findings, (tokenizer,), keep, lambda _: None))
