"""Rules about an input's ordinary text, its length, and the join of prompt and completion."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.wording import first_few
from tokviz.engine.doctor.findings import (
    Finding,
    and_more,
    changing_input,
    code,
    finding,
    named,
    place_of,
    place_of_span,
)
from tokviz.engine.document import losses
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.model_input.model_input import Marker, ModelInput
from tokviz.engine.model_input.prompt import Prompt, encode_prompt, unplaced_answers
from tokviz.engine.model_input.truncation import NO_CUT, InputCut, truncate
from tokviz.engine.tokenizer.labels import is_partial, labels_of
from tokviz.engine.tokenizer.settings import truncation_side
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer


def cut_off(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> InputCut:
    """Cuts the input on the tokenizer's own side. The post-processor's tokens all stay."""
    if prompt.max_length is None:  # as for each row of an audit, which is spared the rest
        return NO_CUT
    side = truncation_side(tokenizer)
    return truncate(len(model_input), model_input.body, prompt.max_length, side)


def is_for_training(prompt: Prompt, model_input: ModelInput) -> bool:
    """Tells whether the input should have trained tokens.

    A chat that awaits an answer is a request. One that cannot be traced has no known mask.
    """
    if prompt.completion is not None or not (prompt.chat and model_input.rendered):
        return prompt.completion is not None
    return not prompt.chat.awaits_answer and not unplaced_answers(prompt.chat, model_input.rendered)


def truncation(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    """Reports an input that trains nothing, or whose end token `max_length` cuts off."""
    cut, trained = cut_off(tokenizer, prompt, model_input), model_input.trained
    if cut.lost:  # an end token that the post-processor adds is nothing to learn by itself
        trained = trained[cut.edge :] if cut.side == "left" else trained[: cut.edge]
    if is_for_training(prompt, model_input) and not np.count_nonzero(trained):
        yield _nothing_trained(prompt, model_input, cut)
    elif cut.lost:
        yield from _truncation_drops_eos(tokenizer, prompt, model_input, cut.lost)


def _nothing_trained(prompt: Prompt, model_input: ModelInput, cut: InputCut) -> Finding:
    lost = tuple(model_input.trained.nonzero()[0].tolist())
    if not lost:
        message = "No token of this input is trained on, so it teaches the model nothing."
        fix = "Give it an answer that the template writes, with the role `assistant`."
        if not prompt.chat:
            return finding("nothing-trained", message, "Give it a completion.", "the completion")
        return finding("nothing-trained", message, fix, "the chat")
    nearest = f"first trained token is number {lost[0] + 1:,}"
    if cut.side == "left":
        nearest = f"last trained token is number {len(model_input) - lost[-1]:,} from the end"
    return finding(
        "nothing-trained",
        f"The {nearest}. At a max_length of "
        f"{prompt.max_length:,} none is left, so the row teaches the model nothing.",
        "Raise max_length, or drop the row.",
        place_of(model_input, lost),
        lost,
    )


def end_markers(tokenizer: Tokenizer, model_input: ModelInput) -> list[Marker]:
    """Returns the markers that end a text or a turn of the assistant."""
    meta = tokenizer.meta
    enders = {*meta.stop_ids, *(meta.roles[n].id for n in ("eos", "sep") if n in meta.roles)}
    turn_ends = {turn.end for turn in model_input.rendered.turns} if model_input.rendered else ()
    return [
        marker
        for marker in model_input.markers
        if marker.id in enders or any(marker.start < end <= marker.end for end in turn_ends)
    ]


def _truncation_drops_eos(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput, cut: range
) -> Iterator[Finding]:
    ends = end_markers(tokenizer, model_input)
    if ends and ends[-1].position in cut:  # on the left, earlier ones go with their turns
        lost = [marker for marker in ends if marker.position in cut]
        positions = tuple(marker.position for marker in lost)
        yield finding(
            "truncation-drops-eos",
            f"The input is {len(model_input):,} tokens. At a max_length of {prompt.max_length:,}, "
            f"{named(tokenizer, lost[-1].id)} is cut off, and the row teaches the model not "
            "to stop.",
            "Drop or split rows that are too long.",
            place_of(model_input, positions),
            positions,
        )


def at_the_join(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    """Reports a prompt that ends in a space, or whose tokens the completion changes."""
    if prompt.pair is not None:
        return
    alone = model_input
    if prompt.completion is not None:
        alone = encode_prompt(tokenizer, replace(prompt, completion=None))
        yield from _boundary_merge(tokenizer, alone, model_input)
    if alone.text.endswith(" ") and len(alone.body):
        yield from _trailing_space(tokenizer, prompt, alone, model_input)


def _boundary_merge(
    tokenizer: Tokenizer, alone: ModelInput, model_input: ModelInput
) -> Iterator[Finding]:
    size = min(len(alone.body), len(model_input.body))
    own, joined = alone.ids[alone.body[:size]], model_input.ids[model_input.body[:size]]
    for at in (own != joined).nonzero()[0][:1]:
        tokens = (int(model_input.body[at]),)
        yield finding(
            "boundary-merge",
            f"By itself the prompt has {named(tokenizer, int(own[at]))}, but before the "
            f"completion it has {named(tokenizer, int(joined[at]))}. A search for the prompt's "
            "ids fails, and a mask by their number is off.",
            "Encode the two together, and mask by offsets.",
            place_of(model_input, tokens),
            tokens,
        )


def _trailing_space(
    tokenizer: Tokenizer, prompt: Prompt, alone: ModelInput, model_input: ModelInput
) -> Iterator[Finding]:
    last = int(alone.body[-1])
    continued = prompt.completion is not None or (
        prompt.chat.awaits_answer if prompt.chat else prompt.train_on != "all"
    )
    if not continued or set(labels_of(tokenizer)[int(alone.ids[last])].data) != {ord(" ")}:
        return
    spaces = prompt.text[len(prompt.text.rstrip(" ")) :]
    completion = None if prompt.completion is None else spaces + prompt.completion
    movable = spaces and not prompt.chat and alone.text.endswith(prompt.text)
    tokens = model_input.covering(*alone.span(last))
    yield finding(
        "trailing-space",
        f"The last token is {named(tokenizer, int(alone.ids[last]))}. Words carry their own "
        "leading space, so the model has rarely seen this, and continues badly.",
        "Move the space to the start of the completion.",
        place_of(model_input, tokens),
        tokens,
        changing_input(text=prompt.text.rstrip(" "), completion=completion) if movable else None,
    )


@lru_cache(maxsize=8)
def _kept_characters(tokenizer: Tokenizer) -> set[str]:
    """Returns the cache of the characters that the tokenizer is known to keep."""
    return set(unicode.WHITESPACE)


@lru_cache(maxsize=8)
def _lowers_case(tokenizer: Tokenizer) -> bool:
    return tokenizer.normalize("A") == tokenizer.normalize("a")


def _may_lose_text(tokenizer: Tokenizer, model_input: ModelInput) -> bool:
    model, kept = tokenizer.model, _kept_characters(tokenizer)
    if model.has_id_collisions or (model.unk_id is not None and model.unk_id in model_input.ids):
        return True
    if losses.keeps_every_character(tokenizer) or kept.issuperset(model_input.text):
        return False
    kept.update(char for char in set(model_input.text) - kept if not losses.drops(tokenizer, char))
    return not kept.issuperset(model_input.text)


def _lost_spans(tokenizer: Tokenizer, text: str) -> list[tuple[int, int]]:
    document = whole_document(Encoder(tokenizer, NOTHING_ADDED), text)
    if losses.decodes_exactly(document):
        return []
    unknown = tokenizer.spell(tokenizer.model.unk_id or 0)
    spans = losses.lost_spans(document, 0, len(text))
    return sorted(span for span in spans if text[slice(*span)].strip() not in (unknown, ""))


def text_lost(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    text = model_input.text
    spans = _lost_spans(tokenizer, text) if _may_lose_text(tokenizer, model_input) else []
    if spans:
        lost = list(dict.fromkeys(text[start:end] for start, end in spans))
        tokens = tuple(
            dict.fromkeys(at for a, b in spans[:100] for at in model_input.covering(a, b))
        )
        yield finding(
            "text-lost",
            f"The model cannot see {first_few(list(map(code, lost[:7])), 6)}: "
            "it is unknown or dropped.",
            "Add tokens for it, or choose a tokenizer that falls back to bytes.",
            place_of_span(model_input, spans[0]),
            tokens,
        )
    elif _lowers_case(tokenizer) and text != text.lower():
        message = "The normalizer lowers the case, as this model was trained."
        yield finding(
            "text-lost", message, "", "the normalizer", severity="note", title="capitals are lost"
        )


@lru_cache(maxsize=20_000)
def _is_partial(tokenizer: Tokenizer, token_id: int) -> bool:
    return is_partial(labels_of(tokenizer).data_of(token_id))


def _partial_positions(tokenizer: Tokenizer, model_input: ModelInput) -> list[int]:
    """Looks only at neighbours that overlap, as the parts of one character do."""
    starts, ends = model_input.offsets.T
    firsts = (ends[:-1] > starts[1:]).nonzero()[0].tolist()
    overlapping = sorted({*firsts, *(at + 1 for at in firsts)})
    return [at for at in overlapping if _is_partial(tokenizer, model_input.ids.item(at))]


def split_character(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    if model_input.text.isascii():
        return
    if partial := _partial_positions(tokenizer, model_input):
        end = model_input.span(partial[0])[1]
        tokens = model_input.covering(end - 1, end)
        characters = set(model_input.offsets[partial, 1].tolist())
        yield finding(
            "split-character",
            f"{code(model_input.text[end - 1])} is spread over {len(tokens)} tokens, so decoding "
            f"one id at a time breaks it.{and_more(len(characters))}",
            "When streaming, buffer the bytes until they make whole characters.",
            place_of(model_input, tokens),
            tokens,
        )


CHECKS = (truncation, at_the_join, text_lost)
DECODING_CHECKS = (split_character,)
