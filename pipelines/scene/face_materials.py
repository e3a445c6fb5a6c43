"""The materials of an object's faces: those of a model's file, in which the object's keys replace one property each."""

from dataclasses import replace
from typing import Any, NamedTuple

from pipelines.assets.meshes.materials import FileMaterial, TextureMap
from pipelines.scene.materials import COLOR_KEYS, Material, has_hue

_NO_FILE = FileMaterial()


class FaceMaterial(NamedTuple):
    keys: Material
    file: FileMaterial = _NO_FILE  # its maps and opacity multiply the keys; its other factors are among them
    has_vertex_colors: bool = False
    has_file_metal: bool = False
    has_file_roughness: bool = False

    @classmethod
    def plain(cls, mesh: Material) -> "FaceMaterial":
        """For faces to which the file gives no material."""
        if not mesh.texture:
            return cls(mesh)
        keys = mesh.changed({"texture": None, "color": (1, 1, 1)})
        return cls(keys, FileMaterial(color_map=TextureMap(mesh.texture.picture)))

    @classmethod
    def of(cls, mesh: Material, file: FileMaterial) -> "FaceMaterial":
        given, plain = mesh.model_fields_set, cls.plain(mesh)
        keeps_color = given.isdisjoint(COLOR_KEYS)
        names = {"metal", "roughness", "glass", "ior", "emit"} - given | ({"color"} if keeps_color else set())
        keys = plain.keys.changed({name: getattr(file, name) for name in names})
        file = replace(
            file,
            color_map=file.color_map if keeps_color else plain.file.color_map,
            emit_map=None if "emit" in given else file.emit_map,
            finish_map=None if given >= {"metal", "roughness"} else file.finish_map,
            glass=1 if "glass" in given else file.glass,  # only whether it may have any
            is_blended=file.is_blended and "glass" not in given and not file.glass,
        )
        return cls(keys, file, keeps_color, "metal" in names and file.metal > 0, "roughness" in names)

    @property
    def has_hue(self) -> bool:
        """But for vertex colours, and what the keys' checker and texture have."""
        maps = self.file.color_map, self.file.emit_map
        return has_hue(self.keys.color, self.keys.emit) or any(each and each.picture.pixels.ndim == 3 for each in maps)

    @property
    def has_file_highlight(self) -> bool:
        """Under `raytrace`, a model's own metal glints unless the object has a `highlight`."""
        return self.has_file_metal and "highlight" not in self.keys.model_fields_set

    @property
    def is_light(self) -> bool:
        """Whether its glow is the same all over, so that a path tracer can sample it. Paths meet others by chance."""
        return not (self.file.emit_map or self.file.is_unlit or self.file.cutoff)

    @property
    def values(self) -> tuple[Any, ...]:
        """All that decides its look, without its object's shape."""
        return self.keys.material_keys(), *self[1:], self.has_file_highlight
