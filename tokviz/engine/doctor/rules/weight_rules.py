"""The rule that needs the model's weights."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tokviz.engine.chat.chat import Chat, render_chat
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import first_few
from tokviz.engine.doctor.findings import Finding, finding, named
from tokviz.engine.tokenizer.metadata import GUESS
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.embeddings import weights_beside
from tokviz.engine.vocabulary.undertrained import untrained_rows

# Padding is masked, and byte fallback leaves nothing unknown, so sound models train neither.
_IDLE_ROLES = ("pad", "unk")
_CHAT = Chat(({"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}))


def untrained_tokens(
    tokenizer: Tokenizer, weights: Path | None = None, ids: Sequence[int] = ()
) -> list[Finding]:
    """Reports tokens in use whose embedding rows were never trained.

    `ids` are those of the input. Weights that were only found nearby need not be readable.
    """
    if weights:
        return list(_findings(tokenizer, weights, ids))
    if folder := weights_beside(tokenizer):
        with suppress(TokvizError):
            return list(_findings(tokenizer, folder, ids))
    return []


def _findings(tokenizer: Tokenizer, weights: Path, ids: Sequence[int]) -> Iterator[Finding]:
    untrained = untrained_rows(tokenizer, weights)
    for user, where, used in _uses(tokenizer, ids):
        if found := sorted(used & untrained):
            untrained -= used
            tokens = first_few([named(tokenizer, token_id) for token_id in found[:6]], 5)
            rows = "row is" if len(found) == 1 else "rows are"
            yield finding(
                "untrained-token",
                f"{user} {tokens}, whose embedding {rows} zero, or like those of tokens that "
                "training never saw. The model is unlikely to understand or produce such a token.",
                "Train the embeddings and the output layer too, which LoRA alone does not, or use "
                "the tokens that this model was trained with.",
                where,
                tuple(place for place, token_id in enumerate(ids) if token_id in found),
            )


def _uses(tokenizer: Tokenizer, ids: Sequence[int]) -> Iterator[tuple[str, str, set[int]]]:
    """Yields who uses tokens, where that is, and which ones."""
    meta = tokenizer.meta
    yield "The chat template writes", "the chat template", _written_by_template(tokenizer)
    for name, role in meta.roles.items():
        if name not in _IDLE_ROLES and role.source != GUESS:
            yield f"The {name} token is", f"{role.source}: {name}_token", {role.id}
    padding = {meta.roles["pad"].id} if "pad" in meta.roles else set()
    yield "The input holds", "the input", set(ids) - padding


def _written_by_template(tokenizer: Tokenizer) -> set[int]:
    """Returns the added tokens that the templates write.

    Some templates put a marker together from a role's name, which only rendering shows.
    """
    texts = list(tokenizer.meta.chat_templates.values())
    with suppress(TokvizError):
        texts.append(render_chat(tokenizer, _CHAT))
    written = "".join(texts)
    return {t.id for t in tokenizer.added_tokens if t.content.strip() and t.content in written}
