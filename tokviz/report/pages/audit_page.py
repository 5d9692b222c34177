"""An audit as one HTML page, which has no script and loads nothing."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from html import escape
from pathlib import Path

from tokviz.engine.audit.sequences import CheckedSequence
from tokviz.engine.audit.trained_rows import AuditedRows
from tokviz.engine.audit.verdict import SetFinding, Verdict, share
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.files.output_files import write_output
from tokviz.engine.files.output_kinds import JSON_REPORT, PAGE, PAGE_MARK, OutputKind
from tokviz.engine.tokenizer.labels import printable
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.report import audit_summary as summary
from tokviz.report.audit_summary import as_html
from tokviz.report.pages.trained_html import token_strip

_LISTED_ROWS, _NUMBERED_ROWS, _EXAMPLE_TOKENS = 50, 5000, 160
_WIDTH, _HEIGHT, _LEFT = 900, 170, 50  # of the bars' area
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_BODY = "body { background: #f2f4f8; max-width: 980px; margin: 24px auto; padding: 0 16px }"
# All is nested in one class, so that it changes nothing else in a notebook.
_STYLE = """.tokviz-audit {
font: 15px/1.5 system-ui, sans-serif; color: #1c2230; background: #f2f4f8; padding: 4px 12px;
overflow-wrap: anywhere;
section { background: #fff; border: 1px solid #d9dee8; border-radius: 8px; padding: 4px 20px 12px;
  margin: 12px 0 }
section.error { border-left: 5px solid #c5362f } section.warning { border-left: 5px solid #e69f00 }
h1 { font-size: 22px; margin-bottom: 0 } h2 { font-size: 18px } h3 { font-size: 16px }
p { margin: 10px 0 } .lead { font-size: 17px } .muted, th, summary { color: #5b6577 }
summary { cursor: pointer }
code { background: #edf0f6; color: inherit; padding: 0 3px; border-radius: 3px;
  unicode-bidi: isolate }
table { border-collapse: collapse; margin: 8px 0; color: inherit } th { font-weight: normal }
table tbody tr { background: none !important }
td, th { padding: 2px 18px 2px 0; text-align: right; white-space: nowrap }
.rows td:last-child, .rows th:last-child { text-align: left; white-space: normal }
svg { width: 100%; max-width: 950px; font-size: 12px; fill: #5b6577 }
}"""


def save_report(path: Path, rows: AuditedRows, verdict: Verdict, overwrite: bool = False) -> None:
    """Writes the page, or JSON if the name ends in .json."""
    kind = report_kind(path)
    content = audit_page(rows, verdict) if kind is PAGE else json.dumps(verdict.as_json()) + "\n"
    write_output(path, content.encode(), kind, overwrite=overwrite)


def report_kind(path: Path) -> OutputKind:
    return JSON_REPORT if path.suffix.lower() == ".json" else PAGE


def audit_page(rows: AuditedRows, verdict: Verdict) -> str:
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        PAGE_MARK,
        '<meta name="viewport" content="width=device-width">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        f"<title>{_title(rows)}</title><style>{_BODY}</style></head><body>",
        audit_fragment(rows, verdict),
        "</body></html>\n",
    ]
    return "\n".join(parts)


def audit_fragment(rows: AuditedRows, verdict: Verdict) -> str:
    """Returns the report's HTML, in which each finding shows the tokens of its first row."""
    findings = [_finding(rows, verdict, each) for each in verdict.of_rows]
    reading = [*summary.conversions(verdict.audit), *verdict.audit.notes]
    lead = " ".join([summary.headline(verdict), *summary.remarks(verdict)])
    parts = [
        # The second class keeps a notebook from taking dollar signs for mathematics.
        f'<style>{_STYLE}</style><div class="tokviz-audit tex2jax_ignore mathjax_ignore">',
        f"<h1>{_title(rows)}</h1><p>{as_html(summary.assumptions(verdict))}</p>",
        f'<p class="muted">{_text(summary.size(verdict))} · {summary.trained(verdict)}</p>',
        f'<section><p class="lead">{_text(lead)}</p>',
        _lengths(verdict) if len(verdict.lengths.ascending) else "",
        "</section><h2>Findings</h2>",
        *(findings or [f"<section><p>{summary.no_findings(verdict)}</p></section>"]),
        _of_model(verdict.of_model) if verdict.of_model else "",
        "<h2>How the rows were read</h2><section>",
        *(f"<p>{as_html(each)}</p>" for each in reading),
        "<p>Rows are numbered from 1, over the files of each split in their order.</p>",
        "</section></div>",
    ]
    return "\n".join(parts)


def _title(rows: AuditedRows) -> str:
    name = summary.name_of(rows.given.corpus) or "Rows"
    return _text(f"{name} with {rows.given.tokenizer.meta.name}")


def _of_model(findings: list[SetFinding]) -> str:
    entries = (
        f"<details><summary>{as_html(summary.heading(each))} <code>{each.found.rule}</code>"
        f"</summary><p>{as_html(each.found.message)}<br>{as_html(each.found.fix)}</p></details>"
        for each in findings
    )
    return f"<section><h3>{summary.ABOUT_THE_MODEL}</h3>{''.join(entries)}</section>"


def _text(text: str) -> str:
    return escape(printable(text))


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    head = "".join(f"<th>{title}</th>" for title in titles)
    cells = ("".join(f"<td><bdi>{_text(cell)}</bdi></td>" for cell in row) for row in rows)
    return f'<table class="{kind}"><tr>{head}</tr><tr>{"</tr><tr>".join(cells)}</tr></table>'


def _lengths(verdict: Verdict) -> str:
    lengths = verdict.lengths
    bits = range(lengths.percentile(25).bit_length(), lengths.percentile(100).bit_length() + 1)
    limits = sorted({2**each for each in bits[:8]} | {verdict.max_length or 2 ** bits[0]})

    def effect(limit: int) -> list[str]:
        other = Verdict(verdict.audit, limit)
        counts = (limit, other.cut.is_cut.sum(), other.nothing_to_learn, other.cut.total_trained)
        return [*(f"{each:,}" for each in counts), share(other.cut.lost_share)]

    titles = ("Maximum length", "Rows cut", "Nothing to learn", "Tokens trained on", "Lost")
    spread = f'<p class="muted">Tokens in a row: {summary.spread(lengths)}</p>'
    loses_tokens = not (verdict.trl and verdict.trl.chops)
    return _chart(verdict) + spread + (_table(titles, map(effect, limits)) if loses_tokens else "")


def _chart(verdict: Verdict) -> str:
    bars, limit = summary.histogram(verdict.lengths, verdict.cut.cuts_at), verdict.max_length
    pitch, scale, base = _WIDTH / len(bars.rows), _HEIGHT / max(bars.rows), _HEIGHT + 24

    def x(tokens: int) -> float:
        return round(_LEFT + _WIDTH * min(tokens / bars.top, 1), 1)

    def text(left: float, y: float, anchor: str, words: str) -> str:
        return f'<text x="{left}" y="{y}" text-anchor="{anchor}">{words}</text>'

    shapes = [
        f'<rect x="{x(n * bars.width) + 1}" y="{base - height:.1f}" width="{pitch - 2:.1f}" '
        f'height="{height:.1f}" fill="{colour}"><title>{count:,}</title></rect>'
        for counts, colour in ((bars.rows, "#e69f00"), (bars.whole, "#2f5fd0"))
        for n, count in enumerate(counts)
        if count and (height := max(count * scale, 2))
    ]
    shapes += [text(x(tick), base + 16, "middle", f"{tick:,}") for tick in bars.ticks]
    shapes += [text(x(bars.top), base + 16, "end", bars.last_tick)]
    shapes += [text(_LEFT - 6, 34, "end", f"{max(bars.rows):,}")]
    if limit and limit <= bars.top:
        shapes += [f'<path d="M{x(limit)} 16V{base}" stroke="#1c2230" stroke-dasharray="5 3"/>']
        anchor = "start" if limit < bars.top / 2 else "end"
        shapes += [text(x(limit), 11, anchor, f"max length {limit:,}")]
    box = f"0 0 {_LEFT + _WIDTH} {base + 22}"
    return f'<svg viewBox="{box}" role="img" aria-label="Rows by length">{"".join(shapes)}</svg>'


def _finding(audited: AuditedRows, verdict: Verdict, finding: SetFinding) -> str:
    found, rows = finding.found, summary.gravest_first(finding)[:_NUMBERED_ROWS].tolist()
    parts = [
        f'<section class="{found.severity}"><h3>{as_html(summary.heading(finding))} '
        f'<code class="muted">{found.rule}</code></h3>',
        f"<p>{as_html(found.message)}<br>{as_html(found.fix)}</p>",
        _listing(verdict, rows, len(finding.rows)),
    ]
    with suppress(TokvizError):  # a pipe cannot be read again, and the page does without
        sequence = audited.checked(rows[:1])[rows[0]].showing(found.rule)
        if tokens := _tokens(audited.given.tokenizer, sequence, found.rule, verdict.cut.cuts_at):
            title = f"Row {_text(verdict.row_name(rows[0]))}, with trained tokens underlined"
            opened = " open" if found.severity == "error" else ""
            parts.append(f"<details{opened}><summary>{title}</summary>{tokens}</details>")
    return "".join([*parts, "</section>"])


def _listing(verdict: Verdict, rows: list[int], count: int) -> str:
    def cells(row: int) -> list[str]:
        numbers = (verdict.lengths.tokens[row], verdict.cut.trained[row])
        counts = (f"{n:,}" if n >= 0 else "–" for n in numbers)
        return [verdict.row_name(row), *counts, verdict.audit.totals.beginning(row)]

    table = _table(("Row", "Tokens", "Trained", "Begins"), map(cells, rows[:_LISTED_ROWS]), "rows")
    others = _text(", ".join(map(verdict.row_name, rows[_LISTED_ROWS:])))
    others += f", and {count - len(rows):,} more" if count > len(rows) else ""
    rest = f'<p class="muted">Also rows {others}.</p>' if others else ""
    opened = " open" if count <= 5 else ""
    return f"<details{opened}><summary>The rows</summary>{table}{rest}</details>"


def _tokens(tokenizer: Tokenizer, sequence: CheckedSequence, rule: str, limit: int | None) -> str:
    """Returns the tokens around what the finding is about, as HTML."""
    if sequence.ids is None or not sequence.length:
        return ""
    start = max(sequence.focus(rule, limit) - _EXAMPLE_TOKENS // 2, 0)
    shown, flagged = range(sequence.length)[start : start + _EXAMPLE_TOKENS], sequence.flagged(rule)
    lines = sequence.lines(limit)
    return token_strip(tokenizer, sequence.ids, sequence.trained, shown, lines, set(flagged))
