"""The characters that a base needs before it can learn a new script.

A character that is spelled in fallback bytes, or is unknown, can be part of no merge.
"""

from collections import Counter
from collections.abc import Mapping

from tokviz.engine.models.bpe import BPE

COVERAGE = 0.9995  # of the corpus's characters, as in SentencePiece


def missing_characters(model: BPE, words: Mapping[str, int], min_count: int) -> list[str]:
    """Lists characters with no token, from the commonest, until enough text is covered."""
    if model.has_id_collisions:
        return []
    missing: Counter[str] = Counter()
    for word, count in words.items():
        for symbol in model.symbol_spellings(word):
            # A line feed is one token already, as its byte. A new id would only change every line.
            if symbol not in model.vocab.ids and not _is_one_fallback_byte(model, symbol):
                missing[symbol] += count
    may_stay_missing = (1 - COVERAGE) * sum(len(word) * count for word, count in words.items())
    chosen, still_missing = [], missing.total()
    for symbol, count in sorted(missing.items(), key=lambda entry: (-entry[1], entry[0])):
        if still_missing <= may_stay_missing or count < min_count:
            break
        chosen.append(symbol)
        still_missing -= count
    return chosen


def _is_one_fallback_byte(model: BPE, symbol: str) -> bool:
    return model.byte_fallback and len(model.vocab.fallback_ids(symbol) or ()) == 1
