"""Small vocabularies, trained by the reference libraries on the bundled examples."""

import base64
import io
import json

import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as pre

from tokviz.engine.corpus.examples import examples

CORPUS = "\n".join(examples().values())
LINES = [line for line in CORPUS.split("\n") if line]
KINDS = ("bytes", "fallback", "suffix", "wordpiece", "unigram", "wordlevel")
SENTENCEPIECE = {
    "bpe": {"model_type": "bpe"},
    "llama": {
        "model_type": "bpe",
        "byte_fallback": True,
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
    },
    "unigram": {"model_type": "unigram"},
    "unigram-bytes": {"model_type": "unigram", "byte_fallback": True, "add_dummy_prefix": False},
    "suffix": {"model_type": "unigram", "treat_whitespace_as_suffix": True},
    "folded": {"model_type": "bpe", "normalization_rule_name": "nmt_nfkc_cf"},
}


def gpt2_spelling():
    """GPT-2's character for each byte, worked out apart from the engine."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    return {b: chr(b) for b in visible} | {b: chr(256 + n) for n, b in enumerate(hidden)}


def _trained(model, pre_tokenizer, trainer, **options):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizer
    tokenizer.train_from_iterator(LINES, trainer(vocab_size=900, show_progress=False, **options))
    return tokenizer


def _build_json(folder):
    specials = {"special_tokens": ["<unk>", "<s>", "</s>"]}
    bert = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    made = {
        "bytes": _trained(
            models.BPE(),
            pre.ByteLevel(add_prefix_space=False),
            trainers.BpeTrainer,
            initial_alphabet=pre.ByteLevel.alphabet(),
            special_tokens=["<|endoftext|>"],
        ),
        "fallback": _trained(
            models.BPE(unk_token="<unk>", byte_fallback=True, fuse_unk=True),
            pre.Metaspace(),
            trainers.BpeTrainer,
            special_tokens=["<unk>", "<s>", "</s>", *(f"<0x{n:02X}>" for n in range(256))],
        ),
        "suffix": _trained(
            models.BPE(unk_token="<unk>"),
            pre.Whitespace(),
            trainers.BpeTrainer,
            end_of_word_suffix="</w>",
            continuing_subword_prefix="##",
            **specials,
        ),
        "wordpiece": _trained(
            models.WordPiece(),
            pre.BertPreTokenizer(),
            trainers.WordPieceTrainer,
            special_tokens=bert,
        ),
        "unigram": _trained(
            models.Unigram(),
            pre.Metaspace(),
            trainers.UnigramTrainer,
            unk_token="<unk>",
            **specials,
        ),
        "wordlevel": _trained(
            models.WordLevel(unk_token="<unk>"),
            pre.Whitespace(),
            trainers.WordLevelTrainer,
            **specials,
        ),
    }
    made["bytes"].decoder = decoders.ByteLevel()
    made["fallback"].decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
    made["suffix"].decoder = decoders.BPEDecoder()
    made["unigram"].decoder = decoders.Metaspace()
    made["wordpiece"].decoder = decoders.WordPiece()
    made["wordpiece"].normalizer = normalizers.BertNormalizer(lowercase=False)
    made["wordpiece"].post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    for name, tokenizer in made.items():
        document = json.loads(tokenizer.to_str())
        document["added_tokens"] = [t for t in document["added_tokens"] if "0x" not in t["content"]]
        (folder / f"{name}.json").write_text(json.dumps(document), "utf-8")
    for name in ("bytes", "wordpiece"):
        (folder / f"{name}-files").mkdir()
        made[name].model.save(str(folder / f"{name}-files"))


def sentencepiece_model(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=model,
        vocab_size=900,
        hard_vocab_limit=False,
        character_coverage=0.98,
        user_defined_symbols=["<sep>", "ing", "①"],
        control_symbols=["<ctl>"],
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def ranks(folder):
    """The byte-level vocabulary as tiktoken wants it."""
    byte_of = {char: byte for byte, char in gpt2_spelling().items()}
    vocab = json.loads((folder / "bytes.json").read_bytes())["model"]["vocab"]
    tokens = sorted(vocab.keys() - {"<|endoftext|>"}, key=vocab.get)
    return {bytes(map(byte_of.get, token)): rank for rank, token in enumerate(tokens)}


def build_all(folder):
    _build_json(folder)
    for name, options in SENTENCEPIECE.items():
        (folder / f"{name}.model").write_bytes(sentencepiece_model(**options))
    lines = (b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks(folder).items())
    (folder / "small.tiktoken").write_bytes(b"".join(lines))
