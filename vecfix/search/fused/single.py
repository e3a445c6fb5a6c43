"""Walks a tree with each ray on its own.

They take turns, a step at a time, and no step branches on what it finds, so the processor overlaps their work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from vecfix.fused.assembly import F32, I32, I64, LANES, POINTER, Register
from vecfix.fused.search import Column, Tables
from vecfix.search.bvh import WIDTH
from vecfix.search.fused.culling import STACK_ENTRIES, Ray, Slabs, Test, distance_of, entry, near_faces
from vecfix.search.fused.lanes import LEAST_SLOPE, Lanes, Rays
from vecfix.search.fused.procedure import Procedure
from vecfix.search.mesh import CORNER_WORDS, FIRST_TRIANGLE_WORD, PLACEMENT_WORDS
from vecfix.search.wide import LEAF_WORDS, NODE_WORDS, REFERENCES, Leaf

_CACHE_LINE = 16  # words


class _Word(IntEnum):
    """Lays out one ray's record. A value of the first four is stored four times over, to load as a vector."""

    INVERSE = 0  # three floats
    NEAR_OFFSET = 12
    FAR_OFFSET = 24
    FAR = 36
    DISTANCES = 40  # to the children of the node that it is at
    NEAR_FACES = 44  # three of 64 bits
    NODES = 50  # the address of its tree's nodes
    LEAVES = 52
    AT = 54  # and of the node or leaf that it is at
    TOP = 56  # and just past the top of its stack
    LANE = 58
    FIRST_INSTANCE = 59
    RAY = 60  # eight floats: the fields of a `Ray`
    LOW = 68  # four bounds on the distances to the triangles of the leaf that it is at
    HIGH = 72
    CANDIDATES = 76  # a bit for each that it may hit
    STACK = 78


_RECORD_WORDS = _Word.STACK + 2 * STACK_ENTRIES + 2  # not a multiple of 1,024, where records would evict each other


class _Queue:
    """Holds the addresses of records, in the order of their arrival."""

    def __init__(self, function: Procedure) -> None:
        self._function, self._memory = function, function.buffer(2 * (LANES + 1))
        self.length = function.variable(function.constant(0, I64))

    def append_if(self, record: Register, condition: Register) -> None:
        self._memory.offset(self.length.get(), I64).store(record)
        self.length.set(self.length.get() - condition.to(I64))

    @contextmanager
    def each(self, *, drain: bool = True) -> Iterator[Register]:
        """Yields each record. With `drain`, the queue is emptied, and the body may append its record again."""
        length = self.length.get()
        if drain:
            self.length.set(length.like(0))
        with self._function.for_range(length) as place:
            yield self._memory.offset(place, I64).load(POINTER)


