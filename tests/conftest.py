import compileall
import gc
import signal

from vecfix.graph import checker

checker.enabled = True

# A shell's background job ignores Ctrl-C, and so would the tests that send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    """Tests start many processes. Where Python is told to write no bytecode, each would compile the source again."""
    if not hasattr(config, "workerinput"):
        for package in "vecfix", "pipelines", "hack_target":
            compileall.compile_dir(config.rootpath / package, quiet=2)


def pytest_collection_finish():
    """Spares the cycle collector from scanning the modules and the collected tests again and again."""
    gc.freeze()
    gc.set_threshold(20_000)
