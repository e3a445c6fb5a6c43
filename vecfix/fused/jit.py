"""Compiles LLVM text to object code for this processor, and links that into the process."""

import ctypes
import threading
from collections.abc import Callable, Iterable
from functools import cache

from llvmlite import binding

Entry = Callable[[int], int]  # takes the address of its arguments, and runs without the GIL

_lock = threading.Lock()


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


def compile_kernel(assembly: str) -> bytes:
    """Returns a kernel's object code. On AArch64 it skips scheduling, a fifth of the work, which gains nothing."""
    if not _compiler().triple.startswith(("aarch64", "arm64")):
        return compile_module(assembly)
    binding.set_option("vecfix", "-enable-misched=false")
    try:
        return compile_module(assembly)
    finally:
        binding.set_option("vecfix", "-enable-misched=true")  # numba shares this LLVM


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
