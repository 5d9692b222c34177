"""Rules about an input's ordinary text, its length, and the join of prompt and completion."""

from collections.abc import Iterator
from dataclasses import replace

from tokviz.engine.doctor.findings import Finding, and_more, changing_input, code, finding, named
from tokviz.engine.doctor.marker_rules import place_of
from tokviz.engine.document import losses
from tokviz.engine.document.blocks import Encoder
from tokviz.engine.document.document import whole_document
from tokviz.engine.labels import is_partial, labels_of
from tokviz.engine.prompts.prompt import ModelInput, Prompt, encode_prompt
from tokviz.engine.tokenizer import NOTHING_ADDED, Tokenizer
from tokviz.engine.wording import first_few


def truncation_drops_eos(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    tokens, meta = model_input.tokens, tokenizer.meta
    if prompt.max_length is None or len(tokens) <= prompt.max_length:
        return
    body = [at for at, token in enumerate(tokens) if token.origin != "post-processor"]
    enders = {
        *meta.stop_ids,
        *(meta.roles[name].id for name in ("eos", "sep") if name in meta.roles),
    }
    cut = body[max(prompt.max_length - (len(tokens) - len(body)), 0) :]
    ends_turn = (at for at in cut if tokens[at].trained and tokens[at].origin == "template")
    turn_ends = {
        at for at in ends_turn if tokens[at].added and tokenizer.added_by_id[tokens[at].id].special
    }
    if lost := tuple(at for at in cut if tokens[at].id in enders or at in turn_ends):
        yield finding(
            "truncation-drops-eos",
            f"The input is {len(tokens):,} tokens. At a max_length of {prompt.max_length:,}, "
            f"{named(tokenizer, tokens[lost[-1]].id)} is cut off, and the row teaches the model "
            "not to stop.",
            "Drop or split rows that are too long.",
            place_of(model_input, lost),
            lost,
        )


def at_the_join(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    if prompt.pair is not None:
        return
    alone = (
        model_input
        if prompt.completion is None
        else encode_prompt(tokenizer, replace(prompt, completion=None))
    )
    in_prompt, together = (
        [n for n, t in enumerate(r.tokens) if t.origin != "post-processor"]
        for r in (alone, model_input)
    )
    if not in_prompt:
        return
    pairs = zip(in_prompt, together, strict=False)
    if parting := next(
        ((a, b) for a, b in pairs if alone.tokens[a].id != model_input.tokens[b].id), None
    ):
        yield finding(
            "boundary-merge",
            f"By itself the prompt has {named(tokenizer, alone.tokens[parting[0]].id)}, but before "
            f"the completion it has {named(tokenizer, model_input.tokens[parting[1]].id)}. "
            "A search for the prompt's ids fails, and a mask by their number is off.",
            "Encode the two together, and mask by offsets.",
            place_of(model_input, parting[1:]),
            parting[1:],
        )
    last = alone.tokens[in_prompt[-1]]
    if set(labels_of(tokenizer)[last.id].data) == {ord(" ")} and alone.text.endswith(" "):
        spaces = prompt.text[len(prompt.text.rstrip(" ")) :]
        completion = None if prompt.completion is None else spaces + prompt.completion
        movable = spaces and not prompt.chat and alone.text.endswith(prompt.text)
        tokens = model_input.covering(*last.span)
        yield finding(
            "trailing-space",
            f"The last token is {named(tokenizer, last.id)}. Words carry their own leading space, "
            "so the model has rarely seen this, and continues badly.",
            "Move the space to the start of the completion.",
            place_of(model_input, tokens),
            tokens,
            changing_input(text=prompt.text.rstrip(" "), completion=completion)
            if movable
            else None,
        )


def text_lost(tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput) -> Iterator[Finding]:
    text = model_input.text
    document = whole_document(Encoder(tokenizer, NOTHING_ADDED), text)
    if losses.decodes_exactly(document):
        return
    unknown = tokenizer.spell(tokenizer.model.unk_id or 0)
    spans = sorted(
        s
        for s in losses.lost_spans(document, 0, len(text))
        if text[slice(*s)].strip() not in (unknown, "")
    )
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
            f"{model_input.owner(spans[0]) or 'the template'}, character {spans[0][0]:,}",
            tokens,
        )
    elif text != text.lower() and tokenizer.normalize("A") == tokenizer.normalize("a"):
        message = "The normalizer lowers the case, as this model was trained."
        yield finding(
            "text-lost", message, "", "the normalizer", severity="note", title="capitals are lost"
        )


def split_character(
    tokenizer: Tokenizer, prompt: Prompt, model_input: ModelInput
) -> Iterator[Finding]:
    labels = labels_of(tokenizer)
    if partial := [
        at for at, token in enumerate(model_input.tokens) if is_partial(labels[token.id].data)
    ]:
        end = model_input.tokens[partial[0]].span[1]
        tokens = model_input.covering(end - 1, end)
        characters = {model_input.tokens[at].span[1] for at in partial}
        yield finding(
            "split-character",
            f"{code(model_input.text[end - 1])} is spread over {len(tokens)} tokens, so decoding "
            f"one id at a time breaks it.{and_more(len(characters))}",
            "When streaming, buffer the bytes until they make whole characters.",
            place_of(model_input, tokens),
            tokens,
        )


CHECKS = (truncation_drops_eos, at_the_join, text_lost, split_character)
