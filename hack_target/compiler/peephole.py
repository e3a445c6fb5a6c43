"""Tidies generated assembly: shortens chains of jumps, and drops dead code and loads of what A or D already holds."""

from hack_target.compiler.words import Verbatim
from hack_target.listing import is_instruction

_OPPOSITES = {"D;JLT": "D;JGE", "D;JGT": "D;JLE", "D;JEQ": "D;JNE"}
_OPPOSITES |= {b: a for a, b in _OPPOSITES.items()}
_GO = "0;JMP"
_LOCAL = "(pixel.to"


def tidy(lines: list[str]) -> list[str]:
    while len(shorter := _straightened(_reachable(_threaded(lines)))) < len(lines):
        lines = shorter
    return _without_reloads(shorter)


def _threaded(lines: list[str]) -> list[str]:
    """Sends each jump to a jump straight on to its final target."""
    onward: dict[str, str] = {}
    target = None
    for place in reversed(range(len(lines) - 1)):
        line = lines[place]
        if is_instruction(line):
            target = line if line[0] == "@" and lines[place + 1] == _GO and type(line) is str else None
        elif target and line.startswith(_LOCAL):
            onward[f"@{line[1:-1]}"] = target
    return [onward.get(line, line) for line in lines]


def _reachable(lines: list[str]) -> list[str]:
    targets, kept, is_live = set(lines), [], True
    for line in lines:
        if line.startswith(_LOCAL) and f"@{line[1:-1]}" not in targets:
            continue
        is_live = is_live or line[0] == "(" or isinstance(line, Verbatim)
        if is_live or line[0] == "/":
            kept.append(line)
        is_live = is_live and not (line == _GO and type(line) is str)
    return kept


def _straightened(lines: list[str]) -> list[str]:
    """Removes jumps to the next instruction, and jumps over a lone jump."""
    kept: list[str] = []  # last first
    here: set[str] = set()  # the labels of the next instruction
    beyond: set[str] = set()  # and those after it, where it is a lone jump
    place = len(lines) - 1
    while place >= 0:
        line, target = lines[place], lines[place - 1]
        is_jump = type(line) is str and (line == _GO or line in _OPPOSITES) and target[0] == "@"
        if not is_jump:
            kept.append(line)
            here = set() if is_instruction(line) else here | {f"@{line[1:-1]}"}
            beyond = set()
        elif target in beyond and line != _GO:
            kept[-2], beyond = _OPPOSITES[line], set()
        elif target not in here:
            kept += [line, target]
            here, beyond = set(), here if line == _GO else set()
        place -= 1 + is_jump
    return kept[::-1]


def _without_reloads(lines: list[str]) -> list[str]:
    kept: list[str] = []
    a: str | None = None
    in_d: set[str] = set()  # the cells and constants that equal D
    place = 0
    while place < len(lines):
        line, (following, then) = lines[place], [*lines[place + 1 : place + 3], "", ""][:2]
        place += 1
        if line[0] == "(" or isinstance(line, Verbatim):
            a, in_d = None, set()
        elif line[0] == "@":
            if line + following in in_d and then[:1] == "@":
                place += 1
                continue
            if line + "D=M" in in_d and following == "D=!M" and then[:1] == "@":
                kept.append("D=!D")
                in_d, place = set(), place + 1
                continue
            if line == a:
                continue
            a = line
        elif line[0] != "/":
            targets = line.partition("=")[0] if "=" in line else ""
            if line == "M=D":
                in_d = in_d | {f"{a}D=M"} if a else in_d
            elif line in ("D=M", "D=A") and a:
                in_d = {a + line}
            elif "D" in targets or "M" in targets:
                in_d = set()
            a = None if "A" in targets else a
        kept.append(line)
    return kept
