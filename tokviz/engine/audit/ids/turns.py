"""Finds the assistant's turns in given ids, and checks the labels against them."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from tokviz.engine.audit.ids.given import GivenIds, document_ends, end_ids, visible_before
from tokviz.engine.chat.turns import TurnMarkers, settings_of, turn_markers
from tokviz.engine.common.arrays import edges_of, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding, code, finding
from tokviz.engine.doctor.rules.template_rules import SAMPLE_CHAT
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_QUOTED = 12  # tokens
_OF_A_TOOL = re.compile(r"tool|ipython|observation|function", re.IGNORECASE)
_OF_REASONING = re.compile(r"think|thought|reasoning|channel", re.IGNORECASE)


class Answer(NamedTuple):
    """The positions of one turn of the assistant."""

    header: int  # where the template's text before it begins
    start: int
    stop: int  # after its end token
    is_ended: bool


class ChatMarks(NamedTuple):
    """What the template writes around turns, as patterns for the bytes of tokens."""

    header: re.Pattern[bytes]  # before an answer
    end: re.Pattern[bytes]  # after it
    between: str  # all between an answer and the next question
    opener: int | None  # the token that begins a question


def _pattern(markers: TurnMarkers, text: str) -> bytes:
    """Matches the text with any white space, which tokenizers add and swallow beside markers."""
    words = markers.marker.sub(r" \g<0> ", text).split()
    return rb"\s*".join(re.escape(word.encode()) for word in words)


@lru_cache(maxsize=8)
def chat_marks(tokenizer: Tokenizer) -> ChatMarks | None:
    """Returns None unless the template begins each answer with something and ends it."""
    try:
        markers = turn_markers(tokenizer, settings_of(tokenizer, SAMPLE_CHAT))
    except TokvizError:
        return None
    before = markers.before_answer.removeprefix(markers.after_question)
    header = markers.shared(markers.prompt, before).strip() or markers.before_answer.strip()
    own = markers.marker.findall(markers.without_forced_prompt(markers.after_answer))
    ends = {*own[:1], *map(tokenizer.spell, end_ids(tokenizer))} - {""}
    if not (header and ends):
        return None
    any_end = b"|".join(re.escape(each.encode()) for each in ends)
    opening = re.compile(_pattern(markers, header))
    others = (each for each in markers.marker.findall(markers.before_question) if each not in ends)
    opener = tokenizer.token_to_id(next(others, ""))
    return ChatMarks(opening, re.compile(any_end), markers.before_question, opener)


@lru_cache(maxsize=8)
def _bytes_by_id(tokenizer: Tokenizer) -> Callable[[int], bytes]:
    return cache(labels_of(tokenizer).data_of)


def answers_in(tokenizer: Tokenizer, given: GivenIds, body: range) -> list[Answer]:
    """Finds the answers among the positions of one document."""
    if not (marks := chat_marks(tokenizer)):
        return []
    parts = list(map(_bytes_by_id(tokenizer), given.ids[body.start : body.stop].tolist()))
    text, edges = b"".join(parts), edges_of(lengths(parts))
    headers = list(marks.header.finditer(text))
    answers = []
    for number, header in enumerate(headers, 1):
        following = headers[number].start() if number < len(headers) else len(text)
        end = marks.end.search(text, header.end(), following)
        if not end and number < len(headers):  # a text only quotes the header
            continue
        first = int(edges.searchsorted(header.start(), "right")) - 1
        start, stop = edges.searchsorted([header.end(), end.end() if end else len(text)]).tolist()
        answers.append(Answer(body.start + first, body.start + start, body.start + stop, bool(end)))
    return answers


def _words(tokenizer: Tokenizer, given: GivenIds, positions: list[int]) -> list[int]:
    """Keeps the positions of tokens that are neither markers nor white space."""
    data, added = _bytes_by_id(tokenizer), tokenizer.added_by_id
    tokens = zip(positions, given.ids[positions].tolist(), strict=True)
    return [at for at, token in tokens if token not in added and data(token).strip()]


def _text_at(tokenizer: Tokenizer, given: GivenIds, start: int, stop: int) -> str:
    data = b"".join(map(_bytes_by_id(tokenizer), given.ids[start:stop].tolist()))
    return data.decode(errors="replace")


def _quote(tokenizer: Tokenizer, given: GivenIds, positions: list[int]) -> str:
    stop = min(positions[-1] + 1, positions[0] + _QUOTED)
    return code(_text_at(tokenizer, given, positions[0], stop))


def _known_from(tokenizer: Tokenizer, given: GivenIds, start: int, first: Answer) -> int:
    """Skips the start of a document that was chopped out of a chat, as its speaker is unknown."""
    ends, marks, bos = end_ids(tokenizer), chat_marks(tokenizer), tokenizer.meta.roles.get("bos")
    is_opened = given.ids[start] in (marks and marks.opener, bos and bos.id)
    at = np.flatnonzero(np.isin(given.ids[start : first.start], ends))
    return (
        start + int(at[0]) if len(at) and not is_opened and given.trained[start + at[0]] else start
    )


def _has_labels(tokenizer: Tokenizer, given: GivenIds, answer: Answer) -> bool:
    """Leaves white space aside, as the line feed that closes a header counts to the answer."""
    span = slice(answer.start, answer.stop)
    labelled = given.ids[span][given.trained[span]].tolist()
    return any(data.strip() for data in map(_bytes_by_id(tokenizer), labelled))


def labels_off_the_turns(
    tokenizer: Tokenizer, given: GivenIds, body: range, answers: list[Answer]
) -> Iterator[Finding]:
    """Yields where a document's labels are neither on whole answers nor on everything."""
    if not answers:
        return
    trained = given.trained
    is_other = np.zeros(len(trained), bool)
    # A collator may mask the first label.
    is_other[_known_from(tokenizer, given, body.start, answers[0]) + 1 : body.stop] = True
    for answer in answers:
        is_other[answer.header : answer.stop] = False
    learned = _words(tokenizer, given, np.flatnonzero(is_other & trained).tolist())
    unlearned = np.flatnonzero(is_other & ~trained).tolist() if learned else []
    has_labels = [_has_labels(tokenizer, given, each) for each in answers]
    if learned and not any(has_labels) and any(each.is_ended for each in answers):
        yield finding(
            "labels-wrong",
            f"No answer has labels, but {_quote(tokenizer, given, learned)} has, so the model "
            "learns the prompt instead.",
            "Turn the mask round: put labels on the answers, and -100 on the rest.",
            f"position {learned[0]:,}",
            tuple(learned),
            title="the labels are not on the answers",
        )
        return
    skips_answers = any(a.is_ended and not has for a, has in zip(answers, has_labels, strict=True))
    if learned and (skips_answers or _words(tokenizer, given, unlearned)):
        yield from _on_other_turns(tokenizer, given, body.stop, answers, learned)
    for answer in answers:
        inside = trained[answer.start : answer.stop]
        if not inside.any() or inside.all():
            continue
        left_out = (np.flatnonzero(~inside) + answer.start).tolist()
        skipped = _words(tokenizer, given, left_out)
        masked_text = _text_at(tokenizer, given, left_out[0], left_out[-1] + 1)
        if skipped and not _OF_REASONING.search(masked_text):
            yield finding(
                "labels-wrong",
                f"{_quote(tokenizer, given, skipped)} is part of an answer, and has no labels.",
                "Find each answer in the ids of the whole chat, and not by the prompt's length.",
                f"position {skipped[0]:,}",
                tuple(skipped),
                title="a part of an answer has no labels",
            )


