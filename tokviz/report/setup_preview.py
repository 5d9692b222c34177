"""What a text and a chat would become with other roles, ends and template."""

from dataclasses import dataclass

from tokviz.engine.chat.chat import Chat, render_chat
from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.wording import counted
from tokviz.engine.editing.chat_setup import Setup, with_setup
from tokviz.engine.tokenizer.labels import Label, labels_of
from tokviz.engine.tokenizer.tokenizer import DEFAULT_OPTIONS, NOTHING_ADDED, Tokenizer

_TEXT = "Hello"
_CHAT = ({"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"})
_MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class SetupPreview:
    text: list[Label]
    chat: list[Label]
    remark: str = ""
    problem: str = ""  # of the template, on the sample chat


def preview(tokenizer: Tokenizer, setup: Setup) -> SetupPreview:
    changed = with_setup(tokenizer, setup)
    labels, new = labels_of(changed), changed.vocab_size - tokenizer.vocab_size
    remark = f"This adds {counted(new, 'token')}, for which a model needs rows." if new else ""
    text = [labels[i] for i in changed.plain_ids(_TEXT, DEFAULT_OPTIONS)]
    try:
        chat = render_chat(changed, Chat(_CHAT)) if "default" in changed.meta.chat_templates else ""
    except TokvizError as error:
        return SetupPreview(text, [], remark, str(error))
    ids = changed.plain_ids(chat[:_MOST_CHARACTERS], NOTHING_ADDED)
    return SetupPreview(text, [labels[i] for i in ids], remark)
