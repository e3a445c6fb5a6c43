"""Emits the routine that takes a group of rays through a two-level, four-wide hierarchy, in float32.

The upper level's leaves are frames: an instance, or all the instances that were merged into one tree. Floats decide
only what is certain, and the exact test settles the rest, which is about one hit in a hundred.
"""

from vecfix.fused.assembly import I32, I64, LANES, Function, Register
from vecfix.fused.search import Tables, table_address
from vecfix.search.fused.beam import Beam
from vecfix.search.fused.lanes import Lanes
from vecfix.search.fused.procedure import Procedure
from vecfix.search.fused.single import Walk
from vecfix.search.wide import FRAME_WORDS


def emit_traversal(name: str, any_hit: bool) -> Function:
    function = Procedure(name)
    lanes = Lanes(function, any_hit)
    upper, lower, done = Walk(lanes), Walk(lanes), function.label()
    # Frame 0 is the upper level's own. With only one other, there is no need to walk that level.
    has_many = table_address(function.arguments, Tables.FRAMES).offset(1, I64).load() > 2 * FRAME_WORDS
    frames, waiting = function.spilled(function.constant(1, I32, LANES)), function.variable(lanes.live)
    with function.if_then(has_many):
        upper.start(lanes.transformed(function.constant(0), lanes.live), lanes.live, Tables.WORLD_NODES)
    busy = function.variable(function.constant(0))  # the lanes that are part of the way through a mesh
    with function.loop([]):
        with function.if_then(has_many):
            waiting.set(upper.next_frames(frames))
        function.jump_if((waiting.get() | busy.get()).compare("eq", 0), done)
        with function.if_then(waiting.get().compare("ne", 0)):
            _enter(lanes, lower, frames.load(I32, LANES), waiting.get())
        # Lanes that finish early go on to their next frames, so that the last few need not walk alone.
        finished = waiting.get() | busy.get()
        busy.set(lower.search(may_pause=has_many))
        function.jump_if(~has_many, done)
        finished &= ~busy.get()
        upper.resume(finished & (lanes.instance.load(I32, LANES) < 0).lane_bits() if any_hit else finished)
    function.begin(done)
    function.write("ret i64 0")
    return function


def _enter(lanes: Lanes, lower: Walk, frames: Register, members: Register) -> None:
    """Search the members' frames at once as a beam, or else queue them one by one."""
    function, rays = lanes.function, lanes.transformed(frames, members)
    too_wide, entered = function.label(), function.label()
    Beam(lanes, rays, members).search(frames, too_wide)
    function.jump(entered)
    function.begin(too_wide)
    lower.start(rays, members, Tables.MESH_NODES)
    function.jump(entered)
    function.begin(entered)
