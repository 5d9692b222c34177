"""Checks rows with the doctor's rules for inputs. Nothing here depends on a maximum length."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from tokviz.engine.audit import given_ids
from tokviz.engine.audit.conversion import Converted, convert
from tokviz.engine.audit.forms import ChosenColumns, require_known_parts
from tokviz.engine.audit.given_ids import GivenIds
from tokviz.engine.audit.untrained_ids import untrained_in
from tokviz.engine.chat.chat import Chat
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.corpus.records import Record
from tokviz.engine.doctor.diagnosis import CheckedInput, check_inputs
from tokviz.engine.doctor.findings import Finding, finding
from tokviz.engine.doctor.rules import text_rules
from tokviz.engine.model_input.prompt import Prompt, TrainOn
from tokviz.engine.tokenizer.tokenizer import Tokenizer

LONGEST_AUDITED = 4_000_000  # characters in the columns of one row that become tokens
_BEGINNING = 60  # characters
_as_json = json.JSONEncoder(ensure_ascii=False, default=repr).encode


@dataclass(frozen=True)
class RowSettings:
    train_on: TrainOn = "assistant"
    columns: ChosenColumns = field(default_factory=dict)

    def __post_init__(self) -> None:
        Prompt(train_on=self.train_on)  # which refuses a wrong one
        require_known_parts(self.columns)

    @property
    def named_columns(self) -> list[str]:
        return [name for name in self.columns.values() if name]


@dataclass(frozen=True, eq=False)
class CheckedSequence:
    """One run of tokens that the model is trained on. A row has one, or two if it is a pair."""

    findings: list[Finding]
    prompt: Prompt | None = None  # None for given ids
    ids: IntArray | None = None  # None if it cannot be encoded
    trained: BoolArray = field(default_factory=lambda: np.zeros(0, bool))
    # The post-processor's tokens at the start and at the end, which truncation leaves in place.
    opening: int = 0
    closing: int = 0
    learns_from: int = 0  # the least maximum length that leaves something to learn
    ends_within: int = 0  # the least that keeps every end token

    @property
    def length(self) -> int:
        return -1 if self.ids is None else len(self.ids)

    def flagged(self, rule: str | None) -> list[int]:
        """Returns the positions that this rule's findings point to."""
        return [at for each in self.findings if each.rule == rule for at in each.tokens]

    def focus(self, rule: str | None, max_length: int | None) -> int:
        """Returns the position to show first: that of the rule's finding, or else of the cut."""
        if any(each.rule == rule for each in self.findings):
            return min(self.flagged(rule), default=0)
        return cut.start if (cut := self.cut_at(max_length)) else 0

    def cut_at(self, max_length: int | None) -> range:
        """Returns the positions that truncation removes."""
        stop = max(self.length - self.closing, 0)
        if max_length is None or self.length <= max_length:
            return range(stop, stop)
        return range(max(max_length - self.closing, self.opening), stop)


@dataclass(frozen=True, eq=False)
class CheckedRow:
    record: Record
    converted: Converted | None
    sequences: list[CheckedSequence]
    has_surrogates: bool = False

    @property
    def measured(self) -> CheckedSequence:
        """The longer of a pair, unless the other cannot be encoded."""
        by_length = attrgetter("length")
        shortest = min(self.sequences, key=by_length)
        return shortest if shortest.ids is None else max(self.sequences, key=by_length)

    def showing(self, rule: str | None) -> CheckedSequence:
        """Returns the sequence in which this rule is best seen."""
        having = (s for s in self.sequences if any(each.rule == rule for each in s.findings))
        return next(having, self.measured)

    def excerpt(self, length: int) -> str:
        """Returns the start of the row's JSON."""
        text = "" if self.record.fields is None else _as_json(self.record.fields)
        start = replace_surrogates(text[:length])[0]
        return f"{start}…" if len(text) > length else start

    def beginning(self, tokenizer: Tokenizer) -> str:
        """Returns a few words on one line, by which people know the row."""
        prompt, ids = self.sequences[0].prompt, self.sequences[0].ids
        if prompt:
            text = _first_question(prompt.chat) if prompt.chat else prompt.text
        elif ids is not None:
            text = tokenizer.decode(ids[:_BEGINNING].tolist())
        else:
            text = f"({self.record.problem})"
        return " ".join(text[: 2 * _BEGINNING].split())[:_BEGINNING]


def _first_question(chat: Chat) -> str:
    message = next((m for m in chat.messages if m["role"] == "user"), chat.messages[0])
    content = message.get("content")
    if isinstance(content, list):
        content = " ".join(str(each.get("text") or "") for each in content if type(each) is dict)
    return replace_surrogates(str(content or ""))[0]


