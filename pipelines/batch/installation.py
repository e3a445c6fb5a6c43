"""Telling one installation of vecfix from another: outputs depend on it, and a cluster's workers must share it."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGES = "vecfix", "hack_target", "pipelines"


@cache
def code_digest() -> str:
    """A hash of vecfix's code and tables. Its location and line endings make no difference."""
    root = Path(__file__).parents[2]
    digest = hashlib.sha256()
    for name in sorted(
        file.relative_to(root).as_posix()
        for package in _PACKAGES
        for file in (root / package).rglob("[!.]*")
        if file.parent.name != "__pycache__" and file.is_file()
    ):
        source = (root / name).read_bytes().replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(source)}\0".encode() + source)
    return digest.hexdigest()
