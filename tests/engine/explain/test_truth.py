"""Each cause and each rival, against a naive computation on random vocabularies."""

import base64
import random
import re
from dataclasses import replace
from itertools import accumulate, pairwise, product

import pytest

import tokviz
from tests.support import compare
from tests.support.compare import added, both, bpe
from tokviz.engine.explain.walkthrough import walk_through
from tokviz.engine.explain.walkthrough.bpe import judge_guess
from tokviz.engine.models.ranking import Scores
from tokviz.engine.tokenizer.labels import plain

SEEDS = range(25)


def words(chance, count=12):
    return ["".join(chance.choices("abc", k=chance.randint(2, 9))) for _ in range(count)]


def random_merges(chance):
    tokens, merges = list("abc"), []
    while len(merges) < 14:
        pair = (chance.choice(tokens), chance.choice(tokens))
        if "".join(pair) not in tokens and len("".join(pair)) <= 4:
            merges.append(pair)
            tokens.append("".join(pair))
    return tokens, merges


def naive_rows(word, rank_of):
    """Each row of symbols, with its pairs that can merge as (rank, place), best first."""
    row = list(word)
    while True:
        ranks = map(rank_of, pairwise(row))
        pairs = sorted((rank, at) for at, rank in enumerate(ranks) if rank is not None)
        yield row, pairs
        if not pairs:
            return
        at = pairs[0][1]
        row = [*row[:at], row[at] + row[at + 1], *row[at + 2 :]]


def by_merge_list(chance, _folder):
    tokens, merges = random_merges(chance)
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    return both(bpe(tokens, map(list, merges)))[0], ranks.get, "#{}".format


def by_joined_rank(chance, folder):
    tokens, _ = random_merges(chance)
    tokens += ["\0"]  # its padding marks the file as base64
    lines = (f"{base64.b64encode(token.encode()).decode()} {n}\n" for n, token in enumerate(tokens))
    (folder / "a.tiktoken").write_text("".join(lines))
    ranks = {token: rank for rank, token in enumerate(tokens)}
    tokenizer = compare.load_quietly(folder / "a.tiktoken", pattern="none")
    return tokenizer, lambda pair: ranks.get("".join(pair)), "#{}".format


def by_score(chance, _folder):
    tokens, merges = random_merges(chance)
    scores = {token: -float(chance.randint(1, 6)) for token in tokens}  # with ties
    listed = both(bpe(tokens, map(list, merges)))[0]._inner
    ranking = Scores(listed.model.vocab, dict(enumerate(scores.values())))
    return (
        tokviz.Tokenizer(replace(listed, model=replace(listed.model, ranking=ranking))),
        lambda pair: -scores["".join(pair)] if "".join(pair) in scores else None,
        lambda rank: f"{-rank:g}",
    )


RANKINGS = {
    by_merge_list: ("was learned first (merge {})", "a lower number"),
    by_joined_rank: ("spells the token with the lowest rank (rank {})", "a lower number"),
    by_score: ("spells the token with the highest score (score {})", "a higher score"),
}


@pytest.mark.parametrize("build", RANKINGS)
def test_each_merge_names_the_true_winner_and_rivals(build, tmp_path):
    why_first, why_later = RANKINGS[build]
    seen = set()
    for chance in map(random.Random, SEEDS):
        tokenizer, rank_of, label = build(chance, tmp_path)
        for word in words(chance):
            walk = walk_through(tokenizer._inner, word)
            if not walk.trace.symbols:  # it was looked up whole
                continue
            for index, (row, pairs) in enumerate(naive_rows(word, rank_of)):
                frame = walk.frame(index)
                sentence = plain(frame.sentence)
                assert list(map(str, frame.symbols)) == row
                if not pairs:
                    assert ("no merge for any pair" in sentence) == (len(row) > 1)
                    continue
                (best, at), ranks = pairs[0], {place: rank for rank, place in pairs}
                assert frame.gaps == [
                    label(ranks[n]) if n in ranks else "–" for n in range(len(row) - 1)
                ]
                winner, tied = (
                    f"[{row[at]}] + [{row[at + 1]}]",
                    list(ranks.values()).count(best) > 1,
                )
                claim = "is the only pair" if len(pairs) == 1 else why_first.format(label(best))
                assert f"{winner} {claim}" in sentence
                assert ("leftmost" in sentence) == tied
                others = {(rank, row[n], row[n + 1]) for rank, n in pairs} - {
                    (best, *row[at : at + 2])
                }
                listed = [f"[{a}] + [{b}] {label(rank)}" for rank, a, b in sorted(others)[:4]]
                assert plain(frame.rivals).removeprefix("Rivals: ") == ", ".join(listed)
                for gap in range(len(row) - 1):
                    right, verdict = judge_guess(walk.model, frame, gap)
                    if gap not in ranks:
                        expected = "no merge for"
                    elif gap == at:
                        expected = "Right"
                    else:
                        expected = "ties for first place" if ranks[gap] == best else why_later
                    assert (right, expected in plain(verdict)) == (gap == at, True)
                    seen.add(expected)
    assert len(seen) == 4