def check_rows(
    tokenizer: Tokenizer, records: Sequence[Record], settings: RowSettings
) -> list[CheckedRow]:
    """Checks the rows together, which is quickest for batches of a few hundred."""
    try:
        return _check_together(tokenizer, records, settings)
    except MemoryError:
        raise
    except Exception as error:  # a row can hold any JSON, and one row must not end the run
        if len(records) > 1:
            return [check_rows(tokenizer, [each], settings)[0] for each in records]
        return [_bad_row(records[0], f"cannot be checked ({type(error).__name__}: {error})")]


def _check_together(
    tokenizer: Tokenizer, records: Sequence[Record], settings: RowSettings
) -> list[CheckedRow]:
    rows = [_converted(tokenizer, record, settings) for record in records]
    inputs = [row.converted.inputs if row.converted else [] for row in rows]
    prompts = [prompt for each in inputs if isinstance(each, list) for prompt in each]
    checked = iter(check_inputs(tokenizer, prompts))
    for row, each in zip(rows, inputs, strict=True):
        if isinstance(each, GivenIds):
            row.sequences.append(_of_ids(tokenizer, each))
        else:
            row.sequences.extend(_of_prompt(tokenizer, prompt, next(checked)) for prompt in each)
        for sequence in row.sequences:
            sequence.findings.extend(untrained_in(tokenizer, sequence.ids))
    return rows


def _converted(tokenizer: Tokenizer, record: Record, settings: RowSettings) -> CheckedRow:
    if record.fields is None:
        return _bad_row(record, record.problem or "")
    try:
        converted = convert(record.fields, settings.columns, settings.train_on)
        used = _as_json([record.fields[name] for name in converted.columns.values()])
        if len(used) > LONGEST_AUDITED:
            problem = f"is over the audit's limit of {LONGEST_AUDITED:,} characters"
            return _bad_row(record, problem, "Split the row, or leave it out.")
        if isinstance(converted.inputs, GivenIds):
            given_ids.require_known_ids(tokenizer, converted.inputs)
    except Damaged as error:
        return _bad_row(record, str(error), "Mend the row, leave it out, or choose the columns.")
    return CheckedRow(record, converted, [], bool(replace_surrogates(used)[1]))


def _bad_row(
    record: Record, problem: str, fix: str = "Mend the row, or leave it out."
) -> CheckedRow:
    found = finding("bad-row", f"{record.place} {problem.rstrip('.')}.", fix, record.place)
    return CheckedRow(record._replace(problem=problem), None, [CheckedSequence([found])])


def _of_ids(tokenizer: Tokenizer, given: GivenIds) -> CheckedSequence:
    trained = given.trained
    ends = np.flatnonzero(trained & np.isin(given.ids, given_ids.end_ids(tokenizer)))
    return CheckedSequence(
        given_ids.findings_of(tokenizer, given),
        ids=given.ids,
        trained=trained,
        learns_from=int(trained.argmax()) + 1 if trained.any() else 0,
        ends_within=int(ends[-1]) + 1 if len(ends) else 0,
    )


def _of_prompt(tokenizer: Tokenizer, prompt: Prompt, checked: CheckedInput) -> CheckedSequence:
    model_input, findings, problem = checked
    if model_input is None:
        rule = "template-error" if prompt.chat else "bad-row"
        return CheckedSequence(findings or [finding(rule, str(problem), "", "the row")], prompt)
    body, trained, size = model_input.body, model_input.trained, len(model_input)
    if not len(body):
        return CheckedSequence(_with_empty_text(findings), prompt, model_input.ids, trained, size)
    opening, closing = int(body[0]), size - 1 - int(body[-1])
    first = int(trained.argmax())
    for_training = text_rules.is_for_training(prompt, model_input)
    learns = for_training and trained[first] and first >= opening
    never_learns = for_training and not trained[first]  # whatever else the cut does is no news
    ends = [] if never_learns else text_rules.end_markers(tokenizer, model_input)
    return CheckedSequence(
        findings,
        prompt,
        model_input.ids,
        trained,
        opening,
        closing,
        min(first + 1 + closing, size) if learns else 0,
        ends[-1].position + 1 + closing if ends else 0,
    )


def _with_empty_text(findings: list[Finding]) -> list[Finding]:
    if any(each.rule == "nothing-trained" for each in findings):
        return findings
    message = "The text has no tokens, so it teaches the model nothing."
    return [*findings, finding("nothing-trained", message, "Leave the row out.", "the text")]
