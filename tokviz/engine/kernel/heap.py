"""A binary heap of pairs of numbers, which stands in for `heapq`.

The first `size` rows are in use. Each is no greater than the rows 2n + 1 and 2n + 2, so row 0 holds
the least. Pairs compare as tuples do: by their priority, and then by the item.
"""

from tokviz.engine.kernel.array_types import Rows
from tokviz.engine.kernel.compiling import helper

PRIORITY, ITEM = 0, 1


@helper
def _is_less(heap: Rows, row: int, priority: int, item: int) -> bool:
    if heap[row, PRIORITY] == priority:
        return heap[row, ITEM] < item
    return heap[row, PRIORITY] < priority


@helper
def push(heap: Rows, size: int, priority: int, item: int) -> int:
    """Adds a pair, and gives the new size."""
    row = size
    while row > 0:
        parent = (row - 1) >> 1
        if _is_less(heap, parent, priority, item):
            break
        heap[row, PRIORITY], heap[row, ITEM] = heap[parent, PRIORITY], heap[parent, ITEM]
        row = parent
    heap[row, PRIORITY], heap[row, ITEM] = priority, item
    return size + 1


@helper
def pop(heap: Rows, size: int) -> tuple[int, int, int]:
    """Takes out the least pair, and gives its priority, its item and the new size."""
    least_priority, least_item = heap[0, PRIORITY], heap[0, ITEM]
    size -= 1
    priority, item = heap[size, PRIORITY], heap[size, ITEM]
    row = 0
    while 2 * row + 1 < size:
        child = 2 * row + 1
        if child + 1 < size and _is_less(heap, child + 1, heap[child, PRIORITY], heap[child, ITEM]):
            child += 1
        if not _is_less(heap, child, priority, item):
            break
        heap[row, PRIORITY], heap[row, ITEM] = heap[child, PRIORITY], heap[child, ITEM]
        row = child
    heap[row, PRIORITY], heap[row, ITEM] = priority, item
    return least_priority, least_item, size
