"""Small model-written sets with trl's settings, whose outcome scripts/record_trl.py records."""

import hashlib
import json
import random
from typing import NamedTuple

from tests.support.chat_rows import chat

MARKED_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
    "{% else %}{{ m.content }}<|im_end|>{% endif %}{{ '\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
_WORDS = [
    "the", "ferry", "leaves", "at", "nine", ",", "north", "pier", ".", "\n", "island", "bus", "42",
    "rain?",
]  # fmt: skip


class Case(NamedTuple):
    model: str
    rows: list
    settings: dict

    def settings_in(self, folder):
        """Writes the template that the settings name."""
        if self.settings.get("chat_template_path") != "marked.jinja":
            return self.settings
        (folder / "marked.jinja").write_text(MARKED_TEMPLATE)
        return self.settings | {"chat_template_path": str(folder / "marked.jinja")}


def digest(ids, labels):
    numbers = json.dumps([list(map(int, ids)), list(map(int, labels))])
    return f"{len(ids)}:{hashlib.sha256(numbers.encode()).hexdigest()[:8]}"


def _rows(make, count=10):
    chance = random.Random(count)

    def text():
        return " ".join(["So", *chance.choices(_WORDS, k=chance.randrange(1, 22))])

    return [make(text) for _ in range(count)]


def _answer(text):
    return [{"role": "assistant", "content": text}]


def _sharegpt(question, answer):
    return [{"from": "human", "value": question}, {"from": "gpt", "value": answer}]


def _implicit(text):
    prompt = text()
    return {"chosen": f"{prompt} Yes {text()}", "rejected": f"{prompt} Yet {text()}"}


def _whole_chats(text):
    prompt = chat(text(), text(), text())
    return {"chosen": prompt + _answer(text()), "rejected": prompt + _answer(text())}


_TOOL = {"type": "function", "function": {"name": "times", "description": "When it leaves"}}
_CALL = {"type": "function", "function": {"name": "times", "arguments": {"pier": "north"}}}
_CALLING = [
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "content": "09:00"},
    *_answer("At nine."),
]
CHATS = _rows(lambda text: {"messages": chat(text(), text(), text(), text())})
TEXTS = _rows(lambda text: {"text": text()})
MANY_TEXTS = _rows(lambda text: {"text": text()}, 1100)
COMPLETIONS = _rows(lambda text: {"prompt": text() + " ", "completion": text()})
CHAT_COMPLETIONS = _rows(
    lambda text: {"prompt": chat(text(), text(), text()), "completion": _answer(text())}
)
PAIRS = _rows(lambda text: {"prompt": text(), "chosen": f" {text()}", "rejected": text()})
CHAT_PAIRS = _rows(
    lambda text: {"prompt": chat(text()), "chosen": _answer(text()), "rejected": _answer(text())}
)
_MASKED = [{"input_ids": [5, 6, 7, 8, 9], "completion_mask": [0, 0, 0, 1, 1]}]
_MARKED = {"assistant_only_loss": True, "chat_template_path": "marked.jinja"}
_PACKED = {"packing": True, "max_length": 16}

