"""A plain float64 ray tracer of `raytrace` scene files, which shares no code with the renderer that it judges.

Points and directions are arrays of shape (rays, 3). Each shape works in its own axes, where it is centred and upright.
"""

import tomllib

import numpy as np
from PIL import Image

X, Y, Z = np.eye(3)
NEAR = 1e-8  # nearer hits are the surface that the ray has just left


def vector(value):
    return np.broadcast_to(np.asarray(value, float), 3)


def dot(a, b):
    return (a * b).sum(-1)


def unit(a):
    return a / np.linalg.norm(a, axis=-1, keepdims=True)


def turned_axes(degrees):
    """The world's axes as rows, after turning about x, then y, then z."""
    axes = np.eye(3)
    for pivot, angle in zip((X, Y, Z), np.radians(degrees), strict=True):
        along = np.outer(axes @ pivot, pivot)
        axes = along + (axes - along) * np.cos(angle) + np.cross(pivot, axes) * np.sin(angle)
    return axes


def axes_around(y):
    x = unit(X - y[0] * y if abs(y[1]) > 0.75 else np.cross(Y, y))
    return np.array([x, y, np.cross(x, y)])


def round_span(origin, direction, radius):
    """The distances at which each ray enters and leaves a ball. A miss enters after it leaves."""
    speed = np.maximum(dot(direction, direction), 1e-100)
    middle = -dot(origin, direction) / speed
    closest = origin + middle[:, None] * direction
    room = radius**2 - dot(closest, closest)
    half = np.where(room > 0, np.sqrt(np.abs(room) / speed), -np.inf)
    return middle - half, middle + half


def slab_span(origin, direction, half):
    direction = np.where(direction == 0, 1e-100, direction)
    return np.sort([(-half - origin) / direction, (half - origin) / direction], axis=0)


def first_crossing(enter, leave):
    return np.where((enter <= leave) & (leave > NEAR), np.where(enter > NEAR, enter, leave), np.inf)


def longitude(point):
    return 0.5 + np.arctan2(point[:, 0], point[:, 2]) / (2 * np.pi)


def face_uv(point, normal, half):
    """Places the whole picture on the face with this outward normal, as seen from outside."""
    down = np.where(normal[:, 1:2] == 0, -Y, normal[:, 1:2] * Z)
    return 0.5 + dot(point / half, np.cross(normal, down)) / 2, 0.5 + dot(point / half, down) / 2


def bilinear(pixels, u, v, repeat_u=False, repeat_v=False):
    def neighbours(position, count, repeat):
        low, share = np.divmod(position * count - 0.5, 1)
        for index, weight in (low, 1 - share), (low + 1, share):
            yield np.where(repeat, index % count, index.clip(0, count - 1)).astype(int), weight[:, None]

    return sum(
        pixels[row, column] * row_weight * column_weight
        for row, row_weight in neighbours(v, pixels.shape[0], repeat_v)
        for column, column_weight in neighbours(u, pixels.shape[1], repeat_u)
    )


class Sphere:
    def __init__(self, entry):
        self.center, self.radius = vector(entry["center"]), entry["radius"]
        self.axes = turned_axes(vector(entry.get("rotate", 0)))

    def distance(self, origin, direction):
        return first_crossing(*round_span(origin, direction, self.radius))

    def normal(self, point):
        return unit(point)

    def texture(self, pixels, point, _tile):
        return bilinear(pixels, longitude(point), np.arccos(unit(point)[:, 1].clip(-1, 1)) / np.pi, repeat_u=True)


class Plane:
    def __init__(self, entry):
        self.center, self.axes = vector(entry["point"]), axes_around(unit(vector(entry["normal"])))

    def distance(self, origin, direction):
        t = np.divide(-origin[:, 1], direction[:, 1], out=np.zeros(len(origin)), where=abs(direction[:, 1]) > 1e-14)
        return np.where(t > NEAR, t, np.inf)

    def normal(self, point):
        return np.broadcast_to(Y, point.shape)

    def texture(self, pixels, point, tile):
        height, width, _ = pixels.shape
        return bilinear(pixels, point[:, 0] / tile, point[:, 2] / (tile * height / width), True, True)


class Box:
    def __init__(self, entry):
        self.center, self.half = vector(entry["center"]), vector(entry["size"]) / 2
        self.axes = turned_axes(vector(entry.get("rotate", 0)))

    def distance(self, origin, direction):
        enter, leave = slab_span(origin, direction, self.half)
        return first_crossing(enter.max(1), leave.min(1))

    def normal(self, point):
        return np.eye(3)[(abs(point) - self.half).argmax(1)] * np.sign(point)

    def texture(self, pixels, point, _tile):
        return bilinear(pixels, *face_uv(point, self.normal(point), self.half))


