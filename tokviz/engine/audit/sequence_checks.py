"""Judges one sequence of a row, whether it came as ids or was encoded from a prompt."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np

from tokviz.engine.audit.conversion import Converted
from tokviz.engine.audit.ids import labels, origin, turns
from tokviz.engine.audit.ids.documents import documents_of
from tokviz.engine.audit.ids.given import GivenIds, end_ids
from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.sequences import CheckedSequence
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.doctor.diagnosis import CheckedInput
from tokviz.engine.doctor.findings import Finding, finding
from tokviz.engine.doctor.rules import text_rules
from tokviz.engine.model_input.batch import IGNORED
from tokviz.engine.model_input.model_input import ModelInput, overlapping
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.tokenizer.settings import Side
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_FIXES_FOR_TRL = {
    "double-bos": "Take it out of the text, since trl has the tokenizer add it.",
    "double-eos": "End the text with the token itself, or trl appends another.",
}


@dataclass(frozen=True)
class SequenceChecker:
    tokenizer: Tokenizer
    settings: RowSettings
    side: Side

    def _first_learned(self, trained: BoolArray, body: IntArray) -> int | None:
        """Finds the trained token that a cut spares the longest."""
        learned = body[trained[body]]
        return int(learned[-1 if self.side == "left" else 0]) if len(learned) else None

    def of_ids(self, given: GivenIds) -> CheckedSequence:
        tokenizer, ids, trained = self.tokenizer, given.ids, given.trained
        body = given.unpadded(tokenizer)
        answers = {body: turns.answers_in(tokenizer, given, body)}  # for each document
        starts, findings = documents_of(tokenizer, given, bool(answers[body]))
        if starts and not findings:
            documents = starmap(range, pairwise([body.start, *starts, body.stop]))
            answers = {each: turns.answers_in(tokenizer, given, each) for each in documents}
        findings += labels.double_bos(tokenizer, given)
        # trl makes a mask of its own.
        hidden = None if self.settings.trl else labels.hidden_text(tokenizer, given)
        if wrong := hidden or next(labels.wrong_labels(tokenizer, given), None):
            findings.append(wrong)
        else:
            findings += self._of_sound_labels(given, answers)
        given_labels = np.full(len(ids), IGNORED)
        given_labels[: len(given.labels)] = given.labels[: len(ids)]
        ends = np.flatnonzero(trained & np.isin(ids, end_ids(tokenizer)))
        return CheckedSequence(
            findings,
            ids=ids,
            trained=trained,
            side=self.side,
            first_learned=self._first_learned(trained, np.arange(len(ids))),
            last_end=int(ends[-1]) if len(ends) else None,
            given_labels=given_labels,
            padding=len(ids) - len(body),
            starts=tuple(starts),
        )

    def _of_sound_labels(
        self, given: GivenIds, answers: dict[range, list[turns.Answer]]
    ) -> Iterator[Finding]:
        """Yields what is wrong with labels that are each their own id, and are on no padding."""
        tokenizer, prepared, trained = self.tokenizer, self.settings.prepared, given.trained
        for body, own in answers.items():
            yield from turns.labels_off_the_turns(tokenizer, given, body, own)
        if prepared and prepared.is_chopped:  # so a row may begin and end anywhere
            return
        if not trained.any():
            message = f"No label is other than {IGNORED}, so the row teaches the model nothing."
            fix = "Check how the labels are made, or leave the row out."
            yield finding("nothing-trained", message, fix, "the labels")
        fix = "Append the end token only where the template has not written it."
        yield from labels.double_eos(tokenizer, given.ids, trained, fix)
        for body, own in answers.items():
            yield from turns.unended_turn(tokenizer, given, body, own)
        if not prepared:
            yield from origin.without_markers(tokenizer, given)
        is_full = prepared and prepared.cut_at == len(given.ids)
        is_ended = np.isin(given.ids[-2:], end_ids(tokenizer)).any()
        if is_full and not is_ended:
            message = f"It fills the trainer's {len(given.ids):,} tokens, and has no end token."
            fix = "Raise `max_length`, or split the row."
            rule = "row-truncated" if any(answers.values()) else "truncation-drops-eos"
            yield finding(rule, message, fix, "max_length")

    def of_prompt(
        self, row: Converted, prompt: Prompt, checked: CheckedInput, start: int | None
    ) -> CheckedSequence:
        """With a `start`, nothing before that position is trained on."""
        model_input, findings, problem = checked
        if model_input is None:
            rule = "template-error" if prompt.chat else "bad-row"
            return CheckedSequence(findings or [finding(rule, str(problem), "", "the row")], prompt)
        ids, body, trained = model_input.ids, model_input.body, model_input.trained
        by_trl = bool(self.settings.trl and row.reading.learned)
        for_training = text_rules.is_for_training(prompt, model_input)
        if not row.reading.learned:
            trained = np.zeros_like(trained)
        elif by_trl or start is not None:
            trained, for_training = _trained_from(start or 0, prompt, model_input), True
            findings = [each for each in findings if each.rule != "nothing-trained"]
        if by_trl:
            findings = self._for_trl(findings, prompt, model_input, trained)
            body = np.arange(len(ids))  # it slices the ids, whatever they are
        learns = bool(len(body) and np.count_nonzero(trained))
        if not len(body) or (for_training and not learns):
            findings = _with_nothing_trained(findings)
        if not learns:  # whatever else the cut does is no news
            return CheckedSequence(findings, prompt, ids, trained, self.side)
        ends = [each.position for each in text_rules.end_markers(self.tokenizer, model_input)]
        return CheckedSequence(
            findings,
            prompt,
            ids,
            trained,
            self.side,
            opening=int(body[0]),
            closing=len(ids) - 1 - int(body[-1]),
            first_learned=self._first_learned(trained, body) if for_training else None,
            last_end=max((at for at in ends if trained[at] or not by_trl), default=None),
        )

    def _for_trl(
        self, findings: list[Finding], prompt: Prompt, model_input: ModelInput, trained: BoolArray
    ) -> list[Finding]:
        own = [replace(each, fix=_FIXES_FOR_TRL.get(each.rule, each.fix)) for each in findings]
        if not prompt.chat:
            fix = _FIXES_FOR_TRL["double-eos"]
            return [*own, *labels.double_eos(self.tokenizer, model_input.ids, trained, fix)]
        if all(each["role"] in ("system", "user") for each in prompt.chat.messages):
            if prompt.train_on == "all":
                message = "The chat has no answer, so the model learns only to write questions."
                own.append(finding("nothing-trained", message, "Leave the row out.", "the chat"))
            else:
                message = "With `assistant_only_loss`, every row needs an answer."
                own.append(finding("trainer-fails", message, "Leave the row out.", "the chat"))
        return own


def _trained_from(start: int, prompt: Prompt, model_input: ModelInput) -> BoolArray:
    """Marks all from `start` on, or of a chat's answers that, whatever weights they have."""
    trained = np.arange(len(model_input)) >= start
    if prompt.train_on == "assistant" and (rendered := model_input.rendered):
        spans = rendered.generated
        if spans is None:
            spans = [(turn.start, turn.end) for turn in rendered.turns]
        trained &= overlapping(model_input.offsets, spans)
    return trained


def _with_nothing_trained(findings: list[Finding]) -> list[Finding]:
    if any(each.rule == "nothing-trained" for each in findings):
        return findings
    message = "It has no token to train on, so it teaches the model nothing."
    return [*findings, finding("nothing-trained", message, "Leave the row out.", "the text")]
