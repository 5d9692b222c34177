"""The frames of a Unigram run."""

from math import exp, log

import numpy as np

from tokviz.engine.common.wording import counted
from tokviz.engine.tokenizer.labels import Phrase
from tokviz.engine.training.common.frames import Candidate, Frame, Word, corpus_title, listed
from tokviz.engine.training.unigram.round_log import RoundLog

_MOST_NAMED = 3
_MOST_SHOWN = 200  # of a large run's tokens, which start in the tens of thousands


def round_frame(run: RoundLog, step: int) -> Frame:
    """Shows the corpus after so many rounds, and what the next one drops."""
    state, is_last = run.rounds[step], step == run.step_count
    scores = dict(zip(state.kept.tolist(), state.scores.tolist(), strict=True))
    going = set() if is_last else set(run.rounds[step + 1].dropped.tokens.tolist())
    cuts = run.cut(run.words, step)
    words = tuple(
        Word(
            times,
            tuple(run.label(seed) for seed in cuts[word]),
            tuple(range(at, at + 1) for at, seed in enumerate(cuts[word]) if seed in going),
            f"p = {_probability(sum(scores[seed] for seed in cuts[word]))}",
        )
        for word, times in run.words.items()
    )
    characters = [seed for seed in scores if len(run.seeds[seed]) == 1]
    longer = [seed for seed in scores if len(run.seeds[seed]) > 1]
    is_whole = max(len(characters), len(longer)) <= _MOST_SHOWN
    candidates = _probabilities(run, scores) if is_last else _costs(run, step, going)
    loss = f"The loss is {state.loss:,.1f}"
    left = f"{counted(len(characters), 'character')} and {counted(len(longer), 'longer token')}"
    began = f"It began at {run.rounds[0].loss:,.1f}" if step else "No token had to go"
    summary = f" {began}. The vocabulary has {left}."
    return Frame(
        f"After {counted(step, 'round')}" if is_last else f"Round {step + 1} of {run.step_count}",
        corpus_title(len(words), run.distinct_words),
        words,
        "Probabilities" if is_last else "Loss added by removing",
        candidates,
        "Vocabulary" if is_whole else f"Some of the vocabulary's {len(scores):,} tokens",
        tuple(run.label(seed) for seed in characters[:_MOST_SHOWN]),
        tuple(run.label(seed) for seed in longer[:_MOST_SHOWN]),
        None,
        "" if is_last else f"{loss}. Which token would the corpus miss least?",
        [f"{loss}.", *([summary] if is_last else _choice(run, step, candidates))],
    )


def _probability(score: float) -> str:
    if score > log(1e-5):
        return f"{exp(score):.6f}"
    power, rest = divmod(score / log(10), 1)  # a long word's is too small for a float
    return f"{10**rest:.1f}e{power:.0f}"


def _probabilities(run: RoundLog, scores: dict[int, float]) -> tuple[Candidate, ...]:
    ranked = sorted(scores.items(), key=lambda entry: -entry[1])[:_MOST_SHOWN]
    return tuple(
        Candidate((run.label(seed),), exp(score), f"{exp(score):.3f}") for seed, score in ranked
    )


def _costs(run: RoundLog, step: int, going: set[int]) -> tuple[Candidate, ...]:
    """Gives the costs of the tokens that may go, which characters may not."""
    state, costs = run.rounds[step], run.rounds[step + 1].dropped.every_cost
    order = np.lexsort((-state.scores, -costs))
    order = order[np.isfinite(costs[order])]
    if len(order) > _MOST_SHOWN:
        order = np.r_[order[: _MOST_SHOWN // 2], order[-_MOST_SHOWN // 2 :]]
    return tuple(
        Candidate(
            (run.label(seed),),
            max(cost, 0.0),
            f"{cost:,.1f}",
            "goes" if seed in going else "",
            seed in going,
        )
        for seed, cost in zip(state.kept[order].tolist(), costs[order].tolist(), strict=True)
    )


def _choice(run: RoundLog, step: int, candidates: tuple[Candidate, ...]) -> Phrase:
    dropped, top = run.rounds[step + 1].dropped, candidates[0]
    about = "about " * (run.options.estimate == "em")  # SentencePiece's costs are estimates
    phrase: Phrase = []
    if not top.chosen and top.value:
        phrase += [" Removing ", *top.tokens, f" adds {about}{top.score}, so it stays."]
    most = float(dropped.costs.max())
    cost = f"{about}{most:,.1f}" if most else "nothing"
    if len(dropped.tokens) > 1:
        names: Phrase = [f"{len(dropped.tokens):,} tokens"]
        if len(dropped.tokens) <= _MOST_NAMED:
            names = listed([[run.label(seed)] for seed in dropped.tokens.tolist()])
        cost = f"at most {most:,.1f}" if most else cost
        return [*phrase, " This round drops ", *names, f". Each alone adds {cost}."]
    ties = int((dropped.every_cost == most).sum())
    tie = f" {ties} tokens tie at that, and then the rarest goes first." if ties > 1 else ""
    gone = run.label(int(dropped.tokens[0]))
    return [*phrase, " Removing ", gone, f" adds {cost}, so it goes.{tie}"]