def naive_loss(word, offset, rank_of, label):
    """The last pair across the offset that could merge, and the merge that took half of it."""
    loss = ""
    for row, pairs in naive_rows(word, rank_of):
        left = list(accumulate(map(len, row))).index(offset)
        across = rank_of((row[left], row[left + 1]))
        if pairs and across is not None and abs((at := pairs[0][1]) - left) == 1:
            half = row[left] if at < left else row[left + 1]
            loss = (
                f"[{row[left]}] + [{row[left + 1]}] ({label(across)}) crossed here, but lost "
                f"[{half}] to the earlier merge [{row[at]}] + [{row[at + 1]}] "
                f"({label(pairs[0][0])}). "
            )
    return loss


@pytest.mark.parametrize("build", RANKINGS)
def test_boundaries_in_bpe(build, tmp_path):
    causes = set()
    for chance in map(random.Random, SEEDS):
        tokenizer, rank_of, label = build(chance, tmp_path)
        for word in words(chance):
            tokens, boundaries = tokenizer.encode(word).tokens, tokenizer.explain(word).boundaries
            assert [each.offset for each in boundaries] == [0, *accumulate(map(len, tokens))][:-1]
            for (left, right), found in zip(pairwise(tokens), boundaries[1:], strict=True):
                loss = naive_loss(word, found.offset, rank_of, label)
                assert rank_of((left, right)) is None
                assert found.sentence == f"{loss}No merge joins [{left}] and [{right}]."
                assert found.cause == ("lost half" if loss else "no merge")
                causes.add(found.cause)
    assert len(causes) == 2


def all_paths(word, scores):
    """Every way to cover the word with tokens, with its score."""
    for cuts in product((False, True), repeat=len(word) - 1):
        edges = [0, *(at for at, cut in enumerate(cuts, 1) if cut), len(word)]
        spans = list(pairwise(edges))
        if all(word[a:b] in scores for a, b in spans):
            yield sum(scores[word[a:b]] for a, b in spans), spans


def test_unigram_names_the_best_rival_and_weighs_truly():
    several_rivals = 0
    for chance in map(random.Random, SEEDS):
        tokens = [
            *"abc",
            *("".join(chance.choices("abc", k=chance.randint(2, 3))) for _ in range(14)),
        ]
        scores = {token: -chance.randint(4, 40) / 4 for token in tokens}  # exact in any float
        vocab = [["?", 0.0], *map(list, scores.items())]
        tokenizer = both({"model": {"type": "Unigram", "unk_id": 0, "vocab": vocab}})[0]
        for word in words(chance):
            paths, explanation = list(all_paths(word, scores)), tokenizer.explain(word)
            best = max(score for score, _ in paths)
            for found in explanation.boundaries[1:]:
                rivals = [
                    (score, word[a:b])
                    for score, spans in paths
                    for a, b in spans
                    if a < found.offset < b
                ]
                assert found.cause == "best path"
                if not rivals:
                    assert found.sentence.startswith("No token reaches across")
                    continue
                top = max(score for score, _ in rivals)
                several_rivals += len({token for _, token in rivals}) > 1
                assert (top, re.search(r"uses \[(\w+)\]", found.sentence)[1]) in rivals
                assert (
                    f"scores {top:.2f}, against {best:.2f}"
                    if top < best
                    else f"about the same ({best:.2f})"
                ) in found.sentence
            walk, totals = walk_through(tokenizer._inner, word), {}
            for index, edge in enumerate(walk.steps):
                before = (
                    max(s for s, _ in all_paths(word[: edge.start], scores)) if edge.start else 0
                )
                total = before + scores[word[edge.start : edge.end]]
                leads = total > totals.get(edge.end, -1e9)
                totals[edge.end] = total if leads else totals[edge.end]
                verdict = "the best path to here so far" if leads else "no better than"
                claim = f"{'the total is' if edge.start else 'scores'} {total:.2f}: {verdict}"
                assert claim in plain(walk.frame(index).sentence)
    assert several_rivals > 50


