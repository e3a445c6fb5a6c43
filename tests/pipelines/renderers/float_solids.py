"""The float64 tracer's tori, groups, instances, repeats and booleans. It shares no code with the renderer.

A torus is solved as a quartic, by the eigenvalues of its companion matrix. A boolean sorts the crossings of all its
shapes, and tests a point between each two. Maps are 4×4 matrices that act on rows.
"""

import itertools
from functools import reduce

import numpy as np

from tests.pipelines.renderers import float_tracer
from tests.pipelines.renderers.float_tracer import NEAR, X, Y, Z, dot, turned_axes, unit, vector

COLORS = {"color", "checker", "stripes", "texture"}
KEYS = COLORS | {"reflect", "glass", "ior", "emit", "highlight", "shadow"}
FLUSH = 1e-7
OPERATIONS = {
    "union": lambda parts: np.any(parts, 0),
    "intersection": lambda parts: np.all(parts, 0),
    "difference": lambda parts: parts[0] & ~np.any(parts[1:], 0),
}


class Torus:
    def __init__(self, entry):
        self.center, self.radius, self.tube = vector(entry["center"]), entry["radius"], entry["tube"]
        self.axes = turned_axes(vector(entry.get("rotate", 0)))

    def from_circle(self, point):
        return point - self.radius * unit(point * (X + Z) + 1e-100 * X)

    def distance(self, origin, direction):
        outer, skipped = self.radius + self.tube, -dot(origin, direction)
        start, found = origin + skipped[:, None] * direction, np.full(len(origin), np.inf)
        near = dot(start, start) < outer**2
        s, d, big, small = start[near] / outer, direction[near], (self.radius / outer) ** 2, (self.tube / outer) ** 2
        k, level = dot(s, s) + big - small, X + Z
        companion = np.zeros((len(s), 4, 4))
        companion[:, 1:, :3] = np.eye(3)
        companion[:, 0, 1] = 4 * big * dot(d * level, d) - 2 * k
        companion[:, 0, 2] = 8 * big * dot(s * level, d)
        companion[:, 0, 3] = 4 * big * dot(s * level, s) - k * k
        roots = np.linalg.eigvals(companion).T.real * outer
        for _ in range(4):  # what is no true root then lies off the surface
            offset = self.from_circle(start[near] + roots[..., None] * d)
            height = np.linalg.norm(offset, axis=-1) - self.tube
            roots = roots - (height / (dot(unit(offset), d) + 1e-100)).clip(-self.tube / 100, self.tube / 100)
        roots = np.where(abs(height) < 1e-7 * self.tube, roots + skipped[near], np.inf)
        found[near] = np.where(roots > NEAR, roots, np.inf).min(0)
        return found

    def normal(self, point):
        return unit(self.from_circle(point))

    def texture(self, pixels, point, _tile):
        v = 0.5 - np.arctan2(point[:, 1], np.hypot(point[:, 0], point[:, 2]) - self.radius) / (2 * np.pi)
        return float_tracer.bilinear(pixels, float_tracer.longitude(point), v, repeat_u=True)


def contains(shape, point):
    x, y, z = np.moveaxis(point, -1, 0)
    match type(shape).__name__:
        case "Plane":
            return y < 0
        case "Sphere":
            return dot(point, point) < shape.radius**2
        case "Box":
            return (abs(point) < shape.half).all(-1)
        case "Torus":
            return np.hypot(np.hypot(x, z) - shape.radius, y) < shape.tube
    radius = shape.radius_at(y) if hasattr(shape, "taper") else shape.radius
    return (abs(y) < shape.height / 2) & (np.hypot(x, z) < radius)


def matrix(axes=(X, Y, Z), origin=0):
    return np.block([[np.array(axes), np.zeros((3, 1))], [vector(origin), 1]])


def applied(points, by):
    return points @ by[:3, :3] + by[3, :3]


class Placed(float_tracer.Thing):
    """A shape under a map. With a `pattern`, its checker lies in those axes."""

    def __init__(self, entry, folder, placement, pattern):
        super().__init__(entry, folder)
        self.own = matrix(self.shape.axes, self.shape.center) @ placement
        self.inverse, self.pattern, self.sign, self.boolean = np.linalg.inv(self.own), pattern, 1, None

    def local(self, point):
        return applied(point, self.inverse)

    def alone(self, origin, direction):
        velocity = direction @ self.inverse[:3, :3]
        return self.shape.distance(self.local(origin), unit(velocity)) / np.linalg.norm(velocity, axis=-1)

    def distance(self, origin, direction):
        if not self.boolean:
            return self.alone(origin, direction)
        distance, owner = self.boolean.hit(origin, direction)
        return np.where(owner == self.boolean.shapes.index(self), distance, np.inf)

    def outward(self, point):
        return self.sign * unit(self.shape.normal(self.local(point)) @ self.inverse[:3, :3].T)

    def color_at(self, point):
        if not self.checker or (self.pattern is None and self.sign > 0):
            return super().color_at(point)
        inverse = np.linalg.inv(self.own if self.pattern is None else self.pattern)
        cells = (
            applied(point, inverse) / self.checker.get("size", 1) - unit(self.outward(point) @ inverse[:3, :3]) / 256
        )
        return np.where(np.floor(cells).sum(1, keepdims=True) % 2, *map(vector, self.checker["colors"][::-1]))


def shapes_in(tree, sign=1):
    """Each with -1 if it is taken away."""
    if isinstance(tree, Placed):
        return [(tree, sign)]
    flips = [-1 if tree[0] == "difference" and number else 1 for number in range(len(tree[1]))]
    return [each for child, flip in zip(tree[1], flips, strict=True) for each in shapes_in(child, sign * flip)]


