"""The findings of an audit at one maximum length: one for each rule, with its rows."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from tokviz.engine.audit.assumptions import assumed
from tokviz.engine.audit.ids import origin
from tokviz.engine.audit.lengths import PERCENTILES, Cut
from tokviz.engine.audit.model_findings import as_it_matters
from tokviz.engine.audit.run import Audit
from tokviz.engine.audit.split_rows import numbered_within
from tokviz.engine.audit.trl.packing import Pack, packs_of, wrapped_offsets
from tokviz.engine.common.arrays import BoolArray, IntArray
from tokviz.engine.common.wording import counted
from tokviz.engine.doctor.findings import Finding, finding
from tokviz.engine.doctor.rule_table import RULES, Severity

_SEVERITIES = get_args(Severity)  # the gravest first


class _Group(NamedTuple):
    found: Finding
    rows: IntArray  # empty for the tokenizer's own


@dataclass(frozen=True, eq=False)
class SetFinding:
    """One rule's finding over the whole set, with the gravest severity that any row has."""

    found: Finding
    rows: IntArray  # empty if it is about the tokenizer
    gravest_rows: IntArray

    def as_json(self, splits: dict[str, IntArray]) -> dict[str, object]:
        found = {**self.found.as_json(), "count": len(self.rows), "rows": self.rows.tolist()}
        if splits:
            within = {name: numbered_within(rows, self.rows) for name, rows in splits.items()}
            found["rows_by_split"] = {name: rows.tolist() for name, rows in within.items()}
        return found


def share(part: float) -> str:
    """Writes a share as a percentage, which is never rounded to none or all."""
    if 0 < part < 0.005:
        return "<1%"
    if 0.995 <= part < 1:
        return ">99%"
    return f"{part:.0%}"


