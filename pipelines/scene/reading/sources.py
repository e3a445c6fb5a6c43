"""Reading a scene's files, and naming the file and line of each mistake."""

import os
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pipelines.assets.meshes.files import EXPORT_ADVICE
from pipelines.errors import PipelineError, SceneError
from pipelines.files.reading import read_limited
from pipelines.limits import MAX_SCENE_BYTES
from pipelines.scene.reading.problems import Problem
from pipelines.scene.values.assets import BACKSLASH_ADVICE
from pipelines.scene.values.keys import KeyPath, format_key_path

Document = dict[str, Any]


# Strings and comments are matched whole, so that brackets and line ends inside them do not count.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'|#[^\n]*|[\[\]{}\n]", re.DOTALL
)


class Lines:
    """This holds the line of each table and key in a valid TOML text."""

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
        """Returns the line of the key, or else of the nearest table around it."""
        while path and path not in self._lines:
            path = path[:-1]
        return self._lines.get(path)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Yields each table header and each `key = value`, with its first line."""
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
    """Returns the dotted key of one parsed statement."""
    keys: list[str] = []
    while isinstance(statement, dict) and len(statement) == 1:
        [(key, statement)] = statement.items()
        keys.append(key)
    return tuple(keys)


class Source(NamedTuple):
    name: str | os.PathLike[str]
    text: str = ""  # none for a model or a dict


@dataclass
class Origins:
    """This records where the keys of a document came from."""

    main: Source
    moved: dict[KeyPath, tuple[Source, KeyPath]] = field(default_factory=dict)  # by includes: the file, and the place
    overridden: list[KeyPath] = field(default_factory=list)

    def of(self, path: KeyPath) -> tuple[Source, KeyPath]:
        for depth in 2, 1:
            if path[:depth] in self.moved:
                source, place = self.moved[path[:depth]]
                return source, (*place, *path[depth:])
        return self.main, path

    def report(self, problems: Iterable[Problem]) -> str:
        """Returns a line for each problem, in the order of each file."""
        entries, lines = [], {self.main: Lines(self.main.text)}
        for path, cause in problems:
            is_overridden = any(path[: len(other)] == other for other in self.overridden)
            source, path = (self.main, path) if is_overridden else self.of(path)
            if source not in lines:
                lines[source] = Lines(source.text)
            line = None if is_overridden else lines[source].find(path)
            place = f"{source.name}:{line}" if line else source.name
            text = f"{place}: {format_key_path(path)}{' (overridden)' * is_overridden}: {cause}"
            entries.append((list(lines).index(source), line or 0, text.replace("\n", r"\n")))
        return "\n".join(text for *_, text in sorted(entries, key=lambda entry: entry[:2]))

    def error(self, problems: Sequence[Problem]) -> SceneError:
        return SceneError(self.report(problems))


def read_source(path: str | os.PathLike[str]) -> tuple[Source, Document]:
    is_toml = Path(path).suffix.lower() == ".toml"
    doubt = "" if is_toml else f". If it is a model, its format is not read; {EXPORT_ADVICE}"
    try:
        too_large = f"larger than the {MAX_SCENE_BYTES >> 20} MiB limit for a scene file{doubt}"
        text = read_limited(Path(path), MAX_SCENE_BYTES, too_large).decode("utf-8-sig")
    except PipelineError as error:
        raise SceneError(str(error)) from error
    except UnicodeDecodeError as error:
        raise SceneError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8{doubt}") from error
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SceneError(f"{path}: not valid TOML: {error}{_hint(text, str(error))}{doubt}") from error
    if not document:
        raise SceneError(f"{path}: the file is empty, or has only comments")
    return Source(path, text), document


def _hint(text: str, complaint: str) -> str:
    """Gives advice for a Windows path, and for a character that is not ASCII, such as a pasted curly quote or no-break
    space.
    """
    place = re.search(r"line (\d+), column (\d+)\)$", complaint)
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    is_escape = complaint.startswith(("Invalid hex value", "Unescaped '\\'", "Escaped character"))
    if is_escape or '\\"' in line:
        return f"; {BACKSLASH_ADVICE}"
    found = line[int(place[2]) - 1 :][:1] if place else ""
    return "" if found.isascii() else f"; the character there is {unicodedata.name(found, repr(found))}"
