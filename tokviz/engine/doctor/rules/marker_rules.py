"""Rules about the special tokens in an input."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tokviz.engine.doctor.findings import (
    Finding,
    and_more,
    changing_input,
    code,
    finding,
    named,
    place_of,
)
from tokviz.engine.editing.repairs import RESERVED
from tokviz.engine.model_input.model_input import Marker, ModelInput
from tokviz.engine.model_input.prompt import Prompt
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

# Tags that a model writes within its own answer.
ANSWER_TAG = re.compile(r"think|thought|reasoning|tool.?call", re.IGNORECASE)


def _doubles(tokenizer: Tokenizer, model_input: ModelInput) -> dict[str, tuple[int, int]]:
    """Finds a token that both the post-processor and the text supply, at the start or the end."""
    ids, body = model_input.ids, model_input.body
    if len(body) == len(ids) or not len(body):
        return {}
    labels, found = labels_of(tokenizer), {}
    for rule, inward, added in (
        ("double-bos", body, range(body[0])),
        ("double-eos", body[::-1], range(body[-1] + 1, len(ids))),
    ):
        at = next((int(at) for at in inward if labels[int(ids[at])].data.strip()), None)
        for other in added:
            if at is not None and ids[other] == ids[at]:
                found[rule] = (other, at)
    return found


def doubled(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    """Reports a start or end token that is written, and also added by the post-processor."""
    for rule, (added, written) in _doubles(tokenizer, model_input).items():
        typed = model_input.owner(model_input.span(written))
        template = "chat template" if prompt.chat else "template"
        writer = "text" if typed else template
        fix = "Encode with `add_special_tokens=False`."
        if not typed:
            fix += " Leave the template as it is, or other callers get none."
        yield finding(
            rule,
            f"The {writer} writes {named(tokenizer, int(model_input.ids[written]))}, and the "
            "post-processor adds another. The model was not trained on two.",
            fix,
            place_of(model_input, (written,)),
            tuple(sorted((added, written))),
            changing_input(options=replace(prompt.options, add_special_tokens=False)),
        )


def start_of_chat(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    """Reports a chat that has its start token twice, or would if it were encoded again."""
    if not prompt.chat or prompt.options.add_special_tokens or len(model_input) < 2:
        return
    first, second = model_input.ids[:2].tolist()
    added = first in (tokenizer.surroundings() or ([], []))[0]
    bos = tokenizer.meta.roles.get("bos")
    if first == second and (added or (bos and bos.id == first)):
        yield finding(
            "double-bos",
            f"The chat begins with {named(tokenizer, first)} twice. The model expects one.",
            "Take the second one out.",
            place_of(model_input, (1,)),
            (0, 1),
        )
    elif added:
        yield finding(
            "double-bos",
            f"The template writes {named(tokenizer, first)}, and these ids have it once. If the "
            "rendered text is encoded in a second step, the post-processor adds another.",
            "Encode rendered chats with `add_special_tokens=False`, as `apply_chat_template` does.",
            place_of(model_input, (0,)),
            (0,),
            severity="note",
            title="the start token could appear twice",
        )


def _is_rendered_chat(model_input: ModelInput) -> bool:
    """Tells whether the text itself opens and closes with a marker."""
    spelled = [each for each in model_input.markers if each.start < each.end]
    end = len(model_input.text.rstrip())
    return bool(spelled) and spelled[0].start == 0 and spelled[-1].end >= end


def _is_meant(prompt: Prompt, model_input: ModelInput, marker: Marker) -> bool:
    """Tells whether a marker in the user's text is there on purpose.

    What is trained on may close with an end token, and an answer may hold its own tags.
    """
    text = model_input.text
    is_training_text = not prompt.chat and prompt.train_on == "all"
    if (prompt.completion or is_training_text) and marker.end >= len(text.rstrip()):
        return True
    if is_training_text and _is_rendered_chat(model_input):
        return True
    turns = model_input.rendered.turns if model_input.rendered else []
    in_answer = any(start <= marker.start < end for _, start, end in turns)
    return in_answer and bool(ANSWER_TAG.search(model_input.text, marker.start, marker.end))


def special_in_text(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    typed = [
        marker
        for marker in model_input.own_markers()
        if tokenizer.added_by_id[marker.id].special
        and model_input.owner(_without_swallowed(model_input, marker))
        and not _is_meant(prompt, model_input, marker)
    ]
    twins = {written for _, written in _doubles(tokenizer, model_input).values()} if typed else ()
    if typed := [marker for marker in typed if marker.position not in twins]:
        first, positions = typed[0], tuple(marker.position for marker in typed)
        call = '`encode_chat(messages, specials="plain")`' if prompt.chat else '`specials="plain"`'
        yield finding(
            "special-in-text",
            f"{code(tokenizer.added_by_id[first.id].content)} in "
            f"{model_input.owner((first.start, first.end))} becomes id {first.id}, and acts as "
            "that token. tiktoken would raise an error, and SentencePiece would take it as "
            f"text.{and_more(len(typed))}",
            f"Encode text that you do not control with {call}.",
            place_of(model_input, positions),
            positions,
            changing_input(options=replace(prompt.options, specials="plain")),
        )


def _without_swallowed(model_input: ModelInput, marker: Marker) -> tuple[int, int]:
    """Returns the marker's span without swallowed whitespace, which may be the user's."""
    spelled = model_input.text[marker.start : marker.end]
    return marker.end - len(spelled.lstrip()), marker.start + len(spelled.rstrip())


@lru_cache(maxsize=8)
def _adds_spaces(tokenizer: Tokenizer) -> bool:
    """Tells whether text may be given a leading space."""
    labels = labels_of(tokenizer)
    return any(labels.bytes_of(each).startswith(b" ") for each in tokenizer.split("a").for_model)


def space_after_special(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    if not _adds_spaces(tokenizer):
        return
    labels, text, ids = labels_of(tokenizer), model_input.text, model_input.ids
    markers = {each.position: each for each in model_input.markers}
    spaced = tuple(
        at + 1
        for at, marker in markers.items()
        if at + 1 < len(ids) and at + 1 not in markers and model_input.span(at + 1) != (0, 0)
        and text[marker.start : marker.end].strip()
        and labels[int(ids[at + 1])].data.startswith(b" ")
        and text[marker.end : marker.end + 1].strip()
    )  # fmt: skip
    if spaced:
        marker, word = (named(tokenizer, i) for i in ids[spaced[0] - 1 : spaced[0] + 1].tolist())
        yield finding(
            "space-after-special",
            f"After {marker} comes {word}, because {tokenizer.meta.built_by or 'this file'} gives "
            f"the text after a special token a leading space.{and_more(len(spaced))}",
            "Check that training and serving both do so.",
            place_of(model_input, spaced),
            spaced,
        )


@lru_cache(maxsize=8)
def _stripping_and_reserved(tokenizer: Tokenizer) -> tuple[set[int], set[int]]:
    tokens = [token for token in tokenizer.added_tokens if token.content.strip()]
    roles = {role.id for role in tokenizer.meta.roles.values()}
    return (
        {token.id for token in tokens if token.lstrip or token.rstrip},
        {token.id for token in tokens if RESERVED.search(token.content)} - roles,
    )


def unusual_markers(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    """Reports markers that swallow whitespace, and reserved tokens that are in use."""
    stripping, reserved = _stripping_and_reserved(tokenizer)
    spelled = {
        m: model_input.text[m.start : m.end] for m in model_input.markers if m.id in stripping
    }
    if eaten := [
        marker
        for marker, text in spelled.items()
        if text not in (text.strip(), tokenizer.added_by_id[marker.id].content)
    ]:
        positions = tuple(marker.position for marker in eaten)
        yield finding(
            "whitespace-swallowed",
            f"All of {code(spelled[eaten[0]])} becomes the one id {eaten[0].id}, because of its "
            f"`lstrip` or `rstrip` flag.{and_more(len(eaten))}",
            "Leave that whitespace out of any marker that you search the ids for.",
            place_of(model_input, positions),
            positions,
        )
    if spare := [marker for marker in model_input.markers if marker.id in reserved]:
        positions = tuple(marker.position for marker in spare)
        yield finding(
            "reserved-token",
            f"{named(tokenizer, spare[0].id)} was reserved, so its embedding is probably "
            f"untrained.{and_more(len(spare))}",
            "Train its embedding, or start it from the mean of the others.",
            place_of(model_input, positions),
            positions,
        )


CHECKS = (doubled, start_of_chat, special_in_text, space_after_special, unusual_markers)