class Verdict:
    """An audit as judged at one maximum length, without the rules in `ignore`.

    With `most_packed`, only so many rows are packed for the figures, which is quicker.
    """

    def __init__(
        self,
        audit: Audit,
        max_length: int | None,
        ignore: Collection[str] = (),
        most_packed: int | None = None,
    ) -> None:
        self.audit, self.max_length, self._ignore = audit, max_length, ignore
        self.lengths, self.trl = audit.totals.lengths, audit.setup.settings.trl
        self._most_packed = most_packed
        self.cut = Cut(self.lengths, max_length, self.trl, audit.setup.side, self._offsets())

    def _offsets(self) -> IntArray | None:
        if not (self.trl or self.audit.setup.settings.prepared):
            return None
        offsets = np.zeros(len(self.lengths.tokens), np.int64)
        if self.trl and self.trl.packs_by == "wrapped":
            for rows in self.packed_splits():
                offsets[rows] = wrapped_offsets(self.lengths.tokens, rows, self.trl)
        return offsets

    def packed_splits(self) -> list[IntArray]:
        """Returns the rows of each split that trl packs, which it does split by split."""
        if not (self.trl and self.trl.packing and self.max_length):
            return []
        if not self.splits:
            return [np.arange(self.audit.totals.count)]
        packs_all = self.trl.eval_packing is not False
        return [rows for name, rows in self.splits.items() if packs_all or "train" in name]

    @cached_property
    def packs(self) -> list[Pack]:
        trl, limit = self.trl, self.max_length
        if not (trl and limit):
            return []
        splits = (rows[: self._most_packed] for rows in self.packed_splits())
        return [each for rows in splits for each in packs_of(self.lengths.tokens, rows, trl, limit)]

    def pack_holding(self, row: int) -> Pack:
        """Returns the packed row in which this row begins, which is empty if there is none."""
        for rows in self.packed_splits():
            assert self.trl
            assert self.max_length
            near = packs_of(self.lengths.tokens, rows, self.trl, self.max_length, row)
            for pack in near:
                if any(stretch[:2] == (row, 0) for stretch in pack):
                    return pack
        return []

    @property
    def are_all_packed(self) -> bool:
        return all(len(rows) <= (self._most_packed or len(rows)) for rows in self.packed_splits())

    @cached_property
    def padding_share(self) -> float:
        """The share of padding in packed rows of the maximum length, or else in the given ids."""
        if self.packs and self.max_length:
            filled = sum(stretch.size for pack in self.packs for stretch in pack)
            return 1 - filled / (len(self.packs) * self.max_length)
        return self.audit.totals.tokens["padding"] / max(self.lengths.total, 1)

    @cached_property
    def duplicates(self) -> IntArray:
        """The rows that are the same as an earlier one. They are counted only at the end."""
        originals = self.lengths.originals if self.audit.is_whole else np.zeros(0, np.int64)
        return np.flatnonzero(originals != np.arange(len(originals)))

    @cached_property
    def shared_by_splits(self) -> IntArray:
        """The rows that are the same as one of another split."""
        if not (self.splits and len(self.duplicates)):
            return self.duplicates[:0]
        originals = self.lengths.originals
        splits_having = np.zeros(len(originals), np.int32)
        for rows in self.splits.values():
            splits_having[originals[rows]] += 1  # once, however often it is named
        return np.flatnonzero(splits_having[originals] > 1)

    @cached_property
    def splits(self) -> dict[str, IntArray]:
        return self.audit.splits

    def row_name(self, row: int) -> str:
        """Numbers a row for people, from 1 and within its split: "12", or "12 of test"."""
        for name, rows in self.splits.items():
            place = int(rows.searchsorted(row))
            if place < len(rows) and rows[place] == row:
                return f"{place + 1} of {name}"
        return str(row + 1)

    @cached_property
    def _groups(self) -> list[_Group]:
        cases = self.audit.totals.cases.values()
        groups = [
            *self._of_the_cut(),
            *self._beyond_the_model(),
            *self._of_the_set(),
            *(
                _Group(self._in_row(first, rows[0]), np.array(rows, np.int64))
                for first, rows in cases
            ),
            *(_Group(each, np.zeros(0, np.int64)) for each in self._of_the_model()),
        ]
        heeded = [each for each in groups if each.found.rule not in self._ignore]
        return sorted(heeded, key=lambda each: _SEVERITIES.index(each.found.severity))

    @cached_property
    def findings(self) -> list[SetFinding]:
        by_rule = defaultdict(list)
        for group in self._groups:
            by_rule[group.found.rule, bool(len(group.rows))].append(group)
        return list(map(self._merged, by_rule.values()))

    @property
    def of_rows(self) -> list[SetFinding]:
        return [each for each in self.findings if len(each.rows)]

    @property
    def of_model(self) -> list[SetFinding]:
        return [each for each in self.findings if not len(each.rows)]

    def _merged(self, groups: list[_Group]) -> SetFinding:
        (found, rows), *others = groups
        if not others:
            return SetFinding(found, rows, rows)
        alike = [each for each in groups if each.found.severity == found.severity]
        rows, gravest = (np.flatnonzero(self._in_any(each)) for each in (groups, alike))
        message = " ".join(dict.fromkeys(each.found.message for each in alike))
        if milder := len(rows) - len(gravest):
            how = next(each.found.title for each in groups[len(alike) :] if len(each.rows))
            message += f" In {counted(milder, 'row')} it is milder: {how}."
        fix = " ".join(dict.fromkeys(each.found.fix for each in alike))
        is_one_kind = all(each.found.title == found.title for each in alike)
        title = found.title if is_one_kind else RULES[found.rule].title
        return SetFinding(replace(found, title=title, message=message, fix=fix), rows, gravest)

    def _in_any(self, groups: list[_Group]) -> BoolArray:
        marked = np.zeros(len(self.lengths.tokens), bool)
        for group in groups:
            marked[group.rows] = True
        return marked

    def _failing(self, fail_on: Severity) -> list[_Group]:
        grave = _SEVERITIES[: _SEVERITIES.index(fail_on) + 1]
        return [each for each in self._groups if each.found.severity in grave]

    def fails(self, fail_on: Severity) -> bool:
        return bool(self._failing(fail_on))

    def passing(self, fail_on: Severity) -> BoolArray:
        """Tells for each row, whether it has no finding as grave as this."""
        return ~self._in_any(self._failing(fail_on))

    @cached_property
    def nothing_to_learn(self) -> int:
        """The number of rows with no trained token, whether or not the cut is the cause."""
        marked = self.cut.loses_all.copy()
        for first, rows in self.audit.totals.cases.values():
            if first.rule == "nothing-trained":
                marked[np.array(rows)] = True
        return int(marked.sum())

    def _of_the_model(self) -> Iterator[Finding]:
        totals = self.audit.totals
        own = {each.rule for each in self.audit.of_tokenizer}
        in_rows = (each for each in totals.of_model.values() if each.rule not in own)
        for found in (*self.audit.of_tokenizer, *in_rows):
            if heeded := as_it_matters(found, totals.kinds, by_trl=bool(self.trl)):
                yield heeded

    def _of_the_set(self) -> Iterator[_Group]:
        """Yields what no row shows by itself."""
        totals = self.audit.totals
        if totals.prompt_rows and self.lengths.trainable:
            message = "These rows are prompts with no answer, in a set whose other rows have one."
            found = finding("nothing-trained", message, "Add the answers.", "the row")
            yield _Group(found, np.array(totals.prompt_rows, np.int64))
        changed, tried = totals.tokens["changed"], totals.tokens["tried"]
        if origin.are_foreign(changed, tried):
            message = (
                f"In a sample of the ids, {share(changed / tried)} are not what this tokenizer "
                "gives for their own text."
            )
            found = finding("foreign-ids", message, origin.FIX, "the ids")
            yield _Group(found, np.array(totals.id_rows, np.int64))
        if len(rows := self.shared_by_splits):
            copies = rows[self.lengths.originals[rows] == rows[0]]
            first, last = self.row_name(int(copies[0])), self.row_name(int(copies[-1]))
            message = f"Row {first} is the same as row {last}, so scores will look too good."
            fix = "Take these rows out of the training split."
            yield _Group(finding("splits-overlap", message, fix, "the splits"), rows)

    def _beyond_the_model(self) -> Iterator[_Group]:
        """Yields the rows that are longer than the model takes, even after any cut."""
        limit = self.audit.setup.model_max_length
        if limit is None or (self.max_length is not None and self.max_length <= limit):
            return
        if len(rows := np.flatnonzero(self.lengths.tokens > limit)):
            message = f"The tokenizer's config says that the model takes {limit:,} tokens at most."
            fix = f"Give a maximum length of {limit:,} or less, or split these rows."
            yield _Group(finding("row-too-long", message, fix, "model_max_length"), rows)

    def _of_the_cut(self) -> Iterator[_Group]:
        cut, limit, setup = self.cut, self.cut.cuts_at, self.audit.setup
        if limit is None:
            return
        beyond = f"before the last {limit:,}" if setup.side == "left" else f"beyond token {limit:,}"
        drops = " trl drops them without a word." if self.trl and not self.trl.packing else ""
        rules = {
            "nothing-trained": (
                cut.loses_all,
                f"In {counted(int(cut.loses_all.sum()), 'row')}, every trained token lies "
                f"{beyond}.{drops}",
                "Raise the maximum length, or leave these rows out.",
            ),
            "pair-same": (
                cut.makes_same,
                f"The two answers differ only {beyond}, so the cut makes them the same.",
                "Raise the maximum length, or leave these rows out.",
            ),
            "row-truncated": (
                cut.is_cut,
                f"{share(cut.lost_share)} of the tokens to train on lie {beyond}.",
                f"A maximum length of {self.lengths.percentile(100):,} keeps every row whole.",
            ),
            "truncation-drops-eos": (
                cut.loses_end,
                "The cut removes an end token, so these rows teach the model not to stop.",
                "Drop or split rows that are too long.",
            ),
        }
        for rule, (marked, message, fix) in rules.items():
            if len(rows := np.flatnonzero(marked)):
                is_sure = bool(self.trl) and rule == "truncation-drops-eos"  # none is put back
                found = finding(
                    rule, message, fix, "max_length", severity="error" if is_sure else None
                )
                yield _Group(found, rows)

    def as_json(self) -> dict[str, object]:
        totals, lengths = self.audit.totals, self.lengths
        return {
            "rows": totals.count,
            "tokens": lengths.total,
            "trained": self.cut.total_trained,
            "trained_if_uncut": self.cut.total_trained + self.cut.total_lost,
            "max_length": self.max_length,
            "percentiles": {str(each): lengths.percentile(each) for each in PERCENTILES},
            "forms": [
                {"form": form.reading.form, "columns": dict(form.columns), "rows": count}
                for form, count in totals.forms.most_common()
            ],
            "splits": {name: len(rows) for name, rows in self.splits.items()},
            "assumed": assumed(self.audit, self.max_length),
            "unread": list(totals.unread),
            "duplicates": len(self.duplicates),
            "shared_by_splits": len(self.shared_by_splits),
            "packed_rows": len(self.packs) or None,
            "padding_share": self.padding_share,
            "findings": [each.as_json(self.splits) for each in self.findings],
            "notes": self.audit.notes,
        }

    def _in_row(self, found: Finding, row: int) -> Finding:
        """Words the first case, which stands for all."""
        message = re.sub(f"^row {row + 1:,} ", "It ", found.message)  # a row that is in no file
        name = self.row_name(row) if self.splits else f"{row + 1:,}"
        return replace(found, message=f"Row {name}: {message}")
