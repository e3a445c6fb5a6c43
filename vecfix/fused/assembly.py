"""Writes one LLVM function as text. Instructions read the same on scalars and on vectors."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count

from vecfix.fused import jit

I1, I32, I64, F32, F64, POINTER = "i1", "i32", "i64", "float", "double", "ptr"
LANES = 16  # The search takes this many rays at once, and no kernel takes more elements.
_FLOATS = F32, F64
_BITS = {I1: 1, I32: 32, I64: 64}


@dataclass(slots=True, eq=False)
class Register:
    """Names an SSA value of `lanes` numbers of the scalar type `kind`.

    Integer operators wrap, `>>` keeps the sign, and comparisons are signed.
    """

    function: "Function"
    name: str
    kind: str
    lanes: int

    @property
    def type(self) -> str:
        return _type(self.kind, self.lanes)

    @property
    def bytes(self) -> int:
        """Returns the bytes that hold the value, in whole 64-bit words."""
        return max(8, self.lanes * (4 if self.kind in (I1, I32, F32) else 8))

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, other: "Operand") -> "Register":
        """Returns a Python number as a constant of this register's type. A register is returned as it is."""
        return other if isinstance(other, Register) else self.function.constant(other, self.kind, self.lanes)

    def binary(self, instruction: str, other: "Operand", kind: str | None = None) -> "Register":
        return self.function.assign(f"{instruction} {self}, {self.like(other).name}", kind or self.kind, self.lanes)

    def _arithmetic(self, instruction: str, other: "Operand") -> "Register":
        return self.binary(f"f{instruction}" if self.kind in _FLOATS else instruction, other)

    def __add__(self, other: "Operand") -> "Register":
        return self._arithmetic("add", other)

    def __sub__(self, other: "Operand") -> "Register":
        return self._arithmetic("sub", other)

    def __mul__(self, other: "Operand") -> "Register":
        return self._arithmetic("mul", other)

    def __truediv__(self, other: "Operand") -> "Register":
        return self.binary("fdiv", other)

    def __and__(self, other: "Operand") -> "Register":
        return self.binary("and", other)

    def __or__(self, other: "Operand") -> "Register":
        return self.binary("or", other)

    def __xor__(self, other: "Operand") -> "Register":
        return self.binary("xor", other)

    def __invert__(self) -> "Register":
        return self ^ -1

    def __neg__(self) -> "Register":
        return self.function.assign(f"fneg {self}", F32, self.lanes) if self.kind == F32 else self.like(0) - self

    def __lshift__(self, other: "Operand") -> "Register":
        return self.binary("shl", other)

    def __rshift__(self, other: "Operand") -> "Register":
        return self.binary("ashr", other)

    def unsigned_shift(self, other: "Operand") -> "Register":
        return self.binary("lshr", other)

    def compare(self, predicate: str, other: "Operand") -> "Register":
        return self.binary(f"{'f' if self.kind in _FLOATS else 'i'}cmp {predicate}", other, I1)

    def __lt__(self, other: "Operand") -> "Register":
        return self.compare("olt" if self.kind in _FLOATS else "slt", other)

    def __gt__(self, other: "Operand") -> "Register":
        return self.like(other) < self

    def select(self, a: "Operand", b: "Register") -> "Register":
        return self.function.assign(f"select {self}, {b.like(a)}, {b}", b.kind, b.lanes)

    def cast(self, instruction: str, kind: str) -> "Register":
        result = self.function.assign(f"{instruction} {self} to {_type(kind, self.lanes)}", kind, self.lanes)
        # A dead lane may be out of range, which LLVM would let poison the whole vector.
        return self.function.assign(f"freeze {result}", kind, self.lanes) if instruction.startswith("fpto") else result

    def fenced(self) -> "Register":
        """Returns the same lanes, behind an optimisation barrier.

        LLVM would otherwise repeat a product to fuse it into each use, or skip a narrowing and so multiply in 64 bits.
        """
        if self.lanes == 1:
            return self
        return (
            self.cast("bitcast", F64 if self.kind == I64 else F32)
            .intrinsic("arithmetic.fence")
            .cast("bitcast", self.kind)
        )

    def to(self, kind: str) -> "Register":
        """Converts signed numbers to another kind. A true comparison becomes -1."""
        if kind == self.kind:
            return self
        if kind in _FLOATS or self.kind in _FLOATS:
            return self.cast("sitofp" if kind in _FLOATS else "fptosi", kind)
        return self.cast("sext" if _BITS[kind] > _BITS[self.kind] else "trunc", kind)

    def intrinsic(self, name: str, *others: "Operand") -> "Register":
        return self.function.intrinsic(name, self.kind, self.lanes, [self, *map(self.like, others)])

    def bits(self) -> "Register":
        """Returns the bits of float32 lanes."""
        return self.cast("bitcast", I32)

    def floats(self) -> "Register":
        """Returns the float32 lanes that have these bits."""
        return self.cast("bitcast", F32)

    def fma(self, factor: "Register", term: "Register") -> "Register":
        """Returns `self × factor + term`, fused where the processor can."""
        return self.intrinsic("fmuladd", factor, term)

    def minimum(self, other: "Operand") -> "Register":
        """Returns the lesser of floats that are not NaN."""
        return self.function.intrinsic("minnum", self.kind, self.lanes, [self, self.like(other)], "nnan nsz ")

    def maximum(self, other: "Operand") -> "Register":
        return self.function.intrinsic("maxnum", self.kind, self.lanes, [self, self.like(other)], "nnan nsz ")

    def reduce_float(self, name: str) -> "Register":
        return self.function.intrinsic(f"vector.reduce.{name}", self.kind, 1, [self], "nnan nsz ")

    def trailing_zeros(self) -> "Register":
        return self.intrinsic("cttz", self.function.constant(0, I1))

    def lane_bits(self) -> "Register":
        """Returns a comparison's lanes as the bits of one number, with lane 0 lowest."""
        packed = self.function.assign(f"bitcast {self} to i{self.lanes}", f"i{self.lanes}", 1)
        return packed.cast("zext", I32)

    def masked(self, live: "Register | None") -> "Register":
        """Clears the dead lanes. None means that all are live."""
        return self if live is None else self & live

    def lane(self, index: int) -> "Register":
        return self.function.assign(f"extractelement {self}, i32 {index}", self.kind, 1)

    def shuffled(self, other: "Register", lanes: Sequence[int]) -> "Register":
        """Returns these lanes of the two vectors laid end to end."""
        picks = ", ".join(f"i32 {lane}" for lane in lanes)
        return self.function.assign(
            f"shufflevector {self}, {other}, <{len(lanes)} x i32> <{picks}>", self.kind, len(lanes)
        )

    def reduce_umax(self) -> "Register":
        """Returns the largest lane, as an unsigned number."""
        return self if self.lanes == 1 else self.function.intrinsic("vector.reduce.umax", self.kind, 1, [self])

    def any(self) -> "Register":
        """Returns whether any bit of any lane is set."""
        if self.lanes == 1 or jit.processor().is_arm:
            return self.reduce_umax().compare("ne", 0)
        return self.compare("ne", 0).lane_bits().compare("ne", 0)  # x86-64 has no quick maximum across lanes.

    def splat(self, lanes: int) -> "Register":
        """Copies one number to every lane."""
        if lanes == self.lanes:
            return self
        vector = _type(self.kind, lanes)
        if not self.name.startswith("%"):
            return Register(self.function, f"splat ({self})", self.kind, lanes)
        first = self.function.assign(f"insertelement {vector} poison, {self}, i32 0", self.kind, lanes)
        shuffle = f"shufflevector {first}, {vector} poison, {_type(I32, lanes)} zeroinitializer"
        return self.function.assign(shuffle, self.kind, lanes)

    def offset(self, index: "Register | int", kind: str = I32) -> "Register":
        """Returns the address `index` items past this one."""
        index = index if isinstance(index, Register) else self.function.constant(index, I64)
        return self.function.assign(f"getelementptr {kind}, {self}, {index}", POINTER, max(self.lanes, index.lanes))

    def load(self, kind: str = I32, lanes: int = 1) -> "Register":
        return self.function.assign(f"load {_type(kind, lanes)}, {self}, align 4", kind, lanes)

    def load_invariant(self, kind: str = I32) -> "Register":
        """Load from memory that never changes, by one address or by one for each lane."""
        if self.lanes == 1:
            return self.function.assign(f"load {kind}, {self}, align 4, !invariant.load !{{}}", kind, 1)
        everywhere, nothing = (self.function.constant(bit, kind, self.lanes) for bit, kind in ((-1, I1), (0, I32)))
        return self.function.gather(self, everywhere, nothing)

    def prefetch(self) -> None:
        self.function.declarations["declare void @llvm.prefetch.p0(ptr, i32, i32, i32)"] = None
        self.function.write(f"call void @llvm.prefetch.p0({self}, i32 0, i32 3, i32 1)")

    def store(self, value: "Register") -> None:
        self.function.write(f"store {value}, {self}, align 4")


