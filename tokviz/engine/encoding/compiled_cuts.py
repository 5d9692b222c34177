"""The last steps of a pipeline, as the kernel runs them: cuts, and perhaps a byte-level stage."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.arrays import IntArray, code_points
from tokviz.engine.kernel import splitting
from tokviz.engine.kernel.array_types import Utf8
from tokviz.engine.kernel.splitting import Behavior, Dfa, Spans
from tokviz.engine.kernel.strings import AS_UTF8
from tokviz.engine.patterns.dfa import dfa_of
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level, normalizers
from tokviz.engine.pipeline.added_tokens import AddedTokenMatcher
from tokviz.engine.pipeline.pre_tokenizers import CutAtClass, Split, WhitespaceSplit, joins_previous
from tokviz.engine.pipeline.steps import Step

_BYTE_ALPHABET = code_points(byte_level.ALPHABET).astype(np.int32)


class TooSlow(Exception):
    """A pattern reads the same text over and over. `regex` then gets it, under its time-out."""


class _Cut(NamedTuple):
    dfa: Dfa
    behavior: Behavior


class CompiledCuts:
    def __init__(self, steps: Sequence[Step | AddedTokenMatcher]) -> None:
        """Takes as many steps from the end as the kernel can run. The rest are `earlier_steps`."""
        self.earlier_steps = list(steps)
        self.alphabet = AS_UTF8  # what the model is to read each byte as, if anything
        self._cuts: list[_Cut] = []
        for step in reversed(steps):
            if isinstance(step, normalizers.ByteLevel) and not len(self.alphabet):
                self.alphabet = _BYTE_ALPHABET
                self._cuts = [cut._replace(dfa=_on_bytes(cut.dfa)) for cut in self._cuts]
            elif (split := as_split(step)) and (dfa := dfa_of(split.pattern)):
                self._cuts.insert(0, _Cut(dfa, behavior_of(split)))
            else:
                break
            self.earlier_steps.pop()

    def split(self, text: Utf8, spans: Spans) -> tuple[Spans, IntArray]:
        """Gives the pieces, and where among them each span's own begin and the last one's end."""
        edges = np.arange(len(spans.starts) + 1)
        for dfa, behavior in self._cuts:
            starts, ends = np.empty((2, len(text) + len(spans.starts)), np.int64)
            new_edges = np.empty(len(spans.starts) + 1, np.int64)
            count = splitting.split(dfa, behavior, text, spans, Spans(starts, ends), new_edges)
            if count == splitting.TOO_SLOW:
                raise TooSlow
            spans, edges = Spans(starts[:count], ends[:count]), new_edges[edges]
        return spans, edges


def as_split(step: Step | AddedTokenMatcher) -> Split | None:
    match step:
        case Split():
            return step
        case WhitespaceSplit():
            return Split(Pattern(r"\S+"), "Removed", invert=True)
        case CutAtClass(table, behavior):
            members = re.sub(r"\\U00(\w{6})", r"\\x{\1}", unicode.ranges(table))
            return Split(Pattern(f"[{members}]"), behavior)
    return None


def _on_bytes(dfa: Dfa) -> Dfa:
    return dfa._replace(classes=dfa.classes[_BYTE_ALPHABET], reads_bytes=True)


def behavior_of(split: Split) -> Behavior:
    """Asks the plain step what it does with each kind of part, so that the rules stand once."""
    gap, match = split.invert, not split.invert  # whether each is a delimiter
    keeps = [split.behavior != "Removed" or not is_delimiter for is_delimiter in (gap, match)]
    joins = [
        joins_previous(split.behavior, before, after)
        for before in (gap, match)
        for after in (gap, match)
    ]
    joins[0] = True  # the kernel finds a gap one character at a time
    return Behavior(np.array(keeps), np.array(joins))
