"""An input, and the tokens that a model gets for it, each with where it came from."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tokviz.engine.errors import TokvizError
from tokviz.engine.pipeline.columns import ADDED, INSERTED, Columns
from tokviz.engine.pipeline.patterns import Span
from tokviz.engine.prompts.chat import Chat, locate_chat
from tokviz.engine.tokenizer import DEFAULT_OPTIONS, EncodeOptions, Tokenizer
from tokviz.engine.wording import quoted

Origin = Literal["text", "template", "post-processor", "padding"]
PLACEHOLDER = "{text}"


@dataclass(frozen=True)
class Prompt:
    """A chat takes the place of the text. A completion follows either."""

    text: str = ""
    pair: str | None = None
    prompt_template: str = ""
    chat: Chat | None = None
    completion: str | None = None
    max_length: int | None = None
    # `specials` holds for the user's text, and never for what a template writes.
    options: EncodeOptions = DEFAULT_OPTIONS


@dataclass(frozen=True)
class InputToken:
    id: int
    span: Span
    origin: Origin
    added: bool = False  # found by its spelling
    trained: bool = False
    crosses: bool = False  # from the prompt into the completion


@dataclass(frozen=True)
class ModelInput:
    text: str  # a pair follows after a line feed, which is not encoded
    tokens: list[InputToken]
    own_spans: dict[str, Span] = field(default_factory=dict)  # the user's parts, by name

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    def covering(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(n for n, t in enumerate(self.tokens) if t.span[0] < end and t.span[1] > start)

    def owner(self, span: Span) -> str:
        return _owner(self.own_spans, span)


def _owner(own_spans: dict[str, Span], span: Span) -> str:
    return next((name for name, (a, b) in own_spans.items() if a < span[1] and span[0] < b), "")


def _prompt_text(tokenizer: Tokenizer, prompt: Prompt) -> tuple[str, dict[str, Span], list[Span]]:
    """Its text, the user's parts of it, and the parts that would be trained on."""
    if prompt.chat:
        rendered = locate_chat(tokenizer, prompt.chat)
        own = {f"message {number + 1}": span for number, span in rendered.contents.items()}
        return rendered.text, own, rendered.assistant
    before, found, after = (prompt.prompt_template or PLACEHOLDER).partition(PLACEHOLDER)
    if not found:
        raise TokvizError(f"The prompt template needs {PLACEHOLDER}, where the text goes.")
    span = (len(before), len(before) + len(prompt.text))
    return before + prompt.text + after, {"the text": span}, []


def encode_prompt(tokenizer: Tokenizer, prompt: Prompt) -> ModelInput:
    text, own, trained = _prompt_text(tokenizer, prompt)
    join = len(text)
    if prompt.completion is not None:
        text += prompt.completion
        own["the completion"] = (join, len(text))
        trained = [*trained, (join, len(text))]
    pieces = tokenizer.split(text, prompt.options.specials, within=list(own.values()))
    parts = [tokenizer.tokenize(pieces)]
    if prompt.pair is not None:
        second = tokenizer.tokenize(
            tokenizer.split(prompt.pair, prompt.options.specials, locate=True), 1
        )
        parts.append(second.sliced(0, shift=len(text) + 1))
        own["the second text"] = (len(text) + 1, len(text) + 1 + len(prompt.pair))
        text += f"\n{prompt.pair}"
    add = prompt.options.add_special_tokens
    columns: Columns = tokenizer.post_process(parts, add_special_tokens=add, locate=False)
    tokens: list[InputToken] = []
    rows = zip(columns.ids.tolist(), columns.offsets.tolist(), columns.pieces.tolist(), strict=True)
    for token_id, (start, end), piece in rows:
        if piece == INSERTED:  # an end token after a completion is learned with it
            follows = prompt.completion is not None and any(token.trained for token in tokens[-1:])
            tokens.append(InputToken(token_id, (0, 0), "post-processor", trained=follows))
            continue
        origin: Origin = "text" if _owner(own, (start, end)) else "template"
        learned = any(a < end and start < b for a, b in trained)
        crosses = prompt.completion is not None and start < join < end
        tokens.append(InputToken(token_id, (start, end), origin, piece == ADDED, learned, crosses))
    return ModelInput(text, tokens, own)


def encode_apart(tokenizer: Tokenizer, prompt: Prompt) -> ModelInput:
    """The prompt's tokens and then the completion's, as many training scripts join them."""
    first_part = encode_prompt(tokenizer, replace(prompt, completion=None))
    rest = encode_prompt(
        tokenizer,
        Prompt(prompt.completion or "", options=replace(prompt.options, add_special_tokens=False)),
    )
    shift = len(first_part.text)
    later = [
        replace(t, span=(t.span[0] + shift, t.span[1] + shift), trained=True) for t in rest.tokens
    ]
    return ModelInput(first_part.text + rest.text, first_part.tokens + later, first_part.own_spans)


def prompt_of(
    text: str | None, chat: Chat | None, completion: str | None, max_length: int | None
) -> Prompt | None:
    """None if there is no input at all."""
    if text is not None and chat:
        raise TokvizError("Give a text or messages, not both.")
    if max_length is not None and (not isinstance(max_length, int) or max_length < 1):
        raise TokvizError(f"max_length must be a whole number from 1, not {quoted(max_length)}.")
    if text is None and chat is None and completion is None:
        return None
    return Prompt(text or "", chat=chat, completion=completion, max_length=max_length)
