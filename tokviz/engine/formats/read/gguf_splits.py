"""GGUF names its pre-tokenizer and does not hold it. These are llama.cpp's meanings."""

from tokviz.engine.patterns import splits
from tokviz.engine.patterns.splits import ENDING, LEAD, LINES, SPACES, SYMBOLS
from tokviz.engine.pipeline.pre_tokenizers import Digits, Split
from tokviz.engine.pipeline.steps import Cut
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_DIGIT, _DIGITS, _UP_TO_THREE = r"\p{N}", r"\p{N}+", r"\p{N}{1,3}"
_THREE_DIGITS = "[0-9][0-9][0-9]"
_THOUSANDS = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"  # 1234567 is 1, 234, 567
_WORD = rf"{LEAD}\p{{L}}+"
_CJK = r"[\x{4E00}-\x{9FA5}\x{800}-\x{4E00}\x{AC00}-\x{D7FF}]+"
_KANJI_KANA = r"[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_CASED = (
    r"\s?[\p{Lu}\p{Ll}\p{Lt}&&[A-\x{556}\x{10A0}-\x{10C5}\x{13A0}-\x{13FD}\x{1C90}-\x{2CF3}"
    r"\x{A640}-\x{A78E}\x{AB70}-\x{104FB}\x{10C80}-\x{10CF2}\x{118A0}-\x{118DF}"
    r"\x{1E900}-\x{1E943}]]+"
)
_DEEPSEEK_WORDS = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
_PUNCTUATION = r" ?[\p{P}\p{S}]+"
_DEEPSEEK_3 = rf"{_DEEPSEEK_WORDS}|{_PUNCTUATION}[\r\n]*|{LINES}"
_QWEN_35 = splits.QWEN.replace(r"?\p{L}+", r"?[\p{L}\p{M}]+").replace(
    r"[^\s\p{L}", r"[^\s\p{L}\p{M}"
)
_KIMI = r"\p{Han}+|" + splits.O200K.replace(r"\p{M}]", r"\p{M}&&[^\p{Han}]]").replace("/]", "]")
_HALVING_SPACES = "|".join(rf"\s{{{2**power}}}(?!\S)" for power in range(9, 1, -1))
_ASIAN_SCRIPTS = (
    r"[\x{E40}-\x{EFF}\x{1000}-\x{109F}\x{1100}-\x{11FF}\x{1780}-\x{17FF}\x{2F00}-\x{2FDF}"
    r"\x{3040}-\x{30FF}\x{3400}-\x{4DBF}\x{4E00}-\x{FAFF}\x{FF65}-\x{FF9F}]+"
)
_YOUTU_SCRIPTS = (
    r"[\x{AC00}-\x{D7A3}\x{3131}-\x{318E}]+|[！…“”‘’—：；，\x{3001}-\x{303F}\x{FE30}-\x{FE4F}]+"
    rf"|[\x{{3105}}-\x{{312F}}]+|{_KANJI_KANA}"
)
_LLAMA_3 = "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2"
_O200K = "gpt-4o llama4 kanana2 minimax-m2 talkie inkling2 granite-embed-multi-97m"
_TEKKEN = "tekken pixtral nemotron-3.5-embed"

