"""Small models: a tokenizer's folder with an embedding table whose untrained rows are known."""

import json
import shutil

import numpy as np
from safetensors.numpy import save_file

import tokviz
from tests.support import small

WIDTH = 48


def unused_bytes(tokenizer):
    """The ids of the bytes F5 to FF, which UTF-8 never holds."""
    spelling = small.gpt2_spelling()
    return [tokenizer.token_to_id(spelling[byte]) for byte in range(0xF5, 0x100)]


def tied_table(rows, untrained):
    """Untrained rows have all been pushed one way, and keep a little of their random start."""
    random = np.random.default_rng(0)
    table = random.normal(size=(rows, WIDTH))
    table[untrained] = random.normal(size=WIDTH) + 0.02 * table[untrained]
    return table.astype(np.float32)


def model_folder(made, folder, untrained=()):
    """The byte-level vocabulary with tied weights. Returns the tokenizer and the table."""
    folder.mkdir(exist_ok=True)
    shutil.copy(made / "bytes.json", folder / "tokenizer.json")
    (folder / "config.json").write_text(json.dumps({"tie_word_embeddings": True}))
    tokenizer = tokviz.load(folder)
    table = tied_table(tokenizer.vocab_size, [*unused_bytes(tokenizer), *untrained])
    positions = np.ones((tokenizer.vocab_size, WIDTH), np.float32)
    save_file({"wte.weight": table, "wpe.weight": positions}, folder / "model.safetensors")
    return tokenizer, table
