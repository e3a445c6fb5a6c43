"""Measures, multiplies, reflects and refracts vectors. Beside a vector, a tuple of numbers counts as one."""

from typing import Any

from vecfix.control import branch, where
from vecfix.numbers import Fix, factor
from vecfix.vectors import Vec3, Vector
from vecfix.wide import product


def length(*components: Any) -> Fix:
    """Returns the length of a vector, or of two or more components, rounded down. Only the result has to fit."""
    if len(components) == 1 and isinstance(components[0], Vector):
        return components[0].length()
    if len(components) < 2 or any(isinstance(component, Vector) for component in components):
        raise TypeError("length takes one vector, or two or more numbers, as in length(x, y); for one, write abs(x)")
    first, *others = (product(component, component) for component in map(factor, components))
    return sum(others, first).sqrt()


def distance(a: Any, b: Any) -> Fix:
    """Returns the distance between two points, or two numbers."""
    return (a - b).length() if isinstance(a, Vector) or isinstance(b, Vector) else abs(Fix(a) - b)


def dot(a: Any, b: Any) -> Fix:
    """Returns the dot product, rounded once, toward zero."""
    return a.dot(b) if isinstance(a, Vector) else _vector(b).dot(a)


def cross(a: Any, b: Any) -> Vec3:
    return Vec3.of(a).cross(b)


def normalize(vector: Any) -> Any:
    return _vector(vector).unit()


def faceforward(normal: Any, incident: Any, reference: Any) -> Any:
    """Returns `normal` where `dot(reference, incident)` is negative, and `-normal` elsewhere."""
    normal = _vector(normal)
    return where(normal.of(reference).wide_dot(incident).is_negative(), normal, -normal)


def reflect(incident: Any, normal: Any) -> Any:
    """Returns the mirrored direction. The normal has length 1."""
    incident = _vector(incident, normal)
    twice = incident.wide_dot(normal).narrow(15, rounding="nearest")
    return incident.map(lambda i, n: (i - product(twice, n)).narrow(rounding="nearest"), normal)


def refract(incident: Any, normal: Any, eta: Any) -> Any:
    """Returns the direction by Snell's law, or zero for total internal reflection.

    Both vectors have length 1, and `eta` is the ratio of the indices, from over into.
    """
    incident, eta = _vector(incident, normal), Fix(eta)
    # With 24 fraction bits here, the root stays precise near the critical angle.
    cosine, fine_eta = incident.wide_dot(normal).narrow(8, rounding="nearest"), eta << 8
    along, one = product(cosine, eta).narrow(rounding="nearest"), Fix(256)
    square = product(one, one) - product(fine_eta, fine_eta) + product(along, along)

    def refracted() -> Any:
        bend = along + square.sqrt()
        sums = (product(fine_eta, i) - product(bend, n) for i, n in zip(incident, incident.of(normal), strict=True))
        return type(incident)(*(total.narrow(24, rounding="nearest") for total in sums))

    return branch(~square.is_negative(), refracted, incident.of(0))


def _vector(thing: Any, *others: Any) -> Any:
    """Returns `thing` as a vector, of the type of the first argument that is one."""
    for each in thing, *others:
        if isinstance(each, Vector):
            return each.of(thing)
    raise TypeError(f"expected a Vec2, Vec3 or Vec4, not {thing!r:.60}")