def _on_other_turns(
    tokenizer: Tokenizer, given: GivenIds, stop: int, answers: list[Answer], learned: list[int]
) -> Iterator[Finding]:
    """Reports labels outside the answers.

    Where all is trained from some answer on, the row is a prompt with its completion. That may
    hold the results of tools, and is only a warning if it holds the user's turns.
    """
    earlier = [each.stop for each in answers if each.stop <= learned[0]]
    is_completion = bool(earlier) and given.trained[earlier[-1] - 1 : stop].all()
    if is_completion:
        later = (each.stop for each in answers[len(earlier) - 1 : -1])
        if all(_OF_A_TOOL.search(_text_at(tokenizer, given, at, at + _QUOTED)) for at in later):
            return
    yield finding(
        "labels-wrong",
        f"{_quote(tokenizer, given, learned)} has labels, and is no part of an answer.",
        "Put labels on the assistant's turns only, or on every token.",
        f"position {learned[0]:,}",
        tuple(learned),
        severity="warning" if is_completion else "error",
        title="the labels are not on the answers",
    )


def unended_turn(
    tokenizer: Tokenizer, given: GivenIds, body: range, answers: list[Answer]
) -> Iterator[Finding]:
    """Reports a chat that is trained on up to a place where no turn ends."""
    if not ((marks := chat_marks(tokenizer)) and body):
        return
    if answers and not answers[-1].is_ended:
        start, whose = answers[-1].start, "answer"
    elif marks.opener in given.ids[answers[-1].stop if answers else body.start : body.stop]:
        start, whose = body.stop - 1, "turn"
        last = int(given.ids[visible_before(tokenizer, given.ids, body.stop)])
        if last in document_ends(tokenizer) or marks.end.search(_bytes_by_id(tokenizer)(last)):
            return
    else:
        return
    if given.trained[start : body.stop].any():
        yield finding(
            "stop-not-trained",
            f"The last {whose} is trained on and has no end token, so the row teaches the model "
            "not to stop.",
            "If the row was cut, raise the maximum length or leave it out. Otherwise, add the "
            "end of the turn.",
            f"position {body.stop - 1:,}",
            (body.stop - 1,),
            title="a turn has no end token",
        )
