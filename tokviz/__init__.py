"""tokviz: an explorer and debugger for tokenizers. The names here are its public interface."""

from tokviz.api import Encoding, Tokenizer, load, show, train
from tokviz.engine.errors import TokvizError, TokvizWarning

__version__ = "0.1.0"
__all__ = ["Encoding", "Tokenizer", "TokvizError", "TokvizWarning", "load", "show", "train"]
