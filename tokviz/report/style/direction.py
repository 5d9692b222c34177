"""Which way tokens run: those of Arabic or Hebrew go from right to left."""

from collections.abc import Sequence

import regex

from tokviz.engine.tokenizer.labels import Label

RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
STRONG = regex.compile(r"[\p{bc=L}\p{bc=R}\p{bc=AL}]")
NEUTRAL = "!"
_STAND_INS = regex.compile(r"(\p{bc=L})|(\p{bc=R})|(\p{bc=AL})")
_LETTERS = "aאء"  # one for each of those groups
_DIGIT = regex.compile(r"[\p{bc=EN}\p{bc=AN}]")
_MARKS = regex.compile(r"\p{bc=NSM}+")


def _data(label: Label) -> bytes:
    """Gives the bytes that bear on the direction. A special token's spelling is not text."""
    return label.data if label.kind == "normal" else b" "


def text_of(labels: Sequence[Label]) -> str:
    return b"".join([each.data for each in labels if each.kind == "normal"]).decode(errors="ignore")


def has_right_to_left(labels: Sequence[Label]) -> bool:
    text = text_of(labels)
    return not text.isascii() and bool(RIGHT_TO_LEFT.search(text))


def starts_right_to_left(text: str) -> bool:
    """Tells whether a line runs from right to left, which its first letter decides."""
    first = STRONG.search(text)
    return bool(first and RIGHT_TO_LEFT.match(first[0]))


def runs_right_to_left(labels: Sequence[Label]) -> bool:
    return starts_right_to_left(text_of(labels))


def stand_ins(labels: Sequence[Label]) -> str:
    """Gives one character for each token, which a text layout would place as it places the token.

    Loose bytes go the way of the character that they are part of.
    """
    data, start, result = b"".join(map(_data, labels)), 0, ""
    for label in labels:
        first, end = start, start + len(_data(label))
        start = end
        while 0 < first < len(data) and _continues(data[first]):
            first -= 1
        while end < len(data) and _continues(data[end]):
            end += 1
        result += _stand_in(data[first:end].decode(errors="ignore").strip(), result[-1:])
    return result


def _continues(byte: int) -> bool:
    return 0x80 <= byte <= 0xBF


def _stand_in(text: str, previous: str) -> str:
    if letter := _STAND_INS.search(text):
        return _LETTERS[(letter.lastindex or 1) - 1]
    if digit := _DIGIT.search(text):
        return digit[0]
    if previous.isalpha() and _MARKS.fullmatch(text):
        return previous
    is_punctuation = "!" <= text[:1] <= "~"  # brackets pair up, and a point can join two numbers
    return text[0] if is_punctuation else NEUTRAL
