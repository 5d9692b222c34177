"""An input, and its way to the tokens that a model gets."""

from codecs import getincrementaldecoder
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from tokviz.engine.chat.chat import Chat, Message
from tokviz.engine.chat.provenance import Rendered, locate_chats, special_spellings
from tokviz.engine.common.arrays import edges_of, lengths
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.encoding.many_texts import encode_many
from tokviz.engine.model_input.model_input import ModelInput, OwnSpan, overlapping
from tokviz.engine.model_input.sanitizing import encode_sanitized, is_sanitized
from tokviz.engine.patterns.pattern import Span
from tokviz.engine.pipeline.columns import ADDED, INSERTED, Columns
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer

TrainOn = Literal["assistant", "last", "all"]
PLACEHOLDER = "{text}"
# The keys by which trainers leave a message out of the loss, each with the value that does so.
TURN_FLAGS = {
    **dict.fromkeys(("weight", "loss", "loss_mask", "loss_weight", "train", "training"), 0),
    "masked": 1,
}


@dataclass(frozen=True)
class Prompt:
    """One input, and how to encode it.

    A chat takes the place of the text. A completion follows either.
    """

    text: str = ""
    pair: str | None = None
    prompt_template: str = ""
    chat: Chat | None = None
    completion: str | None = None
    max_length: int | None = None
    # `specials` holds for the user's text, and never for what a template writes.
    options: EncodeOptions = DEFAULT_OPTIONS
    train_on: TrainOn = "assistant"

    def __post_init__(self) -> None:
        if self.train_on not in ("assistant", "last", "all"):
            raise TokvizError(
                f"train_on must be one of {', '.join(get_args(TrainOn))}, not "
                f"{quoted(self.train_on)}."
            )


class _Draft(NamedTuple):
    """The text that is to be encoded."""

    text: str
    own: list[OwnSpan]
    trained: list[Span]
    join: int | None = None
    rendered: Rendered | None = None


def _chosen_spans(prompt: Prompt, rendered: Rendered) -> list[Span]:
    assert prompt.chat
    turns, generated = rendered.turns, rendered.generated
    if prompt.train_on != "last":
        return [(start, end) for _, start, end in turns] if generated is None else generated
    roles = [message["role"] for message in prompt.chat.messages]
    answers = [number for number, role in enumerate(roles) if role == "assistant"]
    last = [(start, end) for number, start, end in turns if number == answers[-1]]
    if prompt.completion is not None or not last:
        return []
    return last if generated is None else [span for span in generated if span[1] > last[0][0]]


def is_masked(message: Message) -> bool:
    """Tells whether the message is marked as not to be learned, as by `"weight": 0`."""
    return any(message[key] == TURN_FLAGS[key] for key in message if key in TURN_FLAGS)


def _trained_spans(prompt: Prompt, rendered: Rendered) -> list[Span]:
    """Returns the spans that `train_on` chooses, but for the answers that are masked."""
    assert prompt.chat
    spans = _chosen_spans(prompt, rendered)
    unwanted = {n for n, each in enumerate(prompt.chat.messages) if is_masked(each)}
    if not unwanted:
        return spans
    turns = [turn for turn in rendered.turns if turn.message in unwanted]
    return [(a, b) for a, b in spans if not any(a < t.end and t.start < b for t in turns)]


def _chat_draft(tokenizer: Tokenizer, prompt: Prompt, rendered: Rendered) -> _Draft:
    for message_field in rendered.unplaced if prompt.options.specials != "parse" else ():
        if spelled := special_spellings(tokenizer).search(message_field.text):
            raise TokvizError(
                f"The special token {quoted(spelled[0])} in {message_field.part} cannot be told "
                "from the template's own, because the template acts on that text. Take it out of "
                "the text."
            )
    own = [
        OwnSpan(message_field.part.owner, a, b) for message_field, a, b in rendered.placed if a < b
    ]
    return _Draft(rendered.text, own, _trained_spans(prompt, rendered), rendered=rendered)


