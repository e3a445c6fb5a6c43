"""Builds a bounding volume hierarchy over boxes, by the surface area heuristic. The same boxes give the same tree."""

import numpy as np

from vecfix.native import native

END = -1
_BINS = 16
_WORK_A_CALL = 1 << 21  # Ctrl-C is heard between calls
_HUGE = 2**31 - 1


def build(boxes: np.ndarray, first_primitive: int) -> tuple[np.ndarray, np.ndarray]:
    """From int32 boxes of shape (n, 6), lows then highs: the nodes, and each node's eight skip links.

    A node is its box, then `4 × first child + split axis`, or `~primitive` in a leaf, then padding. Children are
    neighbours, the lower first. A link is where a ray goes once it is done with the node, for each octant of
    directions, so that every ray meets the nearer child first and needs no stack.
    """
    count = len(boxes)
    if not count or boxes.shape != (count, 6):
        raise ValueError(f"expected boxes of shape (n, 6), not {boxes.shape}")
    items = np.column_stack([boxes, np.arange(first_primitive, first_primitive + count)]).astype(np.int32)
    nodes, links = np.zeros((2 * count - 1, 8), np.int32), np.full((2 * count - 1, 8), END, np.int32)
    waiting = np.zeros((count + 1, 3), np.int64)  # node, start, stop
    waiting[0, 2] = count
    bins, costs = np.empty((_BINS + 2, 7), np.int64), np.empty(_BINS)
    depth, used = 1, 1
    while depth:
        depth, used = _grow(items, nodes, links, waiting, depth, used, bins, costs)
    return nodes, links


@native
def _grow(
    items: np.ndarray,
    nodes: np.ndarray,
    links: np.ndarray,
    waiting: np.ndarray,
    depth: int,
    used: int,
    bins: np.ndarray,
    costs: np.ndarray,
) -> tuple[int, int]:
    work = 0
    while depth and work < _WORK_A_CALL:
        depth -= 1
        node, start, stop = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]
        work += stop - start
        axis, low, width = _measure(items, start, stop, nodes, node)
        if stop - start == 1:
            nodes[node, 6] = ~items[start, 6]
            continue
        middle = _split(items, start, stop, axis, low, width, bins, costs) if width else (start + stop) // 2
        nodes[node, 6] = 4 * used + axis
        for octant in range(8):
            backwards = octant >> axis & 1
            links[used + backwards, octant] = used + 1 - backwards
            links[used + 1 - backwards, octant] = links[node, octant]
        waiting[depth, 0], waiting[depth, 1], waiting[depth, 2] = used + 1, middle, stop
        waiting[depth + 1, 0], waiting[depth + 1, 1], waiting[depth + 1, 2] = used, start, middle
        depth, used = depth + 2, used + 2
    return depth, used


@native
def _measure(items: np.ndarray, start: int, stop: int, nodes: np.ndarray, node: int) -> tuple[int, int, int]:
    """Fill in the node's box. Returns the axis on which the doubled centres spread most, with their start and span."""
    best_axis, best_low, best_width = 0, 0, -1
    for axis in range(3):
        low, high, least, most = _HUGE, -_HUGE, _HUGE, -_HUGE
        for item in range(start, stop):
            a, b = items[item, axis], items[item, axis + 3]
            low, high, least, most = min(low, a), max(high, b), min(least, a + b), max(most, a + b)
        nodes[node, axis], nodes[node, axis + 3] = low, high
        if most - least > best_width:
            best_axis, best_low, best_width = axis, least, most - least
    return best_axis, best_low, best_width


@native
def _split(
    items: np.ndarray, start: int, stop: int, axis: int, low: int, width: int, bins: np.ndarray, costs: np.ndarray
) -> int:
    """Reorder the items about the cheapest boundary between bins, and return where the upper ones start."""
    scale = (_BINS << 32) // (width + 1)
    for row in range(_BINS + 2):  # a box and a count for each bin, and for all that lie above and below a boundary
        for column in range(7):
            bins[row, column] = _HUGE if column < 3 else -_HUGE if column < 6 else 0
    for item in range(start, stop):
        row = (items[item, axis] + items[item, axis + 3] - low) * scale >> 32
        bins[row, 6] += 1
        for side in range(3):
            bins[row, side] = min(bins[row, side], items[item, side])
            bins[row, side + 3] = max(bins[row, side + 3], items[item, side + 3])
    for boundary in range(_BINS - 1, 0, -1):
        costs[boundary] = _absorb(bins, _BINS, boundary)
    cheapest, chosen = np.inf, 1
    for boundary in range(1, _BINS):
        cost = costs[boundary] + _absorb(bins, _BINS + 1, boundary - 1)
        if cost < cheapest:
            cheapest, chosen = cost, boundary
    middle = start
    for item in range(start, stop):
        if (items[item, axis] + items[item, axis + 3] - low) * scale >> 32 < chosen:
            for column in range(7):
                items[item, column], items[middle, column] = items[middle, column], items[item, column]
            middle += 1
    return middle


@native
def _absorb(bins: np.ndarray, total: int, row: int) -> float:
    """Add a bin to a running total, and return the total's area times its count. An empty side is no split."""
    bins[total, 6] += bins[row, 6]
    for side in range(3):
        bins[total, side] = min(bins[total, side], bins[row, side])
        bins[total, side + 3] = max(bins[total, side + 3], bins[row, side + 3])
    x, y, z = bins[total, 3] - bins[total, 0], bins[total, 4] - bins[total, 1], bins[total, 5] - bins[total, 2]
    return float(x * y + y * z + z * x) * bins[total, 6] if bins[total, 6] else np.inf
