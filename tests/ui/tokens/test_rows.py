"""What stands above and below a row of chips."""

from itertools import pairwise

import pytest
from PySide6.QtGui import QFontMetricsF, QImage, QPainter

from tokviz.engine.tokenizer.labels import label_of_bytes
from tokviz.ui.state.theme import Look
from tokviz.ui.tokens.cells import ListedCells
from tokviz.ui.tokens.rows import ChipRows

pytestmark = pytest.mark.usefixtures("qapp")
TEXT = "सभी 我们🤗生而自由"


def rows_of(tokens, width, zoom=1.0, cells=ListedCells, with_ids=False):
    labels = [label_of_bytes(data, token_id=88_888) for data in tokens]
    return ChipRows(cells(labels), Look(zoom=zoom), width, with_ids=with_ids)


@pytest.mark.parametrize("width", [60, 150, 900])
@pytest.mark.parametrize("size", [1, 2])
def test_each_split_character_stands_over_its_bytes_however_the_rows_wrap(width, size):
    data = TEXT.encode()
    rows = rows_of([data[at : at + size] for at in range(0, len(data), size)], width)
    begun = ended = ""
    for row in rows.onwards(0):
        brackets = list(rows.brackets(row))
        assert row.headroom
        assert row.boxes[0].x <= brackets[0].x
        assert brackets[-1].x + brackets[-1].width <= rows.right_edge(row)
        assert all(left.x + left.width <= right.x for left, right in pairwise(brackets))
        begun += "".join(each.character for each in brackets if each.ends[0])
        ended += "".join(each.character for each in brackets if each.ends[1])
    assert begun == ended == TEXT.replace(" ", "")


def test_only_rows_with_loose_bytes_grow_and_they_wrap_between_characters():
    rows = rows_of(["我\n".encode(), *(bytes([byte]) for byte in "们们们".encode())], 130)
    whole, *split = rows.onwards(0)
    assert not whole.headroom
    assert [len(row.boxes) for row in split] == [3, 3, 3]


class Underlined(ListedCells):
    def make(self, start, stop):
        return [cell._replace(underlined=True) for cell in super().make(start, stop)]


@pytest.mark.parametrize("zoom", [0.8, 1.0, 2.0])
def test_ids_touch_neither_the_underline_nor_each_other(zoom):
    rows = rows_of([b"a", b"b"], 300, zoom, Underlined, with_ids=True)
    image = QImage(300, rows.height, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        rows.paint(painter, rows.at(0), 0)
    below = range(rows.box_height + 1, rows.height)
    inked = [any(image.pixelColor(x, y) != "white" for x in range(300)) for y in below]
    assert "#.." in "".join(".#"[each] for each in inked).strip(".")
    left, right = rows.at(0).boxes
    assert right.x - left.x >= QFontMetricsF(rows.chips.small).horizontalAdvance("88888 ") - 1


def from_the_left(row):
    return [box.cell.label.data for box in sorted(row.boxes, key=lambda box: box.x)]


@pytest.mark.parametrize(
    ("tokens", "shown"),
    [
        ("של|ום| עולם|!", "!| עולם|ום|של"),
        ("say| של|ום| now", "say|ום| של| now"),
        ("عام| |194|8| كان", " كان|194|8| |عام"),
        ("אב| (|ab|c|)| גד", " גד|)|ab|c| (|אב"),
    ],
)
def test_chips_stand_in_the_order_of_the_bidirectional_algorithm(tokens, shown):
    row = rows_of(tokens.encode().split(b"|"), 600).at(0)
    assert from_the_left(row) == shown.encode().split(b"|")


def test_a_right_to_left_line_keeps_its_direction_and_its_bytes_their_characters():
    data = "שלום עולם ומה שלומך היום".encode()
    rows = rows_of([bytes([byte]) for byte in data], 300)
    shown = b""
    for row in rows.onwards(0):
        assert row.right_to_left
        assert rows.right_edge(row) > 290
        shown += b"".join(from_the_left(row)[::-1])
        assert all(one.x >= other.x + other.width for one, other in pairwise(rows.brackets(row)))
    assert shown == data


def test_the_space_mark_of_an_arabic_token_is_at_its_right_end():
    chips, label = rows_of([], 300).chips, label_of_bytes(" كان".encode())
    image = QImage(chips.width(label), chips.height, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        chips.paint(painter, 0, 0, label, 0)
    dark = [
        x
        for x in range(image.width())
        for y in range(image.height())
        if image.pixelColor(x, y).lightness() < 80
    ]
    assert min(dark) < image.width() - max(dark) - 4
