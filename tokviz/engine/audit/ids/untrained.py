"""The rule `untrained-token` for many rows, of which it is run only on the few that need it."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from tokviz.engine.common.arrays import IntArray
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.rules.weight_rules import untrained_tokens
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.embeddings import weights_beside
from tokviz.engine.vocabulary.undertrained import untrained_rows


def untrained_in(tokenizer: Tokenizer, ids: IntArray | None) -> list[Finding]:
    suspects = _suspects(tokenizer)
    if ids is None or not len(suspects) or not np.isin(ids, suspects).any():
        return []
    return _of_input(tokenizer, ids)


def _of_input(tokenizer: Tokenizer, ids: IntArray) -> list[Finding]:
    findings = untrained_tokens(tokenizer, None, ids.tolist())
    return [each for each in findings if each.where == "the input"]


@lru_cache(maxsize=4)
def _suspects(tokenizer: Tokenizer) -> IntArray:
    """Returns the untrained ids to look for in rows.

    Those of the template and the roles are left out, and reported once for the tokenizer.
    """
    ids = np.zeros(0, np.int64)
    if folder := weights_beside(tokenizer):
        with suppress(TokvizError):
            ids = np.array(sorted(untrained_rows(tokenizer, folder)), np.int64)
    return ids[[at for each in _of_input(tokenizer, ids) for at in each.tokens]]
