"""Pruning, saving weights, and scoring under-trained tokens.

The second writes 5 GB, and the last downloads GPT-2's weights (550 MB).
"""

import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.measure import (
    DATA,
    Row,
    english_files,
    fresh,
    median_of_fresh,
    seconds,
    seconds_and_peak,
)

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


def _write_hollow_model(folder):
    """Gives Llama 3 8B's two tables, and a fifth of its other weights, as a file of zeros."""
    shutil.copytree(DATA / "hf/llama3", folder, copy_function=shutil.copyfile)
    shapes = dict.fromkeys(["model.embed_tokens.weight", "lm_head.weight"], (128_256, 4096))
    shapes |= {f"model.layers.{n}.mlp.up_proj.weight": (14_336, 4096) for n in range(24)}
    header, end = {}, 0
    for name, (rows, width) in shapes.items():
        start, end = end, end + 2 * rows * width
        header[name] = {"dtype": "BF16", "shape": [rows, width], "data_offsets": [start, end]}
    written = json.dumps(header).encode()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(len(written).to_bytes(8, "little") + written)
        file.truncate(file.tell() + end)
    (folder / "config.json").write_text('{"model_type": "llama", "vocab_size": 128256}')


def _saving_weights():
    import tokviz

    with tempfile.TemporaryDirectory() as scratch:
        _write_hollow_model(base := Path(scratch, "base"))
        edited = tokviz.load(base).with_tokens(["tokenizer explorer"])
        return seconds_and_peak(lambda: edited.save(Path(scratch, "new"), weights=base))[1]


def weights():
    work = "Peak memory, saving weights with the tables of Llama 3 8B"
    yield Row(work, fresh(_saving_weights), "budget", 4000, unit="MB")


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


BENCHMARKS = (pruning, weights, undertrained)