Operand = Register | int | float


class Function:
    """Builds `i64 name(ptr arguments)`, appending to its current basic block."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.arguments = Register(self, "%arguments", POINTER, 1)
        self.block = "entry"
        self.blocks: dict[str, list[str]] = {self.block: []}  # the instructions of each basic block, by label
        self.registers: dict[str, Register] = {}
        self.declarations: dict[str, None] = {}
        self.allocations: list[str] = []
        self._numbers = count()

    def __str__(self) -> str:
        lines = [*self.declarations, f"define i64 @{self.name}(ptr %arguments) nounwind {{"]
        for label, instructions in self.blocks.items():
            lines += [f"{label}:", *(self.allocations if label == "entry" else ()), *instructions]
        return "\n".join([*lines, "}"])

    def write(self, line: str) -> None:
        self.blocks[self.block].append(line)

    def assign(self, instruction: str, kind: str, lanes: int) -> Register:
        register = self._register(kind, lanes)
        self.write(f"{register.name} = {instruction}")
        return register

    def _register(self, kind: str, lanes: int) -> Register:
        name = f"%v{next(self._numbers)}"
        return self.registers.setdefault(name, Register(self, name, kind, lanes))

    def constant(self, number: int | float, kind: str = I32, lanes: int = 1) -> Register:
        if kind == F32:  # LLVM spells it as the float64 of the same value
            [number] = struct.unpack("f", struct.pack("f", number))
        text = f"0x{struct.pack('>d', number).hex()}" if kind in _FLOATS else str(number)
        return Register(self, text, kind, 1).splat(lanes)

    def buffer(self, lanes: int) -> Register:
        register = self._register(POINTER, 1)
        self.allocations.append(f"{register.name} = alloca [{lanes} x i32], align 16")
        return register

    def spilled(self, value: Register) -> Register:
        """Stores a copy, whose lanes can be indexed, and returns its address."""
        address = self.buffer(value.bytes // 4)
        address.store(value)
        return address

    def intrinsic(self, name: str, kind: str, lanes: int, operands: Sequence[Register], flags: str = "") -> Register:
        first = operands[0]
        suffix = (f"v{first.lanes}" if first.lanes > 1 else "") + first.kind.replace(F64, "f64").replace(F32, "f32")
        callee = f"{_type(kind, lanes)} @llvm.{name}.{suffix}"
        self.declarations[f"declare {callee}({', '.join(operand.type for operand in operands)})"] = None
        return self.assign(f"call {flags}{callee}({', '.join(map(str, operands))})", kind, lanes)

    def call(self, name: str, arguments: Register) -> Register:
        """Calls another function of this kind."""
        self.declarations[f"declare i64 @{name}(ptr)"] = None
        return self.assign(f"call i64 @{name}({arguments})", I64, 1)

    def lane_numbers(self, lanes: int) -> Register:
        return Register(self, f"<{', '.join(f'i32 {lane}' for lane in range(lanes))}>", I32, lanes)

    def gather(self, addresses: Register, mask: Register, otherwise: Register) -> Register:
        callee = f"{otherwise.type} @llvm.masked.gather.v{mask.lanes}{otherwise.kind}.v{mask.lanes}p0"
        self.declarations[f"declare {callee}({addresses.type}, i32, {mask.type}, {otherwise.type})"] = None
        return self.assign(f"call {callee}({addresses}, i32 4, {mask}, {otherwise})", otherwise.kind, mask.lanes)

    def label(self) -> str:
        return f"b{next(self._numbers)}"

    def begin(self, label: str) -> None:
        self.block, self.blocks[label] = label, []

    def jump(self, label: str) -> None:
        self.write(f"br label %{label}")

    def jump_if(self, condition: Register, label: str) -> str:
        """Go to `label` or carry on. Returns the block that made the jump."""
        origin, onward = self.block, self.label()
        self.write(f"br {condition}, label %{label}, label %{onward}")
        self.begin(onward)
        return origin

    def phi(self, *arrivals: tuple[str, Register]) -> Register:
        """Returns the value that depends on where control came from. Use it at the start of a block."""
        first = arrivals[0][1]
        return self.assign(_phi(arrivals), first.kind, first.lanes)

    @contextmanager
    def loop(self, initial: Sequence[Register]) -> Iterator[list[Register]]:
        """Emits an endless loop. The list holds this pass's state; replace its items with the next's."""
        before, top = self.block, self.label()
        self.jump(top)
        self.begin(top)
        current = [self.assign("", value.kind, value.lanes) for value in initial]
        state = list(current)
        yield state
        for line, (register, first, following) in enumerate(zip(current, initial, state, strict=True)):
            self.blocks[top][line] = f"{register.name} = {_phi([(before, first), (self.block, following)])}"
        self.jump(top)

    @contextmanager
    def for_range(self, stop: Register, step: int = 1) -> Iterator[Register]:
        done = self.label()
        with self.loop([stop.like(0)]) as state:
            self.jump_if(~(state[0] < stop), done)
            yield state[0]
            state[0] += step
        self.begin(done)

    @contextmanager
    def if_then(self, condition: Register) -> Iterator[str]:
        """Yields the block from which the body is skipped."""
        after = self.label()
        yield self.jump_if(~condition, after)
        self.jump(after)
        self.begin(after)


def concatenated(parts: Sequence[Register]) -> Register:
    """Joins equal vectors end to end. Their number is a power of two."""
    if len(parts) == 1:
        return parts[0]
    front, back = concatenated(parts[: len(parts) // 2]), concatenated(parts[len(parts) // 2 :])
    return front.shuffled(back, range(2 * front.lanes))


def _type(kind: str, lanes: int) -> str:
    return kind if lanes == 1 else f"<{lanes} x {kind}>"


def _phi(arrivals: Sequence[tuple[str, Register]]) -> str:
    return f"phi {arrivals[0][1].type} " + ", ".join(f"[{value.name}, %{block}]" for block, value in arrivals)
