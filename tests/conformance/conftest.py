import pytest

from vecfix import ENGINES, kernel


@pytest.fixture(params=["at once", *ENGINES])
def on_engine(request):
    """Turns a function of values into one that runs on this engine."""
    if request.param == "at once":
        return lambda function: function

    def wrap(function):
        traced = kernel(function)
        return lambda *args: traced(*args, engine=request.param)

    return wrap
