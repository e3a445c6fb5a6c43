from vecfix import Fix, branch, kernel, loop
from vecfix.graph import Node
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, hoist


def folded(function, arity):
    return fold(kernel(function).bind(*[Fix(0)] * arity).graph)


def work(block):
    names = [each.op if isinstance(each, Node) else type(each).__name__ for each in block.walk()]
    return [name for name in names if name not in ("const", "input", "note", "recall")]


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
