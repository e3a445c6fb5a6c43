"""Writes Jack's statements and subroutines as text.

Every operation has its own brackets, because Jack has no precedence, and every condition is a comparison, because
compilers disagree on whether 1 is true.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from textwrap import indent

from hack_target.jack.data import Call, literal

# The ascending numbers of the frames that share some statements, and those statements.
Case = tuple[Sequence[int], list[str]]


def block(head: str, body: list[str]) -> list[str]:
    return [f"{head} {{", *(f"    {line}" for line in body), "}"]


def subroutine(signature: str, body: list[str], result: str | None = None, kind: str = "function") -> str:
    returns, ending = ("int", f"return {result};") if result else ("void", "return;")
    return "\n".join(block(f"{kind} {returns} {signature}", [*body, ending]))


def class_text(header: str, subroutines: Iterable[str]) -> str:
    """Returns the text of a class. `header` opens it and declares its variables."""
    return header + "\n" + indent("\n\n".join(subroutines), "    ") + "\n}\n"


def do(calls: Iterable[Call], owner: str = "") -> list[str]:
    """Calls of the class `owner`'s functions, or else of this object's methods."""
    prefix = f"{owner}." if owner else ""
    return [f"do {prefix}{call.function}({', '.join(map(literal, call.arguments))});" for call in calls]


def is_one_of(numbers: Sequence[int]) -> str:
    """Returns a condition that `i` is one of these ascending numbers. Consecutive ones are tested as a range."""
    terms = []
    for _, consecutive in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in consecutive)
        terms.append(f"((i > {literal(first - 1)}) & (i < {rest[-1] + 1}))" if rest else f"(i = {first})")
    return terms[0] if len(terms) == 1 else f"({' | '.join(terms)})"


def switch(cases: Sequence[Case]) -> list[str]:
    """Runs the case that has `i`, and returns; any other `i` falls through. Cases are in order of their first number.

    It is a binary search, as far as the cases' numbers do not interleave.
    """
    highest = list(accumulate((numbers[-1] for numbers, _ in cases), max))
    cuts = [cut for cut in range(1, len(cases)) if highest[cut - 1] < cases[cut][0][0]]
    cut = min(cuts, key=lambda cut: abs(2 * cut - len(cases)), default=0)
    if min(cut, len(cases) - cut) < max(2, len(cases) // 8):  # A lopsided cut would only deepen the nesting.
        return [line for numbers, body in cases for line in block(f"if {is_one_of(numbers)}", [*body, "return;"])]
    return [*block(f"if (i < {cases[cut][0][0]})", switch(cases[:cut])), *block("else", switch(cases[cut:]))]


def duration_function(durations: Sequence[int]) -> str:
    """Returns the function `duration(i)`. It tests only for the frames that differ from the commonest duration."""
    numbers: dict[int, list[int]] = {}
    for number, time in enumerate(durations):
        numbers.setdefault(time, []).append(number)
    usual, *others = sorted(numbers, key=lambda time: -len(numbers[time]))
    body = [line for time in others for line in block(f"if {is_one_of(numbers[time])}", [f"return {time};"])]
    comment = "/** How long frame i shows, in hundredths of a second. */\n"
    return comment + subroutine("duration(int i)", body, str(usual))


def times_32(variable: str, target: str, plus: str = "") -> list[str]:
    """Sets `target` to 32 * `variable` + `plus` without the OS, and spoils `variable`."""
    twice = f"{variable} + {variable}"
    return [f"let {variable} = ({twice}) + ({twice});"] * 2 + [
        f"let {target} = ({twice}) + {plus};" if plus else f"let {target} = {twice};"
    ]
