"""The bytes of a glTF or GLB file, and of its buffers. A URI is embedded data or a file name."""

import base64
import json
import struct
from collections.abc import Callable
from urllib.parse import unquote, unquote_to_bytes

from pipelines.assets.meshes.gltf.document import Document, check_version
from pipelines.assets.meshes.polygons import MeshError
from pipelines.limits import MAX_GLTF_VALUES

Bytes = bytes | memoryview


def parsed(content: bytes) -> tuple[Document, Bytes]:
    """Returns the document, and a GLB's own buffer."""
    chunk, own = _chunks(content) if content.startswith(b"glTF") else (content, b"")
    if b"\0" in (text := bytes(chunk))[:4]:
        raise MeshError("not glTF in UTF-8, nor GLB")
    if sum(map(text.count, b",[{")) > MAX_GLTF_VALUES:
        raise MeshError(f"its JSON has more than the limit of {MAX_GLTF_VALUES:,} values")
    try:
        value = json.loads(text.rstrip(b"\0\x1a \t\r\n").decode("utf-8-sig", "surrogateescape"), strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise MeshError(f"{place}: cut short, or not glTF's JSON: {error.msg.lower().removesuffix(' at')}") from None
    except (RecursionError, ValueError):
        raise MeshError("not glTF: its JSON is nested too deeply, or has a number that is too long") from None
    return Document.of(value), own


def _chunks(content: bytes) -> tuple[Bytes, Bytes]:
    """JSON comes first, then any binary chunk. The total in the header is often miscounted, so it is not used."""

    def chunk(start: int) -> memoryview:
        end = start + 8 + int.from_bytes(content[start : start + 4], "little")
        if end > len(content):
            raise MeshError(f"cut short: the chunk at byte {start:,} needs {end:,} bytes, but it has {len(content):,}")
        return memoryview(content)[start + 8 : end]

    text = chunk(12)
    check_version(struct.unpack_from("<I", content, 4)[0])
    end = 20 + len(text)
    kind = content.find(b"BIN\0", end + 4, end + 11)  # the JSON's length may leave out its padding
    return text, b"" if kind < 0 else chunk(kind - 4)


def side_files(document: Document) -> list[str]:
    images = (each.get("uri") for each in document.images if isinstance(each, dict))
    uris = *(each.uri for each in document.buffers), *images
    return [file_name(uri) for uri in uris if uri and isinstance(uri, str) and not is_embedded(uri)]


def read_buffers(document: Document, own: Bytes, read_beside: Callable[[str], bytes]) -> list[Bytes]:
    def read(uri: str, place: str) -> bytes:
        if is_embedded(uri):
            return embedded_data(uri, place)
        try:
            return read_beside(file_name(uri))
        except MeshError as error:
            raise MeshError(f"{place}: {file_name(uri)[:200]}: {error}") from None

    return [read(each.uri, f"buffers[{index}]") if each.uri else own for index, each in enumerate(document.buffers)]


def embedded_data(uri: str, place: str) -> bytes:
    form, _, data = uri.partition(",")
    try:
        raw = unquote_to_bytes(data)
        return base64.urlsafe_b64decode(raw + b"==") if form.lower().endswith("base64") else raw
    except ValueError:
        raise MeshError(f"{place}: its data is cut short, or is not base64") from None


def file_name(uri: str) -> str:
    return unquote(uri, errors="surrogateescape")


def is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"
