"""Numbers and lines as the text formats have them."""

import io
import re
from collections.abc import Iterator

import numpy as np

from pipelines.assets.meshes.polygons import MeshError

PADDING = b"\0\x1a \t\r\n"  # 0x1A ends a DOS text file
# As C libraries print them: nan(ind), 1.#QNAN, 1.#IND00, 1.#INF.
NOT_FINITE = re.compile(r"nan\(\w*\)|1[.,]#(?:[qs]nan|ind|inf|io|j)\w*(?:[-+]\d+)?", re.IGNORECASE)
BLANKS = " \t\r\n\0"  # around a name; Unicode's other spaces may be the bytes of another encoding
_STATEMENT = re.compile(r"\s*(\S*)\s?(.*)", re.DOTALL)
_BYTES_AT_ONCE = 1 << 20


def lines(content: bytes) -> io.TextIOWrapper:
    """Names and comments may be in any encoding: bytes that are not UTF-8 are kept, as surrogate escapes."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in content[:2]:
        raise MeshError("line 1: not UTF-8 text; save it as UTF-8")
    return io.TextIOWrapper(io.BytesIO(content.rstrip(b"\0\x1a")), "utf-8-sig", "surrogateescape")


def decoded(name: bytes) -> str:
    return name.decode(errors="surrogateescape").strip(BLANKS)


def statement(line: str) -> tuple[str, str]:
    """Returns a line's keyword in lower case, and the rest as it is written."""
    _, keyword, rest, _ = _STATEMENT.split(line, 1)
    return keyword.lower(), rest.strip(BLANKS)


def folded(name: str) -> str:
    """Removes letter case, but for a letter that may be the second byte of a character."""
    return re.sub("(?<![\udc80-\udcff]).", lambda found: found[0].casefold(), name)


def blocks(content: bytes, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Yields runs of lines, each with the number of its first."""
    file = lines(content)
    while block := file.readlines(_BYTES_AT_ONCE):
        yield first, block
        first += len(block)


def number(word: str) -> float:
    """Raises `ValueError`. Takes Fortran's 1.5D+00 too."""
    try:
        return float(word)
    except ValueError:
        return float(NOT_FINITE.sub("nan", word).lower().replace("d", "e"))


def numbers(words: list[str]) -> np.ndarray:
    """Raises `ValueError`."""
    try:
        return np.fromiter(map(float, words), np.float64, len(words))
    except ValueError:
        return np.fromiter(map(number, words), np.float64, len(words))


def are_numbers(words: list[str]) -> bool:
    try:
        numbers(words)
    except ValueError:
        return False
    return True


def misread(line: int, wanted: str, words: list[str]) -> MeshError:
    text = " ".join(words)[:60]
    hint = "; write decimal points, and separate numbers by spaces" if "," in text else ""
    return MeshError(f"line {line}: {wanted}, not {text!r}{hint}")
