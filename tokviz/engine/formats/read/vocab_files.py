"""Reads `vocab.json` with `merges.txt`, and BERT's `vocab.txt`. Neither holds a pipeline."""

from dataclasses import replace
from pathlib import Path

from tokviz.engine.common import unicode
from tokviz.engine.common.errors import Damaged, TokvizError, reading
from tokviz.engine.formats.read.configs import Configs
from tokviz.engine.formats.read.roles import USUAL_SPECIALS
from tokviz.engine.formats.schema.json_nodes import JsonNode, lines_of, read_bytes, text_of
from tokviz.engine.formats.schema.merge_lists import read_merges
from tokviz.engine.models.base import Vocabulary
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.ranking import MergeList
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.engine.patterns import splits
from tokviz.engine.patterns.pattern import Pattern
from tokviz.engine.pipeline import byte_level, decoders, normalizers
from tokviz.engine.pipeline import pre_tokenizers as pre
from tokviz.engine.pipeline.added_tokens import AddedToken
from tokviz.engine.pipeline.post_processors import BertProcessing, RobertaProcessing
from tokviz.engine.pipeline.steps import Stage
from tokviz.engine.pipeline.unicode_forms import NFC
from tokviz.engine.tokenizer.metadata import Metadata
from tokviz.engine.tokenizer.tokenizer import Tokenizer

BPE_FORMAT = "vocab.json + merges.txt"
WORDPIECE_FORMAT = "vocab.txt"
_PARTNERS = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))
_CLIP_WORDS = (
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
)


def _partner_name(path: Path) -> str:
    return "merges.txt" if path.suffix == ".json" else "vocab.json"


def find_partner(path: Path) -> Path | None:
    """Finds the other file of the two. They may share a prefix, as in `roberta-vocab.json`."""
    names = [
        path.name.removesuffix(own) + other
        for pair in _PARTNERS
        for own, other in (pair, pair[::-1])
        if path.name.endswith(own)
    ]
    wanted = _partner_name(path)
    candidates = map(path.with_name, [*names, path.stem + Path(wanted).suffix, wanted])
    return next(filter(Path.is_file, candidates), None)


def partner(path: Path) -> Path:
    """Returns the other file of the two, or refuses if it is missing."""
    if found := find_partner(path):
        return found
    raise TokvizError(
        f"Cannot read {path}: it is half of a BPE vocabulary. "
        f"Put its {_partner_name(path)} in the same folder."
    )


def _read_merges_file(path: Path, ids: dict[str, int]) -> MergeList:
    text = text_of(read_bytes(path))
    if "\r" in text and not any("\r" in token for token in ids):
        text = "\n".join(lines_of(text)).replace("\r", "\n")
    # No token here holds a space, so stray spaces and blank lines can only be a slip.
    lines = (line.strip(" ") for line in lines_of(text))
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line]
    entries = [line for _, line in numbered]
    return read_merges(entries, ids, lambda index: f"line {numbered[index][0]}")


def _missing_merges(ids: dict[str, int], merged: set[int]) -> tuple[str, ...]:
    """Notes or refuses merges that are too few for the vocabulary.

    A file that ends too early is still well formed. Only the vocabulary shows what it lacks.
    """
    unmade = sum(
        any(token[:cut] in ids and token[cut:] in ids for cut in range(1, min(len(token), 99)))
        for token, token_id in ids.items()
        if token_id not in merged
    )
    if unmade and not merged:
        raise Damaged(f"it holds no merges, though {unmade:,} of the tokens need one")
    if 20 * unmade > len(ids):
        return (f"No merge makes {unmade:,} of the tokens. The file of merges may be cut off.",)
    return ()


def read_bpe(vocab_path: Path, merges_path: Path, configs: Configs) -> Tokenizer:
    """Reads the two files, and guesses the pipeline from the tokens and the configs."""
    with reading(vocab_path):
        ids = JsonNode.parse(text_of(read_bytes(vocab_path))).ids_by_token()
    with reading(merges_path):
        merges = _read_merges_file(merges_path, ids)
        merged = set(merges.merges[:, 2].tolist())
        notes = _missing_merges(ids, merged)
    specials = [text for text in dict.fromkeys(USUAL_SPECIALS) if ids.get(text) not in merged]
    tokenizer = Tokenizer(
        BPE(Vocabulary(ids), merges),
        _special_tokens(ids, specials),
        meta=Metadata(format=BPE_FORMAT, path=vocab_path, notes=notes),
    )
    if 10 * sum(token.endswith("</w>") for token in ids) > len(ids):
        return _with_word_ends(tokenizer)
    if "Ġ" not in ids:
        guessed = replace(tokenizer, pre_tokenizers=(pre.Whitespace(),))
        return guessed.with_notes("These files hold no pipeline. Splitting into words is a guess.")
    family = str(configs.option("tokenizer_class") or "")
    stages: tuple[Stage, ...] = (pre.ByteLevel(configs.option("add_prefix_space") is True),)
    tokenizer = replace(tokenizer, pre_tokenizers=stages, decoders=(decoders.ByteLevel(),))
    if family.startswith("Qwen"):
        stages = pre.bytes_split_by(Pattern(splits.QWEN))
        return replace(tokenizer, normalizers=(NFC(),), pre_tokenizers=stages)
    if family.startswith(("GPT2", "Roberta", "Bart", "Longformer")):
        return tokenizer
    return replace(tokenizer, meta=replace(tokenizer.meta, guessed_split="gpt2"))


