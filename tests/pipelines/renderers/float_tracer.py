"""A plain float64 ray tracer of `raytrace` scene files, which shares no code with the renderer that it judges.

Points and directions are arrays of shape (rays, 3). Each shape works in its own axes, where it is centred and upright.
"""

import tomllib
from functools import cached_property, reduce

import numpy as np
from PIL import Image

X, Y, Z = np.eye(3)
NEAR = 1e-8  # nearer hits are the surface that the ray has just left
TOUCHING = 5e-9
RAYS_A_PASS = 8192  # enough to hide the cost of a numpy call


def vector(value):
    return np.broadcast_to(np.asarray(value, float), 3)


def dot(a, b):
    return np.einsum("...i,...i", a, b)


def unit(a):
    return a / np.sqrt(dot(a, a))[..., None]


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
    low, high = (-half - origin) / direction, (half - origin) / direction
    return np.array([np.minimum(low, high), np.maximum(low, high)])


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
        return first_crossing(reduce(np.maximum, enter.T), reduce(np.minimum, leave.T))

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
        self.stripes, self.highlight, self.shadow = (
            entry.get("stripes"),
            entry.get("highlight", 0),
            entry.get("shadow", 1),
        )
        self.boolean = None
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
        if self.stripes:
            across = point[:, :1] / self.stripes.get("size", 1)
            across -= 0 if isinstance(self.shape, Plane) else self.shape.normal(point)[:, :1] / 256
            return np.where(np.floor(across) % 2, *map(vector, self.stripes["colors"][::-1]))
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


def add_traced(total, trace, batches):
    """Traces all batches in one call. Each holds rows of `total`, their weights, and then the arguments of `trace`."""
    if batches:
        rows, weight, *arguments = map(np.concatenate, zip(*batches, strict=True))
        if len(kept := np.flatnonzero(weight.any(1))):
            np.add.at(total, rows[kept], weight[kept] * trace(*(each[kept] for each in arguments)))


