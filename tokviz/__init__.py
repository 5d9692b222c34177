"""tokviz: an explorer and debugger for tokenizers. The names here are its public interface.

Each is imported when it is first used, so that a command or a worker loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_NAMES_IN = {
    "api.auditing": ("AuditReport", "audit"),
    "api.comparing": ("Diff", "diff", "stats"),
    "api.diagnosis": ("diagnose", "repair"),
    "api.loading": ("load",),
    "api.results": ("Batch", "ChatEncoding", "Encoding", "Finding"),
    "api.tokenizer": ("Tokenizer",),
    "api.training": ("gains", "train"),
    "api.weights": ("Undertrained", "undertrained"),
    "api.window": ("show",),
    "engine.common.errors": ("TokvizError", "TokvizWarning"),
}

if TYPE_CHECKING:
    from tokviz.api.auditing import AuditReport as AuditReport
    from tokviz.api.auditing import audit as audit
    from tokviz.api.comparing import Diff as Diff
    from tokviz.api.comparing import diff as diff
    from tokviz.api.comparing import stats as stats
    from tokviz.api.diagnosis import diagnose as diagnose
    from tokviz.api.diagnosis import repair as repair
    from tokviz.api.loading import load as load
    from tokviz.api.results import Batch as Batch
    from tokviz.api.results import ChatEncoding as ChatEncoding
    from tokviz.api.results import Encoding as Encoding
    from tokviz.api.results import Finding as Finding
    from tokviz.api.tokenizer import Tokenizer as Tokenizer
    from tokviz.api.training import gains as gains
    from tokviz.api.training import train as train
    from tokviz.api.weights import Undertrained as Undertrained
    from tokviz.api.weights import undertrained as undertrained
    from tokviz.api.window import show as show
    from tokviz.engine.common.errors import TokvizError as TokvizError
    from tokviz.engine.common.errors import TokvizWarning as TokvizWarning
else:
    __all__ = sorted(name for names in _NAMES_IN.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name in names:
                globals()[name] = getattr(import_module(f"tokviz.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'tokviz' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
