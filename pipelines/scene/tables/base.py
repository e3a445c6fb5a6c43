"""The base of every renderer's scene: the keys that they share, and the still scene of each frame."""

import hashlib
import json
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PlainValidator, PrivateAttr, StrictBool, ValidationInfo, field_validator

from pipelines.assets.palettes import load_palette
from pipelines.colour.palettes import Palette
from pipelines.dither import NAMES as DITHERS
from pipelines.image.looks import LOOKS, PHOTO, Look
from pipelines.image.planes import PLANES
from pipelines.limits import (
    MAX_CAPTIONS,
    MAX_CONTRAST,
    MAX_FPS,
    MAX_FRAMES,
    MAX_GAMMA,
    MAX_OUTLINE_WIDTH,
    MAX_STOPS,
    MIN_FPS,
    MIN_GAMMA,
)
from pipelines.memo import Memo
from pipelines.scene.tables.camera import Framing
from pipelines.scene.tables.captions import Caption
from pipelines.scene.tables.materials import Material
from pipelines.scene.values import BLACK, Color, Finite, Side, TomlTable, UnitInterval, Whole
from pipelines.scene.values.keys import KeyPath
from pipelines.scene.values.motion import Keyframes, Tracks, at_frame, keyed_values, motion_of

_ORBIT = "camera", "orbit"


def _palette(given: Any, info: ValidationInfo) -> Palette:
    return info.context.palette(given) if info.context else load_palette(given)


_Palette = Annotated[Palette, PlainValidator(_palette, json_schema_input_type=str | list[str])]


def _look(given: Any) -> str | Look:
    if isinstance(given, Look) or (isinstance(given, str) and given in LOOKS):
        return given
    hint = "; a look of your own is named with --look" if str(given).lower().endswith(".py") else ""
    raise ValueError(f"should be one of {', '.join(LOOKS)}, not {given!r:.40}{hint}")


_Look = Annotated[Any, PlainValidator(_look, json_schema_input_type=Literal[LOOKS])]


class Style(TomlTable):
    """Tunes the looks ink, toon and hatch."""

    lines: StrictBool = True
    """Whether they draw lines."""
    angle: Annotated[Finite, Field(ge=1, le=180)] = 40.0
    """The degrees by which a surface must bend to get a line."""
    border: UnitInterval = 0.16
    """How far two colours must differ to get a line between them. At 1, none do."""
    black: UnitInterval = 0.2
    """A tone under this is solid black. Tones run from 0, for the subject's darkest colour, to 1."""
    white: UnitInterval = 0.5
    """A tone of this or more is paper white where it is lit."""


class Outline(TomlTable):
    """Lines at silhouettes, creases and the borders between objects."""

    enabled: StrictBool = True
    """Whether the lines are drawn."""
    width: Annotated[Whole, Field(ge=1, le=MAX_OUTLINE_WIDTH)] = 1
    """In pixels."""
    color: Color = BLACK
    """A number or [r, g, b]. A dithered picture uses the nearest colour of its palette."""
    angle: Annotated[Finite, Field(ge=1, le=180)] = 40.0
    """The degrees by which a surface must bend to get a line. At 180, no crease gets one."""


@dataclass(frozen=True)
class _LoadInfo:
    """This is what loading finds besides the values of the fields."""

    tracks: Tracks = field(default_factory=dict)
    keyed_values: dict[str, list[Any]] = field(default_factory=dict)  # a still keeps those of its animation
    keyed_paths: tuple[KeyPath, ...] = ()  # likewise
    assets: tuple[Path, ...] = field(default=(), compare=False)
    included_materials: frozenset[str] = field(default=frozenset(), compare=False)
    memo: Memo = field(default_factory=Memo)
    check: Callable[[Any, int], None] | None = field(default=None, compare=False)  # raises for a scene's bad frame
    framing: Framing | None = None  # a still keeps that of its animation
    animation: Any = field(default=None, compare=False)  # the scene that a still was taken from
    frame: int = field(default=0, compare=False)  # a still's number there


