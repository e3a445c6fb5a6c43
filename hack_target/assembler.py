"""Assembles Hack programs, and converts machine words to and from the text of a `.hack` file.

It accepts the dialects of both official tools, but refuses input that one of them silently assembles wrongly.
"""

import io
import re
from collections.abc import Iterator
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target import machine
from hack_target.errors import AssemblyError

RAW_WORD = ".word"  # Our own directive, for words that have no mnemonic.

_SYMBOL = re.compile(r"[A-Za-z_.$:][A-Za-z0-9_.$:]*")
_SYMBOL_RULE = "a name has letters, digits and _ . $ : and does not start with a digit"
_BINARY_WORD = re.compile("[01]{16}")
_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|(?P<unclosed>\Z))")
# What a line of each language looks like. The patterns are loose, so that lines with errors still match.
_LINE_PATTERNS = {
    ".hack": re.compile("[01]{8,}"),
    ".asm": re.compile(r"@.*|\([^()]*\)?|\.word.*|[AMD]{1,3}=.*|[-+!&|AMD01]+[;,:]J.*", re.IGNORECASE),
}
_SAMPLE_LINES = 1000
_MAX_ERRORS = 50
_TOO_LONG = f"the ROM is full: it holds {machine.ROM_WORDS:,} instructions"

_DESTINATIONS = {"": 0} | {
    "".join(order) + "=": code
    for code, text in enumerate(machine.DESTINATIONS)
    for order in permutations(text[:-1])
    if order
}
_COMPUTATIONS = {text: code for code, text in machine.COMPUTATIONS.items()}
_COMPUTATIONS |= {f"{y}{sign}D": _COMPUTATIONS[f"D{sign}{y}"] for y in "AM" for sign in "+&|"}
_JUMPS = {text: code for code, text in enumerate(machine.JUMPS)}


class Program(NamedTuple):
    """Holds machine words, and the address of every label and variable."""

    rom: NDArray[np.uint16]
    symbols: dict[str, int]


class _BadLine(Exception):
    """One line has an error. The caller adds the file name and line number."""


def assemble(text: str, name: str = "<asm>") -> NDArray[np.uint16]:
    """Returns the machine words of a program. `name` is the file name in error messages."""
    return assemble_with_symbols(text, name).rom


def assemble_with_symbols(text: str, name: str = "<asm>") -> Program:
    """Returns the machine words of a program, and its symbol table."""
    symbols = _SymbolTable()
    instructions: list[tuple[int, str]] = []
    words = []
    errors = _Errors(name)
    for line, statement in _statements(text):
        try:
            if statement.startswith("("):
                symbols.define(statement, len(instructions), line)
            elif len(instructions) == machine.ROM_WORDS:
                errors.add(line, _TOO_LONG)
                break
            else:
                instructions.append((line, statement))
        except _BadLine as cause:
            errors.add(line, str(cause))
    for line, statement in instructions:
        try:
            words.append(_encode(statement, symbols))
        except _BadLine as cause:
            errors.add(line, str(cause))
    errors.report()
    return Program(np.array(words, np.uint16), symbols.addresses)


def to_hack_text(rom: ArrayLike) -> str:
    """Returns the content of a `.hack` file: sixteen binary digits a line."""
    digits = np.unpackbits(machine.as_rom(rom).astype(">u2").view(np.uint8)).reshape(-1, 16) + ord("0")
    return np.insert(digits, 16, ord("\n"), axis=1).tobytes().decode("ascii")


def from_hack_text(text: str, name: str = "<hack>") -> NDArray[np.uint16]:
    """Returns the machine words of a `.hack` file."""
    words: list[int] = []
    errors = _Errors(name)
    for line, digits in _statements(text):
        if len(words) == machine.ROM_WORDS:
            errors.add(line, _TOO_LONG)
            break
        if _BINARY_WORD.fullmatch(digits):
            words.append(int(digits, 2))
        else:
            errors.add(line, f"expected 16 binary digits, found {_quote(digits)}")
    errors.report()
    return np.array(words, np.uint16)


def source_line(text: str, address: int) -> int:
    """Returns the line number of the instruction at a ROM address, in assembly or a `.hack` file."""
    return next(islice(_instructions(text), address, None))[0]


def labels_in(text: str) -> dict[str, int]:
    """Returns the address of each label that a program defines, in the order of its text."""
    symbols = assemble_with_symbols(text).symbols
    names = (statement[1:-1] for _, statement in _statements(text) if statement.startswith("("))
    return {name: symbols[name] for name in names}


def symbols_loaded(text: str) -> dict[int, str]:
    """Returns the name in each `@name` instruction, by the instruction's address."""
    return {at: line[1:] for at, (_, line) in enumerate(_instructions(text)) if re.match(f"@{_SYMBOL.pattern}", line)}


