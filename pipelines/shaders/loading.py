"""Running a shader file, as Python would run a script, but leaving nothing behind."""

import ast
import importlib
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from pipelines.assets.palettes import palette_file
from pipelines.shaders.mistakes import ShaderError, explained, is_library, watchdog
from pipelines.shaders.settings import SettingError, Settings
from pipelines.shaders.shader import Shader
from pipelines.shaders.state import StateError
from vecfix.errors import Line

_TONES = "EXPOSURE", "CONTRAST", "GAMMA"
_SCENES_ONLY = "BACKGROUND", "OUTLINE"
_MODULE = "__shader__"


def load_shader(path: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None) -> Shader:
    """Runs the file and traces its `shade`. `overrides` replace its settings, as in `{"size": (64, 32)}`."""
    path, overrides = Path(path), overrides or {}
    names = [setting.name for setting in fields(Settings)]
    if unknown := overrides.keys() - names:
        raise ShaderError(f"{path}: a shader has no setting {min(unknown)!r}; it has {', '.join(names)}")
    source, file = _read(path), str(path.absolute())
    with run_file(path, source) as module:
        function = getattr(module, "shade", None)
        if not callable(function):
            raise ShaderError(f"{path}: no function named shade; write def shade(pixel): and return the pixel's light")
        given, warnings = _settings_in(vars(module), source, path.parent)
        try:
            settings = Settings(**{**given, **overrides})
        except SettingError as error:
            lines = [] if error.name in overrides else _assignments(file, error.name.upper())
            raise (ShaderError.at(lines, str(error)) if lines else ShaderError(f"{path}: {error}")) from error
        has_state = hasattr(module, "STATE") and callable(getattr(module, "update", None))
        try:
            shader = Shader(function, settings, *((module.STATE, module.update) if has_state else ()))
        except StateError as error:
            raise ShaderError.at(_assignments(file, "STATE") or [Line(file, 1)], str(error)) from error
    shader.warnings += warnings
    shader.named = {*given, *overrides}
    return shader


@contextmanager
def run_file(path: Path, source: bytes | None = None) -> Iterator[ModuleType]:
    """Gives the module that a user's file makes. Those that it imports from beside it last as long as the block."""
    source, file = _read(path) if source is None else source, str(path.absolute())
    linecache.clearcache()  # or an error would show a line as it was before the last edit
    with _as_module(file) as module:
        with explained([Line(file, 1)]), watchdog():
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        yield module


def _settings_in(variables: Mapping[str, Any], source: bytes, folder: Path) -> tuple[dict[str, Any], list[str]]:
    """Returns the settings that a file makes, and a warning for each variable that looks like one and is not."""
    names = [name for setting in fields(Settings) if (name := setting.name.upper()) in variables]
    doubtful = [name for name in (*_TONES, *_SCENES_ONLY) if name in variables]
    nodes = ast.walk(ast.parse(source)) if doubtful else ()
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    applied = [name for name in _TONES if name in read and name in doubtful]  # as by pow(light, 1 / GAMMA)
    warnings = [f"the file uses {name} itself, so it is not also applied as a setting; rename it" for name in applied]
    warnings += [
        f"{name} is a setting of scenes, and does nothing in a shader"
        for name in _SCENES_ONLY
        if name in doubtful and name not in read
    ]
    given = {name.lower(): variables[name] for name in names if name not in applied}
    if palette := palette_file(given.get("palette"), folder):
        given["palette"] = palette
    return given, warnings


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise ShaderError(f"{path}: is a folder, and a shader runs only when named; name one, as {path / 'x.py'}")
        if path.suffix.lower() != ".py":
            raise ShaderError(f"{path}: a shader is a .py file; for a scene use `vecfix render`")
        return path.read_bytes()
    except OSError as error:
        raise ShaderError(f"{path}: {error.strerror}") from error


def _assignments(file: str, name: str) -> list[Line]:
    numbered = enumerate(linecache.getlines(file), 1)
    return [Line(file, number) for number, text in numbered if re.match(rf"[\w ,]*\b{name}\b[^=]*=", text)][-1:]


class _Neighbours:
    """Finds modules beside a shader for the user's own code. On `sys.path`, libraries would import them too."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        callers = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(frame for frame in callers if not frame.f_globals.get("__name__", "").startswith("importlib"))
        file = importer.f_code.co_filename
        is_own = importer.f_globals.get("__name__") == _MODULE or Path(file).is_relative_to(self._folder)
        if path is not None or not is_own or is_library(file):
            return None
        spec = PathFinder.find_spec(name, [self._folder])
        # As in Python, a folder with no __init__.py gives way to an installed module.
        return None if spec and not spec.loader and PathFinder.find_spec(name) else spec


@contextmanager
def _as_module(file: str) -> Iterator[ModuleType]:
    """Gives a module that can import those beside the file. They are forgotten afterwards, so each load is fresh."""
    folder, known, spares_disk = Path(file).resolve().parent, set(sys.modules), sys.dont_write_bytecode
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = file
    search_path, sys.dont_write_bytecode = sys.path.copy(), True
    neighbours = _Neighbours(folder)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), neighbours)
    importlib.invalidate_caches()
    try:
        yield module
    finally:
        for name in [name for name in sys.modules.keys() - known if _is_users(sys.modules[name])]:
            del sys.modules[name]
        sys.modules.pop(_MODULE, None)
        sys.meta_path.remove(neighbours)
        sys.path[:], sys.dont_write_bytecode = search_path, spares_disk


def _is_users(module: ModuleType) -> bool:
    attributes = getattr(module, "__dict__", {})
    places = [attributes["__file__"]] if attributes.get("__file__") else attributes.get("__path__", ())
    return any(not is_library(place) for place in places)
