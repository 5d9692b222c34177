"""An end-of-word mark that is a symbol of its own, in a `tokenizer.json`, which has no such option.

tokenizers can only glue a suffix to a word's last character. So the file's last normalizer puts `<`
after each word, and its suffix is `/w>`. Together they make the symbol `</w>`, and the vocabulary
and the merges stay as they are.
"""

from dataclasses import replace

from tokviz.engine.common.errors import Unsupported
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline.normalizers import Replace
from tokviz.engine.pipeline.pre_tokenizers import WhitespaceSplit
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_END_OF_A_WORD = Pattern(r"(?<=\S)(?!\S)")


def as_glued(tokenizer: Tokenizer) -> Tokenizer:
    """Returns the tokenizer in a form that tokenizers can run, with the same ids.

    One without a separate mark comes back as it is.
    """
    model = tokenizer.bpe
    if not (model and model.separate_suffix):
        return tokenizer
    if not _cuts_at_spaces(tokenizer):
        raise Unsupported("a separate end-of-word mark on anything but words between spaces")
    # An added token that is normalized would get the `<` too.
    if tokenizer.normalizers and any(token.normalized for token in tokenizer.added_tokens):
        raise Unsupported("a separate end-of-word mark together with normalized added tokens")
    if _kinds_overlap(tokenizer):
        raise Unsupported("a separate end-of-word mark together with added tokens that overlap")
    mark = model.end_of_word_suffix
    return replace(
        tokenizer,
        model=replace(model, end_of_word_suffix=mark[1:], separate_suffix=False),
        added_tokens=tuple(replace(token, normalized=False) for token in tokenizer.added_tokens),
        normalizers=(*tokenizer.normalizers, Replace(_END_OF_A_WORD, mark[0])),
    )


def as_separate(tokenizer: Tokenizer) -> Tokenizer:
    """Undoes `as_glued`."""
    model, last = tokenizer.bpe, tokenizer.normalizers[-1:]
    if not model or last != (Replace(_END_OF_A_WORD, "<"),) or not _cuts_at_spaces(tokenizer):
        return tokenizer
    is_plain = not (model.ignore_merges or model.continuing_subword_prefix or model.byte_fallback)
    has_mark = model.end_of_word_suffix == "/w>" and "</w>" in model.vocab.ids
    if not (is_plain and has_mark) or any(token.normalized for token in tokenizer.added_tokens):
        return tokenizer
    separate = replace(model, end_of_word_suffix="</w>", separate_suffix=True)
    return replace(tokenizer, model=separate, normalizers=tokenizer.normalizers[:-1])


def _kinds_overlap(tokenizer: Tokenizer) -> bool:
    """Tells whether a normalized added token can overlap another kind.

    Normalized tokens are matched after the others. In the file, all are matched at once.
    """
    first = [token.content for token in tokenizer.added_tokens if not token.normalized]
    later = [token.content for token in tokenizer.added_tokens if token.normalized]
    ends = (text[start:] for text in later for start in range(len(text)))
    return any(end.startswith(text) or text.startswith(end) for end in ends for text in first)


def _cuts_at_spaces(tokenizer: Tokenizer) -> bool:
    return [type(stage) for stage in tokenizer.pre_tokenizers] == [WhitespaceSplit]
