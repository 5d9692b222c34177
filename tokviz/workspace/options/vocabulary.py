"""What is chosen in the Vocabulary view."""

from dataclasses import dataclass

from tokviz.engine.vocabulary.search import Query
from tokviz.workspace.stored_keys import StoredKeys


@dataclass(frozen=True)
class VocabularyOptions:
    query: Query = Query()  # noqa: RUF009 - it is frozen
    only_unreachable: bool = False
    only_used: bool = False
    only_undertrained: bool = False


KEYS: StoredKeys = {
    VocabularyOptions: {
        "query": "query",
        "unreachable": "only_unreachable",
        "used": "only_used",
        "undertrained": "only_undertrained",
    },
    Query: {
        "search": "search",
        "search_by": "mode",
        "kind": "kind",
        "script": "script",
        "fewest_bytes": "shortest",
        "most_bytes": "longest",
        "partial": "partial",
    },
}
