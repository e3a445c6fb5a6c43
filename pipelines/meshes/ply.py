"""PLY, text or binary."""

import codecs
import io
import re
import struct
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply

from pipelines.meshes.polygons import MeshError, Polygons, check_count

_TYPE_NAMES = "char uchar short ushort int uint float double int8 uint8 int16 uint16 int32 uint32 float32 float64"
_CODES = dict(zip(_TYPE_NAMES.split(), "bBhHiIfd" * 2, strict=True))
_TYPE = f"({'|'.join(_CODES)})"
_HEADER_LINE = rf"ply|format \w+ \S+|element \S+ \d+|property (list {_TYPE} )?{_TYPE} \S+|end_header"
_NO_FACES = "it has no faces with vertex_indices; points, lines and strips cannot be drawn"


def read_ply(content: bytes) -> Polygons:
    content = content.removeprefix(codecs.BOM_UTF8)
    if re.match(rb"ply\rformat\s+ascii", content):
        content = content.replace(b"\r", b"\n")
    end = re.search(rb"(?m)^[ \t]*end_header[ \t\r]*\n", content)
    if not end or not content.lstrip().startswith(b"ply"):
        raise MeshError("cut short, or not PLY in UTF-8 or binary: it has no header from ply to end_header")
    header = _header(content[: end.end()])
    counts = {words[1]: int(words[2]) for words in header if words[0] == "element"}
    check_count(counts.get("face", 0))
    if not counts.get("face"):
        raise MeshError(_NO_FACES)
    body = content[end.end() :]
    if header[1][1] == "ascii":
        rows = [row for row in body.splitlines() if row.strip()]
        if len(rows) != sum(counts.values()):
            raise MeshError(f"cut short or damaged: its header promises {sum(counts.values())} rows, not {len(rows)}")
        _check_rows(header, rows)
        return _loaded(header, b"\n".join(rows))
    try:
        return _loaded(header, body)
    except ValueError:  # trimesh reads binary faces only if all have the same number of corners
        return _loaded([header[0], ["format", "ascii", "1.0"], *header[2:]], _as_text(header, body))


def _header(text: bytes) -> list[list[str]]:
    """The words of each line that is no comment."""
    header = []
    for number, line in enumerate(text.splitlines(), 1):
        words = line.decode(errors="replace").split()
        if words and words[0].lower() not in ("comment", "obj_info"):
            if not re.fullmatch(_HEADER_LINE, " ".join(words)):
                raise MeshError(f"line {number}: {' '.join(words)[:60]!r} does not belong in a PLY header")
            header.append(words)
    if not {"vertex_indices", "vertex_index"} & {words[-1] for words in header}:
        raise MeshError(_NO_FACES)
    return header


def _loaded(header: list[list[str]], body: bytes) -> Polygons:
    file = io.BytesIO("".join(" ".join(words) + "\n" for words in header).encode() + body)
    loaded = load_ply(file, fix_texture=False, skip_materials=True)
    data = loaded["metadata"]["_ply_raw"]["face"]["data"]  # before concave faces are cut into fans
    names = data if isinstance(data, dict) else data.dtype.names
    faces = data["vertex_indices" if "vertex_indices" in names else "vertex_index"]
    if faces.dtype.names:
        if (faces["f0"] != faces["f0"][0]).any():
            raise ValueError("faces differ in size")
        faces = faces["f1"]
    if faces.dtype == object:
        corners, sizes = np.concatenate(faces), np.array([len(face) for face in faces])
    else:
        faces = np.atleast_2d(faces)
        corners, sizes = faces.ravel(), np.full(len(faces), faces.shape[1])
    return Polygons.indexed(loaded["vertices"], corners.astype(np.int64), sizes, loaded.get("vertex_normals"))


def _elements(header: list[list[str]]) -> list[tuple[str, int, list[list[str]]]]:
    """The name, the row count and each property's types: one for a number, and two for a list."""
    elements: list[tuple[str, int, list[list[str]]]] = []
    for keyword, *words in header:
        if keyword == "element":
            elements.append((words[0], int(words[1]), []))
        elif keyword == "property":
            elements[-1][2].append([word for word in words[:-1] if word != "list"])
    return elements


def _check_rows(header: list[list[str]], rows: list[bytes]) -> None:
    """trimesh takes a short row for a smaller face."""
    remaining = iter(rows)
    for name, count, properties in _elements(header):
        for index, row in zip(range(count), remaining, strict=False):
            words, length = row.split(), 0
            for types in properties:
                length += 1 + (int(words[length]) if len(types) == 2 and length < len(words) else 0)
            if length != len(words) or b"," in row:
                text = row[:60].decode(errors="replace")
                raise MeshError(f"{name} {index} should be {length} numbers, such as -1.5, not {text!r}")


def _as_text(header: list[list[str]], body: bytes) -> bytes:
    order, source, text = ">" if "big" in header[1][1] else "<", io.BytesIO(body), io.StringIO()

    def take(kind: str, count: int = 1) -> tuple[Any, ...]:
        layout = f"{order}{count}{_CODES[kind]}"
        if len(data := source.read(size := struct.calcsize(layout))) < size:
            raise MeshError("cut short: it has less data than its header promises")
        values = struct.unpack(layout, data)
        print(*values, end=" ", file=text)
        return values

    for _, count, properties in _elements(header):
        for _ in range(count if properties else 0):
            for first, *items in properties:
                (length,) = take(first)
                if items:
                    take(items[0], length)
            text.write("\n")
    if source.read().strip():
        raise MeshError("damaged: it has more data than its header promises")
    return text.getvalue().encode()
