"""The kernels compile for the processors that this machine is not, and fill their widest registers."""

import math
import re

import numpy as np
import pytest
from llvmlite import binding

from pipelines import load_scene
from pipelines.examples import ROOT
from pipelines.renderers import program_for
from vecfix import Fix, Vec2, cache, call, kernel, length, product
from vecfix.engines import Job
from vecfix.fused import engine, jit
from vecfix.fused.engine import input_axes
from vecfix.fused.search import EXACT
from vecfix.fused.stages import KernelEmitter
from vecfix.graph.fold import fold
from vecfix.graph.hoist import hoist
from vecfix.search.fused.routines import exact_test
from vecfix.search.fused.traversal import emit_traversal
from vecfix.search.instances import distance_graph

# The triple, the processor, and a 32×32→64-bit multiply on its widest registers.
TARGETS = {
    "x86-64": ("x86_64-unknown-linux-gnu", "x86-64", r"\spmulu?dq\s.*%xmm"),
    "AVX2": ("x86_64-pc-windows-msvc", "x86-64-v3", r"\svpmulu?dq\s.*%ymm"),
    "AVX-512": ("x86_64-unknown-linux-gnu", "x86-64-v4", r"\svpmulu?dq\s.*%zmm"),
    "aarch64": ("aarch64-unknown-linux-gnu", "generic", r"\s[su]mull2?\s+v\d+\.2d"),
    "Apple silicon": ("arm64-apple-darwin", "apple-m1", r"\s[su]mull2?\.2d\s"),
}


@pytest.fixture(scope="module", params=["spheres", "maze"])
def llvm_text(request):
    """Between them they have loops, branches, tables, products, quotients and roots."""
    program = program_for(load_scene(ROOT / f"{request.param}.toml"), 0)
    inputs = [np.asarray(each) for each in program.inputs(range(32), range(2))]
    axes = input_axes(Job.of(program.graph, inputs, (2, 32)))
    return str(KernelEmitter("kernel", program.graph, hoist(fold(program.graph), dict(axes)), 1, 16).emit())


def compiled(llvm_text, target, *, optimise=False):
    triple, processor, _ = TARGETS[target]
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple(triple).create_target_machine(cpu=processor, opt=1)
    except RuntimeError:
        pytest.skip(f"this build of llvmlite has no target {triple}")
    module = binding.parse_assembly(llvm_text)
    module.triple, module.data_layout = triple, str(machine.target_data)
    module.verify()
    if optimise:
        passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=1))
        passes.getModulePassManager().run(module, passes)
    return machine.emit_assembly(module)


@pytest.mark.parametrize("target", TARGETS)
def test_a_renderer_compiles_to_wide_instructions(llvm_text, target):
    assert re.search(TARGETS[target][2], compiled(llvm_text, target))


@pytest.mark.parametrize(("register_lanes", "lanes"), [(4, 4), (8, 8), (8, 16)])
def test_the_code_for_x86_64_gives_exact_roots_at_each_width(monkeypatch, register_lanes, lanes):
    """That code is plain LLVM, so it runs on any processor."""
    monkeypatch.setattr(jit, "processor", lambda: jit.Processor(False, register_lanes))
    monkeypatch.setattr(engine, "lanes_for", lambda _: lanes)
    monkeypatch.setattr(engine, "_name", engine._name.__wrapped__)
    monkeypatch.setattr(cache, "package_digest", lambda _: f"x86-64 {register_lanes} {lanes}")
    monkeypatch.setattr(cache, "save", lambda *_: None)
    rng = np.random.default_rng(0)
    xs, ys = (rng.integers(-(2**30), 2**30, (2, 203)) >> rng.integers(0, 30, 203)).tolist()

    def measured(x, y):
        return length(Vec2(x, y)), (product(x, y) - product(y, y)).over(abs(x) + abs(y) + 1, rounding="floor")

    roots, quotients = kernel(lambda x, y: call(measured, x, y))(Fix.from_raw(xs), Fix.from_raw(ys))
    assert roots.raw.tolist() == [math.isqrt(x * x + y * y) for x, y in zip(xs, ys, strict=True)]
    assert quotients.raw.tolist() == [(x - y) * y // (abs(x) + abs(y) + 65536) for x, y in zip(xs, ys, strict=True)]


@pytest.mark.parametrize(("target", "register"), [("x86-64", "xmm"), ("AVX2", "ymm"), ("AVX-512", "zmm")])
def test_the_search_compiles_for_x86_64_and_calls_no_library(target, register):
    walks = [compiled(str(emit_traversal("walk", any_hit)), target, optimise=True) for any_hit in (False, True)]
    for assembly in walks:
        assert re.search(rf"\sv?mulps\s.*%{register}", assembly)
    everything = "".join([*walks, compiled(str(exact_test(distance_graph())), target)])
    called = re.findall(r"\s(?:callq?\s+|movabsq\s+\$)([a-zA-Z_]\w*)[\s,]", everything)
    assert set(called) - {"__chkstk"} == {EXACT}  # Windows probes a large stack frame
