"""Compiles a kernel and all that it calls, each to its own entry in the cache, and links them."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from vecfix import cache
from vecfix.collector import collector_paused
from vecfix.fused import jit
from vecfix.fused.assembly import Function
from vecfix.fused.calls import Callee
from vecfix.fused.compilers import Compilers
from vecfix.fused.splitting import split
from vecfix.fused.stages import emit_function
from vecfix.primitives import Search

_REPORT_SECONDS = 5

_log = logging.getLogger("vecfix")
_linking = threading.Lock()


class Code(NamedTuple):
    """Holds the object files of a kernel, a function or the search, and what they need."""

    objects: tuple[bytes, ...] = ()
    callees: tuple[str, ...] = ()
    spill_bytes: int = 0
    lanes: int = 0  # of a kernel
    column_values: int = 0  # of a kernel


class Draft(NamedTuple):
    """Holds code that has yet to be compiled."""

    modules: Iterable[jit.Module]
    code: Code
    callees: "Mapping[str, Callable[[], Draft]]"

    @classmethod
    def of(cls, function: Function, callees: Mapping[str, Callee], lanes: int = 0, column_values: int = 0) -> "Draft":
        texts, spill_bytes = split(function)
        modules = [jit.Module(text, schedule=False) for text in texts]
        code = Code((), tuple(callees), spill_bytes, lanes, column_values)
        return cls(modules, code, {name: partial(_function_draft, callee) for name, callee in callees.items()})


Drafts = Mapping[str, Callable[[], Draft]]  # by name

_linked: dict[str, Code] = {}  # without their object files


def _function_draft(callee: Callee) -> Draft:
    return Draft.of(*emit_function(callee))


def search_drafts(search: type[Search] | None) -> Drafts:
    return {f"search_{cache.digest(search)}": lambda: Draft(search.modules(), Code(), {})} if search else {}


def found(names: Iterable[str]) -> dict[str, Code] | None:
    """Returns the code of these and of all that they call, if it is all linked or in the cache."""
    codes, waiting = dict[str, Code](), list(names)
    while waiting:
        if (name := waiting.pop()) not in codes:
            if not (code := _linked.get(name) or cache.load(name)):
                return None
            codes[name] = code
            waiting += code.callees
    return codes


def compiled(drafts: Drafts, *, in_children: bool) -> dict[str, Code]:
    """Returns what `found` would, and compiles what is missing. A long compilation logs its progress."""
    codes, waiting, pending = dict[str, Code](), list(drafts.items()), {}
    with Compilers() if in_children else nullcontext() as compilers, collector_paused():
        while waiting:
            name, write = waiting.pop(0)
            if name not in codes and name not in pending:
                codes |= found([name]) or {}
            if name not in codes and name not in pending:
                draft = write()
                pending[name] = draft.code, [(each, compilers and compilers.submit(each)) for each in draft.modules]
                waiting += draft.callees.items()
        done, total, reported = 0, sum(len(modules) for _, modules in pending.values()), time.monotonic()
        for name, (code, modules) in pending.items():
            for module, answer in modules:
                if time.monotonic() - reported > _REPORT_SECONDS:
                    _log.warning("compiling a large kernel: %d%%", 100 * done // total)
                    reported = time.monotonic()
                code = code._replace(objects=(*code.objects, (answer and answer.result()) or module.compiled()))
                done += 1
            codes[name] = code
            cache.save(name, pickle.dumps(code))
    return codes


def link(name: str, codes: Mapping[str, Code]) -> jit.Entry:
    """Links whatever is not yet linked, and returns the function `name`."""
    with _linking:
        new = {each: code for each, code in codes.items() if each not in _linked}
        entry = jit.link(name, [file for code in new.values() for file in code.objects])
        _linked.update((each, code._replace(objects=())) for each, code in new.items())
    return entry
