"""Lowers a frame of a `raytrace` or `pathtrace` scene to a `World`. Each format's quirks end here."""

from collections.abc import Sequence
from dataclasses import replace

from pipelines import exact
from pipelines.scene.lowering.shapes import contents_of
from pipelines.scene.tables import camera as camera_tables
from pipelines.scene.tables import lights as tables
from pipelines.scene.tables.expansion import moving_places
from pipelines.scene.tables.materials import has_hue
from pipelines.scene.tables.raytrace import PathtraceScene, RaytraceScene
from pipelines.scene.values import BLACK
from pipelines.world import Animation, Camera, Primitive, Sampling, World
from pipelines.world.lights import AmbientLight, Beam, DistantLight, Fog, Light, PictureSky, PointLight, Sky
from pipelines.world.materials import Image, Material, Pattern, VertexColors
from pipelines.world.shapes import Instance

_KEYED = "reflect", "metal", "roughness", "glass", "highlight", "aperture"
_RADIANCES = "ambient", "background", "intensity", "zenith", "horizon", "nadir"


def lower(still: RaytraceScene) -> World:
    memo, expanded, is_path = still.memo, still.expanded, isinstance(still, PathtraceScene)
    primitives, materials = memo.get("contents", (expanded,), lambda: contents_of(expanded, None if is_path else memo))
    sources = still.lights, still.ambient, still.background, still.sky
    lights = memo.get("lights", sources, lambda: _lights_of(still))
    fog = Fog(still.fog.color, still.fog.distance, still.fog.top) if still.fog else None
    view = still.fitted_camera, still.size
    return World(
        primitives,
        materials,
        lights,
        fog,
        memo.get("view", view, lambda: _camera_of(*view)),
        Sampling(is_path, still.samples, still.bounces, getattr(still, "seed", 0)),
        memo.get("animation", (materials, lights, fog), lambda: _animation_of(still, primitives, materials, lights)),
        memo,
    )


def _lamps_of(still: RaytraceScene) -> list[tables.DirectionalLight | tables.PointLight]:
    """Returns those that any frame may show."""
    switched = {path[1] for path in still.keyed_paths if path[0] == "lights" and path[-1] == "visible"}
    return [each for number, each in enumerate(still.lights) if each.visible or number in switched]


def _lights_of(still: RaytraceScene) -> tuple[Light, ...]:
    def lamp(light: tables.DirectionalLight | tables.PointLight) -> Light:
        if not light.visible:  # It keeps its row, so that all frames share a kernel.
            dark = lamp(light.changed({"visible": True, "intensity": BLACK}))
            return replace(dark, position=BLACK) if isinstance(dark, PointLight) else dark
        if isinstance(light, tables.DirectionalLight):
            return DistantLight(light.intensity, exact.scaled(light.direction, -1), light.angle)
        if not isinstance(light, tables.SpotLight):
            return PointLight(light.intensity, light.position, range=light.range, radius=light.radius)
        axis = exact.unit(exact.moved(light.position, light.look_at, -1))
        beam = Beam(axis, light.angle * (1 - light.softness), light.angle)
        return PointLight(light.intensity, light.position, beam, light.range, light.radius)

    sky = _sky_of(still.sky) if still.sky else Sky(still.background)
    return AmbientLight(still.ambient), *map(lamp, _lamps_of(still)), sky


def _sky_of(sky: tables.Sky) -> Light:
    if sky.panorama:
        return PictureSky(sky.panorama, sky.intensity, sky.rotate)
    assert sky.horizon and sky.zenith
    return Sky(sky.horizon, (sky.zenith, sky.nadir or sky.horizon))


def _camera_of(camera: camera_tables.Camera, size: tuple[int, int]) -> Camera:
    extent = max([camera.reach(size), *map(abs, camera.look_at or ())])
    lens = (camera.aperture, camera.focus_distance) if isinstance(camera, camera_tables.LensCamera) else ()
    return Camera(size, camera.position, camera.axes, camera.fov, camera.half_film(size), extent, *lens)


def _animation_of(
    still: RaytraceScene, primitives: Sequence[Primitive], materials: Sequence[Material], lights: Sequence[Light]
) -> Animation:
    """The result is the same for every frame, since a value either holds still or is among the keyframes'."""
    keyed = {name for name in _KEYED if any(still.values_of([], name))}
    if any(map(any, glows := list(still.values_of([], "emit")))):
        keyed.add("emit")
    paths = [path for path in still.keyed_paths if path[0] in ("camera", "objects", "parts")]
    if any(path[-1] == "visible" for path in paths):
        keyed.add("visible")
    if moving_places(paths) or any(path[0] == "camera" for path in paths):
        keyed.add("position")
    sizes = ["angle" if isinstance(each, tables.DirectionalLight) else "radius" for each in still.lights]
    if any(path[0] == "lights" and path[-1] == sizes[int(path[1])] for path in still.keyed_paths):
        keyed.add("lamp size")
    if "roughness" in keyed and any(each.highlight_tint for each in materials):  # a file's metal mirrors once polished
        keyed.add("metal")
    skies = [each for light in lights if isinstance(light, Sky) for each in (light.horizon, *(light.poles or ()))]
    radiances = [*(each.intensity for each in lights), *skies, still.background, *still.values_of([], *_RADIANCES)]
    radiances += [each.intensity for each in _lamps_of(still) if not each.visible]
    panorama = still.sky and still.sky.panorama
    if still.sky and panorama:
        radiances += [exact.scaled(each, max(panorama.peak)) for each in still.values_of([still.sky], "intensity")]
    radiances += still.values_of([still.fog], "color") if still.fog else ()
    glows += [exact.moved(each.emit, each.color, each.is_unlit) for each in materials]
    textures = [each for material in materials for each in material.textures_of("color", "emit")]
    pairs = [*still.values_of([], "colors"), *(each.colors for each in textures if isinstance(each, Pattern))]
    colors = [
        *still.values_of([], "color"),
        *(one for each in materials for one in (each.color, each.emit, each.attenuation)),
    ]
    surfaces = (each.shape.surface_at_rest for each in primitives if isinstance(each.shape, Instance))
    is_color = (
        has_hue(*radiances, *glows, *colors, *(each for pair in pairs for each in pair))
        or any(isinstance(each, Image) and each.picture.pixels.ndim == 3 for each in textures)
        or bool(panorama and panorama.pixels.shape[2] == 3)
        or (VertexColors() in textures and any(each.has_hue for each in surfaces))
    )
    return Animation(is_color, frozenset(keyed), sum(map(max, radiances)) + max(map(max, glows), default=0))
