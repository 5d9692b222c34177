"""llama.cpp knows some tokens by their spelling, whatever a GGUF file says of them."""

from collections.abc import Mapping

_ENDS = (
    "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|im_end|>", "<|ifm|im_end|>", "<|end|>", "<|return|>",
    "<|call|>", "<|calls|>", "<|flush|>", "<end_of_turn>", "<end_of_utterance>", "<turn|>",
    "<|tool_response>", "<|endoftext|>", "<|end_of_text|>", "<｜end▁of▁sentence｜>", "</s>",
    "<eos>", "<EOT>", "_<EOT>", "[EOT]", "[EOS]", "[e~[",
)  # fmt: skip
_MORE_ENDS = {"flint": ("<|user|>", "<|observation|>")}
# The markers for filling in code. A spelling counts only if the header lacks the marker's key.
_FILL_IN = {
    "fim_pre": "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> "
    "<|code_prefix|> <|prefix|>",
    "fim_suf": "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> "
    "<|code_suffix|> <|suffix|>",
    "fim_mid": "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> "
    "<|code_middle|> <|middle|>",
    "fim_pad": "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]",
    "fim_rep": "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    "fim_sep": "<|file_sep|>",
}
STOPPING_KEYS = ("eos", "eot", "eom", "fim_pad", "fim_rep", "fim_sep")


def fill_in_ids(ids: Mapping[str, int]) -> dict[str, int]:
    """Finds the markers for filling in code by their spelling, and returns their ids by key."""
    return {
        key: ids[text]
        for key, spellings in _FILL_IN.items()
        for text in reversed(spellings.split())
        if text in ids
    }


def ends_by_spelling(ids: Mapping[str, int], pre: str) -> list[int]:
    return [ids[text] for text in (*_ENDS, *_MORE_ENDS.get(pre, ())) if text in ids]


def never_ending(ids: Mapping[str, int]) -> set[int]:
    """Returns the ids that look like ends and are not.

    In gpt-oss `<|end|>` closes a message and not the turn. In Gemma 4 `</s>` is just HTML.
    """
    calls = "<|call|>" in ids or "<|calls|>" in ids
    exceptions = {
        "<|end|>": calls and ("<|return|>" in ids or "<|flush|>" in ids),
        "</s>": "<|tool_response>" in ids,
    }
    return {ids[text] for text, applies in exceptions.items() if applies and text in ids}
