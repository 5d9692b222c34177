"""The ways in which a newly added token can fail to be found or to decode to itself."""

import unicodedata

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level, decoders
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.tokenizer.tokenizer import NOTHING_ADDED, Tokenizer


def refuse_respelling(before: Tokenizer, changed: Tokenizer, token: AddedToken) -> None:
    """Refuses a spelling whose id ordinary text has, if adding it would change what that means."""
    if token.special or token.content not in before.model.vocab.ids:
        return
    if _is_read_as_bytes(changed, token.content):
        cause = "that spelling belongs to a token of other bytes"
    elif changed.spell(token.id) != before.spell(token.id):
        cause = f"it is the token {token.id} already, and words with it would decode wrongly"
    else:
        return
    raise TokvizError(
        f"Cannot add {quoted(token.content)} to {before.meta.name}: {cause}. Leave it out, or have "
        "such words learned from text, with `tokviz train --base`."
    )


def byte_spellings(
    before: Tokenizer, changed: Tokenizer, tokens: list[AddedToken]
) -> list[decoders.Decoder]:
    """Gives a decoding stage for each token whose letters a byte-level decoder would misread.

    That decoder takes the `ü` of `Müller` for one byte. The stage first respells the whole token as
    `MÃ¼ller`, from which the right bytes follow.
    """
    stages: list[decoders.Decoder] = []
    for token in tokens:
        text = changed.spell(token.id)
        if _is_read_as_bytes(changed, text) and text not in before.model.vocab.ids:
            escaped = "".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in text)
            whole = Pattern(rf"\A{escaped}\z")
            stages.append(decoders.Replace(whole, byte_level.spell(text.encode())))
    return stages


def is_spoiled(tokenizer: Tokenizer, token: AddedToken) -> bool:
    """Tells whether normalizing the token hides it, or changes more than its case and accents.

    Llama 2's normalizer puts a space first, which suits a word. A marker must be found anywhere.
    """
    text = token.content if token.content[0].isalnum() else f"({token.content}"
    is_found = token.id in tokenizer.plain_ids(text, NOTHING_ADDED)
    return not is_found or _folded(tokenizer.decode([token.id])) != _folded(token.content)


def space_removals(tokenizer: Tokenizer, tokens: list[AddedToken]) -> list[decoders.Decoder]:
    """Gives a last decoding stage for each token after which the normalizer puts a space."""
    stages: list[decoders.Decoder] = []
    for token in tokens:
        texts = (f"a{token.content}b", f"a{token.content} b")
        decoded = [tokenizer.decode(tokenizer.plain_ids(text, NOTHING_ADDED)) for text in texts]
        if decoded == [f"a{token.content} b", f"a{token.content}  b"]:
            stages.append(decoders.Replace(Pattern(f"{token.content} ", "literal"), token.content))
    return stages


def _is_read_as_bytes(tokenizer: Tokenizer, text: str) -> bool:
    has_decoder = any(isinstance(each, decoders.ByteLevel) for each in tokenizer.decoders or ())
    return has_decoder and byte_level.unspell(text) != text.encode()


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(char for char in letters if not unicodedata.combining(char))
