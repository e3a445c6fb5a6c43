from dataclasses import replace

import pytest

from vecfix import Fix, branch, kernel
from vecfix.graph import Block
from vecfix.graph.checker import MalformedGraph, checked
from vecfix.primitives import Mode

GRAPH = kernel(lambda x, y: branch(x < y, lambda: x * y, x)).bind(Fix(0), Fix(0)).graph


def test_the_printed_form():
    assert str(GRAPH).splitlines() == [
        "%0: Fix = input() !",
        "%1: Fix = input[slot=1]() !",
        "%2: Mask = less(%0, %1) !",
        "%4: Fix = branch(%2) otherwise(%0)",
        "  %3: Fix = scale[shift=16, signs=(1,)](%0, %1) !",
        "  yield %3",
        "return %4",
    ]


@pytest.mark.parametrize(
    ("place", "change", "problem"),
    [
        (2, {"op": "lesser"}, "unknown operation"),
        (2, {"args": (0,)}, "wrong arity"),
        (2, {"args": (0, 4)}, "%4 is read where it is not defined"),
        (2, {"mode": Mode(shift=1)}, "attribute"),
        (1, {"id": 0}, "defined twice"),
        (1, {"id": 2**40}, "allocator"),
        (3, {"mask": 1}, "%1 is not a mask"),
        (3, {"otherwise": (3,)}, "%3 is read where"),
        (3, {"otherwise": ()}, "number of values"),
    ],
)
def test_a_malformed_graph_is_refused(place, change, problem):
    statements = list(GRAPH.body.statements)
    statements[place] = replace(statements[place], **change)
    with pytest.raises(MalformedGraph, match=problem):
        checked("a test", Block(tuple(statements), GRAPH.body.yields), GRAPH.types)
