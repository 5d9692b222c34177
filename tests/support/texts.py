"""Model-written texts that tokenizers tend to get wrong, and strategies that make more."""

from hypothesis import strategies as st

AWKWARD = [
    *("", " ", "  ", "\n", "\r\n", " hello", "hello ", "  two  spaces  ", "a\n\n\nb \n c\t\td"),
    *("I'm sure we'LL say DON'T, she'd 'tis", "1234567 3.14159 ٣٤٥ x² ½ Ⅷ", "camelCaseHTTPServer"),
    *(
        "this is an example. 😎",
        "👩\u200d👩\u200d👧\u200d👦 🇫🇷 ❤\ufe0f 👍🏽",
        "cafe\u0301 café \u212b",
    ),
    *("ΟΣ ΟΔΟΣ İstanbul ıI ß ẞ ſ", "ﬁ ｆｕｌｌ ① ㎏ ｶﾞ ™ …", "한글 \u1112\u1161\u11ab", " Việt"),
    *(
        "a\u00a0b\u2028c\u2029d\u3000e\u0085f\u001cg\u200bh",
        "\ufeffmark\ufeff",
        "\ufffd \U0010ffff",
    ),
    *("\x00\x01\x0b\x0c\x1f\x7f", "▁x ▁▁ Ġy ##z </w>", "nooooo", "!!!!!!!! ......... -----"),
    *("你好，世界。こんにちは、カタカナー", "مرحبا بالعالم", "नमस्ते दुनिया", "สวัสดีครับ", "\u0301x"),
    *("def f(x):\n    return x ** 2  # done\n\n\n", "$1+2<3=4^5`6|7~8", "a" * 150, " " * 70 + "x"),
    *("<s>a</s> <s> b <unk> <mask> [CLS] [MASK]x", "<|endoftext|> <|im_start|>user\n<|eot_id|>"),
    *(
        "[INST] hi [/INST]",
        "<|user|>\n hi <|end|> \n",
        "<0x0A> <extra_id_0>",
        "q\u0323\u0307\u0328",
    ),
]

_FRAGMENTS = sorted({*"".join(AWKWARD), *" ".join(AWKWARD).split(" "), "  ", "\r\n", "'s", "<s>"})
any_text = st.lists(
    st.one_of(
        st.sampled_from(_FRAGMENTS),
        st.sampled_from([" ", " ", "\n", "the", "ing", "a", "b", "1", ".", "A"]),
        st.characters(exclude_categories=["Cs"]),
    ),
    max_size=24,
).map("".join)


def from_vocabulary(tokenizer):
    """Text joined from whole tokens, which reaches deep merges."""
    ids = st.sampled_from(sorted(tokenizer._inner.spellings))
    return st.lists(ids, max_size=8).map(tokenizer.decode)
