import gc

import pytest

from vecfix import Fix, kernel
from vecfix.collector import collector_paused


def test_the_collector_runs_again_after_a_kernel_that_fails_to_trace():
    seen = []

    @kernel
    def broken(x):
        seen.append(gc.isenabled())
        raise KeyError

    with pytest.raises(KeyError):
        broken(Fix([1, 2]))
    assert (seen, gc.isenabled()) == ([False], True)


def test_a_collector_that_was_stopped_stays_so():
    with collector_paused():
        with collector_paused():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()
