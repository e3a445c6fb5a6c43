"""Telling one installation of vecfix from another: outputs depend on it, and a cluster's workers must share it."""

import hashlib
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PACKAGES = "vecfix", "hack_target", "pipelines"
# Leaves out caches, backups and copies, and the examples, which a wheel holds in pipelines/example-scenes.
_CODE = re.compile(r"(\w+/)+\w+\.(py|asm|npy|glyphs|jack)")


def code_files(root: Path = ROOT) -> list[str]:
    """Returns the modules, assembly routines, Jack classes, tables and the font, as paths from `root`."""
    names = (file.relative_to(root).as_posix() for package in _PACKAGES for file in (root / package).rglob("*"))
    return sorted(filter(_CODE.fullmatch, names))


@cache
def code_digest(root: Path = ROOT) -> str:
    """Hashes vecfix's code and tables. Their location and line endings make no difference."""
    digest = hashlib.sha256()
    for name in code_files(root):
        source = (root / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(source)}\0".encode() + source)
    return digest.hexdigest()
