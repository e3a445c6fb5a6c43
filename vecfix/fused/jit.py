"""Compiles LLVM text to object code for this processor, and links that into the process.

Run as a program, this compiles for another process. It must import nothing of vecfix, so that it starts quickly.
"""

import ctypes
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable
from functools import cache
from queue import SimpleQueue
from typing import NamedTuple

from llvmlite import binding

Entry = Callable[[int], int]  # takes the address of its arguments, and runs without the GIL

_lock = threading.RLock()


class Module(NamedTuple):
    """Holds LLVM text, and how to compile it."""

    assembly: str
    optimise: bool = False  # for a routine that is written by hand
    schedule: bool = True  # In a kernel on AArch64, that is a fifth of the work, and gains nothing.

    def compiled(self) -> bytes:
        if self.schedule or not processor().is_arm:
            return compile_module(self.assembly, optimise=self.optimise)
        with _lock:
            binding.set_option("vecfix", "-enable-misched=false")
            try:
                return compile_module(self.assembly, optimise=self.optimise)
            finally:
                binding.set_option("vecfix", "-enable-misched=true")  # numba shares this LLVM


def build(name: str, assembly: str) -> Entry:
    """Compile and link one module, and return its function `name`."""
    return link(name, [compile_module(assembly)])


def compile_module(assembly: str, *, optimise: bool = False) -> bytes:
    """Returns a module's object code. A graph has its own optimiser, and needs none of LLVM's."""
    with _lock, binding.parse_assembly(assembly, binding.create_context()) as module:
        machine = _compiler()
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        if optimise:
            passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=1))
            passes.getModulePassManager().run(module, passes)
        return machine.emit_object(module)


def prune(module: binding.ModuleRef) -> None:
    """Propagate constants between functions, and remove the code that they leave unreachable."""
    with _lock:
        passes = binding.create_new_module_pass_manager()
        passes.add_ipsccp_pass()
        passes.add_simplify_cfg_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, binding.create_pass_builder(_compiler(), binding.create_pipeline_tuning_options()))


def link(name: str, objects: Iterable[bytes]) -> Entry:
    """Links object files, which may call each other, until the process ends. Returns their function `name`."""
    with _lock:
        engine = _engine()
        for code in objects:
            engine.add_object_file(binding.ObjectFileRef.from_data(code))
        engine.finalize_object()
        return ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(engine.get_function_address(name))


class Processor(NamedTuple):
    is_arm: bool
    register_lanes: int  # the 32-bit integers in one vector register


@cache
def processor() -> Processor:
    features = binding.get_host_cpu_features()
    lanes = 16 if features.get("avx512dq") else 8 if features.get("avx2") else 4
    return Processor(binding.get_process_triple().startswith(("aarch64", "arm64")), lanes)


@cache
def _engine() -> binding.ExecutionEngine:
    return binding.create_mcjit_compiler(binding.parse_assembly(""), _machine())


@cache
def _compiler() -> binding.TargetMachine:
    return _machine()


def _machine() -> binding.TargetMachine:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(
        cpu=binding.get_host_cpu_name(),
        features=binding.get_host_cpu_features().flatten(),
        opt=3,
        reloc="static" if target.name.startswith("x86") else "default",
        codemodel="jitdefault",
        jit=True,
    )


def _serve() -> None:
    """Answers each module on stdin with its object code. That pipe closes however the client ends, and so ends this."""
    requests = SimpleQueue[Module]()

    def read() -> None:
        try:
            while True:
                requests.put(Module(*pickle.load(sys.stdin.buffer)))
        finally:
            os._exit(0)

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            pickle.dump(requests.get().compiled(), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