CASES = {
    "chats": Case("qwen2.5", CHATS, {}),
    "chats, cut": Case("phi-3-mini", CHATS, {"max_length": 60}),
    "chats, ends kept": Case("llama3", CHATS, {"max_length": 60, "truncation_mode": "keep_end"}),
    "answers only": Case("qwen2.5", CHATS, _MARKED | {"max_length": 20}),
    "ShareGPT": Case("qwen2.5", _rows(lambda t: {"conversations": _sharegpt(t(), t())}), {}),
    "a text among chats": Case("qwen2.5", [CHATS[0], TEXTS[0]], {}),
    "a system column": Case("qwen2.5", [CHATS[0] | {"system": "Be brief."}], {}),
    "a weight": Case(
        "qwen2.5", [{"messages": [*chat("A"), _answer("B")[0] | {"weight": 0}]}], _MARKED
    ),
    "tools": Case(
        "qwen2.5",
        [{"prompt": chat("When?"), "completion": _CALLING, "tools": json.dumps([_TOOL])}],
        {},
    ),
    "texts": Case("llama3", TEXTS, {"max_length": 14}),
    "texts with markers": Case(
        "llama3",
        [{"text": t} for t in ("<|begin_of_text|>Hi", "Hi<|eot_id|>", "Hi<|eot_id|>\n")],
        {},
    ),
    "another end token": Case("qwen2.5", TEXTS, {"eos_token": "<|endoftext|>"}),
    "another field": Case(
        "phi-3-mini", [{"body": "Hi", "text": "No"}], {"dataset_text_field": "body"}
    ),
    "completions": Case("llama3", COMPLETIONS, {"max_length": 16}),
    "completions, whole": Case("phi-3-mini", COMPLETIONS, {"completion_only_loss": False}),
    "completions beside text": Case("phi-3-mini", [COMPLETIONS[0] | {"text": "Other"}], {}),
    "chat completions": Case("qwen2.5", CHAT_COMPLETIONS, {"max_length": 75}),
    "chat completions, marked": Case("qwen2.5", CHAT_COMPLETIONS, _MARKED),
    "a mask that is ignored": Case("phi-3-mini", _MASKED, {}),
    "a mask": Case("phi-3-mini", _MASKED, {"completion_only_loss": True, "max_length": 4}),
    "padding free": Case("phi-3-mini", TEXTS, {"padding_free": True, "max_length": None}),
    "bfd": Case("phi-3-mini", MANY_TEXTS, _PACKED | {"max_length": 20}),
    "bfd of completions": Case("llama3", COMPLETIONS, _PACKED | {"max_length": 40}),
    "bfd_split": Case("phi-3-mini", MANY_TEXTS, _PACKED | {"packing_strategy": "bfd_split"}),
    "wrapped": Case("phi-3-mini", MANY_TEXTS, _PACKED | {"packing_strategy": "wrapped"}),
    "shuffled": Case("phi-3-mini", TEXTS, _PACKED | {"shuffle_dataset": True, "seed": 7}),
    "pairs": Case("llama3", PAIRS, {"max_length": 16}),
    "pairs, ends kept": Case(
        "phi-3-mini", PAIRS, {"max_length": 16, "truncation_mode": "keep_end"}
    ),
    "pairs of chats": Case("qwen2.5", CHAT_PAIRS, {"max_length": 44}),
    "pairs with no prompt": Case("phi-3-mini", _rows(_implicit), {}),
    "pairs of whole chats": Case("llama3", _rows(_whole_chats), {}),
    "pairs that are the same": Case(
        "phi-3-mini", [{"chosen": "At nine.", "rejected": "At nine."}], {}
    ),
    # trl raises an error for each of the rest.
    "Alpaca": Case("qwen2.5", [{"instruction": "A", "output": "B"}], {}),
    "a chat among texts": Case("qwen2.5", [TEXTS[0], CHATS[0]], {}),
    "a completion among chats": Case("qwen2.5", [CHATS[0], COMPLETIONS[0]], {}),
    "a prompt beside messages": Case("qwen2.5", [CHATS[0] | {"prompt": "So"}], {}),
    "messages as JSON": Case("qwen2.5", [{"messages": json.dumps(chat("A", "B"))}], {}),
    "answers only of texts": Case("qwen2.5", TEXTS, {"assistant_only_loss": True}),
    "answers only with no answer": Case("qwen2.5", [CHATS[0], {"messages": chat("A")}], _MARKED),
    "images": Case("qwen2.5", [CHATS[0] | {"images": ["a.png"]}], {}),
    "a text before chat answers": Case("qwen2.5", [CHAT_PAIRS[0] | {"prompt": "So"}], {}),
    "pairs with two prompts": Case(
        "qwen2.5", [{"chosen": chat("A", "B"), "rejected": chat("C", "D")}], {}
    ),
}
# These take trl's own templates, so only the script can compare them.
WITH_TRL_INSTALLED = {
    f"answers only, {model}": Case(model, CHATS, {"assistant_only_loss": True})
    for model in ("qwen2.5", "llama3", "phi-3-mini", "deepseek-coder")
}


def audited(report):
    """Gives what reaches the model according to an audit, as the script records it."""
    if any(each.rule == "trainer-fails" for each in report.findings):
        return "error"
    rows = report.packed or [report.row(n) for n, count in enumerate(report.trained) if count]
    sides = [side for row in rows for side in (row, row.rejected) if side is not None]
    return summed_up([digest(side.ids, side.labels) for side in sides])


def summed_up(digests):
    if len(digests) <= 24:
        return " ".join(digests)
    return f"{len(digests)} rows: {hashlib.sha256(' '.join(digests).encode()).hexdigest()[:16]}"
