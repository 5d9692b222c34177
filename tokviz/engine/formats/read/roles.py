"""Which token starts a text, ends it, pads it, and so on."""

from collections.abc import Mapping
from dataclasses import replace

from tokviz.engine.tokenizer.metadata import GUESS, ROLES, Role
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_USUAL_SPELLINGS = {
    "bos": ("<|begin_of_text|>", "<|startoftext|>", "<｜begin▁of▁sentence｜>", "<s>", "<bos>"),
    "eos": (
        "<|im_end|>",
        "<|end_of_text|>",
        "<｜end▁of▁sentence｜>",
        "<|endoftext|>",
        "</s>",
        "<eos>",
    ),
    "pad": ("<pad>", "[PAD]", "<|pad|>", "<|padding|>", "<|endoftext|>"),
    "unk": ("<unk>", "[UNK]"),
    "mask": ("<mask>", "[MASK]"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
    "turn_start": ("<|im_start|>", "<|start_header_id|>", "<start_of_turn>", "[INST]"),
}
USUAL_SPECIALS = [spelling for group in _USUAL_SPELLINGS.values() for spelling in group]


def declare(tokenizer: Tokenizer, ids: Mapping[str, int | None], source: str) -> Tokenizer:
    """Gives roles to these tokens, in place of those that had them."""
    roles = {
        name: Role(token_id, source)
        for name, token_id in ids.items()
        if name in ROLES and token_id is not None and tokenizer.has_id(token_id)
    }
    return replace(tokenizer, meta=replace(tokenizer.meta, roles={**tokenizer.meta.roles, **roles}))


def guess(tokenizer: Tokenizer, *, declared: bool) -> Tokenizer:
    """Fills the open roles by spelling.

    If a file `declared` roles, those that it left out stay empty.
    """
    added = {token.content: token.id for token in tokenizer.added_tokens}
    ids = {
        role: next((added[text] for text in spellings if text in added), None)
        for role, spellings in _USUAL_SPELLINGS.items()
        if role == "turn_start" or not declared
    }
    if not declared and "<mask>" in added and ids["cls"] is None:  # RoBERTa's family
        ids |= {"cls": added.get("<s>"), "sep": added.get("</s>")}
    if not declared and tokenizer.model.unk_id is not None:
        ids["unk"] = tokenizer.model.unk_id
    open_roles = {role: i for role, i in ids.items() if role not in tokenizer.meta.roles}
    return declare(tokenizer, open_roles, GUESS)
