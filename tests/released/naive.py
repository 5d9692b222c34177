"""Expected values, worked out without tokviz."""

import base64
import json
from collections import Counter
from itertools import pairwise

import regex
import tiktoken
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from tests.support import compare, small

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
GPT4 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
WHOLE = r"[\s\S]+"
SPELLING = small.gpt2_spelling()
# Each split pattern cuts it differently.
CORPUS = "The cat's hat (that hat) sat on 121212 mats, and THE cat's other hat on 121212.\n" * 2
FORMATS = ("tokenizer.json", "tiktoken", "vocab-merges", "minbpe", "pairs")
VIEWS = ("inspect", "merges", "train", "compression", "compare", "specials", "vocabulary")


def spelled(content):
    return "".join(SPELLING[byte] for byte in content)


def by_tiktoken(ranks, pattern, text):
    encoding = tiktoken.Encoding("x", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return encoding.encode(text)


def by_pairs(pairs, pattern, text):
    """`pairs` maps each merge's id to its two parts."""
    merges = {tuple(pair): (int(made), int(made)) for made, pair in pairs.items()}
    pieces = regex.findall(pattern, text)
    return [i for piece in pieces for i in compare.naive_bpe(piece.encode(), merges)]


def learn(texts, size, pattern=GPT4, min_count=1, longest=1000):
    """The tokens from id 256 on, by the rule in docs/training.md."""
    tokens, merges = [bytes([byte]) for byte in range(256)], {}
    pieces = [piece.encode() for text in texts for piece in regex.findall(pattern, text)]
    while len(tokens) < size:
        pieces = [compare.naive_bpe(piece, merges) for piece in pieces]
        counts = Counter(pair for piece in pieces for pair in pairwise(piece))
        allowed = [
            (-count, a, b)
            for (a, b), count in counts.items()
            if count >= min_count and len(tokens[a] + tokens[b]) <= longest
        ]
        if not allowed:
            break
        _, a, b = min(allowed)
        merges[a, b] = (len(tokens), len(tokens))
        tokens.append(tokens[a] + tokens[b])
    return list(map(spelled, tokens[256:]))


def learned_ids(text, size, pattern):
    tokens = [*map(SPELLING.get, range(256)), *learn([text], size, pattern)]
    byte_of = {char: byte for byte, char in SPELLING.items()}
    ranks = {bytes(map(byte_of.get, token)): rank for rank, token in enumerate(tokens)}
    return by_tiktoken(ranks, pattern, text)


def ids_of_export(path, format_name, text):
    """Formats that hold no pattern are split as GPT-2 does, or for `pairs` not at all."""
    if format_name == "tokenizer.json":
        return compare.theirs_from(path).encode(text).ids
    if format_name == "vocab-merges":
        theirs = ByteLevelBPETokenizer(str(path / "vocab.json"), str(path / "merges.txt"))
        return theirs.encode(text).ids
    if format_name == "pairs":
        return by_pairs(json.loads(path.read_bytes()), WHOLE, text)
    lines = path.read_text("utf-8").splitlines()
    if format_name == "tiktoken":
        ranks = {base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}
        return by_tiktoken(ranks, GPT2, text)
    header, pattern, specials, *rest = lines
    assert header == "minbpe v1"
    pairs = (map(int, line.split()) for line in rest[int(specials) :])
    return by_pairs(dict(enumerate(pairs, 256)), pattern, text)


def cut(path, size):
    """A byte-level vocabulary whose ids are in the order of its merges, with only the first."""
    document = json.loads(path.read_bytes())
    model = document["model"]
    model["vocab"] = {token: i for token, i in model["vocab"].items() if i < size}
    model["merges"] = [pair for pair in model["merges"] if "".join(pair) in model["vocab"]]
    return Tokenizer.from_str(json.dumps(document))


def check_merges(path, spelling, steps, ids):
    """Replays the steps, each a dict, and holds them against the file."""
    model, symbols = json.loads(path.read_bytes())["model"], list(spelling)
    for step in steps:
        at, pair = step["position"], [step["left"], step["right"]]
        assert step["kind"] == "merge"
        assert symbols[at : at + 2] == pair == model["merges"][step["rank"]]
        assert step["id"] == model["vocab"]["".join(pair)]
        symbols[at : at + 2] = ["".join(pair)]
    assert [model["vocab"][symbol] for symbol in symbols] == list(ids)


def check_other_steps(made, steps_of):
    """`steps_of(path, text)` gives the steps on the first piece, each as a function of a key."""

    def of_kind(name, text, kind, *keys):
        steps = [step for step in steps_of(made / name, text) if step("kind") == kind]
        return [tuple(map(step, keys)) for step in steps], compare.theirs_from(made / name)

    steps, theirs = of_kind("wordlevel.json", "the", "look-up", "text", "id")
    assert steps == [("the", theirs.token_to_id("the"))]

    steps, theirs = of_kind("fallback.json", "☃", "fallback", "text", "ids")
    as_bytes = [theirs.token_to_id(f"<0x{byte:02X}>") for byte in "☃".encode()]
    assert [(text, list(ids)) for text, ids in steps] == [("☃", as_bytes)]

    word = "thetokens"
    steps, theirs = of_kind("wordpiece.json", word, "attempt", "start", "end", "text", "id")
    found = [step for step in steps if step[3] is not None]
    assert [step[:2] for step in found] == theirs.encode(word).offsets[1:-1]
    for start, end, text, token_id in steps:
        assert text == "##" * bool(start) + word[start:end]
        assert token_id == theirs.token_to_id(text)

    steps, _ = of_kind(
        "unigram.json", "the", "edge", "start", "end", "id", "score", "total", "best"
    )
    vocab, totals = json.loads((made / "unigram.json").read_bytes())["model"]["vocab"], {0: 0}
    for start, end, token_id, score, total, best in steps:
        assert vocab[token_id][0] == "▁the"[start:end]
        assert abs(score - vocab[token_id][1]) + abs(total - totals[start] - score) < 1e-6
        assert best == (end not in totals or total > totals[end])
        totals[end] = total if best else totals[end]
    assert 4 in totals
