"""What can be told at a glance about exporting a tokenizer, before a file is chosen."""

from tokviz.engine.common.errors import Unsupported
from tokviz.engine.formats.write import byte_level_writers
from tokviz.engine.formats.write.tokenizer_json_writer import vocabulary
from tokviz.engine.patterns import splits
from tokviz.engine.pipeline.steps import Cut
from tokviz.engine.tokenizer.tokenizer import Tokenizer

_WHOLE_PIPELINE = ("folder", "tokenizer.json")
# These look at the bytes' ids first, and so refuse a large published vocabulary at once.
_OF_PAIRS = {"minbpe": byte_level_writers.minbpe, "pairs": byte_level_writers.pairs_json}
_PATTERN_WHEN_READ = {"vocab-merges": [splits.GPT2], "pairs": []}


def cannot_hold(tokenizer: Tokenizer, format_name: str) -> str | None:
    """What the format has no place for, if that rules the export out."""
    try:
        if format_name not in _OF_PAIRS:
            vocabulary(tokenizer, with_added=False)
        if format_name in _WHOLE_PIPELINE:
            return None
        if not (tokenizer.bpe and tokenizer.is_byte_level):
            return "anything but byte-level BPE"
        if format_name == "tiktoken":
            byte_level_writers.split_pattern(tokenizer)
        elif format_name in _OF_PAIRS:
            _OF_PAIRS[format_name](tokenizer)
    except Unsupported as error:
        return str(error.args[0])
    return None


def may_change_ids(tokenizer: Tokenizer, format_name: str) -> bool:
    """Whether it loses a stage. Only reading the export back shows what that does."""
    if format_name in _WHOLE_PIPELINE:
        return False
    cuts = [step for step in tokenizer.steps if isinstance(step, Cut)]
    patterns = [getattr(getattr(step, "pattern", None), "source", None) for step in cuts]
    rewrites = len(tokenizer.steps) - len(cuts) > 1  # besides spelling bytes as characters
    return rewrites or patterns != _PATTERN_WHEN_READ.get(format_name, patterns)
