"""Decoding one id at a time, as a server does while it generates."""

from collections.abc import Iterable, Iterator

from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def token_bytes(tokenizer: Tokenizer, token_id: int) -> bytes:
    """Returns the token's own bytes.

    Decoding it alone may drop a leading space, and this never does.
    """
    tokenizer.decode([token_id])  # refuses an id that the vocabulary lacks
    return labels_of(tokenizer).data_of(token_id)


def decode_stream(tokenizer: Tokenizer, ids: Iterable[int]) -> Iterator[str]:
    """Yields what each id adds to the text, which is nothing while a character is incomplete.

    With Llama 2, `▁Hello ▁world` gives "Hello" and " world", though the second alone decodes to
    "world". So new ids are decoded behind those that last added text, and that text is taken off.
    """
    context: list[int] = []
    waiting: list[int] = []
    known = ""  # the text of the context
    for token_id in ids:
        waiting.append(token_id)
        text = tokenizer.decode(context + waiting)
        if text.endswith("\ufffd") or len(text.encode()) <= len(known.encode()):
            yield ""
            continue
        alone = tokenizer.decode(waiting)
        # A stray byte can spoil text that was given out, where tokenizers stops with an error.
        yield text.removeprefix(known) if text.startswith(known) else alone
        context, waiting, known = waiting, [], alone
