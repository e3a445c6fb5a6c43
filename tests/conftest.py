import signal

from vecfix.graph import checker

checker.enabled = True

# A shell's background job ignores Ctrl-C, and so would the tests that send it.
signal.signal(signal.SIGINT, signal.default_int_handler)
