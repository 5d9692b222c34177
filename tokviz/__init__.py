"""tokviz: an explorer and debugger for tokenizers. The names here are its public interface."""

from tokviz.api.auditing import AuditReport, audit
from tokviz.api.comparing import Diff, diff, stats
from tokviz.api.diagnosis import diagnose, repair
from tokviz.api.loading import load
from tokviz.api.results import Batch, ChatEncoding, Encoding, Finding
from tokviz.api.tokenizer import Tokenizer
from tokviz.api.training import gains, train
from tokviz.api.weights import Undertrained, undertrained
from tokviz.api.window import show
from tokviz.engine.common.errors import TokvizError, TokvizWarning

__version__ = "0.1.0"
__all__ = [
    "AuditReport",
    "Batch",
    "ChatEncoding",
    "Diff",
    "Encoding",
    "Finding",
    "Tokenizer",
    "TokvizError",
    "TokvizWarning",
    "Undertrained",
    "audit",
    "diagnose",
    "diff",
    "gains",
    "load",
    "repair",
    "show",
    "stats",
    "train",
    "undertrained",
]
