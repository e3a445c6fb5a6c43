"""Builds a binary bounding volume hierarchy over integer boxes, by the binned surface area heuristic.

A box is six int32: its low corner, then its high one, within ±2^30. The same boxes always give the same tree.
"""

from typing import NamedTuple

import numpy as np

from vecfix.native import native

END = -1
MOST_BOXES = 1 << 24
WIDTH = 4  # A wide node has this many children.
MAX_DEPTH = 62

_BINS = 16
_SAH_DEPTH = MAX_DEPTH - 24  # Below this depth ranges are halved, which ends any of up to 2^24 boxes.
_WORK_A_CALL = 1 << 20  # Ctrl-C is heard between calls.
_HUGE = 2**31 - 1


class Bvh(NamedTuple):
    """A node is its box, then `4 × first child + split axis` and 0, or in a leaf `~first` and its number of items.

    Children are neighbours, and come after their parent. A skip link says where a ray goes once it is done with a
    node, for each octant of directions, so that every ray meets the nearer child first and needs no stack.

    `nodes` and `links` have the shape (n, 8). `order` lists the boxes' numbers, leaf by leaf.
    """

    nodes: np.ndarray
    links: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, boxes: np.ndarray, leaf_size: int = 1, stretch: tuple[float, ...] = (1, 1, 1)) -> "Bvh":
        """Builds the tree. `stretch` is the true length of a unit along each axis."""
        count = len(boxes)
        if not 0 < count <= MOST_BOXES or boxes.shape != (count, 6):
            raise ValueError(f"expected 1 to 2^24 boxes, of shape (n, 6), not {boxes.shape}")
        items = np.column_stack([boxes, np.arange(count), np.zeros(count)]).astype(np.int32)
        items[:, 3:6] *= -1
        nodes, links = np.zeros((2 * count - 1, 8), np.int32), np.empty((2 * count - 1, 8), np.int32)
        waiting = np.zeros((MAX_DEPTH + 2, 4), np.int64)  # A row is a node, its start, its stop and its depth.
        links[0], waiting[0, 2] = END, count
        bins, costs = np.empty((_BINS + 1, 8), np.int32), np.empty(_BINS)
        scratch = bins, costs, np.array(stretch, np.float64)
        pending, used = 1, 1
        while pending:
            pending, used = _grow(items, nodes, links, waiting, pending, used, leaf_size, *scratch)
        return cls(nodes[:used].copy(), links[:used].copy(), items[:, 6].copy())

    def naming_items(self, first: int = 0) -> np.ndarray:
        """Returns the nodes of a tree with one item to a leaf. A leaf holds `~(first + its box's number)`."""
        nodes, is_leaf = self.nodes.copy(), self.nodes[:, 7] > 0
        nodes[is_leaf, 6] = ~(first + self.order[~nodes[is_leaf, 6]])
        return nodes

    def refitted(self, boxes: np.ndarray) -> "Bvh":
        """Returns the same tree around the same items, which have moved."""
        if boxes.shape != (len(self.order), 6):
            raise ValueError(f"expected boxes of shape {(len(self.order), 6)}, not {boxes.shape}")
        nodes = self.nodes.copy()
        _refit(nodes, np.ascontiguousarray(boxes.take(self.order, 0), np.int32))
        return self._replace(nodes=nodes)

    def widened(self, stretch: tuple[float, ...] = (1, 1, 1)) -> tuple[np.ndarray, np.ndarray]:
        """Returns the tree with up to `WIDTH` children to a node, as two arrays with a row for each node.

        The first has each child's binary node, or -1 for none. The second has each inner child's row, and else -1.
        """
        shares, firsts = self._shares(stretch), self.nodes[:, 6] >> 2
        has_children, levels, roots = np.append(self.nodes[:, 7] == 0, False), [], np.zeros(1, np.int64)
        while len(roots):
            members, room = np.full((len(roots), WIDTH), -1), np.zeros((len(roots), WIDTH), np.int64)
            members[:, 0], room[:, 0] = roots, WIDTH
            for _ in range(WIDTH - 1):  # A member gives way to its children, which share its places.
                rows, places = np.nonzero(shares[members, room])
                first, share = firsts[members[rows, places]], shares[members, room][rows, places]
                members[rows, places + share], room[rows, places + share] = first + 1, room[rows, places] - share
                members[rows, places], room[rows, places] = first, share
            levels.append(members)
            roots = members[has_children[members]]
        members = np.concatenate(levels)
        is_inner = has_children[members]
        return members, np.where(is_inner, np.cumsum(is_inner).reshape(members.shape), -1)

    def _shares(self, stretch: tuple[float, ...]) -> np.ndarray:
        """Returns the places that a first child gets, by its parent and the parent's own places in a wide node.

        A node that stays whole has 0. The shares give the wide nodes the least total area, by the dynamic programme of
        Ylitie, Karras and Laine (2017).
        """
        sides = (self.nodes[:, 3:6].astype(np.float64) - self.nodes[:, :3]) * stretch
        areas, levels = (sides * np.roll(sides, 1, 1)).sum(1) + 1, [np.zeros(1, np.int64)]
        while len(inner := levels[-1][self.nodes[levels[-1], 7] == 0]):
            levels[-1:] = inner, ((self.nodes[inner, 6:7] >> 2) + np.arange(2)).reshape(-1)
        costs, shares = np.zeros((len(areas), WIDTH + 1)), np.zeros((len(areas), WIDTH + 1), np.int8)
        for inner in reversed(levels[:-1]):
            first, second = (costs[(self.nodes[inner, 6] >> 2) + side] for side in range(2))
            for room in range(WIDTH, 1, -1):
                options = first[:, 1:room] + second[:, room - 1 : 0 : -1]
                costs[inner, room], shares[inner, room] = options.min(1), options.argmin(1) + 1
            whole = areas[inner, None] + costs[inner, WIDTH:]
            shares[inner, :WIDTH] *= costs[inner, :WIDTH] <= whole
            costs[inner, :WIDTH] = np.where(shares[inner, :WIDTH], costs[inner, :WIDTH], whole)
        return shares


