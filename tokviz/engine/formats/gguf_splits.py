"""GGUF names its pre-tokenizer and does not hold it. These are llama.cpp's meanings."""

from tokviz.engine.pipeline import splits

_DIGIT, _DIGITS, _THREE_DIGITS = r"\p{N}", r"\p{N}+", "[0-9][0-9][0-9]"
_CJK = r"[\x{4E00}-\x{9FA5}\x{800}-\x{4E00}\x{AC00}-\x{D7FF}]+"
_KANJI_KANA = r"[\x{4E00}-\x{9FA5}\x{3040}-\x{30FF}]+"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_CASED = (
    r"\s?[\p{Lu}\p{Ll}\p{Lt}&&[A-\x{556}\x{10A0}-\x{10C5}\x{13A0}-\x{13FD}\x{1C90}-\x{2CF3}"
    r"\x{A640}-\x{A78E}\x{AB70}-\x{104FB}\x{10C80}-\x{10CF2}\x{118A0}-\x{118DF}"
    r"\x{1E900}-\x{1E943}]]+"
)
_DEEPSEEK_3 = (
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_QWEN_35 = splits.QWEN.replace(r"?\p{L}+", r"?[\p{L}\p{M}]+").replace(
    r"[^\s\p{L}", r"[^\s\p{L}\p{M}"
)
_LLAMA_3 = "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2"

DEFAULT = (r"[\p{P}$+<=>^~|]+", splits.GPT2, _DIGITS, _THREE_DIGITS)
_GROUPS: dict[str, tuple[str, ...]] = {
    "gpt-2 phi-2 jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code gigachat a.x-4.0 "
    "mellum modern-bert roberta-bpe mpt olmo jais trillion granite-docling exaone4": (splits.GPT2,),
    f"{_LLAMA_3} dbrx smaug-bpe chatglm-bpe glm4 glm5": (splits.GPT4,),
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo bailingmoe "
    "bailingmoe2 llada-moe": (splits.QWEN,),
    "qwen35": (_QWEN_35,),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": (_DIGIT, splits.GPT2),
    "gpt-4o llama4 kanana2 minimax-m2": (splits.O200K,),
    "tekken pixtral": (splits.TEKKEN,),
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
    "deepseek-v3 hunyuan-dense joyai-llm": (r"\p{N}{1,3}", _KANJI_KANA, _DEEPSEEK_3),
}
PATTERNS = {name: patterns for names, patterns in _GROUPS.items() for name in names.split()}
ADDS_BOS = frozenset([*_LLAMA_3.split(), "tekken", "pixtral"])
LOOKS_UP_WHOLE_PIECES = ADDS_BOS | {"glm4", "glm5"}