class Cylinder:
    def __init__(self, entry):
        base, top, self.radius = vector(entry["base"]), vector(entry["top"]), entry["radius"]
        self.center, self.height, self.axes = (
            (base + top) / 2,
            np.linalg.norm(top - base),
            axes_around(unit(top - base)),
        )

    def distance(self, origin, direction):
        side = round_span(origin * (X + Z), direction * (X + Z), self.radius)
        caps = slab_span(origin[:, 1], direction[:, 1], self.height / 2)
        return first_crossing(np.maximum(side[0], caps[0]), np.minimum(side[1], caps[1]))

    def on_cap(self, point):
        return (abs(point[:, 1]) - self.height / 2 > np.hypot(point[:, 0], point[:, 2]) - self.radius)[:, None]

    def normal(self, point):
        return unit(point * np.where(self.on_cap(point), Y, X + Z))

    def texture(self, pixels, point, _tile):
        cap = bilinear(pixels, *face_uv(point, np.sign(point * Y), self.radius))
        side = bilinear(pixels, longitude(point), 0.5 - point[:, 1] / self.height, repeat_u=True)
        return np.where(self.on_cap(point), cap, side)


class Cone(Cylinder):
    def __init__(self, entry):
        super().__init__(entry)
        self.top_radius = entry.get("top_radius", 0)
        self.taper = (self.top_radius - self.radius) / self.height

    def radius_at(self, y):
        return self.radius + self.taper * (y + self.height / 2)

    def distance(self, origin, direction):
        skipped = -dot(origin, direction)  # solving from the nearest point keeps a far, small cone precise
        start, level = origin + skipped[:, None] * direction, X + Z
        radius, growth = self.radius_at(start[:, 1]), self.taper * direction[:, 1]
        a, b = dot(direction * level, direction) - growth**2, dot(start * level, direction) - radius * growth
        c = dot(start * level, start) - radius**2
        with np.errstate(all="ignore"):
            q = -b - np.copysign(np.sqrt(b * b - a * c), b)
            walls = np.array([q / a, c / q])
            walls[~(abs(start[:, 1] + walls * direction[:, 1]) <= self.height / 2)] = np.inf
            caps = slab_span(start[:, 1], direction[:, 1], self.height / 2)
            x, y, z = np.moveaxis(start + caps[..., None] * direction, -1, 0)
            caps[~(np.hypot(x, z) <= self.radius_at(y))] = np.inf
        crossings = np.concatenate([walls, caps]) + skipped
        return np.where(crossings > NEAR, crossings, np.inf).min(0)

    def on_cap(self, point):
        from_wall = (np.hypot(point[:, 0], point[:, 2]) - self.radius_at(point[:, 1])) / np.hypot(1, self.taper)
        return (abs(point[:, 1]) - self.height / 2 > from_wall)[:, None]

    def normal(self, point):
        return unit(np.where(self.on_cap(point), point * Y, unit(point * (X + Z) + 1e-100) - self.taper * Y))

    def texture(self, pixels, point, _tile):
        cap = bilinear(pixels, *face_uv(point, np.sign(point * Y), np.maximum(self.radius_at(point[:, 1:2]), 1e-9)))
        side = bilinear(pixels, longitude(point), 0.5 - point[:, 1] / self.height, repeat_u=True)
        return np.where(self.on_cap(point), cap, side)


SHAPES = {"sphere": Sphere, "plane": Plane, "box": Box, "cylinder": Cylinder, "cone": Cone}


class Thing:
    """A shape and its material."""

    def __init__(self, entry, folder):
        self.shape = SHAPES[entry["type"]](entry)
        self.reflect, self.glass, self.ior = entry.get("reflect", 0), entry.get("glass", 0), entry.get("ior", 1.5)
        self.color, self.emit = vector(entry.get("color", 1 if self.glass else 0.8)), vector(entry.get("emit", 0))
        self.checker, self.texture = entry.get("checker"), entry.get("texture")
        if isinstance(self.texture, str):
            self.texture = {"file": self.texture}
        if self.texture:
            with Image.open(folder / self.texture["file"]) as image:
                srgb = np.asarray(image.convert("RGB")) / 255
            self.pixels = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)

    def local(self, point):
        return (point - self.shape.center) @ self.shape.axes.T

    def distance(self, origin, direction):
        return self.shape.distance(self.local(origin), direction @ self.shape.axes.T)

    def outward(self, point):
        return self.shape.normal(self.local(point)) @ self.shape.axes

    def color_at(self, point):
        point = self.local(point)
        if self.texture:
            return self.shape.texture(self.pixels, point, self.texture.get("size", 1))
        if self.checker:
            cells = point / self.checker.get("size", 1)
            inside = cells * (X + Z) if isinstance(self.shape, Plane) else cells - self.shape.normal(point) / 256
            odd = np.floor(inside).sum(1, keepdims=True) % 2
            first, second = map(vector, self.checker["colors"])
            return np.where(odd, second, first)
        return np.broadcast_to(self.color, point.shape)