def _text_draft(prompt: Prompt) -> _Draft:
    before, found, after = (prompt.prompt_template or PLACEHOLDER).partition(PLACEHOLDER)
    if not found:
        raise TokvizError(f"The prompt template needs {PLACEHOLDER}, where the text goes.")
    own = OwnSpan("the text", len(before), len(before) + len(prompt.text))
    return _Draft(before + prompt.text + after, [own], [])


def _completed(draft: _Draft, completion: str | None) -> _Draft:
    if completion is None:
        return draft
    span = (len(draft.text), len(draft.text) + len(completion))
    own = [*draft.own, OwnSpan("the completion", *span)]
    return _Draft(draft.text + completion, own, [*draft.trained, span], span[0], draft.rendered)


def _drafts(tokenizer: Tokenizer, prompts: Sequence[Prompt]) -> list[_Draft | TokvizError]:
    located = iter(locate_chats(tokenizer, [each.chat for each in prompts if each.chat]))
    drafts: list[_Draft | TokvizError] = []
    for prompt in prompts:
        rendered = next(located) if prompt.chat else None
        if isinstance(rendered, TokvizError):
            drafts.append(rendered)
            continue
        try:
            draft = _chat_draft(tokenizer, prompt, rendered) if rendered else _text_draft(prompt)
            drafts.append(_completed(draft, prompt.completion))
        except TokvizError as error:
            drafts.append(error)
    return drafts


def _is_sanitized(tokenizer: Tokenizer, prompt: Prompt) -> bool:
    """Tells whether control tokens in the chat become text, though `specials` is "parse"."""
    is_usual = prompt.options.specials == "parse"
    return is_usual and prompt.chat is not None and is_sanitized(tokenizer, prompt.chat)


def _finished(
    tokenizer: Tokenizer, prompt: Prompt, draft: _Draft, columns: Columns | None
) -> ModelInput:
    """Encodes a draft and marks what is trained.

    `columns` has the tokens of the draft, if they were made along with those of others.
    """
    text, own, specials = draft.text, draft.own, prompt.options.specials
    if columns is None:
        within = [(start, end) for _, start, end in own]
        if prompt.chat and _is_sanitized(tokenizer, prompt):
            columns = encode_sanitized(tokenizer, prompt.chat, text, within)
        else:
            columns = tokenizer.tokenize(tokenizer.split(text, specials, within=within))
    parts = [columns]
    if prompt.pair is not None:
        second = tokenizer.tokenize(tokenizer.split(prompt.pair, specials, locate=True), 1)
        parts.append(second.sliced(0, shift=len(text) + 1))
        own = [*own, OwnSpan("the second text", len(text) + 1, len(text) + 1 + len(prompt.pair))]
        text += f"\n{prompt.pair}"
    if (add := prompt.options.add_special_tokens) or len(parts) > 1:
        columns = tokenizer.post_process(parts, add_special_tokens=add, locate=False)
    trained = overlapping(columns.offsets, draft.trained) | (prompt.train_on == "all")
    for at in np.flatnonzero(columns.pieces == INSERTED).tolist() if prompt.completion else ():
        trained[at] |= at > 0 and trained[at - 1]  # an end token is learned with the completion
    arrays = (columns.ids, columns.offsets, columns.pieces, trained)
    return ModelInput(text, *arrays, own, draft.join, draft.rendered)


