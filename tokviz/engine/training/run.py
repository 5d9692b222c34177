"""One training run, from a corpus to its log."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from time import monotonic

from tokviz.engine.bulk.counting import PieceCounter, stretches
from tokviz.engine.errors import TokvizError
from tokviz.engine.garbage import collection_paused
from tokviz.engine.models.bpe import BPE
from tokviz.engine.pipeline import byte_level
from tokviz.engine.progress import Progress, Report, silent
from tokviz.engine.text.corpus import Corpus, CorpusReader
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.training.log import CorpusSize, LearnedMerge, TrainingLog
from tokviz.engine.training.options import TrainingOptions
from tokviz.engine.training.trainer import Pair, Trainer
from tokviz.engine.wording import counted

LEADERS = 8
_REPORT_SECONDS = 0.1
_SAMPLE_LENGTH = 1200


@dataclass(frozen=True)
class ReplayOptions:
    """What a run records besides its merges, and where it departs from the usual choice."""

    held_out: Corpus | float = 0.0  # text to measure and not train on, or a share of each text
    records_leaders: bool = False
    picks: tuple[Pair, ...] = ()  # the first merges, whether or not they are the commonest


@dataclass(frozen=True, kw_only=True)
class TrainingStarted(Progress):
    log: TrainingLog  # with no merges yet


@dataclass(frozen=True, kw_only=True)
class MergesLearned(Progress):
    merges: list[LearnedMerge]  # since the last report


def watched(
    corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions, report: Report
) -> list[str]:
    """For a caller that builds the log from the reports, and so needs only the notes."""
    return learn(corpus, options, replay_options, report).notes


def learn(
    corpus: Corpus, options: TrainingOptions, replay_options: ReplayOptions, report: Report = silent
) -> TrainingLog:
    options.validate()
    if not isinstance(share := replay_options.held_out, Corpus) and not 0 <= share < 1:
        raise TokvizError(f"The share to hold out must lie between 0 and 1, not {share}. Try 0.1.")
    reader = CorpusReader(corpus, report)
    splitter = options.untrained().with_special_tokens(options.special_tokens)
    counters = (PieceCounter(splitter), PieceCounter(splitter))
    with collection_paused():
        sample = _read(reader, splitter, counters, replay_options)
        report(Progress("Counting pairs"))
        pieces = [counter.pieces() for counter in counters]
        if not pieces[0]:
            raise TokvizError(
                " ".join(["There is no text to train on. Choose some.", *reader.notes])
            )
        start = options.untrained("".join(pieces[0]) if options.alphabet == "characters" else "")
        (trainer, tokens), (held_out, held_tokens) = (
            _prepare(start, each, options) for each in pieces
        )
        sizes = [
            CorpusSize(c.text_bytes, n + c.added.total())
            for c, n in zip(counters, (tokens, held_tokens), strict=True)
        ]
        log = TrainingLog(
            start,
            options.base is not None,
            options.special_tokens,
            sizes[0],
            sizes[1],
            sample,
            notes=reader.notes,
        )
        if options.alphabet == "characters":
            options.require_room(log.first_size, "the corpus's characters")
        report(TrainingStarted("Learning merges", log=replace(log, merges=[])))
        _merge_all(log, trainer, held_out, options, replay_options, report)
    return log


def _read(
    reader: CorpusReader,
    splitter: Tokenizer,
    counters: Sequence[PieceCounter],
    replay_options: ReplayOptions,
) -> str:
    """Fills the counters for training and for holding out. Gives the sample."""
    sample, held_out = "", replay_options.held_out
    parts = (part for _, chunks in reader.texts() for part in stretches(splitter, chunks))
    for lead, text in parts:
        cut = len(text)
        if not isinstance(held_out, Corpus):
            cut -= int(cut * held_out)  # the end of each text, or of each stretch of a long one
            cut = max(text.find(" ", cut, cut + 100), cut)
        counters[0].add_stretch(lead, text[:cut])
        if cut < len(text):
            counters[1].add_stretch("", text[cut:])
        if len(sample) < _SAMPLE_LENGTH:
            sample += ("\n" if sample else "") + text[: min(cut, _SAMPLE_LENGTH - len(sample))]
    if isinstance(held_out, Corpus):
        for _, chunks in CorpusReader(held_out).texts():
            counters[1].add(chunks)
    return sample


def _prepare(
    start: Tokenizer, pieces: Counter[str], options: TrainingOptions
) -> tuple[Trainer, int]:
    """A trainer on the pieces as the vocabulary has them so far, and their number of tokens."""
    if not options.base and options.alphabet == "bytes":  # the ids are the bytes themselves
        rows = [(byte_level.unspell(piece), count) for piece, count in pieces.items()]
        return Trainer(rows), sum(len(data) * count for data, count in rows)
    model, tokens = start.model, 0
    # Unknown text, fallback bytes and tokens that are matched whole join nothing.
    stand_ins = [f"<0x{byte:02X}>" for byte in range(256) if model.byte_fallback]
    barriers = {*model.unmergeable_ids, *map(model.vocab.ids.get, stand_ins)}
    runs: list[tuple[list[int], int]] = []
    for piece, count in pieces.items():
        ids = [token.id for token in model.tokenize(piece)]
        tokens += len(ids) * count
        runs += [
            (list(run), count) for stops, run in groupby(ids, barriers.__contains__) if not stops
        ]
    return Trainer(runs), tokens


def _merge_all(
    log: TrainingLog,
    trainer: Trainer,
    held_out: Trainer,
    options: TrainingOptions,
    replay_options: ReplayOptions,
    report: Report,
) -> None:
    model = log.start.bpe
    assert model
    spellings, prefix = dict(model.vocab.spellings), len(model.continuing_subword_prefix)
    taken = {
        *spellings.values(),
        *options.special_tokens,
        *(t.content for t in log.start.added_tokens),
    }

    def spell(pair: Pair) -> str:
        return spellings[pair[0]] + spellings[pair[1]][prefix:]

    allowed = _rule(model, options.max_token_length, spell, taken)
    wanted, picks = options.vocab_size - log.first_size, iter(replay_options.picks)
    reported, reported_at = 0, monotonic()
    while len(log.merges) < wanted:
        leaders = trainer.commonest(LEADERS if replay_options.records_leaders else 1, allowed)
        if not leaders or leaders[0][1] < options.min_count:
            break
        pair, new_id = next(picks, leaders[0][0]), log.first_id + len(log.merges)
        spellings[new_id] = spell(pair)
        taken.add(spellings[new_id])
        times = trainer.counts[pair]
        saved = (
            trainer.merge(pair, new_id),
            held_out.merge(pair, new_id) if log.held_out.bytes else 0,
        )
        recorded = _flattened(leaders) if replay_options.records_leaders else ()
        log.merges.append(LearnedMerge(*pair, spellings[new_id], times, *saved, recorded))
        if monotonic() - reported_at > _REPORT_SECONDS:
            report(
                MergesLearned(
                    "Learning merges", len(log.merges), wanted, merges=log.merges[reported:]
                )
            )
            reported, reported_at = len(log.merges), monotonic()
    report(
        MergesLearned(
            "Learning merges", len(log.merges), max(wanted, 0), merges=log.merges[reported:]
        )
    )
    log.notes += _shortfall(log, options)


def _flattened(leaders: list[tuple[Pair, int]]) -> tuple[int, ...]:
    return tuple(number for pair, count in leaders for number in (*pair, count))


def _rule(
    model: BPE, longest: int | None, spell: Callable[[Pair], str], taken: set[str]
) -> Callable[[Pair], bool]:
    """A pair may merge if its token is new, and not too long."""

    def allowed(pair: Pair) -> bool:
        spelling = spell(pair)
        if longest is None or spelling in taken:
            return spelling not in taken
        core = spelling.removeprefix(model.continuing_subword_prefix)
        return len(core.removesuffix(model.end_of_word_suffix)) <= longest

    return allowed


def _shortfall(log: TrainingLog, options: TrainingOptions) -> list[str]:
    size = log.first_size + len(log.merges)
    if options.base and log.first_size >= options.vocab_size:
        name = options.base.meta.name
        return [f"{name} already has {size:,} tokens, so nothing was learned. Ask for more."]
    if size >= options.vocab_size:
        return []
    limited = options.min_count > 1 or options.max_token_length
    within = " within the limits" if limited else ""
    return [
        f"The text ran out of pairs{within} after "
        f"{counted(len(log.merges), 'merge')}, so the vocabulary has {size:,} tokens and not "
        f"{options.vocab_size:,}. More text gives more."
    ]
