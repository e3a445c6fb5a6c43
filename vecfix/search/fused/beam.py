"""Rays that stay close together walk a tree as one beam, whose intervals hold all their origins and directions."""

from functools import reduce

from vecfix.fused.assembly import F32, I32, I64, LANES, Register
from vecfix.fused.search import Column, Tables
from vecfix.search.bvh import WIDTH
from vecfix.search.fused.culling import SHORTFALL, STACK_ENTRIES, Ray, Slabs, Test, distance_of, dot, entry, near_faces
from vecfix.search.fused.lanes import LEAST_SLOPE, Lanes, Rays
from vecfix.search.wide import NODE_WORDS, REFERENCES, Frame, Leaf

_WIDEST = 6  # in typical triangles
_FEWEST_RAYS = 3


class Beam:
    def __init__(self, lanes: Lanes, rays: Rays, members: Register) -> None:
        self._lanes, self._function, self._rays, self._members = lanes, lanes.function, rays, members
        self._live, self._leader = lanes.function.lane_mask(members, LANES), members.trailing_zeros()

    def search(self, frames: Register, too_wide: str) -> None:
        """Go to the label `too_wide` unless the rays are in one frame and make a narrow beam."""
        function, rays, leader = self._function, self._rays, self._of_leader
        function.jump_if(self._members.intrinsic("ctpop") < _FEWEST_RAYS, too_wide)
        signs = [slope.bits() & -(2**31) for slope in rays.ray.direction]
        family = frames << 3 | reduce(
            Register.__or__, (sign.unsigned_shift(29 + axis) for axis, sign in enumerate(signs))
        )
        function.jump_if((family.compare("ne", leader(family).splat(LANES)) & self._live).to(I32).any(), too_wide)
        # The axes are mirrored so that every direction is positive.
        starts = [self._extremes(_mirrored(start, sign)) for start, sign in zip(rays.ray.origin, signs, strict=True)]
        slopes = [self._extremes(slope.intrinsic("fabs")) for slope in rays.ray.direction]
        reach = leader(rays.reach).minimum(self._lanes.far.offset(self._leader).load(F32))
        spreads = [(last - first, steep - flat) for (first, last), (flat, steep) in zip(starts, slopes, strict=True)]
        widths = [divergence.fma(reach, width) for width, divergence in spreads]
        frame = self._lanes.frame(leader(frames))
        detail, lengths = (
            [frame.offset(each + axis).load(F32) for axis in range(3)] for each in (Frame.DETAIL, Frame.COLUMN_LENGTHS)
        )
        function.jump_if(dot(widths, detail) > _WIDEST, too_wide)

        columns, middle = [], []
        for axis, ((first, last), (flat, steep)) in enumerate(zip(starts, slopes, strict=True)):
            sign, padding = leader(signs[axis]), self._extremes(rays.padding[axis])[1]
            near, far = (each.like(1) / each.maximum(LEAST_SLOPE) for each in (steep, flat))
            floats = _mirrored(near, sign), -(last + padding) * near, _mirrored(far, sign), (padding - first) * far
            columns.append([*(each.splat(WIDTH) for each in floats), near_faces(sign, axis)])
            middle.append([_mirrored((a + b) * 0.5, sign).splat(WIDTH) for a, b in ((first, last), (flat, steep))])
        # The middle ray stands for them all if its slack also covers the beam's radius, which grows along it.
        width, growth = (dot(each, lengths) * 0.51 for each in zip(*spreads, strict=True))
        self._radius, self._growth = (width + self._extremes(rays.slack)[1]).splat(WIDTH), growth.splat(WIDTH)
        self._lengths, self._stretch = (
            [each.splat(WIDTH) for each in lengths],
            frame.offset(Frame.STRETCH).load(F32).splat(WIDTH),
        )
        scales = (frame.offset(each).load(F32).splat(WIDTH) for each in (Frame.EDGE_SLACK, Frame.PLANE_SLACK))
        self._middle = Ray([each[0] for each in middle], [each[1] for each in middle], *scales)
        self._walk(Slabs(*zip(*columns, strict=True)))

    def _of_leader(self, values: Register) -> Register:
        return self._function.spilled(values).offset(self._leader).load(values.kind)

    def _extremes(self, values: Register) -> tuple[Register, Register]:
        values = self._live.select(values, self._of_leader(values).splat(LANES))
        return values.reduce_float("fmin"), values.reduce_float("fmax")

    def _walk(self, slabs: Slabs) -> None:
        """Walks the tree by branching. One beam goes much as the last did, so the branches are predicted."""
        function, lanes, done = self._function, self._lanes, self._function.label()
        nodes = lanes.tables[Tables.MESH_NODES].offset(self._of_leader(self._rays.first_node))
        leaves = lanes.tables[Tables.LEAVES].offset(self._of_leader(self._rays.first_leaf))
        waiting, bottom = function.variable(self._live.to(I32)), function.buffer(2 * STACK_ENTRIES)

        def farthest() -> Register:
            return (lanes.far.load(I32, LANES) & waiting.get()).reduce_umax()

        bottom.store(function.constant(NODE_WORDS, I64))
        far, top = function.variable(farthest()), function.variable(bottom.offset(1, I64))
        with function.while_(lambda: top.get().compare("ne", bottom)):
            top.set(floor := top.get().offset(-1, I64))
            popped = floor.load(I64)
            reference = popped.to(I32)
            with function.if_then(~(distance_of(popped) > far.get())), function.if_else(reference > 0) as otherwise:
                distances = slabs.distances(nodes.offset(reference), far.get().splat(WIDTH))
                for child in range(WIDTH):
                    with function.if_then(distances.lane(child) > -1):
                        new = entry(distances.lane(child), nodes.offset(reference).offset(REFERENCES + child).load())
                        self._insert(new, floor, top.get(), 0 if lanes.any_hit else child)
                        top.set(top.get().offset(1, I64))
                otherwise()
                leaf = leaves.offset(~reference)
                with function.for_bits(self._candidates(leaf, far.get().floats())) as place:
                    self._test(leaf.offset(place), waiting.get())
                    if lanes.any_hit:
                        waiting.set(waiting.get() & lanes.instance.load(I32, LANES) >> 31)
                        function.jump_if(~waiting.get().any(), done)
                    else:
                        far.set(farthest())
        function.jump(done)
        function.begin(done)

    def _insert(self, new: Register, floor: Register, top: Register, most_moves: int) -> None:
        """Puts an entry on the stack, below those from `floor` up that are nearer."""
        function, placed, place = self._function, self._function.label(), self._function.variable(top)
        for _ in range(most_moves):
            function.jump_if(place.get().compare("eq", floor), placed)
            below = place.get().offset(-1, I64)
            function.jump_if(below.load(I64) > new, placed)
            place.get().store(below.load(I64))
            place.set(below)
        function.jump(placed)
        function.begin(placed)
        place.get().store(new)

    def _candidates(self, leaf: Register, far: Register) -> Register:
        """Returns the triangles that the beam may touch."""

        def row(number: int) -> Register:
            return leaf.offset(number * WIDTH).load(F32, WIDTH)

        middle, size = self._middle, row(Leaf.SIZE)
        # No point of a triangle is farther along any of the rays than this.
        offset = [row(Leaf.CORNER + axis) - start for axis, start in enumerate(middle.origin)]
        distance = (
            dot([each.intrinsic("fabs") for each in offset], self._lengths) + size * self._stretch + self._radius
        ).minimum(far.splat(WIDTH))
        radius = self._growth.fma(distance, self._radius)
        wide = middle._replace(edge_slack=middle.edge_slack * radius, plane_slack=middle.plane_slack * radius)
        return Test.of(row, wide, size.like(0), far.splat(WIDTH)).may_hit.lane_bits()

    def _test(self, triangle: Register, waiting: Register) -> None:
        """Tests all the rays against one triangle of a leaf."""
        function, lanes = self._function, self._lanes
        after, far = lanes.after.load(F32, LANES), lanes.far.load(F32, LANES)
        test = Test.of(lambda row: triangle.offset(row * WIDTH).load(F32).splat(LANES), self._rays.ray, after, far)
        instance = self._of_leader(self._rays.first_instance) + triangle.offset(Leaf.INSTANCE * WIDTH).load()
        hit = instance, triangle.offset(Leaf.TRIANGLE * WIDTH).load()
        skip = [lanes.column(Column.SKIP_INSTANCE + field).load(I32, LANES) for field in range(2)]
        is_other = skip[0].compare("ne", hit[0].splat(LANES)) | skip[1].compare("ne", hit[1].splat(LANES))
        may_hit = test.may_hit & (waiting < 0) & is_other
        with function.if_then(may_hit.to(I32).any()):
            low, high = test.interval(after)
            wins = may_hit & (high < lanes.near.load(F32, LANES))
            for memory, value in zip(lanes.best, (low, high + SHORTFALL, instance.like(-1), *hit), strict=True):
                memory.store(wins.select(value.splat(LANES), memory.load(value.kind, LANES)))
            with function.for_bits((may_hit & ~wins).lane_bits()) as lane:
                lanes.settle(lane, *hit)


def _mirrored(value: Register, sign: Register) -> Register:
    return (value.bits() ^ sign).floats()
