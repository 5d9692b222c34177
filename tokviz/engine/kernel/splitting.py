"""Cuts text into pieces: by a pattern that has been made into a DFA, or else into words.

A DFA reads each character once, and never goes back to try another alternative. Characters that
the pattern cannot tell apart share a class, and class 0 is the end of the text. Each state has a
row of `moves`, with an entry for each class. For `[a-z]+`, whose classes are end, letter and other:

                  end          letter       other
    state 0       dead         dead         dead
    state 1       dead         2            dead
    state 2       dead, match  2, match     dead, match

"match" says that a match ends before this character. So a state can look one character ahead.
`patterns/dfa.py` makes the tables.
"""

from typing import NamedTuple

from tokviz.engine.kernel.array_types import Bytes, Flags, Ints, Unsigned32, Utf8, unsigned
from tokviz.engine.kernel.compiling import compiled, helper
from tokviz.engine.kernel.strings import character_at

END_OF_TEXT = 0
DEAD = 0
TOO_SLOW = -1
_STEPS_A_BYTE, _SPARE_STEPS = 32, 10_000

# What a character is to `cut_words`.
ASKED, ENDS_WORD, WITHIN_WORD = range(253, 256)  # and any lower kind is undecided


class Dfa(NamedTuple):
    classes: Bytes  # by code point
    moves: (
        Unsigned32  # twice the place at which the next state's row begins, and 1 more for a match
    )
    start: int  # where the first state's row begins
    reads_bytes: bool  # each byte is a character, as after a byte-level stage


class Behavior(NamedTuple):
    """Says what becomes of the parts of a text: the matches, and the gaps between them."""

    keeps: Flags  # for a gap, and for a match
    joins: Flags  # for a gap after a gap, a match after a gap, a gap after a match, and two matches


class Spans(NamedTuple):
    starts: Ints
    ends: Ints


@helper
def _match_end(dfa: Dfa, text: Utf8, at: int, stop: int) -> tuple[int, int]:
    """Gives the end of the match that begins here, which is `at` for none, and how far it read."""
    state, end = unsigned(dfa.start), at
    while at < stop:
        code, following = text[unsigned(at)] + 0, at + 1
        if code >= 0x80 and not dfa.reads_bytes:
            code, following = character_at(text, at)
        move = dfa.moves[state + dfa.classes[unsigned(code)]]
        if move & 1:
            end = at
        state = unsigned(move >> 1)
        if state == DEAD:
            return end, at
        at = following
    if dfa.moves[state + unsigned(END_OF_TEXT)] & 1:
        end = stop
    return end, stop


@compiled
def split(dfa: Dfa, behavior: Behavior, text: Utf8, spans: Spans, out: Spans, edges: Ints) -> int:
    """Cuts each span into pieces, and gives their number. Span n's begin at `edges[n]`.

    A pattern such as ` *x| ` reads the same spaces again and again. Then this gives TOO_SLOW.
    """
    count, steps_left = 0, _STEPS_A_BYTE * len(text) + _SPARE_STEPS
    for span in range(len(spans.starts)):
        edges[span] = count
        at, stop = spans.starts[span], spans.ends[span]
        after_match = False
        if at == stop:  # it holds the place of an added token
            out.starts[count], out.ends[count] = at, at
            count += 1
        while at < stop:
            end, read = _match_end(dfa, text, at, stop)
            steps_left -= read - at
            if steps_left < 0:
                return TOO_SLOW
            is_match = end > at
            if not is_match:  # a gap grows by one character at a time
                end = at + 1 if dfa.reads_bytes else character_at(text, at)[1]
            if behavior.keeps[int(is_match)]:
                if count > edges[span] and behavior.joins[2 * after_match + is_match]:
                    out.ends[count - 1] = end
                else:
                    out.starts[count], out.ends[count] = at, end
                    count += 1
            at, after_match = end, is_match
    edges[len(spans.starts)] = count
    return count


@compiled
def cut_words(
    kinds: Bytes, begins_word: Flags, text: Utf8, spans: Spans, out: Spans, edges: Ints
) -> int:
    """Cuts wherever a byte that begins a word follows a character that ends one, as `split` does.

    Each time that an undecided kind would matter it is counted up, until it is ASKED of the caller.
    """
    count = 0
    for span in range(len(spans.starts)):
        edges[span] = count
        start, stop = spans.starts[span], spans.ends[span]
        at = start
        while at < stop:
            code, at = character_at(text, at)
            is_cut = at == stop
            if not is_cut and begins_word[text[at]]:
                if kinds[code] < ASKED:
                    kinds[code] += 1
                is_cut = kinds[code] == ENDS_WORD
            if is_cut:
                out.starts[count], out.ends[count] = start, at
                start, count = at, count + 1
    edges[len(spans.starts)] = count
    return count
