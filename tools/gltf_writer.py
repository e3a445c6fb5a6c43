"""Builds GLB files, for the example model, the benchmark and the tests."""

import json
import struct
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class GltfWriter:
    """Collects a glTF document and its buffer. Each method that adds an item returns its index."""

    def __init__(self) -> None:
        self.document: dict[str, Any] = {"asset": {"version": "2.0"}}
        self._buffer = b""

    def add(self, kind: str, **item: Any) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def view(self, content: bytes) -> int:
        start, self._buffer = len(self._buffer), self._buffer + content + bytes(-len(content) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(content))

    def accessor(self, values: Any, kind: str = "float32", **rest: Any) -> int:
        rows = np.asarray(values).astype(kind).reshape(len(values), -1)
        keys = {"componentType": _COMPONENTS[kind], "count": len(rows), "type": _TYPES[rows.shape[1]]}
        bounds = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        return self.add("accessors", bufferView=self.view(rows.tobytes()), **keys, **bounds, **rest)

    def texture(self, image: Image.Image, **sampler: int) -> int:
        image.save(file := BytesIO(), "PNG", optimize=True)
        source = self.add("images", bufferView=self.view(file.getvalue()), mimeType="image/png")
        return self.add("textures", source=source, sampler=self.add("samplers", **sampler))

    def clip(self, name: str, times: Any, *channels: tuple[int, str, Any], interpolation: str = "LINEAR") -> int:
        """Adds an animation. Each channel is a node, a path and its values."""
        keys = {"input": self.accessor(times), "interpolation": interpolation}
        samplers = [{"output": self.accessor(values), **keys} for _, _, values in channels]
        targets = [{"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, _) in enumerate(channels)]
        return self.add("animations", name=name, samplers=samplers, channels=targets)

    def glb(self) -> bytes:
        text = json.dumps(self.document | {"buffers": [{"byteLength": len(self._buffer)}]}, separators=(",", ":"))
        chunks = (b"JSON", (text + " " * (-len(text) % 4)).encode()), (b"BIN\0", self._buffer)
        body = b"".join(struct.pack("<I", len(content)) + kind + content for kind, content in chunks)
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body
