"""Trees of merges: what a piece has become so far, or what a token is built from."""

from collections.abc import Iterable
from dataclasses import dataclass

from tokviz.engine.models.trace import Merge, ModelStep, Trace
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class MergeNode:
    label: Label
    rank: str = ""
    halves: tuple["MergeNode", ...] = ()


def forest(
    tokenizer: Tokenizer, symbols: Iterable[int], steps: Iterable[ModelStep]
) -> list[MergeNode]:
    """Returns one tree for each symbol that is left after these steps."""
    labels, model = labels_of(tokenizer), tokenizer.bpe
    nodes = [MergeNode(labels.of_symbol(symbol)) for symbol in symbols]
    for step in steps:
        if model and isinstance(step, Merge):
            pair = slice(step.position, step.position + 2)
            nodes[pair] = [
                MergeNode(labels[step.id], model.ranking.label(step.rank), tuple(nodes[pair]))
            ]
    return nodes


def built_from(tokenizer: Tokenizer, token_id: int) -> list[MergeNode]:
    """Returns the merges on the token's own text. Several trees mean that merges never reach it."""
    model = tokenizer.bpe
    spelling = tokenizer.model.vocab.spellings.get(token_id)
    label = labels_of(tokenizer)[token_id]
    if model is None or not spelling or label.kind != "normal":
        return []
    if len(label.data) == 1:
        return [MergeNode(label)]
    trace = Trace()
    model.run(model.symbols_of_token(spelling), trace)
    return forest(tokenizer, trace.symbols, trace.steps)
