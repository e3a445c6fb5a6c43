"""Measures our generated Jack source: its VM commands exactly, and its Hack instructions roughly."""

import re
from collections import Counter

# Hack instructions for each kind of VM command, from a translator that writes each one out in full, as the book does.
INSTRUCTIONS = {
    "constant": 7,
    "push": 10,
    "pop": 12,
    "discard": 5,
    "unary": 3,
    "binary": 5,
    "compare": 15,
    "label": 0,
    "goto": 2,
    "if-goto": 5,
    "function": 7,
    "call": 47,
    "return": 50,
}

# What the official compiler emits for each construct that we write. The first pattern that matches wins.
_CONSTRUCTS = {
    r"//.*|/\*(?s:.*?)\*/|(?:class|static|field|var) .*": "",
    r"function .*": "function",
    r"method .*": "function push discard",
    r"constructor .*": "function constant call discard",
    r"do \w+\(": "push call discard",
    r"do [a-z]\w*\.\w+": "push call discard",
    r"do \w+\.\w+": "call discard",
    r"[a-z]\w*\.\w+|[a-z]\w*\(": "push call",
    r"\w+\.\w+": "call",
    r"let \w+\[\d+\] =": "constant push binary discard discard push pop",
    r"let \w+\[\w+\] =": "push push binary discard discard push pop",
    r"let \w+ =": "pop",
    r"\w+\[": "push binary discard push",
    r"if\b": "if-goto goto label label",
    r"else\b": "goto label",
    r"while\b": "label unary if-goto goto label",
    r"return;": "constant return",
    r"return\b": "return",
    r"\d+": "constant",
    r"\w+": "push",
    r"~": "unary",
    r"[-+&|]": "binary",
    r"[*/]": "call",
    r"[<=>]": "compare",
}
_SCANNER = re.compile("|".join(f"({pattern})" for pattern in _CONSTRUCTS))


def measure(source: str) -> tuple[int, int]:
    """Counts VM commands (labels too, as the VM emulator does) and Hack instructions."""
    found = Counter(match.lastindex for match in _SCANNER.finditer(source))
    commands = words = 0
    for group, kinds in enumerate(_CONSTRUCTS.values(), start=1):
        for kind in kinds.split():
            commands += found[group]
            words += found[group] * INSTRUCTIONS[kind]
    return commands, words