class Tracer:
    """`inside` has a row for each ray and a column for each thing: 0 outside it, and highest for the last entered."""

    def __init__(self, document, folder):
        self.document = document
        self.things = [Thing(entry, folder) for entry in document.get("object", [])]

    @cached_property
    def solids(self):
        """The column of each thing. The shapes of a boolean share one."""
        return [self.things.index(each.boolean.shapes[0] if each.boolean else each) for each in self.things]

    def index(self, inside):
        iors = np.array([thing.ior for thing in self.things])
        return np.where(inside.any(1), iors[inside.argmax(1)], 1)[:, None]

    def surroundings(self, origin):
        """Of nested solids, a ray leaves the innermost first."""
        inside, direction = (
            np.zeros((len(origin), len(self.things))),
            np.broadcast_to(unit(X + 2 * Y - 3 * Z), origin.shape),
        )
        for thing, solid in zip(self.things, self.solids, strict=True):
            if thing.glass and isinstance(thing.shape, Plane) and not thing.boolean:
                inside[thing.local(origin)[:, 1] < 0, solid] = 1
            elif thing.glass:
                distance = thing.distance(origin, direction)
                rays = np.flatnonzero(np.isfinite(distance))
                outward = thing.outward(origin[rays] + distance[rays, None] * direction[rays])
                rays = rays[dot(outward, direction[rays]) > 0]
                inside[rays, solid] = 2 + 1 / distance[rays]
        return inside

    def boundaries(self, origin, direction, inside, reach=np.inf, for_shadow=False):
        """For each thing that shows: its rays, their distances, what they are then in, and other faces' tint."""
        if not self.things:
            return
        distances = np.array([each.distance(origin, direction) for each in self.things])
        distances[[for_shadow and not each.shadow for each in self.things]] = np.inf
        nearest, ranks, beyond = distances.min(0), np.full(distances.shape, -1), inside.copy()
        stamp = inside.max(1) + 1
        for row, (thing, solid) in enumerate(zip(self.things, self.solids, strict=True)):
            rays = np.flatnonzero((distances[row] <= nearest + TOUCHING) & (nearest < reach))
            if not len(rays):
                continue
            enters = dot(thing.outward(origin[rays] + nearest[rays, None] * direction[rays]), direction[rays]) < 0
            ranks[row, rays] = enters + 2 * (not thing.glass)
            beyond[rays, solid] = (stamp[rays] + row / len(self.things)) * enters * bool(thing.glass)
        shown = np.where(ranks.max(0) >= 0, len(ranks) - 1 - ranks[::-1].argmax(0), -1)
        for row, thing in enumerate(self.things):
            if len(rays := np.flatnonzero(shown == row)):
                tint = np.ones((len(rays), 3))
                for other in np.flatnonzero((is_touched := ranks[:, rays] >= 0).any(1)):
                    tint[is_touched[other]] *= 1 if other == row else self.things[other].color
                yield thing, rays, nearest[rays, None], beyond[rays], tint

    def background(self, direction):
        if not (sky := self.document.get("sky")):
            return np.broadcast_to(vector(self.document.get("background", 0)), direction.shape).copy()
        poles = [vector(sky.get("nadir", sky["horizon"])), vector(sky["horizon"]), vector(sky["zenith"])]
        return np.transpose([np.interp(direction[:, 1], [-1, 0, 1], channel) for channel in np.transpose(poles)])

    def radiance(self, origin, direction, bounces, inside):
        seen, lengths = self.background(direction), np.full((len(origin), 1), 1e12)
        shadows, onward = [], []
        for thing, rays, distance, beyond, tint in self.boundaries(origin, direction, inside):
            point, lengths[rays] = origin[rays] + distance * direction[rays], distance
            seen[rays], lit, sent = self.shade(thing, point, direction[rays], bounces[rays], inside[rays], beyond, tint)
            shadows += [(rays, *each) for each in lit]
            onward += [(rays, *each) for each in sent]
        add_traced(seen, self.transmittance, shadows)
        add_traced(seen, self.radiance, onward)
        if fog := self.document.get("fog"):
            low, high = np.sort([origin[:, 1:2], origin[:, 1:2] + lengths * direction[:, 1:2]], axis=0)
            in_fog = ((fog.get("top", np.inf) - low) / (high - low + 1e-100)).clip(0, 1)
            seen = fog["color"] + (seen - fog["color"]) * np.exp(-lengths * in_fog / fog["distance"])
        return seen

    def shade(self, thing, point, direction, bounces, inside, beyond, tint):
        """Returns the light that needs no further ray, then the shadow rays and the onward rays, with their weights."""

        def onward(weight, origin, direction, bounces, inside):
            return weight * np.ones(3) * (bounces >= 0)[:, None], origin, unit(direction), bounces, inside

        outward = thing.outward(point)
        normal, color = np.where(dot(direction, outward)[:, None] < 0, outward, -outward), thing.color_at(point)
        above, below = point + NEAR * normal, point - NEAR * normal
        matte, fresnel, sent = (1 - thing.glass) * (1 - thing.reflect) * color, np.zeros((len(point), 1)), []
        if thing.glass:
            ratio = self.index(inside) / self.index(beyond)
            fresnel, bent = refraction(direction, normal, ratio)
            fresnel, cost = fresnel * (ratio != 1), (ratio[:, 0] != 1) | (thing.reflect > 0)
            clear = (1 - thing.reflect) * thing.glass * (1 - fresnel) * color * tint
            sent.append(onward(clear, below, bent, bounces - cost, beyond))
        share = thing.reflect + (1 - thing.reflect) * thing.glass * fresnel
        mirrored = direction - 2 * dot(direction, normal)[:, None] * normal
        sent.append(onward(share, above, mirrored, bounces - 1, inside))
        own = thing.emit + matte * vector(self.document.get("ambient", 0))
        return own, self.shadow_rays(thing, above, normal, direction, inside, matte), sent

    def transmittance(self, origin, direction, reach, inside):
        share, onward = np.ones(origin.shape), []
        for thing, rays, distance, beyond, tint in self.boundaries(origin, direction, inside, reach, for_shadow=True):
            share[rays] = 0
            if thing.glass:
                point, ahead = origin[rays] + distance * direction[rays], direction[rays]
                outward, ratio = thing.outward(point), self.index(inside[rays]) / self.index(beyond)
                normal = np.where(dot(ahead, outward)[:, None] < 0, outward, -outward)
                fresnel, _ = refraction(ahead, normal, np.minimum(ratio, 1 / ratio))
                clear = thing.glass * (1 - thing.reflect) * (1 - fresnel) * thing.color_at(point) * tint
                onward.append((rays, clear, point - NEAR * normal, ahead, reach[rays] - distance[:, 0], beyond))
        add_traced(share, self.transmittance, onward)
        return share

    def shadow_rays(self, thing, point, normal, view, inside, color):
        for light in self.document.get("light", []) if color.any() or thing.highlight else ():
            if light["type"] == "directional":
                towards = np.broadcast_to(-unit(vector(light["direction"])), point.shape)
                reach, falloff = np.full(len(point), np.inf), 1
            else:
                reach = np.linalg.norm(vector(light["position"]) - point, axis=1)
                towards, falloff = unit(vector(light["position"]) - point), 1 / reach**2
            if light["type"] == "spot":
                off_axis = np.arccos(dot(towards, unit(vector(light["position"]) - light["look_at"])).clip(-1, 1))
                outer, inner = np.sin(np.radians(light["angle"]) * np.array([1, 1 - light.get("softness", 0)]) / 2)
                t = ((outer - np.sin(off_axis / 2)) / (outer - inner + 1e-100)).clip(0, 1)
                falloff = falloff * t * t * (3 - 2 * t)
            cosine = dot(normal, unit(towards - view + 1e-100))[:, None]
            glint = thing.highlight * np.maximum((cosine**2 + (1 - cosine**2) / 0.06**2) ** -2 - 1 / 1024, 0)
            strength = (falloff * np.maximum(dot(normal, towards), 0) / np.pi)[:, None] * vector(light["intensity"])
            yield (color + glint) * strength, point, towards, reach, inside

    def picture(self):
        width, height = self.document.get("size", (512, 256))
        camera, samples = self.document.get("camera", {}), self.document.get("samples", 1)
        position, up = vector(camera.get("position", 0)), unit(vector(camera.get("up", Y)))
        forward = unit(vector(camera.get("look_at", position - Z)) - position)
        if np.linalg.norm(np.cross(forward, up)) < 1e-6:
            up = Z * np.sign(forward[1]) if np.hypot(forward[0], forward[2]) < 1e-6 else Y
        right = unit(np.cross(forward, up))
        up, pitch = np.cross(right, forward), 2 * np.tan(np.radians(camera.get("fov", 90)) / 2) / height
        ranks = ((0.5 + np.arange(samples) * 0.6180339887) % 1).argsort().argsort()
        rays, seen = np.indices((samples, height, width)).reshape(3, -1, 1), []
        for i, rows, columns in np.split(rays, range(RAYS_A_PASS, rays.shape[1], RAYS_A_PASS), axis=1):
            x, y = columns + (i + 0.5) / samples - width / 2, height / 2 - rows - (ranks[i] + 0.5) / samples
            if camera.get("projection") == "orthographic":
                origin = position + camera["span"] / height * (x * right + y * up)
                direction = np.broadcast_to(forward, origin.shape)
            else:
                direction = unit(forward + pitch * (x * right + y * up))
                origin = np.broadcast_to(position, direction.shape)
            bounces = np.full(len(origin), self.document.get("bounces", 4))
            seen.append(self.radiance(origin, direction, bounces, self.surroundings(origin)))
        return np.concatenate(seen).reshape(samples, height, width, 3).mean(0)


def trace(path, **changes):
    """The unclamped linear light of a scene file, shape (height, width, 3), with any top-level keys changed."""
    return Tracer(tomllib.loads(path.read_text(encoding="utf-8")) | changes, path.parent).picture()
