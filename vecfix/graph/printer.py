"""A graph as text, one statement to a line. The text holds all that decides the graph's bits and faults."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from vecfix.graph.statements import Block, Branch, Node
from vecfix.primitives import Mode


def as_text(block: Block, facts: Mapping[int, object]) -> str:
    """`facts` has each value's type or range. A `!` marks a statement that may fault."""
    lines: list[str] = []

    def write(block: Block, indent: str, ending: str) -> None:
        for statement in block.statements:
            start = indent + ", ".join([f"%{value}: {facts.get(value)}" for value in statement.results]) + " = "
            check = "" if isinstance(statement, Branch) or not statement.may_fault else " !"
            if isinstance(statement, Node):
                lines.append(f"{start}{statement.op}{_attributes(statement.mode)}({_names(statement.args)}){check}")
            elif isinstance(statement, Branch):
                lines.append(f"{start}branch({_names([statement.mask])}) otherwise({_names(statement.otherwise)})")
                write(statement.body, indent + "  ", "yield")
            else:
                state = f"{_names(statement.state)} = {_names(statement.initial)}"
                lines.append(f"{start}{'sum' if statement.is_sum else 'loop'}[limit={statement.limit}]({state}){check}")
                write(statement.condition, indent + "  ", "while")
                write(statement.body, indent + "  ", "yield")
        lines.append(f"{indent}{ending} {_names(block.yields)}")

    write(block, "", "return")
    return "\n".join(lines)


def _names(values: Iterable[int]) -> str:
    return ", ".join([f"%{value}" for value in values])


@lru_cache(maxsize=1024)
def _attributes(mode: Mode) -> str:
    changed = [f"{name}={value!r}" for name, value in mode.changes.items()]
    return f"[{', '.join(changed)}]" if changed else ""