def encode_prompts(
    tokenizer: Tokenizer, prompts: Sequence[Prompt]
) -> list[ModelInput | TokvizError]:
    """Returns each prompt's tokens, or why it has none. Batches of a few hundred are quickest."""
    drafts = _drafts(tokenizer, prompts)
    texts = {
        at: draft.text
        for at, draft in enumerate(drafts)
        if isinstance(draft, _Draft)
        and prompts[at].options.specials == "parse"
        and not _is_sanitized(tokenizer, prompts[at])
    }
    try:
        encoded = encode_many(tokenizer, list(texts.values()), locate=True)
        columns = dict(zip(texts, encoded, strict=True))
    except TokvizError:  # one by one, the error stays with its own input
        columns = {}
    results: list[ModelInput | TokvizError] = []
    for at, draft in enumerate(drafts):
        try:
            results.append(
                _finished(tokenizer, prompts[at], draft, columns.get(at))
                if isinstance(draft, _Draft)
                else draft
            )
        except TokvizError as error:
            results.append(error)
    return results


def encode_prompt(tokenizer: Tokenizer, prompt: Prompt) -> ModelInput:
    (draft,) = _drafts(tokenizer, [prompt])
    if isinstance(draft, TokvizError):
        raise draft
    return _finished(tokenizer, prompt, draft, None)


def encode_apart(tokenizer: Tokenizer, prompt: Prompt) -> ModelInput:
    """Returns the prompt's tokens and then the completion's, as many training scripts join them."""
    first = encode_prompt(tokenizer, replace(prompt, completion=None))
    bare = replace(prompt.options, add_special_tokens=False)
    rest = encode_prompt(tokenizer, Prompt(prompt.completion or "", options=bare, train_on="all"))
    shift = len(first.text)
    return ModelInput(
        first.text + rest.text,
        np.concatenate([first.ids, rest.ids]),
        np.concatenate([first.offsets, rest.offsets + shift]),
        np.concatenate([first.kinds, rest.kinds]),
        np.concatenate([first.trained, rest.trained]),
        [*first.own_spans, OwnSpan("the completion", shift, shift + len(rest.text))],
    )


def input_of_ids(tokenizer: Tokenizer, ids: Sequence[int]) -> ModelInput:
    """Makes an input of given ids, whose text is that of their tokens."""
    if unknown := [each for each in ids if not tokenizer.has_id(each)]:
        raise TokvizError(
            f"The id {unknown[0]} is no token of {tokenizer.meta.name}. Open the tokenizer that "
            "made these ids."
        )
    decoder = getincrementaldecoder("utf-8")("replace")
    texts = [decoder.decode(labels_of(tokenizer).data_of(each)) for each in ids]
    edges, array = edges_of(lengths(texts)), np.array(ids, np.int64)
    kinds = np.where(np.isin(array, list(tokenizer.added_by_id)), ADDED, 0)
    untrained = np.zeros(len(ids), bool)
    return ModelInput("".join(texts), array, np.c_[edges[:-1], edges[1:]], kinds, untrained)


def unplaced_answers(chat: Chat, rendered: Rendered) -> list[int]:
    """Returns the assistant's messages that may be in the text, and were not found there."""
    if not rendered.unplaced or rendered.generated is not None:
        return []
    lost = {each.part.message for each in rendered.unplaced if each.text}
    lost -= {turn.message for turn in rendered.turns}
    return [n for n, each in enumerate(chat.messages) if n in lost and each["role"] == "assistant"]


def prompt_of(
    text: str | None,
    chat: Chat | None,
    completion: str | None,
    max_length: int | None,
    add_special_tokens: bool | None = None,
) -> Prompt | None:
    """Checks the arguments and makes a prompt, or returns None if there is no input.

    By default a chat gets no special tokens, as in transformers.
    """
    if text is not None and chat:
        raise TokvizError("Give a text or messages, not both.")
    if max_length is not None and (not isinstance(max_length, int) or max_length < 1):
        raise TokvizError(f"max_length must be a whole number from 1, not {quoted(max_length)}.")
    if text is None and chat is None and completion is None:
        return None
    options = EncodeOptions(chat is None if add_special_tokens is None else add_special_tokens)
    return Prompt(
        text or "", chat=chat, completion=completion, max_length=max_length, options=options
    )
