"""A scene of tiny things is enlarged by a power of two. The picture is the same, but Q16.16 resolves it better."""

from pipelines.geometry.placing import Contents
from pipelines.limits import MAX_COORDINATE, MAX_LIGHT
from pipelines.scene import RaytraceScene
from pipelines.scene.lights import PointLight

_AMPLE_SIZE = 0.5
_MAX_EXTENT = 256  # leaves the world 32 times as wide as the scene, for long shadows


def zoom_for(scene: RaytraceScene, contents: Contents) -> int:
    camera = scene.fitted_camera
    film = min(camera.half_film(scene.size)[1] or _AMPLE_SIZE, _AMPLE_SIZE)  # orthographic rays start at whole steps
    inputs = scene.expanded, scene.lights, film
    smallest, extent, intensity = scene.memo.get("extremes", inputs, lambda: _extremes(scene, contents, film))
    extent = max(extent, camera.reach(scene.size), *map(abs, camera.look_at or ()))
    zoom, aperture = 1, getattr(camera, "aperture", 0)
    while smallest * zoom < _AMPLE_SIZE and extent * zoom * 2 <= _MAX_EXTENT:
        if intensity * (zoom * 2) ** 2 > MAX_LIGHT or aperture * zoom * 2 > MAX_COORDINATE:
            break
        zoom *= 2
    return zoom


def _extremes(scene: RaytraceScene, contents: Contents, film: float) -> tuple[float, float, float]:
    """The smallest feature, and the extent and the brightest point light that limit its enlargement."""
    smallest = min([film, *(shape.feature_size() for shape in contents.shapes)])
    if smallest >= _AMPLE_SIZE:
        return smallest, 0, 0
    points = [light for light in scene.lights if isinstance(light, PointLight)]
    extents = [shape.extent() for shape in contents.shapes] + [abs(each) for light in points for each in light.position]
    extents += [pattern.size for each in contents.models if (pattern := each.pattern or each.texture)]
    return smallest, max(extents, default=0), max((max(light.intensity) for light in points), default=0)
