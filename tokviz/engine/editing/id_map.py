"""Each token of one vocabulary in the tokens of another, as new embedding rows need it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.pipeline import byte_level
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import EncodeOptions, Tokenizer

IdMap = list[list[int]]  # for each id, the ids of another vocabulary

_AS_TEXT = EncodeOptions(add_special_tokens=False, specials="plain")


def ids_in(tokenizer: Tokenizer, base: Tokenizer) -> IdMap:
    """Returns for each id the base's ids for the same bytes. An id without a token gets none."""
    return [
        _in_base(tokenizer, base, token_id) if tokenizer.has_id(token_id) else []
        for token_id in range(tokenizer.highest_id + 1)
    ]


def _in_base(tokenizer: Tokenizer, base: Tokenizer, token_id: int) -> list[int]:
    if (same := _same_token(tokenizer, base, token_id)) is not None:
        return [same]
    data, found = labels_of(tokenizer).data_of(token_id), []
    ways: list[Callable[[], list[int]]] = [
        partial(_as_piece, base, data, *_place_in_word(tokenizer, token_id)),
        partial(base.plain_ids, data.decode(errors="ignore"), _AS_TEXT),
    ]
    for way in reversed(ways) if token_id in tokenizer.added_by_id else ways:
        with suppress(TokvizError):
            found.append(ids := way())
            if b"".join(map(labels_of(base).data_of, ids)) == data:
                return ids
    # The base loses something, such as case or spaces. Its nearest tokens have to do.
    return min(filter(None, found), key=lambda ids: base.model.unk_id in ids, default=[])


def _same_token(tokenizer: Tokenizer, base: Tokenizer, token_id: int) -> int | None:
    added = tokenizer.added_by_id.get(token_id)
    spelling = added.content if added else tokenizer.spell(token_id)
    former = tokenizer.meta.renamed.get(spelling)
    if former and spelling not in base.meta.renamed and base.token_to_id(former) is not None:
        return base.token_to_id(former)
    same_id = not added and base.spell(token_id) == spelling  # two ids can have one spelling
    other = token_id if same_id else base.token_to_id(spelling)
    if other is None or labels_of(base).data_of(other) != labels_of(tokenizer).data_of(token_id):
        return None
    return other


def _place_in_word(tokenizer: Tokenizer, token_id: int) -> tuple[bool, bool]:
    """Tells whether the token continues a word, and whether it ends one."""
    if token_id in tokenizer.added_by_id:
        return False, True
    prefix, _, suffix = labels_of(tokenizer).split_marks(tokenizer.spell(token_id))
    return bool(prefix), bool(suffix) or not tokenizer.model.end_of_word_suffix


def _as_piece(base: Tokenizer, data: bytes, continues: bool, ends: bool) -> list[int]:
    """Encodes the bytes with the model alone, since the stages before it may add a space."""
    if base.is_byte_level:
        return _model_ids(base, byte_level.spell(data), continues, ends)
    space = "▁" if labels_of(base).bytes_of("▁") == b" " else " "
    ids = []
    for broken, text in _runs(data):
        if broken:
            names = (f"<0x{byte:02X}>" for byte in text.encode(errors="surrogateescape"))
            known = base.model.vocab.ids
            ids += [known[n] if n in known else base.model.require_unk(n) for n in names]
        else:
            ids += _model_ids(base, text.replace(" ", space), continues, ends)
    return ids


def _runs(data: bytes) -> Iterator[tuple[bool, str]]:
    """Yields runs of whole characters and runs of stray bytes, the latter flagged True."""
    text = data.decode(errors="surrogateescape")
    for broken, run in groupby(text, lambda char: "\udc80" <= char <= "\udcff"):
        yield broken, "".join(run)


def _model_ids(base: Tokenizer, piece: str, continues: bool, ends: bool) -> list[int]:
    prefix, suffix = base.model.continuing_subword_prefix, base.model.end_of_word_suffix
    if not (prefix and continues) and not (suffix and not ends):
        return base.model.ids(piece) if piece else []
    if base.bpe is None:
        return _longest_continuations(base, piece)
    opening = prefix if continues else ""
    closing = suffix if ends else ""
    symbols = base.bpe.symbols_of_token(opening + piece + closing)
    return [token.id for token in base.bpe.run(symbols)]


def _longest_continuations(base: Tokenizer, piece: str) -> list[int]:
    """Runs wordPiece's loop, begun in the middle of a word."""
    model, ids = base.model, []
    while piece:
        heads = (piece[:end] for end in range(len(piece), 0, -1))
        head = next(
            (h for h in heads if model.continuing_subword_prefix + h in model.vocab.ids), ""
        )
        if not head:
            return [model.require_unk(piece)]
        ids.append(model.vocab.ids[model.continuing_subword_prefix + head])
        piece = piece[len(head) :]
    return ids
