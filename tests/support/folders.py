"""Small model folders whose configs make transformers build another pipeline than the file's."""

import json
import shutil

TEMPLATE = "{{ bos_token }}{% for m in messages %}{{ m.content }}{{ image_token }}{% endfor %}"

# By name: the vocabulary, its name in the folder, the config, and a text whose ids differ.
DISAGREEING = {
    "lower-case": ("wordpiece.json", "tokenizer.json", {"tokenizer_class": "BertTokenizer"}, "The"),
    "prefix-space": (
        "bytes.json",
        "tokenizer.json",
        {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True},
        "the",
    ),
    "split-specials": (
        "bytes.json",
        "tokenizer.json",
        {"split_special_tokens": True},
        "a<|endoftext|>",
    ),
    "lacking-pad": ("bytes.json", "tokenizer.json", {"pad_token": "<filler>"}, "a<filler>"),
    "lacking-extras": (
        "bytes.json",
        "tokenizer.json",
        {"extra_special_tokens": {"image_token": "<image>"}, "chat_template": TEMPLATE},
        "<image>",
    ),
    "shifted": (
        "unigram.model",
        "sentencepiece.bpe.model",
        {"tokenizer_class": "XLMRobertaTokenizer"},
        "the text",
    ),
    "extra-ids": (
        "unigram.model",
        "spiece.model",
        {"tokenizer_class": "T5Tokenizer"},
        "<extra_id_0>",
    ),
    "albert": (
        "unigram.model",
        "spiece.model",
        {"tokenizer_class": "AlbertTokenizer", "cls_token": "<s>", "sep_token": "</s>"},
        "The",
    ),
}


def model_folder(folder, vocabulary, config, name="tokenizer.json"):
    folder.mkdir(exist_ok=True)
    shutil.copy(vocabulary, folder / name)
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


def disagreeing(case, made, parent):
    """The folder, and the text."""
    vocabulary, name, config, text = DISAGREEING[case]
    return model_folder(parent / case, made / vocabulary, config, name), text


def interpreter(path, script):
    """A stand-in for a Python, which runs these shell commands."""
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path
