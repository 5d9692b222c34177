"""Whether transformers gives a chat, a pair or a completion the ids that the file gives it."""

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.model_input.prompt import Prompt, encode_apart, encode_prompt
from tokviz.engine.sources.cross_check import Verdict, against_transformers
from tokviz.engine.tokenizer.tokenizer import Tokenizer


def check_input(file: Tokenizer, built: Tokenizer, prompt: Prompt) -> Verdict:
    """Each renders the chat for itself, as their templates and named tokens may differ too."""
    ways = {"": encode_prompt}
    if prompt.completion is not None:
        ways["encoded apart, "] = encode_apart
    for way, encode in ways.items():
        try:
            ours, theirs = (encode(each, prompt).ids.tolist() for each in (file, built))
        except TokvizError as error:
            return Verdict("transformers not checked", None, str(error))
        if ours != theirs:
            advice = "Click to see this input as transformers has it."
            return against_transformers(built, ours, theirs, advice, way)
    if built.meta.unread:
        return Verdict("its class may give other ids", None, built.meta.unread)
    return Verdict(f"same ids as {built.meta.built_by}", True)
