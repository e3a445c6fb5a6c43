"""The SHA-256 of files."""

import hashlib
from pathlib import Path
from typing import BinaryIO


def digest_at(path: Path) -> bytes:
    """Returns a file's SHA-256, or no bytes for anything but a file: reading a pipe would never end."""
    if not path.is_file():
        return b""
    with path.open("rb", buffering=0) as file:
        return digest_of(file)


def digest_of(file: BinaryIO) -> bytes:
    """Returns the SHA-256. `hashlib.file_digest` spends longer clearing its buffer than hashing a small file."""
    digest = hashlib.sha256()
    while block := file.read(1 << 16):
        digest.update(block)
    return digest.digest()
