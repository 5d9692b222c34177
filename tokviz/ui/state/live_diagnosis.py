"""Keeps the doctor's findings in step with the input, whichever view is showing."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from PySide6.QtCore import QObject, Signal

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.diagnosis import by_severity, slow_findings
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.serving.served import prompt_in, that_bear_on_serving
from tokviz.engine.sources.transformers_check import trainers_rebuild
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report.examination import Examination, examine, examine_bodies
from tokviz.ui.jobs.jobs import Job, Jobs
from tokviz.ui.state.live_document import LiveDocument
from tokviz.ui.state.live_options import LiveOptions
from tokviz.workspace.options import SpecialsOptions

MOST_EXAMINED = 50_000  # characters of the text
_AFTER_TYPING = 120  # milliseconds


class LiveDiagnosis(QObject):
    examined = Signal()
    outdated = Signal()  # another tokenizer is in use, and has not been examined yet

    def __init__(
        self, jobs: Jobs, live: LiveDocument, options: LiveOptions[SpecialsOptions]
    ) -> None:
        super().__init__(jobs)
        self._live, self._options = live, options
        self.examination = Examination()
        self.tokenizer = live.draft.tokenizer  # the one that the examination is of
        self._slow: WeakKeyDictionary[Tokenizer, list[Finding]] = WeakKeyDictionary()
        self._of_loaders: WeakKeyDictionary[Tokenizer, list[Finding]] = WeakKeyDictionary()
        self._built: WeakKeyDictionary[Tokenizer, Tokenizer] = WeakKeyDictionary()
        self._slot, self._slow_slot = jobs.slot_for_short_jobs(), jobs.slot_for_long_jobs()
        soon = jobs.later(_AFTER_TYPING, self._examine)
        live.changed.connect(soon.start)
        live.changed.connect(lambda: self.outdated.emit() if self.pending else None)
        options.changed.connect(soon.start)
        soon.start()

    @property
    def findings(self) -> list[Finding]:
        later = (*self._of_loaders.get(self.tokenizer, []), *self._slow.get(self.tokenizer, []))
        later = tuple(that_bear_on_serving(later)) if self.examination.is_served else later
        return by_severity([*self.examination.findings, *later])

    def show_loader_findings(
        self, tokenizer: Tokenizer, findings: list[Finding], built: Tokenizer | None
    ) -> None:
        """Takes what transformers builds of this tokenizer, which is what a server would use."""
        self._of_loaders = WeakKeyDictionary({tokenizer: findings})
        self._built.clear()
        if built and trainers_rebuild(tokenizer):
            self._built[tokenizer] = built
        if self._options.value.has_bodies:
            self._examine()
        self.examined.emit()

    @property
    def pending(self) -> str:
        """What to say while the results are those of another tokenizer, or else nothing."""
        current = self._live.draft.tokenizer
        return "" if current is self.tokenizer else f"examining {current.meta.name}…"

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity for finding in self.findings)

    def prompt(self) -> Prompt:
        chosen, document = self._options.value, self._live.draft
        prompt = Prompt(max_length=chosen.max_length, options=document.encoder.options)
        if chosen.kind == "batch":
            return prompt
        if chosen.kind == "chat" and chosen.body:
            return prompt_in(document.tokenizer, chosen.body)
        if chosen.kind == "chat":
            options = replace(prompt.options, add_special_tokens=chosen.add_special_tokens_to_chat)
            return replace(prompt, chat=chosen.chat, options=options, train_on=chosen.train_on)
        prompt = replace(
            prompt, text=document.text[:MOST_EXAMINED], prompt_template=chosen.prompt_template
        )
        if chosen.kind == "completion":
            return replace(prompt, completion=chosen.completion)
        return replace(prompt, pair=chosen.pair or None)

    def _examine(self) -> None:
        tokenizer, chosen = self._live.draft.tokenizer, self._options.value
        batch = chosen.batch if chosen.kind == "batch" else None

        def show(examination: Examination) -> None:
            self.tokenizer, self.examination = tokenizer, examination
            self.examined.emit()

        def fail(error: TokvizError) -> None:
            show(Examination(problem=error))

        if chosen.has_bodies:
            bodies = (
                self._built.get(tokenizer, tokenizer),
                chosen.body or self.prompt(),
                chosen.second_body,
            )
            if not self._slot.has_run(examine_bodies, bodies):
                self._slot.run(Job(examine_bodies, bodies, show, fail))
            return
        arguments = (tokenizer, self.prompt(), batch, chosen.all_policies)
        if not self._slot.has_run(examine, arguments):
            self._slot.run(Job(examine, arguments, show, fail))

    def run_slow_rules(self) -> None:
        """Starts the slow rules. They give only notes, so they wait until someone looks."""
        tokenizer = self.tokenizer

        def keep(findings: list[Finding]) -> None:
            self._slow[tokenizer] = findings
            self.examined.emit()

        if tokenizer not in self._slow:
            self._slow = WeakKeyDictionary({tokenizer: []})
            self._slow_slot.run(Job(slow_findings, (tokenizer,), keep, lambda _: None))
