import pytest

import vecfix
from vecfix import Fix, Int32, branch, kernel, loop

FUNCTIONS = {
    "sum": lambda n, x: n + x,
    "whole sum": lambda n, x: n + 1,
    "product": lambda n, x: x * n,
    "whole product": lambda n, x: n * n,
    "quotient": lambda n, x: n / n,
    "floor quotient": lambda n, x: n // 3,
    "Fix floor quotient": lambda n, x: x // 3,
    "remainder": lambda n, x: x % 3,
    "whole remainder": lambda n, x: n % 3,
    "to_int": lambda n, x: x.to_int(),
    "mask": lambda n, x: (x > 1) & ~(n == 2),
    "ones": lambda n, x: Int32(x > 1),
    "sine": lambda n, x: vecfix.sin(n),
    "fract": lambda n, x: vecfix.fract(x),
    "shift": lambda n, x: n << 16,
    "branch": lambda n, x: branch(n > 0, lambda: x + 1, 0),
    "loop": lambda n, x: loop(lambda i: i < n, lambda i: i + 1, Int32(0), limit=9),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_result_has_the_type_that_python_gave_it(name):
    call = kernel(FUNCTIONS[name]).bind(Int32(1), Fix(1))
    assert call.graph.types[call.graph.body.yields[0]] == type(call.results).__name__