class Walk:
    """Walks the lanes through one level: the tree over the frames, or their meshes' trees."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._function = lanes, lanes.function
        self._records = lanes.function.buffer(LANES * _RECORD_WORDS)
        self._at_nodes, self._at_leaves, self._at_hits = (_Queue(lanes.function) for _ in range(3))

    def start(self, rays: Rays, lanes: Register, nodes: Tables) -> None:
        """Queue the set bits of `lanes`, each at its root."""
        function, tables, splats, faces = self._function, self._lanes.tables, {_Word.FAR.value: self._lanes.far}, []
        for axis, (start, slope, padding) in enumerate(zip(*rays.ray[:2], rays.padding, strict=True)):
            size = slope.like(1) / slope.intrinsic("fabs").maximum(LEAST_SLOPE)
            inverse = size.intrinsic("copysign", slope)
            fields = inverse, (-padding).fma(size, -start * inverse), padding.fma(size, -start * inverse)
            splats |= {word + 4 * axis: function.spilled(each) for word, each in zip(_Word, fields, strict=False)}
            faces.append(function.spilled(near_faces(slope.bits(), axis)))
        first_nodes, first_leaves = function.spilled(rays.first_node), function.spilled(rays.first_leaf)
        origin, direction, *slacks = rays.ray
        words = list(map(function.spilled, (rays.first_instance, *origin, *direction, *slacks)))
        with function.for_bits(lanes) as lane:
            record = self._records.offset(lane * _RECORD_WORDS)
            for word, values in enumerate(words, _Word.FIRST_INSTANCE):
                record.offset(word).store(values.offset(lane).load())
            for word, values in splats.items():
                record.offset(word).store(values.offset(lane).load().splat(WIDTH))
            for axis, values in enumerate(faces):
                record.offset(_Word.NEAR_FACES + 2 * axis).store(values.offset(lane).load().to(I64))
            own = tables[nodes].offset(first_nodes.offset(lane).load())
            record.offset(_Word.NODES).store(own)
            record.offset(_Word.LEAVES).store(tables[Tables.LEAVES].offset(first_leaves.offset(lane).load()))
            record.offset(_Word.AT).store(own.offset(NODE_WORDS))
            record.offset(_Word.TOP).store(record.offset(_Word.STACK + 2))
            record.offset(_Word.LANE).store(lane)
            record.offset(_Word.STACK).store(function.constant(0, I64))
            self._at_nodes.append_if(record, function.constant(-1))

    def next_frames(self, frames: Register) -> Register:
        """Move the queued lanes on to their next frames, which it stores. Returns the lanes that found one."""
        function = self._function
        with function.while_(lambda: self._at_nodes.length.get() > 0):
            self._visit_nodes()
        found = function.variable(function.constant(0))
        with self._at_leaves.each() as record:
            lane = record.offset(_Word.LANE).load()
            frames.offset(lane).store(~record.offset(_Word.TOP).load(POINTER).load())
            found.set(found.get() | lane.like(1) << lane)
        return found.get()

    def resume(self, lanes: Register) -> None:
        """Queue lanes that have searched the frame that they had found."""
        with self._function.for_bits(lanes) as lane:
            record = self._records.offset(lane * _RECORD_WORDS)
            self._pop(record, self._culled(record, record.offset(_Word.TOP).load(POINTER), lane))

    def search(self, may_pause: Register) -> Register:
        """Walk the queued lanes' meshes to the end, or until only a few are left. Returns those that are."""
        function, at_nodes, at_leaves = self._function, self._at_nodes.length, self._at_leaves.length
        few = may_pause.select((at_nodes.get() + at_leaves.get()) >> 1, function.constant(0, I64))
        with function.while_(lambda: at_nodes.get() + at_leaves.get() > few):
            self._visit_nodes()
            with function.if_then(~(at_leaves.get() < at_nodes.get() * 4)):  # late, so that they have been fetched
                self._visit_leaves()
                self._consider_hits()
        busy = function.variable(function.constant(0))
        for queue in self._at_nodes, self._at_leaves:
            with queue.each(drain=False) as record:
                busy.set(busy.get() | function.constant(1) << record.offset(_Word.LANE).load())
        return busy.get()

    def _visit_nodes(self) -> None:
        """Takes one step for each lane that is at a node: first all the vector work, then all the scalar."""
        with self._at_nodes.each(drain=False) as record:
            inverse, near, far = (
                [record.offset(word + 4 * axis).load(F32, WIDTH) for axis in range(3)] for word in list(_Word)[:3]
            )
            slabs = Slabs(
                inverse, near, inverse, far, [record.offset(_Word.NEAR_FACES + 2 * axis).load(I64) for axis in range(3)]
            )
            found = slabs.distances(record.offset(_Word.AT).load(POINTER), record.offset(_Word.FAR).load(I32, WIDTH))
            record.offset(_Word.DISTANCES).store(found)
        with self._at_nodes.each() as record:
            node, top = (record.offset(word).load(POINTER) for word in (_Word.AT, _Word.TOP))
            distances = [record.offset(_Word.DISTANCES + child).load() for child in range(WIDTH)]
            entries = [entry(each, node.offset(REFERENCES + child).load()) for child, each in enumerate(distances)]
            if self._lanes.any_hit:
                for each, distance in zip(entries, distances, strict=True):
                    top.store(each.to(I32))
                    top = top.offset((~distance).unsigned_shift(31), I64)
            else:
                for a, b in (0, 1), (2, 3), (0, 2), (1, 3), (1, 2):  # the farthest first, and the misses last
                    entries[a], entries[b] = (
                        entries[a].intrinsic("smax", entries[b]),
                        entries[a].intrinsic("smin", entries[b]),
                    )
                for place, each in enumerate(entries):
                    top.offset(place, I64).store(each)
                top = top.offset(sum((each >> 31 for each in distances), distances[0].like(WIDTH)), I64)
            self._pop(record, top)

    def _visit_leaves(self) -> None:
        """Tests each ray that is at a leaf against its four triangles."""
        lanes = self._lanes
        with self._at_leaves.each() as record:
            leaf, lane = record.offset(_Word.AT).load(POINTER), record.offset(_Word.LANE).load()
            own = [record.offset(_Word.RAY + field).load(F32).splat(WIDTH) for field in range(8)]
            after, far = lanes.after.offset(lane).load(F32).splat(WIDTH), record.offset(_Word.FAR).load(F32, WIDTH)
            test = Test.of(
                lambda row: leaf.offset(row * WIDTH).load(F32, WIDTH), Ray(own[:3], own[3:6], *own[6:]), after, far
            )
            instance, triangle = (lanes.column(Column.SKIP_INSTANCE + field).offset(lane).load() for field in range(2))
            skip = {Leaf.INSTANCE: instance - record.offset(_Word.FIRST_INSTANCE).load(), Leaf.TRIANGLE: triangle}
            a, b = (leaf.offset(row * WIDTH).load(I32, WIDTH).compare("ne", n.splat(WIDTH)) for row, n in skip.items())
            candidates = (test.may_hit & (a | b)).lane_bits()
            for word, value in zip(
                (_Word.CANDIDATES, _Word.LOW, _Word.HIGH), (candidates, *test.interval(after)), strict=True
            ):
                record.offset(word).store(value)
            # A ray that may have hit stays at this leaf, which is still just past the top of its stack.
            misses = candidates.compare("eq", 0)
            self._at_hits.append_if(record, ~misses)
            self._pop(record, record.offset(_Word.TOP).load(POINTER).offset(misses.to(I64) + 1, I64), misses)

    def _consider_hits(self) -> None:
        """Updates the best hit of each ray that may have hit a triangle of its leaf."""
        function, lanes = self._function, self._lanes
        with self._at_hits.each(drain=False) as record:  # the exact test reads its corners, or else the kernel does
            instance, triangle = _hit(record, record.offset(_Word.CANDIDATES).load().trailing_zeros())
            triangle += lanes.tables[Tables.PLACEMENTS].offset(instance * PLACEMENT_WORDS + FIRST_TRIANGLE_WORD).load()
            for word in 0, CORNER_WORDS - 1:
                lanes.tables[Tables.CORNERS].offset(triangle * CORNER_WORDS + word).prefetch()
        with self._at_hits.each() as record:
            lane, top = record.offset(_Word.LANE).load(), record.offset(_Word.TOP).load(POINTER)
            with function.for_bits(record.offset(_Word.CANDIDATES).load()) as place:
                low, high = (record.offset(place + word).load(F32) for word in (_Word.LOW, _Word.HIGH))
                lanes.consider(lane, *_hit(record, place), low, high)
            if lanes.any_hit:
                top = (lanes.instance.offset(lane).load() < 0).select(top, record.offset(_Word.STACK + 2))
            self._pop(record, self._culled(record, top, lane))

    def _pop(self, record: Register, top: Register, moves: Register | None = None) -> None:
        """Move the ray to what is on top of its stack, and queue it there if it `moves`."""
        top = top.offset(-1, I64)
        reference = top.load().to(I64)
        is_leaf = reference >> 63
        at = record.offset(_Word.NODES).offset(-is_leaf, I64).load(POINTER).offset(reference ^ is_leaf)
        record.offset(_Word.AT).store(at)
        record.offset(_Word.TOP).store(top)
        for word in range(0, LEAF_WORDS, _CACHE_LINE):
            at.offset(word).prefetch()
        self._at_nodes.append_if(record, (reference > 0).masked(moves))
        self._at_leaves.append_if(record, (reference < 0).masked(moves))

    def _culled(self, record: Register, top: Register, lane: Register) -> Register:
        """Drop the entries that lie past the lane's best hit. Returns the stack's new top."""
        if self._lanes.any_hit:
            return top
        function, far = self._function, self._lanes.far.offset(lane).load()
        record.offset(_Word.FAR).store(far.splat(WIDTH))
        read, kept = (function.variable(record.offset(_Word.STACK)) for _ in range(2))
        with function.while_(lambda: read.get().compare("ne", top)):
            each = read.get().load(I64)
            kept.get().store(each)
            kept.set(kept.get().offset(-distance_of(each).compare("sle", far).to(I64), I64))
            read.set(read.get().offset(1, I64))
        return kept.get()


def _hit(record: Register, place: Register) -> tuple[Register, Register]:
    """Returns the instance and the number of one triangle of the leaf that a ray is at."""
    cells = record.offset(_Word.AT).load(POINTER).offset(place)
    instance, triangle = (cells.offset(row * WIDTH).load() for row in (Leaf.INSTANCE, Leaf.TRIANGLE))
    return record.offset(_Word.FIRST_INSTANCE).load() + instance, triangle
