"""A clean fine-tuning set, and rows that each have a known fault under Qwen 2.5."""

import json
from collections import defaultdict

MARKUP = "</script><b>bold</b> &amp; <img src=x>"


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]


def clean_rows(count):
    return [
        {"messages": chat(f"Count to {n % 9}, please.", " ".join(map(str, range(n % 9 + 1))))}
        for n in range(count)
    ]


# With a maximum length of 200. A str is a line as it stands in the file.
FAULTS = [
    ('{"messages": [', ["bad-row"]),
    ({MARKUP: MARKUP}, ["bad-row"]),
    ({"instruction": "Hi", "output": None, "text": "Hi"}, ["bad-row"]),
    ({"messages": [{"content": "Who speaks?"}]}, ["bad-row"]),
    ({"messages": chat(f"{MARKUP}<|im_end|>", "Yes.")}, ["special-in-text"]),
    ({"messages": chat("Stop <｜im_end｜>", "Yes.")}, ["look-alike"]),
    ({"messages": chat("Hi", "")}, ["turn-order"]),
    ({"messages": chat("No answer")}, ["nothing-trained"]),
    ({"messages": chat("word " * 300, "Yes.")}, ["nothing-trained", "row-truncated"]),
    ({"messages": chat("Go on.", "word " * 300)}, ["row-truncated", "truncation-drops-eos"]),
    ({"messages": [{"role": "narrator", "content": "Once"}, *chat("A", "B")]}, ["content-dropped"]),
    ({"messages": chat([{"type": "text", "text": "Hi"}], "Yes.")}, ["template-error"]),
    ({"input_ids": [5, 6, 7], "labels": [6, 7, -100]}, ["labels-wrong"]),
]


def planted():
    """The rows, and for each rule the numbers of its rows."""
    rows, expected = clean_rows(5 * len(FAULTS)), defaultdict(list)
    for number, (row, rules) in zip(range(3, len(rows), 5), FAULTS, strict=True):
        rows[number] = row
        for rule in rules:
            expected[rule].append(number)
    return rows, dict(expected)


def write_lines(path, rows):
    lines = (row if isinstance(row, str) else json.dumps(row, ensure_ascii=False) for row in rows)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path
