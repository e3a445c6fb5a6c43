"""From LLVM text to a function that runs without the GIL, through numba's code generator."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding
from numba.core import codegen
from numba.core.compiler_lock import global_compiler_lock

Entry = Callable[[int], int]  # takes the address of its arguments


@global_compiler_lock
def build(name: str, assembly: str) -> tuple[Entry, Any]:
    """The function, and its machine code for `load`."""
    module = binding.parse_assembly(assembly)
    module.triple, module.data_layout = binding.get_process_triple(), str(_codegen().target_data)
    library = _codegen().create_library(name)
    library.enable_object_caching()
    library.add_llvm_module(module)
    library.finalize()
    return _entry(library, name), library.serialize_using_object_code()


@global_compiler_lock
def load(name: str, machine_code: Any) -> Entry:
    return _entry(_codegen().unserialize_library(machine_code), name)


def _entry(library: Any, name: str) -> Entry:
    return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(library.get_pointer_to_function(name))


class _Library(codegen.JITCodeLibrary):
    """Skips LLVM's optimiser, as the graph is already folded and hoisted."""

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass


class _Codegen(codegen.JITCPUCodegen):
    _library_class = _Library


@cache
def _codegen() -> _Codegen:
    return _Codegen("vecfix")
