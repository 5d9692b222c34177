"""Pruning, and scoring under-trained tokens. The second downloads GPT-2's weights (550 MB)."""

from benchmarks.measure import DATA, Row, english_files, fresh, median_of_fresh, seconds

_HELD_OUT = "en-pride-and-prejudice.txt"
# From cohere-ai/magikarp's report on openai-community/gpt2.
_PUBLISHED = [("InstoreAndOnline", 0.001439), ("rawdownload", 0.001458), ("quickShip", 0.001479)]


def _held_out_tokens():
    import tokviz

    gpt2, text = tokviz.load(DATA / "hf/gpt2"), (DATA / "text" / _HELD_OUT).read_text("utf-8")
    novels = [path for path in english_files() if path.name != _HELD_OUT]
    return gpt2.pruned(novels, 16_000).count(text), gpt2.truncated(16_000).count(text)


def _scoring(folder):
    import tokviz

    gpt2, results = tokviz.load(folder), []
    taken = seconds(lambda: results.append(tokviz.undertrained(gpt2, folder)))
    first = [(gpt2.id_to_token(i), round(results[0].scores[i], 6)) for i in results[0].ids[:3]]
    assert first == _PUBLISHED, first
    return taken


def pruning():
    pruned, truncated = fresh(_held_out_tokens)
    work = "A sixth novel, with GPT-2 pruned to 16,000 on five"
    yield Row(work, pruned, "truncated", truncated, unit="tokens")


def undertrained():
    from huggingface_hub import snapshot_download

    files = ["model.safetensors", "tokenizer.json", "config.json"]
    folder = snapshot_download("openai-community/gpt2", allow_patterns=files)
    taken = median_of_fresh(_scoring, folder)
    yield Row("Find GPT-2's published under-trained tokens", taken, "budget", 2)


BENCHMARKS = (pruning, undertrained)
