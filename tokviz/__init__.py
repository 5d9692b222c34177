"""tokviz: an explorer and debugger for tokenizers. The names here are its public interface."""

from tokviz.api.diagnosis import diagnose
from tokviz.api.loading import load
from tokviz.api.tokenizer import Tokenizer
from tokviz.api.training import train
from tokviz.api.window import show
from tokviz.engine.errors import TokvizError, TokvizWarning
from tokviz.results import Batch, Encoding, Finding

__version__ = "0.1.0"
__all__ = [
    "Batch",
    "Encoding",
    "Finding",
    "Tokenizer",
    "TokvizError",
    "TokvizWarning",
    "diagnose",
    "load",
    "show",
    "train",
]