def test_wordpiece_takes_the_longest_that_fits():
    for chance in map(random.Random, SEEDS):
        parts = [
            *"abc",
            *("".join(chance.choices("abc", k=chance.randint(2, 4))) for _ in range(20)),
        ]
        tokens = [
            "[UNK]",
            *dict.fromkeys([*parts[:13], *(f"##{p}" for p in parts[:3] + parts[13:])]),
        ]
        model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
        model |= {"vocab": {t: n for n, t in enumerate(tokens)}, "max_input_chars_per_word": 99}
        tokenizer = both({"model": model})[0]
        for word in words(chance):
            for earlier, found in pairwise(tokenizer.explain(word).boundaries):
                rest = ("##" if earlier.offset else "") + word[earlier.offset :]
                longest = max((token for token in tokens if rest.startswith(token)), key=len)
                assert found.cause == "longest match"
                assert found.sentence.startswith(f"[{longest}] is the longest token that fits")
            walk = walk_through(tokenizer._inner, word)
            for index, step in enumerate(walk.steps):
                assert ("is not in the vocabulary" in plain(walk.frame(index).sentence)) == (
                    step.text not in tokens
                )


def test_causes_outside_the_model_follow_the_reference():
    document = bpe(
        [*"ab1 ?", "<0x78>", "ab", "a1", "aa"],
        ["a b", "a 1"],
        unk_token="?",
        byte_fallback=True,
    )
    space = {"type": "Split", "pattern": {"String": " "}, "behavior": "Isolated", "invert": False}
    digits = {"type": "Digits", "individual_digits": False}
    ours, theirs = both(
        document
        | {
            "added_tokens": [
                added(9, "<s>", special=True),
                added(10, "<t>"),
                added(11, "<e>", special=True),
            ],
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [space, digits]},
            "post_processor": {"type": "BertProcessing", "sep": ["<e>", 11], "cls": ["<e>", 11]},
        }
    )
    chance, seen = random.Random(0), set()
    for _ in range(200):
        text = "".join(chance.choices([*"aab1 xy", "<s>", "<t>"], k=8))
        expected, boundaries = theirs.encode(text), ours.explain(text).boundaries
        assert len(boundaries) == len(expected.ids)
        for at, found in enumerate(boundaries):
            pair = expected.tokens[max(at - 1, 0) : at + 1][::-1]
            marker = next((token for token in pair if token in ("<e>", "<s>", "<t>")), None)
            stand_in = next((token for token in pair if token in ("?", "<0x78>")), None)
            if marker:
                cause = "post-processor" if marker == "<e>" else "special token"
                assert found.sentence.startswith(f"[{marker}]") == (marker == pair[0])
                assert f"[{marker}]" in found.sentence
                assert ("an added token" in found.sentence) == (marker == "<t>")
            elif expected.word_ids[at] != expected.word_ids[at - 1]:
                cause = "pre-tokenizer"
                assert ("(Split)" if " " in pair else "(Digits)") in found.sentence
                kept_out = theirs.token_to_id(pair[1] + pair[0]) is not None
                assert ("keeps out" in found.sentence) == kept_out
            else:
                cause = {"?": "unknown", "<0x78>": "byte fallback", None: "no merge"}[stand_in]
            assert found.cause == cause, (text, at)
            if expected.tokens[at] != "<e>":
                assert found.offset == expected.offsets[at][0]
            seen.add(cause)
    assert len(seen) == 6


def test_a_long_piece_with_unknown_text_keeps_its_rivals():
    vocab = [["?", 0.0], ["a", -1.0], ["b", -9.0], ["c", -1.0], ["ab", -2.0], ["bc", -4.0]]
    tokenizer = both({"model": {"type": "Unigram", "unk_id": 0, "vocab": vocab}})[0]
    boundaries = tokenizer.explain("abcx" * 2100).boundaries
    assert [each.cause for each in boundaries[3000:3003]] == ["unknown", "best path", "unknown"]
    assert "uses [bc]" in boundaries[3001].sentence
