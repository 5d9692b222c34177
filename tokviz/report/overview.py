"""A tokenizer in a few lines."""

import numpy as np

from tokviz.engine.tokenizer.labels import label_of_text
from tokviz.engine.tokenizer.metadata import GUESS, ROLES
from tokviz.engine.tokenizer.tokenizer import Tokenizer
from tokviz.engine.vocabulary.search import KINDS, VocabularyIndex
from tokviz.report.token_facts import Facts


def stage_names(stages: tuple[object, ...] | None) -> str:
    return ", ".join(type(stage).__name__ for stage in stages or ()) or "none"


def overview(tokenizer: Tokenizer, index: VocabularyIndex | None) -> Facts:
    meta, model = tokenizer.meta, tokenizer.model
    roles = [
        f"{name} {label_of_text(tokenizer.spell(role.id))} = {role.id}, "
        + ("a guess" if role.source == GUESS else f"from {role.source}")
        for name in ROLES
        if (role := meta.roles.get(name))
    ]
    about = [tokenizer.summary]
    if model.merge_count is not None:
        about.append(f"{model.merge_count:,} merges")
    facts = {
        "Source": str(meta.path or ""),
        "Format": meta.format,
        "Built by": meta.built_by,
        "Model": " · ".join(about),
        "Normalizer": stage_names(tokenizer.normalizers),
        "Pre-tokenizer": stage_names(tokenizer.pre_tokenizers),
        "Post-processor": stage_names(tokenizer.post_processors),
        "Decoder": stage_names(tokenizer.decoders),
        "Roles": "\n".join(roles),
        "Chat templates": ", ".join(meta.chat_templates),
        "Notes": "\n".join(meta.warnings),
    }
    if index is not None and (total := len(index.ids)):
        kinds = zip(KINDS, np.bincount(index.kinds).tolist(), strict=False)
        sizes = index.byte_lengths
        facts |= {
            "Kinds": ", ".join(f"{count:,} {kind}" for kind, count in kinds if count),
            "Scripts": ", ".join(
                f"{name} {n / total:.1%}" for name, n in index.script_counts()[:6]
            ),
            "Lengths": f"mean {sizes.mean():.1f}, median {np.median(sizes):g}, "
            f"longest {sizes.max():,} bytes",
        }
    return {name: value for name, value in facts.items() if value}
