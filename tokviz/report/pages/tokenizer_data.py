"""A tokenizer as the data that a page's scripts run. `scripts/types.d.ts` describes the format.

The page gets the engine's own tables, so the browser's version of Unicode never decides an id.
"""

from functools import cache
from itertools import groupby
from typing import Any

import numpy as np

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import quoted
from tokviz.engine.encoding.compiled_cuts import as_split, behavior_of
from tokviz.engine.explain.explanation import stage_title
from tokviz.engine.kernel.strings import CODE_POINTS
from tokviz.engine.models.base import Model
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import JoinedRanks, MergeList, Scores
from tokviz.engine.models.sentencepiece_bpe import SentencePieceBPE
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.patterns.dfa import dfa_of
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import normalizers
from tokviz.engine.pipeline.added_tokens import AddedTokenMatcher
from tokviz.engine.pipeline.character_map import SentencePieceNormalizer
from tokviz.engine.pipeline.pre_tokenizers import EnsurePrefix
from tokviz.engine.pipeline.steps import CharRewrite, Cut, Step
from tokviz.engine.pipeline.unicode_forms import UnicodeForm
from tokviz.engine.tokenizer.labels import labels_of
from tokviz.engine.tokenizer.tokenizer import Tokenizer

Data = dict[str, Any]

_END_OF_SCRIPTS = 0x32400  # beyond it, whole ranges of one category are treated alike


class NotInBrowser(TokvizError):
    """A tokenizer, and the part of it that a page cannot run exactly."""

    @property
    def cause(self) -> str:
        return f"A page cannot run {self.args[0]} exactly, because of {self.args[1]}."

    def __str__(self) -> str:
        return f"{self.cause} For a page that replays one text, use `tokviz explain --html`."


class _Lacking(Exception):
    """Names a part that the scripts do not have."""


def tokenizer_data(tokenizer: Tokenizer) -> Data:
    """Returns all that a page needs to encode, or raises `NotInBrowser`."""
    labels, stages = labels_of(tokenizer), []
    try:
        _require_known_opening(tokenizer.steps)
        for stage in tokenizer.stages_before_model:
            if isinstance(stage, AddedTokenMatcher):
                steps = [_added_tokens(stage)]
            else:
                steps = [each for step in stage.steps for each in _step(step)]
            kind, name = stage_title(tokenizer, stage)
            stages.append({"title": f"{kind.capitalize()}: {name}", "steps": steps})
        model = _model(tokenizer.model)
    except _Lacking as part:
        raise NotInBrowser(tokenizer.meta.name, str(part)) from None
    return {
        "name": tokenizer.meta.name,
        "size": tokenizer.vocab_size,
        "stages": stages,
        "model": model,
        "added": [(each.id, each.content, each.special) for each in tokenizer.added_tokens],
        "splitsSpecials": tokenizer.meta.split_special_tokens,
        "byteLevel": tokenizer.is_byte_level,
        "marksSpaces": labels.bytes_of("▁") == b" ",
        "endMark": labels.end_mark,
    }


# The stages before the model


def _require_known_opening(steps: list[Step]) -> None:
    """Refuses to lose track of where the text began, as the scripts keep no offsets."""
    changer = None
    for step in steps:
        if step.opening_only and changer:
            raise _Lacking(f'its Metaspace with the scheme "first" after {type(changer).__name__}')
        swaps = isinstance(step, normalizers.Replace) and len(step.content) == 1
        if not (isinstance(step, Cut) or (swaps and step.context_free)):
            changer = step


def _added_tokens(matcher: AddedTokenMatcher) -> Data:
    tokens = [
        {"id": token.id, "spelling": spelling, "special": token.special}
        | {"singleWord": token.single_word, "lstrip": token.lstrip, "rstrip": token.rstrip}
        for spelling, token in matcher.by_spelling.items()
    ]
    needs_words = any(token.single_word for token in matcher.by_spelling.values())
    word_character = _dfa(Pattern(r"\w", "fancy_regex")) if needs_words else None
    return {"kind": "added", "tokens": tokens, "wordCharacter": word_character}


def _step(step: Step) -> list[Data]:
    if split := as_split(step):
        keeps, joins = (flags.tolist() for flags in behavior_of(split))
        return [{"kind": "split", "dfa": _dfa(split.pattern), "keeps": keeps, "joins": joins}]
    match step:
        case normalizers.ByteLevel():
            return [{"kind": "bytes"}]
        case normalizers.Replace(pattern, content):
            return [{"kind": "replace", "dfa": _dfa(pattern), "content": content}]
        case normalizers.Prepend(prefix):
            when = {"unlessThere": isinstance(step, EnsurePrefix), "openingOnly": step.opening_only}
            return [{"kind": "prepend", "prefix": prefix} | when]
        case normalizers.Strip(left, right):
            return [{"kind": "strip", "left": left, "right": right}]
        case CharRewrite():
            return [_character_rules(step)]
        case UnicodeForm():
            bases, changes = map(unicode.flips, ("normalization_bases", "normalization_changes"))
            return [{"kind": "form", "form": step.form, "bases": bases, "changes": changes}]
        case SentencePieceNormalizer(b"", has_prefix, False, treat_whitespace_as_suffix=False):
            marking = normalizers.Replace(Pattern(" ", "literal"), step.space)
            return [*_step(normalizers.Prepend(" " * has_prefix)), *_step(marking)]
    raise _Lacking(f"its stage {type(step).__name__}")


