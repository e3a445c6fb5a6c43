from vecfix import Fix, Int32, branch, clamp, for_each, kernel, loop
from vecfix.graph import Node
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist


def folded(function, arity):
    return fold(kernel(function).bind(*[Fix(0)] * arity).graph)


def work(block):
    names = [each.op if isinstance(each, Node) else type(each).__name__ for each in block.walk()]
    return [name for name in names if name not in ("const", "input", "fault_flag", "check_flag")]


def test_identities_and_repeats_fold_away():
    assert work(folded(lambda a, b: (a * 1 + 0) * b + b * a / 1 + Fix(2) * 3 * 0, 2).body) == ["scale", "add"]


def test_a_known_range_drops_checks():
    body = folded(lambda a: a.within(-2, 2) ** 2 + 1, 1).body
    assert [node.op for node in body.statements if node.may_fault] == ["within"]


def test_work_goes_to_the_axes_that_it_varies_on():
    def function(x, y, scale):
        halved = loop(lambda v: v > 1, lambda v: v >> 1, x, limit=32)
        return branch(x < y, lambda: halved + (y / scale.sqrt()), 0)

    stages = hoist(folded(function, 3), {0: Axes.COLUMN, 1: Axes.ROW, 2: Axes.FRAME}).stages
    assert work(stages[Axes.FRAME]) == ["root"]
    assert work(stages[Axes.ROW]) == ["divide"]
    assert work(stages[Axes.COLUMN]) == ["Loop", "less", "shift_right"]
    assert work(stages[Axes.ELEMENT]) == ["less", "Branch", "add"]


def test_a_counter_needs_no_clamp_and_no_check():
    def function(x):
        return for_each(x.steps & 255, lambda i, total: total ^ clamp(i, 0, 255) * 1000, Int32(0))

    body = folded(function, 1).body
    assert not body.may_fault and not {"min", "max"} & set(work(body))


def test_a_running_sum_is_bounded_by_the_limit():
    def function(x):
        return loop(lambda s: s != x.steps, lambda s: s - (x.steps & 3), Int32(5), limit=10, on_limit="stop")

    body, ranges = folded(function, 1)
    assert ranges[body.yields[0]] == (-25, 5) and not body.may_fault


def test_a_short_counted_loop_is_unrolled():
    assert work(folded(lambda x: for_each(3, lambda i, s: s * s, x), 1).body) == ["scale"] * 3
