"""Published tokenizers as model folders, and edits of them, for the checks of saved folders.

scripts/record_saved_folders.py gives the results to programs that the tests lack.
"""

import json
import shutil

import tokviz

TEXTS = ["It is universally so, in 2024!", "Все люди рождаются свободными и равными", "a\n\n1  b"]
_SHAPE = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
    "num_hidden_layers": 1,
    "max_position_embeddings": 64,
    "rms_norm_eps": 1e-5,
}
_LLAMA = {"architectures": ["LlamaForCausalLM"], "model_type": "llama", **_SHAPE}
_SENTENCEPIECE_ROLES = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}

# By the folder in hf/: its SentencePiece model, and the configs that the test data leaves out.
SOURCES = {
    "gpt2": (None, {"config.json": {"model_type": "gpt2", "vocab_size": 50257}}),
    "deepseek-coder": (None, {}),
    "clip": (None, {}),
    "t5-small": (None, {}),
    "llama2": ("llama2", {"config.json": _LLAMA | {"vocab_size": 32000}}),
    "mistral-v3": (
        "mistral-v3",
        {
            "config.json": _LLAMA | {"model_type": "mistral", "vocab_size": 32768},
            "tokenizer_config.json": {"tokenizer_class": "LlamaTokenizer", "legacy": False}
            | _SENTENCEPIECE_ROLES,
        },
    ),
}


def source_folder(real, name, parent):
    model, configs = SOURCES[name]
    folder = parent / name
    folder.mkdir()
    for path in (real / "hf" / name).iterdir():
        shutil.copyfile(path, folder / path.name)
    if model:
        shutil.copyfile(next(real.glob(f"sentencepiece/{model}.*")), folder / "tokenizer.model")
    for file, document in configs.items():
        (folder / file).write_text(json.dumps(document))
    return folder


def edited(tok, edit, real):
    russian, english = real / "udhr/ru.txt", real / "udhr/en.txt"
    if edit == "pad":
        return tok.with_roles(pad="<new-pad>")
    if edit == "extended":
        return tokviz.train([russian], base=tok, add=300)
    return tok.pruned([english, russian], 8000)


EDITS = [
    ("gpt2", "pad"),
    ("gpt2", "pruned"),
    ("t5-small", "pruned"),
    ("mistral-v3", "pad"),
    ("mistral-v3", "pruned"),
    ("llama2", "extended"),
]
