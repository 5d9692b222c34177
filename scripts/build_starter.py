"""Rebuild the starter vocabulary in resources/starter.

Usage: python scripts/build_starter.py DATA

DATA is the test data folder that docs/development.md describes. The code in the corpus is the
running Python's standard library, so the committed file comes from Python 3.11.7.
"""

import json
import sys
import sysconfig
from pathlib import Path

import tokviz

SIZE = 8192
ROLES = {"eos_token": "<|im_end|>", "pad_token": "<|pad|>"}
SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", *ROLES.values()]
CHAT_TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
# Characters taken from each file, which sets each source's share of the merges.
SHARES = {"text/en-*": 900_000, "text/ru-*": 200_000, "text/zh-*": 80_000, "udhr/*": 6_000}
CODE_SHARE = 12_000


def corpus(data):
    shares = [(path, size) for glob, size in SHARES.items() for path in sorted(data.glob(glob))]
    if not shares:
        sys.exit(f"{data} holds no text/ or udhr/ folder.")
    library = Path(sysconfig.get_path("stdlib"))
    shares += [(path, CODE_SHARE) for path in sorted(library.glob("[a-z]*.py"))]
    return (path.read_text(encoding="utf-8")[:size] for path, size in shares)


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    folder = Path(__file__).parent.parent / "resources" / "starter"
    tokenizer = tokviz.train(corpus(Path(sys.argv[1])), SIZE, special_tokens=SPECIAL_TOKENS)
    tokenizer.save(folder / "tokenizer.json")
    config = json.dumps(ROLES | {"chat_template": CHAT_TEMPLATE}, indent=2)
    (folder / "tokenizer_config.json").write_text(config + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
