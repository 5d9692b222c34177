"""An audit in words and bars, for the window, the terminal and the saved page alike."""

import re
from collections import Counter
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tokviz.engine.audit.assumptions import assumed
from tokviz.engine.audit.conversion import HOW_CONVERTED
from tokviz.engine.audit.lengths import RowLengths
from tokviz.engine.audit.run import Audit
from tokviz.engine.audit.totals import AuditTotals
from tokviz.engine.audit.verdict import SetFinding, Verdict, share
from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.wording import counted, first_few
from tokviz.engine.corpus.corpus import Corpus
from tokviz.engine.tokenizer.labels import printable

ABOUT_THE_MODEL = "About the model's files, and no fault of a row"
_MOST_BARS, _MOST_UNREAD = 64, 30
_CODE = re.compile("`` (.+?) ``|`([^`]+)`")


def name_of(corpus: Corpus) -> str:
    paths = [each for each in corpus.sources if isinstance(each, Path)]
    return first_few([path.absolute().name for path in paths], 2)


def _rows_by_form(totals: AuditTotals) -> Counter[str]:
    counts = Counter[str]()
    for form, count in totals.forms.items():
        counts[form.reading.form] += count
    return counts


def size(verdict: Verdict) -> str:
    """Words the set's size, as in "300 rows of messages · 193,871 tokens"."""
    totals = verdict.audit.totals
    forms, rows = _rows_by_form(totals).most_common(), counted(totals.count, "row")
    if len(forms) == 1:
        rows += f" of {forms[0][0]}"
    elif forms:
        rows += ": " + ", ".join(f"{count:,} of {name}" for name, count in forms)
    if splits := [f"{len(each):,} in {name}" for name, each in verdict.splits.items()]:
        rows += f" ({first_few(splits, 5)})"
    return f"{rows} · {counted(verdict.lengths.total, 'token')}"


def trained(verdict: Verdict) -> str:
    kept, whole = verdict.cut.total_trained, verdict.cut.total_trained + verdict.cut.total_lost
    return f"{kept:,} of {whole:,} left to train on" if kept < whole else f"{kept:,} trained on"


def assumptions(verdict: Verdict) -> str:
    return assumed(verdict.audit, verdict.max_length)


def no_findings(verdict: Verdict) -> str:
    """Says that no row has a finding, if that is so."""
    if verdict.of_rows:
        return ""
    if not verdict.audit.is_whole:
        return "None so far."
    return "No findings in the rows." if verdict.findings else "No findings."


def remarks(verdict: Verdict) -> list[str]:
    return padding(verdict) + duplicates(verdict)


def padding(verdict: Verdict) -> list[str]:
    """Counts the packed rows and the padding, if there is any."""
    part = f"{share(verdict.padding_share)} padding"
    if verdict.packs and verdict.are_all_packed:
        return [f"They pack into {counted(len(verdict.packs), 'row')}, with {part}."]
    if verdict.packs:
        return [f"Packed, the first rows have {part}."]
    return [f"The ids are {part}."] if verdict.padding_share else []


def duplicates(verdict: Verdict) -> list[str]:
    if not len(rows := verdict.duplicates):
        return []
    copy = verdict.row_name(int(rows[0]))
    original = verdict.row_name(int(verdict.lengths.originals[rows[0]]))
    count = counted(len(rows), "exact duplicate")
    return [f"The set has {count}. Row {copy}, for one, repeats row {original}."]


def unread(totals: AuditTotals) -> list[str]:
    names = first_few(list(totals.unread), _MOST_UNREAD)
    return [f"Not read: {names}."] if names else []


def conversions(audit: Audit) -> list[str]:
    """Says for each form which columns were read and what was made of them, and what was not."""
    totals, by_trainer = audit.totals, audit.setup.settings.trl or audit.setup.settings.prepared
    sentences = []
    for name, _ in _rows_by_form(totals).most_common():
        used = (
            column
            for form in totals.forms
            if form.reading.form == name
            for _, column in form.columns
        )
        columns = [f"`{column}`" for column in dict.fromkeys(used)]
        noun = "columns" if len(columns) > 1 else "column"
        source = f"the {noun} {', '.join(columns)}"
        how = "" if by_trainer else f" {HOW_CONVERTED[name]}"
        sentences.append(f"Read as {name}, from {source}.{how}")
    return sentences + unread(totals)


