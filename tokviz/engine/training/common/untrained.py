"""What training starts from: a whole pipeline, around a model with only an alphabet."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from tokviz.engine.common.arrays import distinct_characters
from tokviz.engine.editing.splitting import with_split
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level, decoders, normalizers
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.training.common.options import NORMALIZERS, USUAL, TrainingOptions

_END_OF_WORD, _UNKNOWN = "</w>", "<unk>"
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))
_WITH_LONE_DIGITS: dict[str | None, str] = {USUAL: "qwen35", "marks": "qwen35", "gpt4": "qwen"}


def untrained(options: TrainingOptions, words: Collection[str] = ()) -> Tokenizer:
    """Builds the start, without the new special tokens. `words` gives an alphabet's characters."""
    if base := options.base:
        name = f"{base.meta.name}-continued"
        base = base if options.split == USUAL else with_split(base, options.split)
        return base.with_metadata(name=name, format=Metadata.format, path=None, notes=())
    builders = {"bpe": _character_bpe, "wordpiece": _wordpiece, "unigram": _unigram}
    if options.estimate == "counts":
        start = _unmarked_unigram(options, words)
    elif options.lossless:
        start = _lossless_unigram(options, words)
    elif options.starts_from_bytes:
        start = _byte_bpe(options)
    else:
        start = builders[options.model](options, words)
    chosen = tuple(stage for name, stage in NORMALIZERS.items() if name in options.normalize)
    unknown = start.model.unk_token
    return replace(
        start,
        added_tokens=(AddedToken(0, unknown, special=True),) if unknown else (),
        normalizers=chosen + start.normalizers,
        meta=Metadata(name="trained" if options.model == "bpe" else f"trained-{options.model}"),
    )


def _byte_bpe(options: TrainingOptions) -> Tokenizer:
    pattern = _pattern(options)
    if not options.split_digits:
        stages = pre.bytes_split_by(pattern)
    elif options.split in _WITH_LONE_DIGITS:  # as one pattern, which is all that tiktoken can take
        stages = pre.bytes_split_by(pre.chosen_pattern(_WITH_LONE_DIGITS[options.split]))
    else:
        stages = (*_cut_by(pattern), *_digits(options), *pre.bytes_split_by(None))
    model = BPE(Vocabulary.numbered(byte_level.ALPHABET), _no_merges())
    return Tokenizer(model, pre_tokenizers=stages, decoders=(decoders.ByteLevel(),))


def _character_bpe(options: TrainingOptions, words: Collection[str]) -> Tokenizer:
    """Builds BPE on characters: `low` starts as l, o, w</w>, or else as l, o, w, </w>."""
    symbols, separate = _characters(words), options.end_of_word == "separate"
    mark = _END_OF_WORD if options.end_of_word else ""
    if separate:
        symbols = [mark, *symbols]
    elif mark:
        symbols = [each for char in symbols for each in (char, char + mark)]
    vocab = Vocabulary.numbered([_UNKNOWN, *symbols])
    cuts = () if separate else (*_cut_by(_pattern(options)), *_digits(options))
    return Tokenizer(
        BPE(vocab, _no_merges(), _UNKNOWN, end_of_word_suffix=mark, separate_suffix=separate),
        pre_tokenizers=(pre.WhitespaceSplit(), *cuts),
        decoders=(decoders.BPEDecoder(mark) if mark else decoders.Fuse(),),
    )


def _wordpiece(options: TrainingOptions, words: Collection[str]) -> Tokenizer:
    """Builds WordPiece, whose usual pipeline is cased BERT's."""
    if options.score == "likelihood":  # as in the Hugging Face course: what occurs, as it comes
        symbols = list(dict.fromkeys(each for word in words for each in _wordpiece_symbols(word)))
    else:  # as in tokenizers, where any character can begin a word
        inner = _characters([word[1:] for word in words])
        symbols = [*_characters(words), *(f"##{char}" for char in inner)]
    cuts: tuple[Stage, ...] = (pre.BertPreTokenizer(),)
    cleaning: tuple[Stage, ...] = (normalizers.BertNormalizer(lowercase=False),)
    if options.split != USUAL:
        cuts, cleaning = (pre.WhitespaceSplit(), *_cut_by(_pattern(options))), ()
    return Tokenizer(
        WordPiece(Vocabulary.numbered([WordPiece.unk_token, *symbols])),
        normalizers=cleaning,
        pre_tokenizers=(*cuts, *_digits(options)),
        decoders=(decoders.WordPiece(),),
    )


def _wordpiece_symbols(word: str) -> list[str]:
    """Spells `hug` as h, ##u, ##g."""
    return [word[0], *(f"##{char}" for char in word[1:])]


def _unigram(options: TrainingOptions, words: Collection[str]) -> Tokenizer:
    """Builds Unigram, which usually cuts as T5 does. With a pattern, all whitespace is kept."""
    first_cut: Stage = pre.WhitespaceSplit()
    marking = pre.Metaspace()
    if options.split != USUAL and (pattern := _pattern(options)):
        first_cut, marking = pre.Split(pattern), pre.Metaspace(prepend_scheme="never", split=False)
    vocab = Vocabulary.numbered([_UNKNOWN, *_characters([*words, marking.replacement])])
    return Tokenizer(
        Unigram(vocab, dict.fromkeys(vocab.spellings, 0.0), _UNKNOWN),
        pre_tokenizers=(first_cut, marking, *_digits(options)),
        decoders=(decoders.Metaspace(marking.replacement, marking.prepend_scheme, marking.split),),
    )


def _lossless_unigram(options: TrainingOptions, words: Collection[str]) -> Tokenizer:
    """Builds Unigram with byte fallback. A space stays a space, so a typed ▁ comes back too."""
    vocab = Vocabulary.numbered([_UNKNOWN, *BYTE_TOKENS, *_characters(words)])
    return Tokenizer(
        Unigram(vocab, dict.fromkeys(vocab.spellings, 0.0), _UNKNOWN, byte_fallback=True),
        pre_tokenizers=(*_cut_by(_pattern(options)), *_digits(options)),
        decoders=(decoders.ByteFallback(), decoders.Fuse()),
    )


def _unmarked_unigram(options: TrainingOptions, words: Collection[str]) -> Tokenizer:
    """Builds the Hugging Face course's Unigram, in which nothing stands for a space."""
    pattern = None if options.split == USUAL else _pattern(options)
    vocab = Vocabulary.numbered([_UNKNOWN, *_characters(words)])
    return Tokenizer(
        Unigram(vocab, dict.fromkeys(vocab.spellings, 0.0), _UNKNOWN),
        pre_tokenizers=(pre.WhitespaceSplit(), *_cut_by(pattern), *_digits(options)),
        decoders=(decoders.Fuse(),),
    )


def _characters(words: Collection[str]) -> list[str]:
    return sorted(distinct_characters("".join(words)))


def _no_merges() -> MergeList:
    return MergeList(np.zeros(0, np.int64))


def _pattern(options: TrainingOptions) -> Pattern | None:
    return pre.chosen_pattern("marks" if options.split == USUAL else options.split)


def _cut_by(pattern: Pattern | None) -> tuple[Stage, ...]:
    return (pre.Split(pattern),) if pattern else ()


def _digits(options: TrainingOptions) -> tuple[Stage, ...]:
    return (pre.Digits(individual_digits=True),) if options.split_digits else ()