@native
def _grow(
    items: np.ndarray,
    nodes: np.ndarray,
    links: np.ndarray,
    waiting: np.ndarray,
    pending: int,
    used: int,
    leaf_size: int,
    bins: np.ndarray,
    costs: np.ndarray,
    stretch: np.ndarray,
) -> tuple[int, int]:
    """Splits waiting ranges, depth first, for a while. Returns how many still wait, and how many nodes are in use.

    An item is a box and its number, and a bin is a box and a count. The last bin is a running total. Both have their
    high corners negated, so that one `min` joins two boxes: numba's time to compile grows with each subscript.
    """
    work = 0
    while pending and work < _WORK_A_CALL:
        pending -= 1
        node, start, stop, depth = waiting[pending, 0], waiting[pending, 1], waiting[pending, 2], waiting[pending, 3]
        work += stop - start
        best_cost, best_axis, best_bin, best_low, best_scale = np.inf, 0, 0, 0, 0
        count = min(_BINS, 2 * (stop - start))
        for axis in range(3):
            low = high = least = most = _HUGE
            for item in range(start, stop):
                a, b = items[item, axis] + 0, items[item, axis + 3] + 0  # As int64, they need only one kind of `min`.
                low, high, least, most = min(low, a), min(high, b), min(least, a - b), min(most, b - a)
            nodes[node, axis], nodes[node, axis + 3] = low, -high
            if -most == least or depth >= _SAH_DEPTH or stop - start <= leaf_size:
                continue
            scale = (count << 32) // (1 - most - least)
            for row in range(count):
                for column in range(7):
                    bins[row, column] = _HUGE * (column < 6)
            for item in range(start, stop):
                row = (items[item, axis] - items[item, axis + 3] - least) * scale >> 32
                bins[row, 6] += 1
                for column in range(6):
                    bins[row, column] = min(bins[row, column], items[item, column])
            for sweep in range(2):  # The first goes from the top down, and the second from the bottom up.
                for column in range(7):
                    bins[_BINS, column] = _HUGE * (column < 6)
                for step in range(count - 1):
                    row = step if sweep else count - 1 - step
                    bins[_BINS, 6] += bins[row, 6]
                    for column in range(6):
                        bins[_BINS, column] = min(bins[_BINS, column], bins[row, column])
                    x = (bins[_BINS, 0] + bins[_BINS, 3]) * stretch[0]
                    y = (bins[_BINS, 1] + bins[_BINS, 4]) * stretch[1]
                    z = (bins[_BINS, 2] + bins[_BINS, 5]) * stretch[2]
                    leaves = (bins[_BINS, 6] + leaf_size - 1) // leaf_size  # A leaf costs the same however full it is.
                    cost = (x * y + y * z + z * x + 1) * leaves if leaves else np.inf
                    if not sweep:
                        costs[row] = cost
                    elif (cost := cost + costs[row + 1]) < best_cost:
                        best_cost, best_axis, best_bin, best_low, best_scale = cost, axis, row, least, scale
        if stop - start <= leaf_size:
            nodes[node, 6], nodes[node, 7] = ~start, stop - start
            continue
        middle = (start + stop) // 2
        if best_scale:
            middle = start
            for item in range(start, stop):
                if (items[item, best_axis] - items[item, best_axis + 3] - best_low) * best_scale >> 32 <= best_bin:
                    for column in range(7):
                        items[item, column], items[middle, column] = items[middle, column], items[item, column]
                    middle += 1
        nodes[node, 6] = 4 * used + best_axis
        for octant in range(8):
            backwards = octant >> best_axis & 1
            links[used + backwards, octant] = used + 1 - backwards
            links[used + 1 - backwards, octant] = links[node, octant]
        for side in range(2):
            waiting[pending, 0], waiting[pending, 3] = used + 1 - side, depth + 1
            waiting[pending, 1], waiting[pending, 2] = start if side else middle, middle if side else stop
            pending += 1
        used += 2
    return pending, used


@native
def _refit(nodes: np.ndarray, boxes: np.ndarray) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        child, count = nodes[node, 6], nodes[node, 7]
        for side in range(3):
            low, high = _HUGE, -_HUGE
            for item in range(~child, ~child + count):
                low, high = min(low, boxes[item, side]), max(high, boxes[item, side + 3])
            for inner in range(child >> 2, (child >> 2) + 2 * (count == 0)):
                low, high = min(low, nodes[inner, side]), max(high, nodes[inner, side + 3])
            nodes[node, side], nodes[node, side + 3] = low, high