def _special_tokens(ids: dict[str, int], spellings: list[str]) -> tuple[AddedToken, ...]:
    return tuple(AddedToken(ids[text], text, special=True) for text in spellings if text in ids)


def _with_word_ends(tokenizer: Tokenizer) -> Tokenizer:
    assert isinstance(tokenizer.model, BPE)
    ids = tokenizer.model.vocab.ids
    unk = next((text for text in ("<unk>", "<|endoftext|>") if text in ids), None)
    model = replace(tokenizer.model, end_of_word_suffix="</w>", unk_token=unk)
    note = "These files hold no pipeline. Tokens end in </w>, so {} is a guess."
    if not {*byte_level.ALPHABET, "<|startoftext|>", "<|endoftext|>"} <= ids.keys():
        return replace(
            tokenizer,
            model=model,
            normalizers=(normalizers.BertNormalizer(lowercase=_is_lower_case(ids)),),
            pre_tokenizers=(pre.BertPreTokenizer(),),
            decoders=(decoders.BPEDecoder(),),
        ).with_notes(note.format("BERT's way of splitting"))
    sep, cls = ((text, ids[text]) for text in ("<|endoftext|>", "<|startoftext|>"))
    return replace(
        tokenizer,
        model=model,
        normalizers=(NFC(), normalizers.Replace(Pattern(r"\s+"), " "), normalizers.Lowercase()),
        pre_tokenizers=(pre.Split(Pattern(_CLIP_WORDS), "Removed", True), pre.ByteLevel(False)),
        post_processors=(RobertaProcessing(sep, cls, False, False),),
        decoders=(decoders.ByteLevel(),),
    ).with_notes(note.format("CLIP's pipeline"))


def _is_lower_case(ids: dict[str, int]) -> bool:
    """Tells whether the vocabulary is uncased, with capitals only in markers such as [CLS]."""
    capitals = unicode.lowercase().keys()
    return all(token[:1] in "[<" or capitals.isdisjoint(token) for token in ids)


def _shifted_lines(lines: list[str]) -> tuple[str, ...]:
    """Notes the first stray line end.

    The id is the line's number, so a stray line end changes all later ids without an error.
    """
    for number, line in enumerate(lines, 1):
        if not line or "\r" in line:
            oddity = (
                "holds a carriage return, which ends no line"
                if line
                else "is empty, and takes an id"
            )
            return (f"Line {number} {oddity}. If that is a slip, all later ids are wrong.",)
    return ()


def read_wordpiece(lines: list[str], configs: Configs) -> Tokenizer:
    # tokenizers trims each line. One that would vanish keeps its spelling, and its id.
    vocab = Vocabulary.numbered(line.rstrip(unicode.WHITESPACE) or line for line in lines)
    named = {role: text for role, (text, _) in configs.pipeline_tokens().items() if text}
    names = {role: f"[{role.upper()}]" for role in ("pad", "unk", "cls", "sep", "mask")} | named
    if names["unk"] not in vocab.ids and "<unk>" in vocab.ids:
        names["unk"] = "<unk>"
    lowercase, strips = configs.option("do_lower_case"), configs.option("strip_accents")
    notes = _shifted_lines(lines)
    if not isinstance(lowercase, bool):
        lowercase = _is_lower_case(vocab.ids)
        verdict = (
            "has no capitals, so text is lower-cased"
            if lowercase
            else "has capitals, so case is kept"
        )
        notes += (
            f"No config says whether to fold case. The vocabulary {verdict}; this is a guess.",
        )
    normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=configs.option("tokenize_chinese_chars") is not False,
        strip_accents=strips if isinstance(strips, bool) else None,
        lowercase=lowercase,
    )
    ends = [(text, vocab.ids[text]) for text in (names["sep"], names["cls"]) if text in vocab.ids]
    return Tokenizer(
        WordPiece(vocab, names["unk"]),
        _special_tokens(vocab.ids, list(dict.fromkeys(names.values()))),
        (normalizer,),
        (pre.BertPreTokenizer(),),
        (BertProcessing(*ends),) if len(ends) == 2 else (),
        (decoders.WordPiece(),),
        Metadata(format=WORDPIECE_FORMAT, notes=notes),
    )