class Boolean:
    def __init__(self, tree):
        self.tree, self.shapes, self.last = tree, [shape for shape, _ in shapes_in(tree)], (None, None, None)
        for shape, sign in shapes_in(tree):
            shape.sign, shape.boolean = sign, self

    def value(self, inside, tree=None):
        tree = tree or self.tree
        if isinstance(tree, Placed):
            return inside[self.shapes.index(tree)]
        return OPERATIONS[tree[0]]([self.value(inside, child) for child in tree[1]])

    def hit(self, origin, direction):
        """The distance to its surface, and the number of the shape there."""
        if self.last[0] is not origin or self.last[1] is not direction:
            self.last = origin, direction, self.first_change(origin, direction)
        return self.last[2]

    def first_change(self, origin, direction):
        crossings, far = [np.zeros(len(origin))], 1e9
        for shape in self.shapes:
            gone = np.zeros(len(origin))
            for _ in range(4 if isinstance(shape.shape, Torus) else 2):
                ahead = gone < far
                gone = gone.copy()
                gone[ahead] += shape.alone(origin[ahead] + gone[ahead, None] * direction[ahead], direction[ahead])
                crossings.append(gone.clip(max=far))
        ends = np.sort([*crossings, np.full(len(origin), far)], axis=0)
        rays, is_wide = np.arange(len(origin)), ends[1:] - ends[:-1] > FLUSH
        points = origin + (ends[:-1] + np.minimum(ends[1:] - ends[:-1], 2) / 2)[..., None] * direction
        inside = np.array([contains(shape.shape, shape.local(points)) for shape in self.shapes])
        state = self.value(inside)
        differs = is_wide & (state != state[is_wide.argmax(0), rays])
        after = differs.argmax(0)
        before = np.where(is_wide & (np.arange(len(state))[:, None] < after), np.arange(len(state))[:, None], 0).max(0)
        was, now = inside[:, before, rays], inside[:, after, rays]
        # The face is that of the first shape that the change could not do without, or else of the first to change.
        undone = [np.where(np.arange(len(now))[:, None] == number, was, now) for number in range(len(now))]
        is_needed = np.array([self.value(each) != self.value(now) for each in undone])
        return np.where(differs.any(0), ends[before + 1, rays], np.inf), (2 * is_needed + (was != now)).argmax(0)


def copies(repeat):
    count, step = repeat.get("count", 1), vector(repeat.get("step", 0))
    if isinstance(count, list):
        return [matrix(origin=step * cell) for cell in itertools.product(*map(range, count))]
    axes, center = float_tracer.axes_around(unit(vector(repeat.get("around", Y)))), vector(repeat.get("center", 0))
    angle = repeat.get("angle", 360 / count) * ("around" in repeat)
    turns = (axes.T @ turned_axes(Y * angle * number) @ axes for number in range(count))
    return [matrix(origin=-center) @ matrix(turn, center + step * number) for number, turn in enumerate(turns)]


def overlaid(outer, inner):
    return {key: value for key, value in outer.items() if not (key in COLORS and COLORS & inner.keys())} | inner


def things_of(document, folder):
    """Every shape of a scene. A material's "pattern" is the map of its checker, if that is not its shape's own."""

    def expand(entry, outer, material, cut, is_operand):
        kind, own = entry["type"], {key: entry[key] for key in KEYS & entry.keys()}
        own = overlaid(document.get("material", {}).get(entry.get("material"), {}), own)
        for copy in copies(entry.get("repeat", {})):
            placement, is_shape = copy @ outer, kind not in ("instance", "group", *OPERATIONS)
            if not is_shape:
                axes = vector(entry.get("scale", 1))[:, None] * turned_axes(vector(entry.get("rotate", 0)))
                placement = matrix(axes, entry.get("position", 0)) @ placement
            outside = material | ({"pattern": placement} if kind in OPERATIONS and not is_operand else {})
            pattern = placement if not is_shape and (is_operand or kind in OPERATIONS) else None
            given = own | ({"pattern": pattern} if COLORS & own.keys() else {})
            keys, cut_keys = overlaid(outside, given), None if own else cut
            if is_shape:
                keys = keys if cut_keys is None else cut_keys
                shape = Placed(entry | keys, folder, placement, keys.get("pattern"))
                shape.keys = keys | {"pattern": shape.own if shape.pattern is None else shape.pattern}
                yield shape
            elif kind in OPERATIONS:
                operands = []
                for child in entry["object"]:
                    operands.append(("union", list(expand(child, placement, keys, cut_keys, True))))
                    if kind != "union":
                        cut_keys = overlaid(shapes_in(operands[0])[0][0].keys, given)
                yield kind, operands
            else:
                for child in [document["part"][entry["part"]]] if kind == "instance" else entry["object"]:
                    yield from expand(child, placement, keys, cut_keys, is_operand)

    trees = (tree for entry in document.get("object", []) for tree in expand(entry, matrix(), {}, None, False))
    return reduce(list.__add__, ([tree] if isinstance(tree, Placed) else Boolean(tree).shapes for tree in trees), [])


float_tracer.SHAPES["torus"] = Torus


def trace(document, folder=None):
    """As `float_tracer.trace`, for the keys of a scene."""
    tracer = float_tracer.Tracer(document | {"object": []}, folder)
    tracer.things = things_of(document, folder)
    return tracer.picture()