def refraction(direction, normal, ratio):
    """Fresnel's share of reflected light and the bent direction. `ratio` is the old index over the new."""
    cos_in = -dot(direction, normal)[:, None]
    cos_out = np.sqrt(np.maximum(1 - ratio**2 * (1 - cos_in**2), 0))
    across = (ratio * cos_in - cos_out) / (ratio * cos_in + cos_out)
    along = (cos_in - ratio * cos_out) / (cos_in + ratio * cos_out)
    return (across**2 + along**2) / 2, ratio * direction + (ratio * cos_in - cos_out) * normal


class Tracer:
    def __init__(self, document, folder):
        self.document = document
        self.things = [Thing(entry, folder) for entry in document.get("object", [])]

    def distances(self, origin, direction):
        """A row for each thing, after a first row for the background, which wins only where all else misses."""
        return np.array([np.full(len(origin), np.inf), *(thing.distance(origin, direction) for thing in self.things)])

    def radiance(self, origin, direction, bounces):
        seen = np.zeros(origin.shape)
        if bounces < 0 or not len(origin):
            return seen
        distances = self.distances(origin, direction)
        nearest = distances.argmin(0)
        seen[nearest == 0] = vector(self.document.get("background", 0))
        for row, thing in enumerate(self.things, 1):
            if (hit := nearest == row).any():
                point = origin[hit] + distances[row, hit, None] * direction[hit]
                seen[hit] = self.shade(thing, point, direction[hit], bounces)
        return seen

    def shade(self, thing, point, direction, bounces):
        outward = thing.outward(point)
        entering = dot(direction, outward)[:, None] < 0
        normal, color = np.where(entering, outward, -outward), thing.color_at(point)
        above, below = point + NEAR * normal, point - NEAR * normal
        own, mirrored = (1 - thing.glass) * color * self.lighting(above, normal), 0
        if thing.reflect or thing.glass:
            mirrored = self.radiance(above, unit(direction - 2 * dot(direction, normal)[:, None] * normal), bounces - 1)
        if thing.glass:
            fresnel, bent = refraction(direction, normal, np.where(entering, 1 / thing.ior, thing.ior))
            passes, refracted = fresnel[:, 0] < 1, np.zeros(point.shape)
            refracted[passes] = self.radiance(below[passes], unit(bent[passes]), bounces - 1)
            own = own + thing.glass * (fresnel * mirrored + (1 - fresnel) * color * refracted)
        return thing.emit + thing.reflect * mirrored + (1 - thing.reflect) * own

    def lighting(self, point, normal):
        total = vector(self.document.get("ambient", 0))
        for light in self.document.get("light", []):
            if light["type"] == "point":
                towards = vector(light["position"]) - point
                reach = np.linalg.norm(towards, axis=1)
                falloff = 1 / reach**2
            else:
                towards, reach, falloff = np.broadcast_to(-vector(light["direction"]), point.shape), np.inf, 1
            lit = self.distances(point, unit(towards)).min(0) >= reach
            strength = lit * falloff * np.maximum(dot(normal, unit(towards)), 0) / np.pi
            total = total + strength[:, None] * vector(light["intensity"])
        return total

    def picture(self):
        width, height = self.document.get("size", (512, 256))
        camera, samples = self.document.get("camera", {}), self.document.get("samples", 1)
        position, up = vector(camera.get("position", 0)), unit(vector(camera.get("up", Y)))
        forward = unit(vector(camera.get("look_at", position - Z)) - position)
        if np.linalg.norm(np.cross(forward, up)) < 1e-6:
            up = Z * np.sign(forward[1]) if np.hypot(forward[0], forward[2]) < 1e-6 else Y
        right = unit(np.cross(forward, up))
        up, pitch = np.cross(right, forward), 2 * np.tan(np.radians(camera.get("fov", 90)) / 2) / height
        rows, columns = np.indices((height, width)).reshape(2, -1, 1)
        total = 0
        for i, rank in enumerate(((0.5 + np.arange(samples) * 0.6180339887) % 1).argsort().argsort()):
            x, y = columns + (i + 0.5) / samples - width / 2, height / 2 - rows - (rank + 0.5) / samples
            if camera.get("projection") == "orthographic":
                origin = position + camera["span"] / height * (x * right + y * up)
                direction = np.broadcast_to(forward, origin.shape)
            else:
                direction = unit(forward + pitch * (x * right + y * up))
                origin = np.broadcast_to(position, direction.shape)
            total = total + self.radiance(origin, direction, self.document.get("bounces", 4))
        return (total / samples).reshape(height, width, 3)


def trace(path, **changes):
    """The unclamped linear light of a scene file, shape (height, width, 3), with any top-level keys changed."""
    return Tracer(tomllib.loads(path.read_text(encoding="utf-8")) | changes, path.parent).picture()
