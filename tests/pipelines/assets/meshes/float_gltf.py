"""A plain float64 reading of the glTF 2.0 specification, with 4×4 matrices and libm. It shares no code with vecfix."""

import base64
import json
import math
import struct
from urllib.parse import unquote

import numpy as np

TYPES = {5120: "b", 5121: "B", 5122: "h", 5123: "H", 5125: "I", 5126: "f"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def matrix(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1)):
    x, y, z, w = np.divide(rotation, np.linalg.norm(rotation))
    turn = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.vstack([np.column_stack([turn @ np.diag(scale), translation]), [0, 0, 0, 1]])


def slerp(a, b, t):
    a, b = a / np.linalg.norm(a), b / np.linalg.norm(b)
    angle, b = math.acos(min(abs(a @ b), 1)), b * math.copysign(1, a @ b)
    return (
        a + (b - a) * t if angle < 1e-5 else (math.sin(angle * (1 - t)) * a + math.sin(angle * t) * b) / math.sin(angle)
    )


class FloatGltf:
    def __init__(self, path):
        content, own = path.read_bytes(), b""
        if content.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", content, 12)[0]
            content, own = content[20:end], content[end + 8 :]
        self.file = json.loads(content)

        def buffer(uri):
            if uri.startswith("data:"):
                return base64.b64decode(uri.partition(",")[2])
            return (path.parent / unquote(uri)).read_bytes()

        self.buffers = [buffer(each["uri"]) if "uri" in each else own for each in self.file["buffers"]]

    def rows(self, place, code, count, width):
        view, form = self.file["bufferViews"][place["bufferView"]], struct.Struct(f"<{width}{TYPES[code]}")
        start, stride = view.get("byteOffset", 0) + place.get("byteOffset", 0), view.get("byteStride", form.size)
        return np.array(
            [form.unpack_from(self.buffers[view["buffer"]], start + n * stride) for n in range(count)], float
        )

    def accessor(self, index):
        accessor = self.file["accessors"][index]
        code, count, width = accessor["componentType"], accessor["count"], WIDTHS[accessor["type"]]
        values = self.rows(accessor, code, count, width) if "bufferView" in accessor else np.zeros((count, width))
        if sparse := accessor.get("sparse"):
            where = self.rows(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values[where[:, 0].astype(int)] = self.rows(sparse["values"], code, sparse["count"], width)
        most = {5120: 127, 5121: 255, 5122: 32767, 5123: 65535}
        return np.maximum(values / most[code], -1) if accessor.get("normalized") else values

    def sample(self, sampler, path, time):
        times, mode = self.accessor(sampler["input"])[:, 0], sampler.get("interpolation", "LINEAR")
        keys = self.accessor(sampler["output"]).reshape(len(times), 3 if mode == "CUBICSPLINE" else 1, -1)
        values, k = keys[:, keys.shape[1] // 2], max(int((times <= time).sum()) - 1, 0)
        if time <= times[0] or time >= times[-1] or mode == "STEP":
            return values[k]
        span = times[k + 1] - times[k]
        t, a, b = (time - times[k]) / span, values[k], values[k + 1]
        if mode == "LINEAR":
            return slerp(a, b, t) if path == "rotation" else (1 - t) * a + t * b
        ends = (2 * t**3 - 3 * t**2 + 1) * a + (-2 * t**3 + 3 * t**2) * b
        return ends + span * (t**3 - 2 * t**2 + t) * keys[k, 2] + span * (t**3 - t**2) * keys[k + 1, 0]

    def nodes(self, clip, time):
        nodes = [dict(each) for each in self.file["nodes"]]
        for channel in [] if clip is None else self.file["animations"][clip]["channels"]:
            sampler, target = self.file["animations"][clip]["samplers"][channel["sampler"]], channel["target"]
            nodes[target["node"]][target["path"]] = self.sample(sampler, target["path"], time)
        return nodes

    def vertices(self, clip=None, time=0, fades=()):
        """Those that triangles use, in the scene's space. Each fade is a later clip, its time and its share."""
        nodes, world = self.nodes(clip, time), {}
        for *moment, share in fades:
            for old, new in zip(nodes, self.nodes(*moment), strict=True):
                weights = self.file["meshes"][old["mesh"]].get("weights", []) if "mesh" in old else []
                rest = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1], "weights": weights}
                for path, default in rest.items():
                    a, b = (np.array(each.get(path, default), float) for each in (old, new))
                    old[path] = slerp(a, b, share) if path == "rotation" else (1 - share) * a + share * b

        def visit(index, outer):
            node = nodes[index]
            trs = {key: node[key] for key in ("translation", "rotation", "scale") if key in node}
            world[index] = outer @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else matrix(**trs))
            for child in node.get("children", []):
                visit(child, world[index])

        for root in self.file["scenes"][self.file.get("scene", 0)]["nodes"]:
            visit(root, np.eye(4))
        meshes = ((nodes[index], index) for index in world if "mesh" in nodes[index])
        return np.vstack([points for node, index in meshes for points in self.posed(node, world[index], world)])

    def posed(self, node, own, world):
        mesh = self.file["meshes"][node["mesh"]]
        for primitive in (each for each in mesh["primitives"] if each.get("mode", 4) >= 4):
            attributes = primitive["attributes"]
            points = self.accessor(attributes["POSITION"])
            for weight, target in zip(
                node.get("weights", mesh.get("weights", [])), primitive.get("targets", []), strict=False
            ):
                points = points + weight * self.accessor(target["POSITION"])
            points, matrices = np.column_stack([points, np.ones(len(points))]), [own]
            if "skin" in node:
                skin = self.file["skins"][node["skin"]]
                binds = self.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
                joints = np.array([world[joint] for joint in skin["joints"]]) @ binds
                numbers, weights = (
                    np.hstack([self.accessor(attributes[key]) for key in sorted(attributes) if key.startswith(name)])
                    for name in ("JOINTS_", "WEIGHTS_")
                )
                matrices = [np.einsum("vk,vkij->vij", weights, joints[numbers.astype(int)])]
            elif copies := node.get("extensions", {}).get("EXT_mesh_gpu_instancing"):
                columns = {name.lower(): self.accessor(index) for name, index in copies["attributes"].items()}
                matrices = [
                    own @ matrix(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
                ]
            used = np.unique(self.accessor(primitive["indices"])).astype(int) if "indices" in primitive else slice(None)
            yield from ((each @ points[..., None])[used, :3, 0] for each in matrices)


def farthest(a, b):
    """The Hausdorff distance between two sets of points, or an upper bound if they are many."""
    axes = np.random.default_rng(0).normal(size=(3, 3))

    def one_way(points, others):
        others = others[np.argsort(others @ axes[0])]
        near = np.searchsorted(others @ axes[0], points @ axes[0])[:, None] + np.arange(-64, 64)
        return np.linalg.norm(others[near.clip(0, len(others) - 1)] - points[:, None], axis=2).min(1).max()

    return max(one_way(a, b), one_way(b, a))