DEFAULT = (r"[\p{P}$+<=>^~|]+", splits.GPT2, _DIGITS, _THREE_DIGITS)
_GROUPS: dict[str, tuple[str, ...]] = {
    "gpt-2 phi-2 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code gigachat a.x-4.0 "
    "mellum modern-bert roberta-bpe mpt olmo jais trillion granite-docling exaone4": (splits.GPT2,),
    f"{_LLAMA_3} dbrx smaug-bpe chatglm-bpe glm4 glm5": (splits.GPT4,),
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo bailingmoe "
    "bailingmoe2 llada-moe f2llmv2 domyn-edge": (splits.QWEN,),
    "qwen35": (_QWEN_35,),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": (_DIGIT, splits.GPT2),
    _O200K: (splits.O200K,),
    _TEKKEN: (splits.TEKKEN,),
    "tekken-num3": (splits.by_case("", _THOUSANDS),),
    "tiny_aya cohere2moe": (r"\d{1,3}(?=(?:\d{3})*\b)", splits.O200K),
    "kimi-k2": (_KIMI,),
    "youtu": (_YOUTU_SCRIPTS, splits.by_case(f"{ENDING}?", _DIGIT)),
    "flint": (
        _UP_TO_THREE,
        _KANJI_KANA,
        splits.O200K.replace(rf"{_UP_TO_THREE}|{SYMBOLS}[\r\n/]", rf"{_PUNCTUATION}[\r\n]"),
    ),
    "falcon": (r"[\p{P}$+<=>^~|`]+", splits.GPT2, _THREE_DIGITS),
    "bloom poro-chat gpt3-finnish": (_BLOOM,),
    "viking": (_BLOOM, _DIGIT),
    "deepseek-coder": (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _CJK, _DIGIT),
    "deepseek-llm": (
        r"[\r\n]",
        _CASED,
        r"\s?[!-/:-~！-／：-～‘-‟\x{3000}-。]+",
        r"(?<!\s)\s+\z",
        _CJK,
        _DIGITS,
    ),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": (_UP_TO_THREE, _KANJI_KANA, _DEEPSEEK_3),
    "spark2_5": (
        _UP_TO_THREE,
        _KANJI_KANA,
        rf"{_DEEPSEEK_WORDS}|{_PUNCTUATION}|[\r\n]|{SPACES}",
        _DIGIT,
    ),
    "afmoe": (_THOUSANDS, _ASIAN_SCRIPTS, _DEEPSEEK_3),
    "seed-coder": (rf"{ENDING}|{_WORD}|{_DIGIT}|{SYMBOLS}|{LINES}",),
    "ufakzeka": (splits.QWEN.removeprefix(f"{ENDING}|"),),
    "laguna": (r"\n+", splits.QWEN),
    "minicpm5": (_UP_TO_THREE, splits.GPT4),
    "k2-horizon": (splits.GPT4.replace(_WORD, LEAD + r"[\p{L}\p{M}\x{200C}\x{200D}]+"),),
    "jais-2": (splits.GPT4.replace(SPACES, rf"{_HALVING_SPACES}|\s{{1,2}}(?!\S)|\s"),),
    "exaone-moe": (
        rf"{ENDING}|{LEAD}\p{{L}}(?:\p{{M}}| ?\p{{L}})*|{_DIGIT}|{SYMBOLS}[\r\n/]?|{LINES}",
    ),
    "superbpe": (_DIGITS, "(?=(?:[0-9]{3})+(?![0-9]))"),
    "zonos3": (rf"{_UP_TO_THREE}| ?[^\s\p{{L}}\p{{N}}]{{2,}}[\r\n/]*| +(?!\S)",),
    "chameleon": (
        "<sentinel:[0-9]+>",
        "IMGIMG[A-I]{1,4}Z",
        r"[\t\n]| {4}| {2}",
        _DIGIT,
        r"[\p{P}!-/:-@\[-`{-~]",
        splits.GPT2,
    ),
}
PATTERNS = {name: patterns for names, patterns in _GROUPS.items() for name in names.split()}

# These merge characters, with ▁ for a space, where all of the above merge bytes.
LIKE_GEMMA = frozenset(["gemma4", "granite-embed-multi-311m", "sarvam-moe", "domyn-small"])
ALWAYS_ADDS_BOS = frozenset(["gemma4", "granite-embed-multi-311m"])  # whatever the file says
# These do more than split, so that no choice of pattern gives their ids.
UNSUPPORTED = frozenset(["mmbert", "soprano", "whitespace"])

_LIKE_LLAMA_3 = frozenset(f"{_LLAMA_3} {_TEKKEN} tekken-num3".split())
ADDS_BOS = _LIKE_LLAMA_3 | {"chameleon"}
LOOKS_UP_WHOLE_PIECES = _LIKE_LLAMA_3 | {
    "glm4", "glm5", "minicpm5", "youtu", "inkling2", "granite-embed-multi-97m",
}  # fmt: skip
# llama.cpp's matcher lacks what these need, such as the case of letters. Ours are the makers'.
APPROXIMATED = frozenset(
    f"{_O200K} {_TEKKEN} tekken-num3 tiny_aya cohere2moe kimi-k2 youtu flint afmoe".split()
)


def name_of(tokenizer: Tokenizer) -> str | None:
    """Gives a name under which llama.cpp splits and merges as this byte-level tokenizer does."""
    sources = tuple(map(_source, tokenizer.cuts))
    looks_up = bool(tokenizer.bpe and tokenizer.bpe.ignore_merges)
    for name, patterns in PATTERNS.items():
        if patterns == sources and (name in LOOKS_UP_WHOLE_PIECES) == looks_up:
            return name
    return None


def _source(cut: Cut) -> str | None:
    if cut in Digits(individual_digits=True).steps:
        return _DIGIT
    return cut.pattern.source if isinstance(cut, Split) else None