def language_of(text: str) -> str | None:
    """Returns `.asm` or `.hack` if at least half of the lines look like that language, even if they have errors."""
    lines = [statement for _, statement in islice(_statements(text), _SAMPLE_LINES)]
    matches = {suffix: sum(bool(form.fullmatch(line)) for line in lines) for suffix, form in _LINE_PATTERNS.items()}
    return next((suffix for suffix, count in matches.items() if count and 2 * count >= len(lines)), None)


class _Errors:
    """Collects bad lines, so that one run shows them all."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._found: list[tuple[int, str]] = []

    def add(self, line: int, cause: str) -> None:
        if len(self._found) == _MAX_ERRORS:
            self._found.append((line, f"{cause} (stopped looking after {_MAX_ERRORS} other mistakes)"))
            self.report()
        self._found.append((line, cause))

    def report(self) -> None:
        if self._found:
            first, *later = sorted(self._found)
            raise AssemblyError(self._name, *first, *later) from None


class _SymbolTable:
    """Maps names to addresses. A name that is not a label or predefined gets the next free RAM address."""

    def __init__(self) -> None:
        self.addresses = dict(machine.SYMBOLS)
        self._label_lines: dict[str, int] = {}
        self._next_variable = machine.FIRST_VARIABLE

    def define(self, statement: str, address: int, line: int) -> None:
        label = statement[1:-1]
        if not (statement.endswith(")") and _SYMBOL.fullmatch(label)):
            raise _BadLine(f"{_quote(statement)} is not a label: write (NAME), where {_SYMBOL_RULE}")
        if label in self._label_lines:
            raise _BadLine(f"label {_quote(label)} is already defined on line {self._label_lines[label]}")
        if label in machine.SYMBOLS:
            raise _BadLine(f"label {_quote(label)} is a predefined symbol")
        self.addresses[label], self._label_lines[label] = address, line

    def resolve(self, symbol: str) -> int:
        if symbol not in self.addresses:
            if self._next_variable == machine.SCREEN:
                raise _BadLine(f"no RAM is left below the screen for variable {_quote(symbol)}")
            self.addresses[symbol] = self._next_variable
            self._next_variable += 1
        if self.addresses[symbol] == machine.ROM_WORDS:
            raise _BadLine(f"label {_quote(symbol)} lies past the end of the ROM")
        return self.addresses[symbol]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Yields the line number and text of each label and instruction, with comments and spaces removed."""
    # `splitlines` would also break at a form feed, and so disagree with an editor's line numbers.
    code = _COMMENT.sub(_blank, io.StringIO(text.removeprefix("\ufeff"), newline=None).read())
    for line, content in enumerate(io.StringIO(code), start=1):
        if statement := "".join(content.split()):
            yield line, statement


def _instructions(text: str) -> Iterator[tuple[int, str]]:
    return ((line, statement) for line, statement in _statements(text) if not statement.startswith("("))


def _blank(comment: re.Match[str]) -> str:
    """Replace a comment by its line breaks, or an unclosed one by `/*`, which `_encode` reports."""
    return "\n" * comment[0].count("\n") if comment["unclosed"] is None else "/*"


def _encode(statement: str, symbols: _SymbolTable) -> int:
    if statement.endswith("/*"):
        raise _BadLine("this /* comment is never closed with */")
    if statement.startswith("@"):
        return _a_instruction(statement[1:], symbols)
    if not statement.startswith(RAW_WORD):
        return _c_instruction(statement)
    if not _BINARY_WORD.fullmatch(digits := statement.removeprefix(RAW_WORD)):
        raise _BadLine(f"{RAW_WORD} needs 16 binary digits, not {_quote(digits)}")
    return int(digits, 2)


def _a_instruction(operand: str, symbols: _SymbolTable) -> int:
    if _SYMBOL.fullmatch(operand):
        return symbols.resolve(operand)
    if not re.fullmatch("-?[0-9]+", operand):
        raise _BadLine(f"{_quote('@' + operand)} needs a decimal number or a name, where {_SYMBOL_RULE}")
    digits = operand.lstrip("0") or "0"
    if operand.startswith("-") or len(digits) > 5 or int(digits) > machine.LARGEST_CONSTANT:
        raise _BadLine(f"{_quote('@' + operand)} is out of range: a constant is 0 to {machine.LARGEST_CONSTANT}")
    return int(digits)


def _c_instruction(statement: str) -> int:
    assignment, semicolon, jump = statement.partition(";")
    destination, equals, computation = assignment.rpartition("=")
    return machine.encode(
        _field("destination", _DESTINATIONS, destination + equals, statement),
        _field("computation", _COMPUTATIONS, computation, statement),
        _field("jump", _JUMPS, semicolon + jump, statement),
    )


def _field(kind: str, codes: dict[str, int], text: str, statement: str) -> int:
    if text not in codes:
        hint = ": write it in capitals" if text.upper() in codes else ""
        raise _BadLine(f"unknown {kind} {_quote(text.strip('=;'))} in {_quote(statement)}{hint}")
    return codes[text]


def _quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
