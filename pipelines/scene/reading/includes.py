"""Merging a scene file with those that it includes, into one document."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipelines.errors import SceneError
from pipelines.limits import MAX_INCLUDED_BYTES, MAX_INCLUDED_FILES, MAX_NESTING, MAX_SCENE_BYTES
from pipelines.scene.reading.problems import Problem
from pipelines.scene.reading.sources import Document, Origins, Source, read_source
from pipelines.scene.values.assets import Assets, IncludedText, file_name, path_in
from pipelines.scene.values.keys import KeyPath

# The keys whose tables add up, from file to file.
_COLLECTIONS: dict[str, type] = {"object": list, "light": list, "wall": list, "sprite": list, "caption": list}
_COLLECTIONS |= {"material": dict, "part": dict}
_DEEPEST = 2 * MAX_NESTING + 16  # of arrays and tables: an object inside another takes two, and its keys a few


def merged(origins: Origins, document: Document, assets: Assets) -> Document:
    """Returns the whole document.

    The files that it includes are noted in `origins` and `assets`. Raises `SceneError`.
    """
    _check_depth(origins, document)
    if "include" not in document:
        return document
    merger = _Merger(origins)
    merger.add(origins.main, document, assets.folder_of(origins.main.name), [origins.main])
    assets.included += merger.paths
    return merger.document


def included_by(path: Path, document: Document) -> Iterator[tuple[Path, Document]]:
    """Yields each file that a scene includes at any depth, as far as it can be read. Loading reports what is wrong."""
    waiting, seen = [(path, document)], {os.path.realpath(path)}
    while waiting and len(seen) <= MAX_INCLUDED_FILES:
        path, document = waiting.pop()
        for name in _names(document.get("include")) or ():
            with suppress(ValueError):
                file = path.parent / name
                if os.path.realpath(file) not in seen and os.path.isfile(file):  # noqa: PTH113
                    seen.add(os.path.realpath(file))
                    waiting.append((file, document_or_nothing(file)))
                    yield waiting[-1]


def document_or_nothing(path: Path) -> Document:
    with suppress(SceneError):
        return read_source(path)[1] if os.path.isfile(path) else {}  # noqa: PTH113
    return {}


class _Merger:
    def __init__(self, origins: Origins) -> None:
        self.document: Document = {}
        self.paths: list[Path] = []
        self._origins = origins
        self._seen: set[str] = set()
        self._bytes = 0

    def add(self, source: Source, document: Document, folder: Path, chain: list[Source]) -> None:
        """`chain` has the files that led to this one, and then itself."""
        origins = Origins(source, overridden=self._origins.overridden if len(chain) == 1 else [])
        names = _names(document.pop("include", []))
        if names is None:
            raise origins.error([Problem(("include",), 'should be an array of file names, as in ["stage.toml"]')])
        for number, name in enumerate(names):
            try:
                is_new = self._admit(path_in(folder, file_name(name, "a scene file")), chain)
            except ValueError as error:
                raise origins.error([Problem(("include", number), str(error))]) from error
            if is_new:
                inner, content = read_source(folder / name)
                _check_depth(Origins(inner), content)
                self.add(inner, content, (folder / name).parent, [*chain, inner])
        for key, value in document.items():
            self._set(source, key, value if len(chain) == 1 else _in_folder(value, folder))

    def _admit(self, path: Path, chain: list[Source]) -> bool:
        """Returns False if the file has been included already. Raises `ValueError`."""
        real, reals = os.path.realpath(path), [os.path.realpath(each.name) if each.text else None for each in chain]
        if real in reals:
            circle = " -> ".join([*(str(each.name) for each in chain[reals.index(real) :]), str(path)])
            raise ValueError(f"a file cannot include itself, but these form a loop: {circle}")
        if real in self._seen:
            return False
        try:
            size = path.stat().st_size
        except OSError as error:
            raise ValueError(f"{path}: {error.strerror}") from error
        if not path.is_file():
            raise ValueError(f"{path} is not a file")
        self._seen.add(real)
        self.paths.append(path)
        self._bytes += min(size, MAX_SCENE_BYTES)
        if len(chain) > MAX_NESTING:
            raise ValueError(f"includes lie more than {MAX_NESTING} deep here, which is the limit")
        if len(self.paths) > MAX_INCLUDED_FILES or self._bytes > MAX_INCLUDED_BYTES:
            raise ValueError(f"a scene includes at most {MAX_INCLUDED_FILES} files and {MAX_INCLUDED_BYTES >> 20} MiB")
        return True

    def _set(self, source: Source, key: str, value: Any) -> None:
        earlier, moved = self.document.get(key), self._origins.moved
        if earlier is not None and not isinstance(earlier, _COLLECTIONS.get(key, object)):
            return  # a mistake, which stays to be reported
        if _COLLECTIONS.get(key) is list and isinstance(value, list):
            items = self.document.setdefault(key, [])
            moved |= {(key, len(items) + number): (source, (key, number)) for number in range(len(value))}
            items += value
        elif _is_table(key, value) and (earlier is None or _is_table(key, earlier)):
            self.document.setdefault(key, {}).update(value)
            moved |= {(key, inner): (source, (key, inner)) for inner in value}
        else:
            self.document[key] = value
            for path in [path for path in moved if path[0] == key] if isinstance(earlier, dict | list) else ():
                del moved[path]
        moved[key,] = source, (key,)


def _names(value: Any) -> list[str] | None:
    """Returns None unless it is one file name, or an array of them."""
    names = [value] if isinstance(value, str) else value
    is_valid = isinstance(names, list) and all(isinstance(name, str) and name for name in names)
    return names if is_valid else None


def _is_table(key: str, value: Any) -> bool:
    """Keyframes do not count, since they are one value."""
    return isinstance(value, dict) and (key in _COLLECTIONS or not any(inner.isdigit() for inner in value))


def _in_folder(value: Any, folder: Path) -> Any:
    if isinstance(value, dict):
        return {key: _in_folder(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_folder(item, folder) for item in value]
    return IncludedText.of(value, folder) if isinstance(value, str) else value


def _check_depth(origins: Origins, document: Document) -> None:
    """A document is checked before anything recurses into it."""
    waiting: list[tuple[KeyPath, Any]] = [((), document)]
    while waiting:
        path, value = waiting.pop()
        if len(path) > _DEEPEST:
            raise origins.error([Problem(path[:2], f"holds tables more than {MAX_NESTING} deep, which is the limit")])
        items = value.items() if isinstance(value, dict) else enumerate(value)
        waiting += [((*path, key), item) for key, item in items if isinstance(item, dict | list)]
