"""The tables of a scene's booleans.

Each boolean has a space of its own: the world, centred on the boolean and magnified by a power of two. All its operands
are tested there against the very same line, so faces that are flush are crossed at nearly the same distance.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from pipelines.geometry import q30
from vecfix import Fix, Int32, Mask, Table, Vec3
from vecfix.search.walk import Box

# Where a program ends. Any lower target is the number of a step.
OUTSIDE, INSIDE = 1 << 28, (1 << 28) + 1
NO_OPERAND = -1
UNLIMITED = 32400  # a reach or a radius that holds every distance in a boolean's space


class BooleanRow(NamedTuple):
    """Lengths are in its own space."""

    first_step: Int32
    first_operand: Int32
    stop_operand: Int32
    bits: Int32  # the magnification is 2 to this power
    reach: Fix  # it lies within this of its centre
    tolerance: Fix  # crossings that are closer together than this count as one
    grace: Fix  # a spawned ray may be on the wrong side of the surface for this far


class Jump(NamedTuple):
    target: Int32
    settled: Int32  # the first operand of the largest subtree whose value this outcome decides


class Node(NamedTuple):
    """A box and a sphere each hold a part of a hierarchy. Nodes are listed depth first."""

    box: Box
    center: Vec3
    radius: Fix
    operand: Int32  # the first of those that it holds
    skip: Int32  # the node after all that it holds, which for a leaf is the next


class Step(NamedTuple):
    """A step of a program tests a union of operands. Leaves with no operand only bound the subtree that follows."""

    first_node: Int32
    stop_node: Int32
    is_subtracted: Mask  # so being outside it counts towards being inside the boolean
    if_inside: Jump
    if_outside: Jump


class OperandRow(NamedTuple):
    kind: Int32  # as a primitive's
    basis: q30.Basis
    half: Vec3
    parameters: tuple[Fix, Fix, Fix, Fix]
    is_stretched: Mask
    stretch: q30.Basis  # not orthonormal: `to_local` undoes the stretch, and `to_world` maps a normal


class OperandPlace(NamedTuple):
    """Only a hit needs these."""

    boolean: Int32  # the number of its primitive
    boolean_center: Vec3
    bits: Int32
    center: Vec3
    is_subtracted: Mask


@dataclass(frozen=True)
class Booleans:
    """Only `kinds` is built into a kernel. All else is run-time data."""

    rows: Table[BooleanRow]
    steps: Table[Step]
    nodes: Table[Node]
    operands: Table[OperandRow]
    places: Table[OperandPlace]
    first_boolean: Int32  # among the primitives
    first_operand: Int32
    kinds: dict[Any, int]  # of the operands' shapes
    has_stretch: Mask  # if any operand is stretched, the normals of all are rounded as a stretched one's
