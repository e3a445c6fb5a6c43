"""Ending the program on Ctrl-C, with status 130 and no traceback, whatever it was doing."""

import _thread
import os
import signal
import sys
import time
from types import FrameType

STATUS = 130
_RETRY_SECONDS = 0.02
_IMPORT_SECONDS = 1


class Guard:
    """On Ctrl-C, unwinds the block and ends the process without waiting for its threads.

    Nothing can stop a thread inside a kernel or LLVM.
    """

    def __init__(self) -> None:
        self._pressed: float | None = None
        self._is_active = False
        self._thread = _thread.get_ident()
        self._unraisable_hook = sys.unraisablehook

    def __enter__(self) -> None:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores Ctrl-C
            try:
                signal.signal(signal.SIGINT, self._on_signal)
            except ValueError:  # not the main thread
                return
            sys.unraisablehook, self._is_active = self._on_unraisable, True

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        was_active, self._is_active = self._is_active, False
        has_status = isinstance(error, SystemExit) and error.code == STATUS
        if self._pressed is not None or has_status or isinstance(error, KeyboardInterrupt):
            try:
                sys.stdout.flush()
                if not has_status:
                    print("Interrupted", file=sys.stderr, flush=True)
            finally:
                os._exit(STATUS)
        if was_active:
            sys.unraisablehook = self._unraisable_hook
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_signal(self, _number: int, frame: FrameType | None) -> None:
        self._pressed = self._pressed or time.monotonic()
        if not self._is_active:
            return
        # A library that is being imported may print the exception, or turn it into an ImportError and catch that.
        if not (_is_importing(frame) and time.monotonic() - self._pressed < _IMPORT_SECONDS):
            raise KeyboardInterrupt
        _thread.start_new_thread(self._press_again, ())

    def _on_unraisable(self, event: "sys.UnraisableHookArgs") -> None:
        """Repeats a Ctrl-C that Python dropped, as it does any exception in a finalizer or a callback from C."""
        if event.exc_type is KeyboardInterrupt:
            _thread.start_new_thread(self._press_again, ())
        elif self._pressed is None:
            self._unraisable_hook(event)

    def _press_again(self) -> None:
        time.sleep(_RETRY_SECONDS)
        if sys.platform == "win32":
            _thread.interrupt_main()
        else:
            signal.pthread_kill(self._thread, signal.SIGINT)  # which also wakes it from a wait


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