def _dfa(pattern: Pattern) -> Data:
    if not (dfa := dfa_of(pattern)):
        raise _Lacking(f"its pattern {quoted(pattern.source)}")
    firsts = np.flatnonzero(np.diff(dfa.classes.astype(np.int16), prepend=-1))
    ranges = {"firsts": firsts.tolist(), "classes": dfa.classes[firsts].tolist()}
    return ranges | {"moves": dfa.moves.tolist(), "start": dfa.start}


@cache
def _character_rules(step: CharRewrite) -> Data:
    """Asks the step about each character, and gathers the answers into ranges."""
    edges = {edge for category in unicode.categories() for edge in unicode.flips(category)}
    codes = sorted({*range(_END_OF_SCRIPTS), *edges} - {CODE_POINTS})
    runs = groupby(codes, lambda code: step.convert(chr(code)).split(chr(code)))
    firsts, rules = zip(*((next(run), rule) for rule, run in runs), strict=True)
    return {"kind": "characters", "firsts": firsts, "rules": rules}


# The model


def _model(model: Model) -> Data:
    vocab = model.vocab
    spellings = dict(sorted(vocab.spellings.items()))
    runs: list[tuple[int, list[str]]] = []
    for token_id, spelling in spellings.items():
        if token_id - 1 not in spellings:
            runs.append((token_id, []))
        runs[-1][1].append(spelling)
    implied = {spelling: token_id for token_id, spelling in spellings.items()}
    others = {text for text, _ in implied.items() ^ vocab.ids.items()}
    data: Data = {
        "kind": model.kind,
        "runs": runs,
        "otherIds": [(text, vocab.ids.get(text)) for text in sorted(others)],
        "unknown": model.unk_id,
        "refusesUnknown": model.can_refuse_text,
        "byteFallback": model.byte_fallback,
        "prefix": model.continuing_subword_prefix,
        "suffix": model.end_of_word_suffix,
    }
    if isinstance(model, BPE):
        data["bpe"] = _bpe(model, list(spellings))
    elif isinstance(model, WordPiece):
        data["longestWord"] = model.max_input_chars_per_word
    elif isinstance(model, Unigram):
        if model.narrow_floats or not np.isfinite(list(model.scores.values())).all():
            raise _Lacking("its Unigram's scores, which are 32-bit sums or not finite")
        data["scores"] = list(map(model.scores.get, spellings))
        data["unknownScore"] = model.unknown_score
    return data


def _bpe(model: BPE, ids: list[int]) -> Data:
    ranking = model.ranking
    data: Data = {
        "orderedBy": ranking.ordered_by,
        "whyFirst": ranking.why_first,
        "looksUpFirst": model.ignore_merges,
        "fusesUnknown": model.fuse_unk,
        "separateSuffix": model.separate_suffix,
        "alphabet": list(model.alphabet.items()) if model.alphabet else None,
        "sentencePiece": None,
    }
    if isinstance(model, SentencePieceBPE):
        if model.unused:
            raise _Lacking("its unused pieces")
        data["sentencePiece"] = {"userDefined": model.user_defined, "reserved": [*model.reserved]}
    if isinstance(ranking, MergeList):
        return data | _merges(model, ranking)
    assert isinstance(ranking, JoinedRanks)
    data["rankOffsets"] = [ranking.ranks[i] - i if i in ranking.ranks else None for i in ids]
    if isinstance(ranking, Scores):
        data["scoresByRank"] = ranking.scores_by_rank
    return data


def _merges(model: BPE, ranking: MergeList) -> Data:
    """Names each merge by its token and a place in that, which takes a fifth of the room."""
    vocab, cuts, last = model.vocab, [], 0
    for left, right, token in ranking.merges.tolist():
        head, whole = vocab.spelling(left), vocab.spelling(token)
        halves = whole[: len(head)], whole[len(head) :]
        if tuple(map(vocab.ids.get, halves)) != (left, right):  # as with ## or repeated spellings
            return {"merges": ranking.merges.ravel().tolist()}
        cuts += [token - last, len(halves[0].encode("utf-16-le")) // 2]
        last = token
    return {"cutMerges": cuts}