class BaseScene(TomlTable):
    """The keys that every renderer takes. A field with keyframes holds its value at frame 0."""

    fixed_keys = ("fps",)
    planes: ClassVar[tuple[str, ...]] = PLANES  # that its renderer can give
    has_state: ClassVar[bool] = False  # which keys change from frame to frame

    include: Annotated[tuple[str, ...], PlainValidator(tuple, json_schema_input_type=list[str] | str)] = ()
    """Scene files, relative to this one. Their objects, lights, captions and named tables come first; its keys win."""
    size: tuple[Side, Side] = (512, 256)
    """Width and height of the frame, in pixels."""
    frames: Annotated[Whole, Field(ge=1, le=MAX_FRAMES)] = 1
    """How many frames the scene has. Without it, an animation runs through its last keyframe."""
    fps: Annotated[Finite, Field(ge=MIN_FPS, le=MAX_FPS)] = 25.0
    """Frames a second."""
    dither: Literal[DITHERS] | None = None  # type: ignore[valid-type]
    """How light becomes the palette's colours. Without it, the renderer chooses."""
    exposure: Annotated[Finite, Field(ge=-MAX_STOPS, le=MAX_STOPS)] = 0.0
    """Brightens the picture, in stops: 1 doubles the light."""
    contrast: Annotated[Finite, Field(ge=0, le=MAX_CONTRAST)] = 1.0
    """Above 1, spreads the tones apart; below 1, draws them together."""
    gamma: Annotated[Finite, Field(ge=MIN_GAMMA, le=MAX_GAMMA)] = 1.0
    """Above 1, lightens the middle tones. Black and white stay."""
    palette: _Palette = Field(default="bw", validate_default=True)
    """bw, gray4, gray16, bwr, acep7, spectra6, full, a list of "#rrggbb", or a palette file."""
    transparent: StrictBool = False
    """Whether the frame is clear where the camera sees nothing."""
    outline: Outline | None = None
    """Draws lines around shapes. An empty table has the defaults."""
    captions: tuple[Caption, ...] = Field(default=(), alias="caption", max_length=MAX_CAPTIONS)
    """Text over the picture, each a [[caption]] table."""

    look: _Look = PHOTO
    """How the dithered picture is drawn: photo, ink, toon or hatch."""
    style: Style = Style()
    """Tunes the look."""

    _info: _LoadInfo = PrivateAttr(default_factory=_LoadInfo)

    @field_validator("outline")
    @classmethod
    def _has_surfaces(cls, outline: Outline | None) -> Outline | None:
        if outline and outline.enabled and "depth" not in cls.planes:
            raise ValueError('this renderer cannot draw outlines; renderer = "raytrace" can')
        return outline

    @field_validator("look")
    @classmethod
    def _has_materials(cls, look: str | Look) -> str | Look:
        if look != PHOTO and "material" not in cls.planes:
            raise ValueError('this renderer has only the look photo; renderer = "raytrace" has the others')
        return look

    @property
    def is_dithered(self) -> bool:
        """False if its look chooses each pixel's colour itself."""
        return self.look == PHOTO if isinstance(self.look, str) else self.look.is_dithered

    @property
    def animation(self) -> Self:
        """The scene that this still was taken from, or else itself."""
        return self._info.animation or self

    @property
    def frame(self) -> int:
        """Its number in `animation`."""
        return self._info.frame

    @property
    def drawn_outline(self) -> Outline | None:
        return self.outline if self.outline and self.outline.enabled else None

    def loaded(self, tracks: Tracks, assets: Iterable[Path]) -> Self:
        """Returns a copy with the keyframes and the asset paths that loading found."""
        scene = self.model_copy()
        traced = {path: each for path, each in tracks.items() if path[0] != "captions"}  # No renderer sees captions.
        orbit = [_ORBIT] if getattr(vars(self).get("camera"), "orbit", 0) else []
        scene._info = _LoadInfo(tracks, keyed_values(self, traced), (*traced, *orbit), tuple(assets))
        return scene

    def having_included(self, materials: frozenset[str]) -> Self:
        """Returns a copy that knows which named materials come from included files alone."""
        scene = self.model_copy()
        scene._info = replace(self._info, included_materials=materials)
        return scene

    @property
    def included_materials(self) -> frozenset[str]:
        return self._info.included_materials

    def checked_by(self, check: Callable[[Self, int], None]) -> Self:
        """Returns a copy whose `at` runs `check`, for the frames that loading did not validate."""
        scene = self.model_copy()
        scene._info = replace(self._info, check=check)
        return scene

    def framed_by(self, framing: Framing) -> Self:
        """Returns a copy with what loading found for `camera.fit`."""
        scene = self.model_copy()
        scene._info = replace(self._info, framing=framing)
        return scene

    def seen_by(self, camera: TomlTable, memo: Memo | None = None) -> Self:
        """Returns a copy of a still scene with another camera, which `fit` does not move, and any memo given."""
        scene = self.model_copy(update={"camera": camera})
        scene._info = replace(self._info, framing=None, animation=self.animation, memo=memo or self.memo)
        return scene

    def at(self, frame: int) -> Self:
        """Returns the still scene of one frame. Raises `SceneError` if the keyframes make that frame invalid."""
        if not 0 <= operator.index(frame) < self.frames:
            raise IndexError(f"there is no frame {frame}: the scene has {self.frames}, counted from 0")
        if self._info.check:
            self._info.check(self, frame)
        motion = self.motion
        if not motion and self.frames == 1:
            return self
        still: Self = at_frame(self, {**motion, "frames": Keyframes((0,), (1,))}, frame)
        still._info = replace(self._info, tracks={}, check=None, animation=self, frame=frame)
        return still

    @property
    def tracks(self) -> Tracks:
        """These are all the keyframes, by field path.

        A plain `orbit` is a steady turn that ends one frame after the last.
        """
        tracks, orbit = self._info.tracks, getattr(vars(self).get("camera"), "orbit", 0)
        return {_ORBIT: Keyframes((0, self.frames), (0.0, orbit)), **tracks} if orbit else tracks

    @property
    def motion(self) -> dict[Any, Any]:
        tracks = self.tracks
        return self.memo.get("motion", (tracks,), lambda: motion_of(tracks)) if tracks else {}

    def values_of(self, parts: Iterable[TomlTable], *names: str) -> Iterator[Any]:
        """Yields the values of these fields in the parts, and at any keyframe of the animation.

        A renderer decides from these what to build into its graph, so that all frames share one.
        """
        keyed = self._info.keyed_values
        for name in names:
            yield from keyed.get(name, ())
        yield from (getattr(part, name) for part in parts for name in names)

    @property
    def keyed_paths(self) -> tuple[KeyPath, ...]:
        """This holds the places that have keyframes. A still keeps those of its animation."""
        return self._info.keyed_paths

    @property
    def memo(self) -> Memo:
        """This is a cache that all its frames share."""
        return self._info.memo

    @property
    def assets(self) -> tuple[Path, ...]:
        """This holds the files that were read for it, other than the scene file."""
        return self._info.assets

    @property
    def inherits_keys(self) -> bool:
        """If so, a material key that is given at its default differs from one that is left out."""
        return False

    @property
    def fingerprint(self) -> str:
        """This is a hash of all that decides its pictures: not of paths, comments or layout."""
        content = vars(self), sorted(self.tracks.items(), key=lambda item: repr(item[0])), self._info.keyed_values
        text = json.dumps(content, default=partial(_plain, self.inherits_keys), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


def _plain(inherits_keys: bool, part: Any) -> Any:
    if not isinstance(part, TomlTable):
        return part.digest
    values = {name: value for name, value in vars(part).items() if name != "root"}  # a path, and the model has a digest
    # A key replaces one from a group or from a model's file even at its default.
    if isinstance(part, Material) and (inherits_keys or getattr(vars(part).get("model"), "materials", None)):
        return values, sorted(part.model_fields_set & Material.model_fields.keys())
    return values
