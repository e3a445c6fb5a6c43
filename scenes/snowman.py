"""A snowman at dusk, made of signed distances. docs/tutorial.md builds up to it."""

from pipelines import sdf
from vecfix import Vec3, branch, clamp, fract, length, mix, random, where

SIZE = (720, 720)

SUN = Vec3(-0.35, 0.55, 0.76).unit()
FAR = 24
SNOW, COAL, WOOD = Vec3(1, 1, 1), Vec3(0.003, 0.003, 0.004), Vec3(0.025, 0.008, 0.002)
CARROT, WOOL, DRIFT = Vec3(0.8, 0.16, 0.01), Vec3(0.45, 0.015, 0.02), Vec3(0.58, 0.64, 0.8)
HORIZON, ZENITH = Vec3(0.22, 0.25, 0.42), Vec3(0.09, 0.15, 0.38)


def body(p):
    belly = sdf.smooth_union(sdf.sphere(p - (0, 0.7, 0), 0.9), sdf.sphere(p - (0, 1.8, 0), 0.66), 0.1)
    return sdf.smooth_union(belly, sdf.sphere(p - (0, 2.75, 0), 0.52), 0.06)


def on_head(p):
    """The point as seen from the head's centre, which leans a little."""
    return sdf.rotate_z(p - (0, 2.75, 0), -0.15)


def hat(h):
    return sdf.union(sdf.cylinder(h - (0, 0.42, 0), 0.56, 0.01), sdf.cylinder(h - (0, 0.7, 0), 0.33, 0.27)) - 0.02


def face(h):
    h = sdf.mirror_x(h)
    return sdf.union(
        sdf.sphere(h - (0.18, 0.13, 0.45), 0.065),
        sdf.sphere(h - (0.06, -0.25, 0.445), 0.038),
        sdf.sphere(h - (0.17, -0.215, 0.435), 0.038),
        sdf.sphere(h - (0.26, -0.14, 0.42), 0.038),
    )


def nose(h):
    return sdf.cone(Vec3(h.x, h.z - 0.48, h.y + 0.02), 0.085, 0.55)  # with y and z swapped, it points forward


def scarf(p):
    tail = sdf.capsule(p, (-0.28, 2.3, 0.42), (-0.44, 1.8, 0.55), 0.085)
    return sdf.union(sdf.torus(p - (0, 2.32, 0), 0.39, 0.11), tail)


def buttons(p):
    return sdf.union(
        sdf.sphere(p - (0, 1.98, 0.63), 0.065),
        sdf.sphere(p - (0, 1.68, 0.645), 0.065),
        sdf.sphere(p - (0, 1.1, 0.8), 0.07),
    )


def arms(p):
    p = sdf.mirror_x(p)
    arm = sdf.capsule(p, (0.55, 1.9, 0), (1.55, 2.55, 0), 0.04)
    thumb = sdf.capsule(p, (1.25, 2.355, 0), (1.3, 2.7, 0.05), 0.028)
    return sdf.union(arm, thumb, sdf.capsule(p, (1.25, 2.355, 0), (1.6, 2.3, 0.05), 0.028))


def world(p):
    """Small parts cost nothing until a ray comes near a sphere around them."""

    def head():
        h = on_head(p)
        return sdf.union(hat(h), face(h), nose(h))

    def snowman():
        return sdf.union(
            body(p),
            sdf.bounded(sdf.sphere(p - (0, 2.95, 0.15), 0.96), head),
            sdf.bounded(sdf.sphere(p - (0, 1.85, 0.25), 1.02), lambda: sdf.union(scarf(p), buttons(p))),
            sdf.bounded(sdf.sphere(sdf.mirror_x(p) - (1.08, 2.25, 0), 0.68), lambda: arms(p)),
        )

    return sdf.union(sdf.plane(p), sdf.bounded(sdf.sphere(p - (0, 1.8, 0), 2.05), snowman))


def paint(p):
    h = on_head(p)
    return sdf.nearest(
        (body(p), SNOW),
        (hat(h), where(abs(h.y - 0.53) < 0.06, SNOW, COAL)),
        (sdf.union(face(h), buttons(p)), COAL),
        (nose(h), CARROT),
        (scarf(p), WOOL),
        (arms(p), WOOD),
    )


def ground(p):
    return DRIFT * (0.7 + sdf.fbm(p.x, p.z, octaves=2) * 0.45)


def lit(hit):
    p = hit.point
    normal = sdf.normal(world, p)
    facing = normal.dot(SUN)
    sun = branch(facing > 0, lambda: facing * sdf.soft_shadow(world, p, SUN, sharpness=12, far=7), 0)
    ambient = sdf.ambient_occlusion(world, p, normal) * (0.45 + normal.y * 0.05)
    colour = branch(p.y < 0.03, lambda: ground(p), lambda: paint(p)) * (sun * 0.65 + ambient)
    return mix(colour, HORIZON, clamp((hit.distance - 10) / (FAR - 10)))


def sky(pixel, ray):
    """One snowflake in each cell of a grid, with its own place and size."""
    x, y = pixel.px * 5, pixel.py * 5
    across, up, size = (random(x.to_int(), y.to_int(), draw) for draw in range(3))
    flake = length(fract(x) - 0.1 - across * 0.8, fract(y) - 0.1 - up * 0.8) < 0.025 + size * 0.05
    return where(flake, SNOW, mix(HORIZON, ZENITH, clamp(ray.direction.y * 4)))


def shade(pixel):
    ray = sdf.camera_ray(pixel, eye=(2.6, 2.3, 7.5), target=(0, 1.75, 0), fov=33)
    hit = sdf.march(world, ray, far=FAR)
    return branch(hit.found, lambda: lit(hit), lambda: sky(pixel, ray))
