import pytest

from tests.conformance.hack import BACK_ENDS, run_on
from vecfix import kernel


@pytest.fixture(params=["at once", *BACK_ENDS])
def on_engine(request):
    """Turns a function of values into one that runs on this engine."""
    if request.param == "at once":
        return lambda function: function

    def wrap(function):
        traced = kernel(function)
        return lambda *args: run_on(request.param, traced, *args)

    return wrap
