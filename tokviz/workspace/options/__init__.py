"""What is chosen in each view, with the keys that a workspace file stores it under."""

from dataclasses import dataclass, field

from tokviz.workspace.options import (
    compare,
    compression,
    data,
    inspect,
    merges,
    specials,
    train,
    vocabulary,
)
from tokviz.workspace.options.compare import CompareOptions
from tokviz.workspace.options.compression import CompressionOptions
from tokviz.workspace.options.data import DataOptions
from tokviz.workspace.options.inspect import InspectOptions
from tokviz.workspace.options.merges import MergesOptions
from tokviz.workspace.options.specials import SpecialsOptions
from tokviz.workspace.options.train import TrainViewOptions
from tokviz.workspace.options.vocabulary import VocabularyOptions
from tokviz.workspace.stored_keys import StoredKeys


@dataclass(frozen=True)
class ViewOptions:
    inspect: InspectOptions = field(default_factory=InspectOptions)
    merges: MergesOptions = field(default_factory=MergesOptions)
    train: TrainViewOptions = field(default_factory=TrainViewOptions)
    compression: CompressionOptions = field(default_factory=CompressionOptions)
    compare: CompareOptions = field(default_factory=CompareOptions)
    specials: SpecialsOptions = field(default_factory=SpecialsOptions)
    vocabulary: VocabularyOptions = field(default_factory=VocabularyOptions)
    data: DataOptions = field(default_factory=DataOptions)


KEYS: StoredKeys = {
    ViewOptions: {
        "inspect": "inspect",
        "merges": "merges",
        "train": "train",
        "compression": "compression",
        "compare": "compare",
        "specials": "specials",
        "vocabulary": "vocabulary",
        "data": "data",
    },
    **inspect.KEYS,
    **merges.KEYS,
    **train.KEYS,
    **compression.KEYS,
    **compare.KEYS,
    **specials.KEYS,
    **vocabulary.KEYS,
    **data.KEYS,
}
