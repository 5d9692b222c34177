"""Why one token ends where the next begins."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from tokviz.engine.document.document import Document
from tokviz.engine.labels import Label, Phrase, labels_of
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.trace import Attempt, Edge, Merge, Trace
from tokviz.engine.pipeline import byte_level
from tokviz.engine.pipeline.columns import ADDED, CONTINUES, INSERTED
from tokviz.engine.pipeline.pre_tokenizers import MarkedWords
from tokviz.engine.tokenizer import Tokenizer

Cause = Literal[
    "start",
    "post-processor",
    "special token",
    "pre-tokenizer",
    "no merge",
    "lost half",
    "byte fallback",
    "unknown",
    "longest match",
    "best path",
]
_CONTEXT = 300  # characters on each side that are run through the stages again
_LONGEST_PIECE = 400
_WINDOW_TOKENS = 12


@dataclass(frozen=True)
class Boundary:
    cause: Cause
    sentence: Phrase


def explain_boundary(document: Document, index: int) -> Boundary:
    """The boundary before this token."""
    labels, right = labels_of(document.tokenizer), document[index]
    left = document[index - 1] if index else None
    for token in filter(None, (right, left)):
        if token.piece == INSERTED:
            words = " is not in the text. The post-processor puts it here."
            return Boundary("post-processor", [labels[token.id], words])
        if token.piece == ADDED:
            kind = "an added" if labels[token.id].kind == "added" else "a special"
            words = f" is {kind} token. It is cut out of the text before the model sees the rest."
            return Boundary("special token", [labels[token.id], words])
    if left is None:
        return Boundary("start", ["The text begins here."])
    if right.piece != CONTINUES:
        return _between_pieces(document, index)
    return _inside_piece(document.tokenizer, *piece_near(document, index))


def piece_near(document: Document, index: int) -> tuple[str, int]:
    """A token's piece and its place in it. Of a long piece, only the tokens around it.

    BPE and Unigram give a run of whole tokens the same tokens when it stands alone.
    """
    piece, place = document.piece_text(index) or "", index - document.piece_around(index).start
    model = document.tokenizer.model
    if len(piece) <= _LONGEST_PIECE or model.continuing_subword_prefix or model.end_of_word_suffix:
        return piece, place
    first = max(index - _WINDOW_TOKENS, index - place)
    stop = min(index + _WINDOW_TOKENS, document.piece_around(index).stop)
    spellings = [document.tokenizer.spell(token.id) for token in document.tokens(first, stop)]
    if any(byte_level.fallback_byte(s) is not None or s == model.unk_token for s in spellings):
        return piece, place
    return "".join(spellings), index - first


def _between_pieces(document: Document, index: int) -> Boundary:
    tokenizer, position = document.tokenizer, document[index].start
    first = max(position - _CONTEXT, 0)
    text, name = document.text[first : position + _CONTEXT], ""
    for stage, pieces in tokenizer.stages(text, document.encoder.specials, locate=True):
        if position - first in pieces.spans()[1:, 0]:
            if isinstance(stage, MarkedWords):
                words = "No token of this vocabulary runs on into the next word"
                return Boundary("no merge", [f"{words}, so no merge joins the two."])
            name = f" ({type(stage).__name__})"
            break
    sentence: Phrase = [f"The pre-tokenizer{name} cut here, and no token reaches across a cut."]
    joined = tokenizer.spell(document[index - 1].id) + tokenizer.spell(document[index].id)
    if (unused := tokenizer.model.vocab.ids.get(joined)) is not None:
        sentence += [" That keeps out ", labels_of(tokenizer)[unused], "."]
    return Boundary("pre-tokenizer", sentence)


def _inside_piece(tokenizer: Tokenizer, piece: str, place: int) -> Boundary:
    model, labels, trace = tokenizer.model, labels_of(tokenizer), Trace()
    tokens = model.tokenize(piece, trace if len(piece) <= 20 * _LONGEST_PIECE else None)
    (left, _, _), (right, position, _) = tokens[place - 1 : place + 1]
    for token_id, start, end in (tokens[place], tokens[place - 1]):
        subject = labels.of_spelling(piece[start:end])
        if token_id == model.unk_id:
            words = " has no token, so it becomes the unknown token."
            return Boundary("unknown", [subject, words])
        if model.byte_fallback and byte_level.fallback_byte(tokenizer.spell(token_id)) is not None:
            words = " has no token, so it falls back to bytes, one token for each."
            return Boundary("byte fallback", [subject, words])
    if isinstance(model, BPE):
        after = sum(symbol[1] < position for symbol in model.symbols(piece))
        return _by_merges(tokenizer, model, trace, after, [labels[left], " and ", labels[right]])
    if any(isinstance(step, Attempt) for step in trace.steps):
        words = " is the longest token that fits where it starts, and WordPiece takes the longest."
        return Boundary("longest match", [labels[left], words])
    return _by_scores(tokenizer, [s for s in trace.steps if isinstance(s, Edge)], position)


def _by_merges(
    tokenizer: Tokenizer, model: BPE, trace: Trace, after: int, both: Phrase
) -> Boundary:
    """Replays the merges, watching the pair that lies across the boundary."""
    labels, symbols = labels_of(tokenizer), list(trace.symbols)
    sentence: Phrase = ["No merge joins ", *both, "."]

    def pair(at: int, rank: int) -> Phrase:
        left, right = map(labels.of_symbol, symbols[at : at + 2])
        return [left, " + ", right, f" ({model.ranking.label(rank)})"]

    loss: Phrase = []
    for step in (step for step in trace.steps if isinstance(step, Merge)):
        takes_half = step.position in (after - 2, after)
        if takes_half and (across := model.join(symbols[after - 1], symbols[after])):
            half: Label = labels.of_symbol(symbols[after - (step.position < after)])
            loss = [*pair(after - 1, across[0]), " crossed here, but lost ", half]
            loss += [" to the earlier merge ", *pair(step.position, step.rank), ". "]
        symbols[step.position : step.position + 2] = [step.id]
        after -= step.position < after
    return Boundary("lost half" if loss else "no merge", [*loss, *sentence])


def _by_scores(tokenizer: Tokenizer, edges: list[Edge], position: int) -> Boundary:
    """Finds the best path that has no boundary here. Edges come ordered by their start."""
    to_end = {max((edge.end for edge in edges), default=0): 0.0}
    for edge in reversed(edges):
        to_end[edge.start] = max(to_end.get(edge.start, -inf), edge.score + to_end[edge.end])
    across = [edge for edge in edges if edge.start < position < edge.end]
    if not across:
        return Boundary("best path", ["No token reaches across here, so every path is cut here."])
    rival = max(across, key=lambda edge: edge.total + to_end[edge.end])
    score, best = rival.total + to_end[rival.end], to_end[0]
    ending = f"scores {score:.2f}, against {best:.2f} for this one."
    if round(score, 2) == round(best, 2):
        ending = f"scores about the same ({best:.2f}), and loses on rounding or by coming later."
    opening = "Unigram takes the path with the best score. The best with no cut here uses "
    return Boundary("best path", [opening, labels_of(tokenizer)[rival.id], f" and {ending}"])
