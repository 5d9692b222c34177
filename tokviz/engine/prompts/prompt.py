"""An input, and the tokens that a model gets for it, each with where it came from."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tokviz.engine.errors import TokvizError, quoted
from tokviz.engine.pipeline.added_tokens import Specials
from tokviz.engine.pipeline.columns import ADDED, INSERTED, Columns
from tokviz.engine.pipeline.patterns import Span
from tokviz.engine.prompts.chat import Chat, locate_chat
from tokviz.engine.tokenizer import Tokenizer

Origin = Literal["text", "template", "post-processor", "padding"]
PLACEHOLDER = "{text}"


@dataclass(frozen=True)
class Case:
    """A chat takes the place of the text. A completion follows either."""

    text: str = ""
    pair: str | None = None
    prompt_template: str = ""
    chat: Chat | None = None
    completion: str | None = None
    max_length: int | None = None
    add_special_tokens: bool = True
    specials: Specials = "parse"  # for the user's text, and never for what a template writes


@dataclass(frozen=True)
class Seen:
    id: int
    span: Span
    origin: Origin
    added: bool = False  # found by its spelling
    trained: bool = False
    crosses: bool = False  # from the prompt into the completion


@dataclass(frozen=True)
class Received:
    text: str  # a pair follows after a line feed, which is not encoded
    tokens: list[Seen]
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


def _prompt(tokenizer: Tokenizer, case: Case) -> tuple[str, dict[str, Span], list[Span]]:
    """Its text, the user's parts of it, and the parts that would be trained on."""
    if case.chat:
        rendered = locate_chat(tokenizer, case.chat)
        own = {f"message {number + 1}": span for number, span in rendered.contents.items()}
        return rendered.text, own, rendered.assistant
    before, found, after = (case.prompt_template or PLACEHOLDER).partition(PLACEHOLDER)
    if not found:
        raise TokvizError(f"The prompt template needs {PLACEHOLDER}, where the text goes.")
    span = (len(before), len(before) + len(case.text))
    return before + case.text + after, {"the text": span}, []


def receive(tokenizer: Tokenizer, case: Case) -> Received:
    text, own, trained = _prompt(tokenizer, case)
    join = len(text)
    if case.completion is not None:
        text += case.completion
        own["the completion"] = (join, len(text))
        trained = [*trained, (join, len(text))]
    pieces = tokenizer.split(text, case.specials, within=list(own.values()))
    parts = [tokenizer.tokenize(pieces)]
    if case.pair is not None:
        second = tokenizer.tokenize(tokenizer.split(case.pair, case.specials, locate=True), 1)
        parts.append(second.sliced(0, shift=len(text) + 1))
        own["the second text"] = (len(text) + 1, len(text) + 1 + len(case.pair))
        text += f"\n{case.pair}"
    add = case.add_special_tokens
    columns: Columns = tokenizer.post_process(parts, add_special_tokens=add, locate=False)
    tokens: list[Seen] = []
    rows = zip(columns.ids.tolist(), columns.offsets.tolist(), columns.pieces.tolist(), strict=True)
    for token_id, (start, end), piece in rows:
        if piece == INSERTED:  # an end token after a completion is learned with it
            follows = case.completion is not None and any(token.trained for token in tokens[-1:])
            tokens.append(Seen(token_id, (0, 0), "post-processor", trained=follows))
            continue
        origin: Origin = "text" if _owner(own, (start, end)) else "template"
        learned = any(a < end and start < b for a, b in trained)
        crosses = case.completion is not None and start < join < end
        tokens.append(Seen(token_id, (start, end), origin, piece == ADDED, learned, crosses))
    return Received(text, tokens, own)


def receive_apart(tokenizer: Tokenizer, case: Case) -> Received:
    """The prompt's tokens and then the completion's, as many training scripts join them."""
    prompt = receive(tokenizer, replace(case, completion=None))
    rest = receive(
        tokenizer, Case(case.completion or "", add_special_tokens=False, specials=case.specials)
    )
    shift = len(prompt.text)
    later = [
        replace(t, span=(t.span[0] + shift, t.span[1] + shift), trained=True) for t in rest.tokens
    ]
    return Received(prompt.text + rest.text, prompt.tokens + later, prompt.own_spans)


def case_of(
    text: str | None, chat: Chat | None, completion: str | None, max_length: int | None
) -> Case | None:
    """None if there is no input at all."""
    if text is not None and chat:
        raise TokvizError("Give a text or messages, not both.")
    if max_length is not None and (not isinstance(max_length, int) or max_length < 1):
        raise TokvizError(f"max_length must be a whole number from 1, not {quoted(max_length)}.")
    if text is None and chat is None and completion is None:
        return None
    return Case(text or "", chat=chat, completion=completion, max_length=max_length)
