"""Finding the line that a key is on, which tomllib does not tell."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pipelines.scene.keys import KeyPath

# Strings and comments are matched whole, so that brackets and line ends inside them do not count.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'|#[^\n]*|[\[\]{}\n]", re.DOTALL
)


class Lines:
    """The line of each table and key in a valid TOML text."""

    def __init__(self, text: str) -> None:
        self._lines: dict[KeyPath, int | None] = {}
        table: KeyPath = ()
        lengths: Counter[KeyPath] = Counter()  # of the arrays of tables so far
        for line, statement in _statements(text):
            keys = _keys(tomllib.loads(statement))
            if statement.startswith("["):
                table = ()
                for depth, key in enumerate(keys, start=1):
                    table += (key,)
                    if statement.startswith("[[") and depth == len(keys):
                        lengths[table] += 1
                    if lengths[table]:
                        table += (lengths[table] - 1,)
                self._note(table, line)
            else:
                # The keys of inline tables that are spread over several lines could be on any of them.
                self._note(table + keys, None if "{" in statement and "\n" in statement else line)

    def _note(self, path: KeyPath, line: int | None) -> None:
        for depth in range(1, len(path) + 1):
            self._lines.setdefault(path[:depth], line)

    def find(self, path: KeyPath) -> int | None:
        """The line of the key, or else of the nearest table around it."""
        while path and path not in self._lines:
            path = path[:-1]
        return self._lines.get(path)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each table header and each `key = value`, with its first line."""
    text += "\n"
    line, start, depth = 1, 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and depth == 0:
            statement = text[start : token.end()]
            if statement.strip()[:1] not in ("", "#"):
                yield line, statement.strip()
            line += statement.count("\n")
            start = token.end()


def _keys(statement: Any) -> KeyPath:
    """The dotted key of one parsed statement."""
    keys: list[str] = []
    while isinstance(statement, dict) and len(statement) == 1:
        [(key, statement)] = statement.items()
        keys.append(key)
    return tuple(keys)
