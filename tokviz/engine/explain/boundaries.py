"""Why one token ends where the next begins."""

from functools import lru_cache

from tokviz.engine.document.document import Document
from tokviz.engine.explain.causes import Cause, Reason
from tokviz.engine.explain.split_marks import split_marks
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.models.base import Token
from tokviz.engine.patterns.alternatives import alternatives_of
from tokviz.engine.pipeline import byte_level
from tokviz.engine.pipeline.columns import ADDED, CONTINUES, INSERTED
from tokviz.engine.pipeline.pieces import Pieces
from tokviz.engine.pipeline.pre_tokenizers import MarkedWords
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.labels import Label, Phrase, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_CONTEXT = 300  # characters on each side that are run through the stages again
_LONGEST_PIECE = 400
_LONGEST_REPLAYED = 8000
_WINDOW_TOKENS = 12
_FALLBACK_WORDS = {
    "unknown": " has no token, so it becomes the unknown token.",
    "byte fallback": " has no token, so it falls back to bytes, one token for each.",
}


def reason_before(document: Document, index: int) -> Reason:
    """Explains the boundary before this token."""
    labels, right = labels_of(document.tokenizer), document[index]
    left = document[index - 1] if index else None
    if right.piece == INSERTED:
        words = " is not in the text. The post-processor puts it here."
        return Reason("post-processor", [labels[right.id], words])
    if right.piece == ADDED:
        return Reason("special token", [labels[right.id], f" is {_added_words(labels[right.id])}"])
    if left and left.piece == INSERTED:
        words = "The text begins here. The post-processor puts "
        return Reason("post-processor", [words, labels[left.id], " before it."])
    if left and left.piece == ADDED:
        words = f", {_added_words(labels[left.id])}"
        return Reason("special token", ["It follows ", labels[left.id], words])
    if left is None:
        return Reason("start", ["The text begins here."])
    if right.piece != CONTINUES:
        return _between_pieces(document, index)
    return _inside_piece(document.tokenizer, *piece_near(document, index))


def _added_words(label: Label) -> str:
    kind = "an added" if label.kind == "added" else "a special"
    return f"{kind} token. That is matched whole, before the text around it is split."


def piece_near(document: Document, index: int) -> tuple[str, int]:
    """Returns a token's piece and its place in it. Of a long piece, only the tokens around it.

    BPE and Unigram give a run of whole tokens the same tokens when it stands alone.
    """
    tokenizer, around = document.tokenizer, document.piece_around(index)
    piece, model = document.piece_text(index) or "", tokenizer.model
    if len(piece) <= _LONGEST_PIECE or model.continuing_subword_prefix or model.end_of_word_suffix:
        return piece, index - around.start
    first = max(index - _WINDOW_TOKENS, around.start)
    ids = [token.id for token in document.tokens(first, min(index + _WINDOW_TOKENS, around.stop))]
    # A fallback does not spell its text, so the run has to end before one.
    fallbacks = [
        at for at, token_id in enumerate(ids, first) if _fallback_cause(tokenizer, token_id)
    ]
    if index in fallbacks or index - 1 in fallbacks:
        return piece, index - around.start
    start = max((at + 1 for at in fallbacks if at < index), default=first)
    stop = min((at for at in fallbacks if at > index), default=first + len(ids))
    return "".join(map(tokenizer.spell, ids[start - first : stop - first])), index - start


def _fallback_cause(tokenizer: Tokenizer, token_id: int) -> Cause | None:
    if token_id == tokenizer.model.unk_id:
        return "unknown"
    is_byte = byte_level.fallback_byte(tokenizer.spell(token_id)) is not None
    return "byte fallback" if is_byte and tokenizer.model.byte_fallback else None


def _between_pieces(document: Document, index: int) -> Reason:
    tokenizer, position = document.tokenizer, document[index].start
    first = max(position - _CONTEXT, 0)
    text, name, detail = document.text[first : position + _CONTEXT], "", Phrase()
    before = Pieces.of(text, track=True)
    for stage, pieces in tokenizer.stages(text, document.encoder.options.specials, locate=True):
        if position - first in (starts := pieces.spans()[1:, 0].tolist()):
            if isinstance(stage, MarkedWords):
                words = "No token of this vocabulary runs on into the next word"
                return Reason("no merge", [f"{words}, so no merge joins the two."])
            name = f" ({type(stage).__name__})"
            if isinstance(stage, Stage):
                detail = _alternative_words(stage, before, starts.index(position - first) + 1)
            break
        before = pieces
    sentence: Phrase = [
        f"The pre-tokenizer{name} cut here, and no token reaches across a cut.",
        *detail,
    ]
    joined = tokenizer.spell(document[index - 1].id) + tokenizer.spell(document[index].id)
    if (unused := tokenizer.model.vocab.ids.get(joined)) is not None:
        sentence += [" That keeps out ", labels_of(tokenizer)[unused], "."]
    return Reason("pre-tokenizer", sentence)


def _alternative_words(stage: Stage, before: Pieces, piece: int) -> Phrase:
    """Names the alternative of the stage's pattern that took this piece, or the one before it."""
    if (marks := split_marks(stage, before)) is None:
        return []
    for subject, taken in (
        ("this piece", marks.taken[piece]),
        ("the piece before", marks.taken[piece - 1]),
    ):
        if taken is not None:
            words = alternatives_of(marks.split.pattern)[taken].words
            return [f" Alternative {taken + 1} of its pattern took {subject}: {words}."]
    return []


def _inside_piece(tokenizer: Tokenizer, piece: str, place: int) -> Reason:
    labels, tokens = labels_of(tokenizer), _tokens_of(tokenizer, piece)
    left, right = tokens[place - 1 : place + 1]
    for token in (right, left):
        if cause := _fallback_cause(tokenizer, token.id):
            subject = labels.of_spelling(piece[token.start : token.end])
            return Reason(cause, [subject, _FALLBACK_WORDS[cause]])
    if tokenizer.bpe and len(piece) > _LONGEST_REPLAYED:
        return Reason(
            "no merge", ["No merge joins ", labels[left.id], " and ", labels[right.id], "."]
        )
    return _walk_through(tokenizer, piece).reason_before(place)


# The boundaries of a text are asked for in order, so a piece comes several times in a row.
_walk_through = lru_cache(maxsize=1)(walk_through)


@lru_cache(maxsize=64)
def _tokens_of(tokenizer: Tokenizer, piece: str) -> list[Token]:
    """Tokenizes a piece and caches it here, as the model caches no long piece."""
    return tokenizer.model.cached(piece)
