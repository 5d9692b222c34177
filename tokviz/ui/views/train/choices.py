"""What the form of Train offers, in words."""

from dataclasses import replace

from tokviz.engine.training.common.options import (
    USUAL,
    Alphabet,
    EndOfWord,
    Estimate,
    ModelName,
    Score,
    Ties,
    TrainingOptions,
)
from tokviz.workspace.options import OWN_PATTERN

_NAMED = {
    "Marks as letters – GPT-4's, but Hindi and Tamil words stay whole": "marks",
    "GPT-4 – also Llama 3's": "gpt4",
    "GPT-2": "gpt2",
    "cl100k – GPT-4's as tiktoken writes it": "cl100k",
    "o200k – GPT-4o's, which also cuts before a capital": "o200k",
    "Qwen – GPT-4's, with each digit alone": "qwen",
    "Qwen 3.5 – marks as letters, and each digit alone": "qwen35",
    "Tekken – Mistral's": "tekken",
    "Superwords – words stay together, up to a digit or a full stop": "superwords",
}
_PATTERNS = _NAMED | {"My own pattern": OWN_PATTERN}
BASE_SPLITS = {"The base's own": USUAL} | _PATTERNS
SPLITS: dict[ModelName, dict[str, str]] = {  # with the usual choice first
    "bpe": _PATTERNS | {"None – merges cross spaces": "none"},
    "wordpiece": {"BERT – at spaces and punctuation": USUAL, **_PATTERNS, "Spaces only": "none"},
    "unigram": {
        "SentencePiece – at spaces, and one script in a token": USUAL,
        **_PATTERNS,
        "Spaces only": "none",
    },
}
_USUAL_SPECIAL_TOKENS: dict[ModelName, tuple[str, ...]] = {
    "bpe": ("<|endoftext|>",),
    "wordpiece": ("[PAD]", "[CLS]", "[SEP]", "[MASK]"),
    "unigram": ("<s>", "</s>", "<pad>"),
}
SCORES: dict[str, Score] = {
    "Count – the most frequent pair, as in tokenizers": "count",
    "Likelihood – count(ab) / (count(a) × count(b)), as in the Hugging Face course": "likelihood",
}
ALPHABETS: dict[str, Alphabet] = {
    "Bytes": "bytes",
    "Characters – as in the textbooks": "characters",
}
ENDS_OF_WORDS: dict[str, EndOfWord | None] = {
    "Glued – l, o, w</w>, as in tokenizers": "glued",
    "Separate – l, o, w, </w>, as in Jurafsky and Martin": "separate",
    "No mark – l, o, w, as in the Hugging Face course": None,
}
TIES: dict[str, Ties] = {
    "Lowest ids – as in tokenizers": "lowest",
    "First seen – in the corpus, as in the textbooks": "first",
}
ESTIMATES: dict[str, Estimate] = {
    "EM – as in SentencePiece": "em",
    "Counts – of all substrings, as in the Hugging Face course": "counts",
}
COUNTS_TOKENS = {"A size – of the whole vocabulary": False, "A number of merges": True}
COUNTS_TOKENS_OF_UNIGRAM = {"A size – of the whole vocabulary": False, "A number of tokens": True}
NORMALIZER_NAMES = ("NFC", "NFKC", "Lower case", "Collapse spaces")
HINTS = {
    "Field": "The field of each record that is read. Change it under Reading options.",
    "Hold out": "Text that is measured and not trained on, to show how the merges carry over.",
    "Start from": "Keep all the ids of an open BPE vocabulary, and add new tokens after them.",
    "Merge by": "Which pair WordPiece merges next. Its two rules give very different tokens.",
    "Add": "The number of tokens to learn, with any characters that the base lacks.",
    "Estimate by": "How Unigram finds each token's probability.",
    "Merges": "How many merges to learn.",
    "Tokens": "How many tokens to keep, besides the characters and the special ones.",
    "End of word": "Lets a token at the end of a word differ from the same letters within one.",
    "Ties": "Which of two pairs that score the same is merged.",
    "Size": "All tokens: the alphabet or the base, the learned ones and the special ones.",
    "Special tokens": "They get the last ids, and are never merged.",
    "Splitting": "Cuts the text into pieces first. No token crosses a cut.",
    "New split": "Cuts all text by another pattern, so old text may get other ids too.",
    "Superwords": "How many of the last merges may cross spaces. A fifth of them is usual.",
    "Lossless": "Keeps all whitespace, and spells an unknown character in 256 byte tokens.",
    "Digits": "Keeps numbers from becoming tokens, as Llama 2 and Qwen do.",
    "Pattern": "A regular expression, each match of which is one piece.",
    "Alphabet": "The tokens that there are before any merge.",
    "Normalizers": "They change the text before it is split, so it may not decode back exactly.",
    "Minimum count": "Learn no token that occurs less often.",
    "Longest token": "Learn no longer token. For Unigram, the usual limit is 16 characters.",
}


def splits_for(options: TrainingOptions) -> dict[str, str]:
    """Returns the ways of splitting on offer.

    The course's Unigram has none of SentencePiece's rules.
    """
    if options.lossless:
        return {title: USUAL if name == "marks" else name for title, name in _NAMED.items()}
    if options.estimate == "counts":
        return {"Spaces only": "none", **_PATTERNS}
    if options.model == "bpe" and options.alphabet == "characters":
        return _PATTERNS | {"Spaces only": "none"}
    return SPLITS[options.model]


def with_model(options: TrainingOptions, model: ModelName) -> TrainingOptions:
    """Switches the model.

    Choices that were the usual ones for the old model become the usual ones for the new.
    """
    if model == options.model:
        return options
    old_split, new_split = (next(iter(SPLITS[each].values())) for each in (options.model, model))
    has_usual_tokens = options.special_tokens == _USUAL_SPECIAL_TOKENS[options.model]
    return replace(
        options,
        model=model,
        score="count",
        end_of_word="glued",
        estimate="em",
        superwords=0,
        lossless=False,
        ties="lowest" if model == "unigram" else options.ties,
        alphabet="bytes" if model == "bpe" else USUAL,
        split=new_split if options.split in (old_split, USUAL) else options.split,
        special_tokens=_USUAL_SPECIAL_TOKENS[model] if has_usual_tokens else options.special_tokens,
    )


def rare_choices(options: TrainingOptions, *, holds_out: bool, has_sources: bool) -> list[str]:
    """Names the folded options that are in use, so that none acts unseen."""
    in_use = {
        "first-seen ties": options.ties == "first",
        "hold out": holds_out and not has_sources,
        "superwords": options.superwords and not has_sources,
        "lossless": options.lossless,
        "a new split": options.base and options.split != USUAL,
        "digits": options.split_digits,
        "normalizers": options.normalize,
        "limits": options.min_count > 1 or options.max_token_length,
    }
    return [name for name, is_used in in_use.items() if is_used]