def spread(lengths: RowLengths) -> str:
    names = {"median": 50, "95%": 95, "99%": 99, "longest": 100}
    return " · ".join(f"{name} {lengths.percentile(each):,}" for name, each in names.items())


def headline(verdict: Verdict) -> str:
    """Says what the maximum length does to the rows, and which length would suit them."""
    lengths, limit = verdict.lengths, verdict.max_length
    if not len(lengths.ascending):
        return "No row could be turned into tokens."
    cut, empty = int(verdict.cut.is_cut.sum()), verdict.nothing_to_learn
    verb = "has" if empty == 1 else "have"
    advice = f"{lengths.percentile(99):,} would keep 99% of the rows whole."
    if not cut and verdict.trl and verdict.trl.chops:
        return f"No token is cut off, as a long row goes on in another. A length of {advice}"
    if not cut:
        start = f"At {counted(limit, 'token')}" if limit else "With no maximum length"
        rest = f", but {empty:,} {verb} nothing to learn" if empty else ""
        return f"{start}, no row is cut{rest}. A length of {advice}"
    rows = f"{counted(cut, 'row')} ({share(cut / len(lengths.ascending))})"
    if not lengths.trainable:
        return f"At {counted(limit or 0, 'token')}, {rows} would be cut. {advice}"
    effects = [
        f"At {counted(limit or 0, 'token')}, {rows} {'is' if cut == 1 else 'are'} cut",
        *([f"{empty:,} {verb} nothing left to learn"] if empty else []),
        f"and {share(verdict.cut.lost_share)} of the tokens to train on are lost",
    ]
    return f"{', '.join(effects)}. {advice}"


def heading(finding: SetFinding) -> str:
    found, grave = finding.found, len(finding.gravest_rows)
    place = counted(grave, "row") if grave else found.where
    milder = f", milder in {more:,}" if (more := len(finding.rows) - grave) else ""
    return f"{found.severity.capitalize()}: {found.title} · {place}{milder}"


def gravest_first(finding: SetFinding) -> IntArray:
    if len(finding.rows) == len(finding.gravest_rows):
        return finding.rows
    milder = np.setdiff1d(finding.rows, finding.gravest_rows, assume_unique=True)
    return np.concatenate([finding.gravest_rows, milder])


def as_html(sentences: str) -> str:
    """Escapes the sentences for HTML, and turns what stands in backticks into code."""
    return _CODE.sub(lambda m: f"<code>{m[1] or m[2]}</code>", escape(printable(sentences)))


class Histogram(NamedTuple):
    width: int  # of a bar, in tokens
    rows: list[int]
    whole: list[int]  # those of them that are not cut
    overflows: bool  # whether the last bar also holds all longer rows

    @property
    def top(self) -> int:
        return self.width * len(self.rows)

    @property
    def ticks(self) -> range:
        if len(self.rows) > 40:
            bars_to_a_tick = 16
        elif len(self.rows) > 8:
            bars_to_a_tick = 8
        else:
            bars_to_a_tick = 1
        return range(0, self.top * 4 // 5, self.width * bars_to_a_tick)

    @property
    def last_tick(self) -> str:
        return f"{self.top:,}+ tokens" if self.overflows else f"{self.top:,} tokens"


def histogram(lengths: RowLengths, max_length: int | None) -> Histogram:
    """Counts the rows by length.

    Bars are a power of two wide, so that the usual maximum lengths fall between them.
    """
    longest = lengths.percentile(100)
    top = max(min(longest, lengths.percentile(98) * 5 // 4), 1)
    width = 1 << ((top - 1) // _MOST_BARS).bit_length()
    ends = np.arange(width, top + width, width)
    overflows, ends[-1] = bool(ends[-1] < longest), max(ends[-1], longest)
    rows, whole = (
        np.diff(lengths.ascending.searchsorted(each.astype(np.int32), "right"), prepend=0).tolist()
        for each in (ends, np.minimum(ends, min(max_length or longest, longest)))
    )
    return Histogram(width, rows, whole, overflows)
