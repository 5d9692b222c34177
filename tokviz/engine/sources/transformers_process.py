"""A child process that loads tokenizers with transformers, and describes what it built.

It runs in the user's own environment, with transformers 4 or 5 and perhaps an old Python, so it
imports nothing of tokviz. Requests and answers are lines of JSON.
"""

from __future__ import annotations

import copy
import json
import os
import sys
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

_OPTIONS = (
    "add_prefix_space",
    "clean_up_tokenization_spaces",
    "model_max_length",
    "padding_side",
    "split_special_tokens",
    "truncation_side",
)
_ADDED_TOKENS_TRIED = 30  # from each end of their list


def describe(tokenizer: Any, texts: list[str]) -> dict[str, Any]:
    """Describes a tokenizer as JSON.

    The ids of some texts show whether the pipeline is all that the class runs.
    """
    library = f"transformers {sys.modules['transformers'].__version__}"
    about = {"library": library, "class": type(tokenizer).__name__}
    backend: Any = getattr(tokenizer, "backend_tokenizer", None)
    if not hasattr(backend, "to_str"):
        return {**about, "failure": "no pipeline"}
    named = {key: t for key, t in tokenizer.special_tokens_map.items() if isinstance(t, str)}
    added = sorted(tokenizer.get_added_vocab().items(), key=lambda entry: entry[1])
    tried = added[:_ADDED_TOKENS_TRIED] + added[_ADDED_TOKENS_TRIED:][-_ADDED_TOKENS_TRIED:]
    texts = [*texts, *(f"a {content} b{content}c" for content, _ in tried)]
    # A call switches the backend's own truncation and padding off, which its owner may not want.
    caller = copy.deepcopy(tokenizer) if backend.truncation or backend.padding else tokenizer
    return {
        **about,
        "pipeline": backend.to_str(),
        "named_tokens": named,
        "named_ids": {key: tokenizer.convert_tokens_to_ids(text) for key, text in named.items()},
        "options": {key: getattr(tokenizer, key) for key in _OPTIONS if hasattr(tokenizer, key)},
        "chat_template": getattr(tokenizer, "chat_template", None),
        "samples": [(text, _ids(caller, text)) for text in texts],
    }


def _ids(tokenizer: Any, text: str) -> list[int] | None:
    try:
        return list(tokenizer(text, verbose=False)["input_ids"])
    except Exception:  # LayoutLM's classes, for one, take no plain text
        return None


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        import transformers
    except ModuleNotFoundError as error:
        if error.name != "transformers":
            raise
        return {"failure": "not installed"}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            request["name"], trust_remote_code=False, **request["options"]
        )
        return describe(tokenizer, request["texts"])
    except BaseException as error:  # a panic in Rust is not an Exception
        return {
            "library": f"transformers {transformers.__version__}",
            "failure": "own code" if "trust_remote_code" in str(error) else "error",
            "error": f"{type(error).__name__}: {error}",
        }


def _listen(source: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    for line in source:
        requests.put(line)
    os._exit(0)  # the parent is gone, even if a library is hanging


def _serve() -> None:
    sys.path[:] = [each for each in sys.path if Path(each) != Path(__file__).resolve().parent]
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's prints cannot garble the answers
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(source, requests), daemon=True).start()
    while True:
        answer = {"answer": _answer(json.loads(requests.get()))}
        output.write(b"\n" + json.dumps(answer, default=str).encode() + b"\n")
        output.flush()


if __name__ == "__main__":
    _serve()
