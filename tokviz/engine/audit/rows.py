"""Turns records into checked rows. Nothing here depends on a maximum length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from operator import attrgetter

import numpy as np

from tokviz.engine.audit.conversion import Converted, convert, unwrapped
from tokviz.engine.audit.forms import flattened
from tokviz.engine.audit.ids.given import GivenIds, require_known_ids
from tokviz.engine.audit.ids.untrained import untrained_in
from tokviz.engine.audit.row_settings import RowSettings
from tokviz.engine.audit.sequence_checks import SequenceChecker
from tokviz.engine.audit.sequences import CheckedSequence
from tokviz.engine.audit.trl.rows import Fields, TrlFails, TrlRow, renamed
from tokviz.engine.audit.unread import as_json, unread_in
from tokviz.engine.chat.chat import Chat
from tokviz.engine.common.arrays import shared_length
from tokviz.engine.common.errors import Damaged
from tokviz.engine.common.unicode import replace_surrogates
from tokviz.engine.corpus.records import Record
from tokviz.engine.doctor.diagnosis import TRAINING_CHECKS, CheckedInput, check_inputs
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.model_input.model_input import ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompts
from tokviz.engine.tokenizer.tokenizer import Tokenizer

LONGEST_AUDITED = 4_000_000  # characters in the columns of one row that become tokens
_BEGINNING = 60  # characters


@dataclass(frozen=True, eq=False)
class CheckedRow:
    record: Record
    converted: Converted | None
    sequences: list[CheckedSequence]
    has_surrogates: bool = False
    digest: int = 0  # of the columns that were read
    unread: Sequence[str] = ()
    findings: list[Finding] = field(default_factory=list)  # those that are of no one sequence

    @property
    def all_findings(self) -> list[Finding]:
        return [*self.findings, *(each for one in self.sequences for each in one.findings)]

    @property
    def differs_from(self) -> int:
        """The least maximum length at which the sides of a pair differ, and 0 if there is none."""
        sides = [s.in_order_of_keeping(s.ids) for s in self.sequences if s.ids is not None]
        if len(sides) < 2 or np.array_equal(sides[0], sides[1]):
            return 0
        return shared_length(*sides) + 1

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
        text = "" if self.record.fields is None else as_json(self.record.fields)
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
            text = f"({self.record.problem})" if self.record.problem else self.excerpt(_BEGINNING)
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
    converted = [row.converted for row in rows if row.converted]
    prompts = [each for row in converted for each in row.inputs if isinstance(each, Prompt)]
    checked = iter(check_inputs(tokenizer, prompts, TRAINING_CHECKS))
    requests = iter(encode_prompts(tokenizer, [row.request for row in converted if row.request]))
    checker = SequenceChecker(tokenizer, settings, settings.side(tokenizer))
    for row in rows:
        if not row.converted:
            continue
        inputs = row.converted.inputs
        encoded = [(each, next(checked)) for each in inputs if isinstance(each, Prompt)]
        request = next(requests) if row.converted.request else None
        if isinstance(request, Exception):
            problem = finding(
                "template-error", f"By itself, the prompt fails: {request}", "", "the row"
            )
            row.sequences.append(CheckedSequence([problem], row.converted.request))
            continue
        start = (
            _start_of_answers(request, [each for _, each in encoded])
            if request is not None
            else None
        )
        row.sequences.extend(checker.of_ids(each) for each in inputs if isinstance(each, GivenIds))
        row.sequences.extend(checker.of_prompt(row.converted, *each, start) for each in encoded)
        for sequence in row.sequences:
            sequence.findings.extend(untrained_in(tokenizer, sequence.ids))
        if any(each.rule == "nothing-trained" for each in row.all_findings):
            # Then an empty answer does not even teach the model to say nothing.
            row.findings[:] = [each for each in row.findings if each.rule != "turn-order"]
        if len(inputs) > 1 and row.measured.ids is not None and not row.differs_from:
            message = "The chosen and the rejected answer have the same ids, so nothing is learned."
            row.findings.append(finding("pair-same", message, "Leave the row out.", "the pair"))
    return rows


def _start_of_answers(request: ModelInput, wholes: list[CheckedInput]) -> int:
    """Counts the ids that the prompt by itself shares with the start of each whole input."""
    encoded = [each.model_input for each in wholes if each.model_input is not None]
    return min((shared_length(request.ids, each.ids) for each in encoded), default=0)


def _converted(tokenizer: Tokenizer, record: Record, settings: RowSettings) -> CheckedRow:
    if record.fields is None:
        return _bad_row(record, record.problem or "")
    inner = unwrapped(record.fields)
    try:
        if settings.trl and not settings.has_prompts_for_trl:
            fields = dict(renamed(record.fields, settings.columns))
            converted = TrlRow(tokenizer, settings.trl, settings.first, fields).converted()
        else:
            fields = flattened(inner or record.fields, settings.named_columns)
            converted = convert(fields, settings.columns, settings.train_on, settings.are_prompts)
        used = as_json([fields.get(name) for name in converted.columns.values()])
        if len(used) > LONGEST_AUDITED:
            problem = f"is over the audit's limit of {LONGEST_AUDITED:,} characters"
            return _bad_row(record, problem, "Split the row, or leave it out.")
        for each in converted.inputs:
            if isinstance(each, GivenIds):
                require_known_ids(tokenizer, each)
    except TrlFails as error:
        cause, fix = error.args
        return _failing(record, finding("trainer-fails", cause, fix, "the row"))
    except Damaged as error:
        return _bad_row(record, str(error), "Mend the row, leave it out, or choose the columns.")
    names, of_unread = unread_in(tokenizer, fields, converted, used, bool(settings.trl))
    declined = [part for part, name in settings.columns.items() if not name]
    findings = [*converted.findings, *(f for f in of_unread if f.where not in declined)]
    findings += _empty_answers(fields, converted)
    if record.problem:  # of a shard that can be read all the same
        fix = "Append the end token to each document, or audit with the tokenizer that made it."
        title = "a shard has no end token"
        findings.append(
            finding(
                "stop-not-trained",
                record.problem,
                fix,
                record.place,
                severity="warning",
                title=title,
            )
        )
    if inner:
        findings.append(_encoded_twice(settings))
    used, surrogates = replace_surrogates(used)
    digest = int.from_bytes(sha256(used.encode()).digest()[:7])
    return CheckedRow(record, converted, [], bool(surrogates), digest, names, findings)


def _empty_answers(fields: Fields, row: Converted) -> Iterator[Finding]:
    """Reports answers that are blank texts. The doctor's rule does so for messages."""
    for part in ("completion", "chosen", "rejected") if row.reading.kind == "text" else ():
        text = fields[row.columns[part]] if part in row.columns else None
        if isinstance(text, str) and not text.strip():
            effect = (
                "so any answer wins"
                if part == "rejected"
                else "which teaches the model to say nothing"
            )
            message = f"{code(row.columns[part])} is an empty answer, {effect}."
            fix = "Fill it in, or leave the row out."
            yield finding("turn-order", message, fix, "the row", title="an answer is empty")


def _encoded_twice(settings: RowSettings) -> Finding:
    return finding(
        "content-garbled",
        "It is a string that spells a row as JSON. A trainer takes that as plain text, or fails.",
        "Call `json.dumps` only once for each row.",
        "the row",
        severity="error" if settings.trl else "warning",
        title="a row is encoded twice",
    )


def _failing(record: Record, found: Finding) -> CheckedRow:
    return CheckedRow(record, None, [CheckedSequence([found])])


def _bad_row(
    record: Record, problem: str, fix: str = "Mend the row, or leave it out."
) -> CheckedRow:
    found = finding("bad-row", f"{record.place} {problem.rstrip('.')}.", fix, record.place)
    return _failing(record._replace(problem=problem), found)
