"""The place and orientation of a picture in a frame of another size."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray

FITS = "contain", "cover", "stretch"
# In halves of the width and height that are cropped away or left over: how many go to the left, and to the top.
ANCHORS = {
    "center": (1, 1), "top": (1, 0), "bottom": (1, 2), "left": (0, 1), "right": (2, 1),
    "top-left": (0, 0), "top-right": (2, 0), "bottom-left": (0, 2), "bottom-right": (2, 2),
}  # fmt: skip

Size = tuple[int, int]

_MIRRORED, _FLIPPED = (2, 3, 6, 7), (3, 4, 7, 8)  # EXIF orientations


class Placement(NamedTuple):
    """Scales and anchors a picture. It is cropped where it overhangs the frame, and white fills any gap."""

    frame: Size
    scaled: Size
    anchor: tuple[int, int] = ANCHORS["center"]

    @property
    def visible(self) -> Size:
        return min(self.frame[0], self.scaled[0]), min(self.frame[1], self.scaled[1])

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the frame that the picture covers."""
        (width, height), (frame_width, frame_height) = self.visible, self.frame
        left, top = (frame_width - width) * self.anchor[0] // 2, (frame_height - height) * self.anchor[1] // 2
        return slice(top, top + height), slice(left, left + width)

    def as_stored(self, orientation: int) -> "Placement":
        """Returns the placement of the picture as it is stored, in this EXIF orientation."""
        across, down = self.anchor
        anchor = 2 - across if orientation in _MIRRORED else across, 2 - down if orientation in _FLIPPED else down
        pairs = self.frame, self.scaled, anchor
        return Placement(*((pair[1], pair[0]) if orientation > 4 else pair for pair in pairs))


def place(
    picture: Size, fit: str, size: Size | None = None, max_size: Size | None = None, anchor: str = "center"
) -> Placement:
    """Fits a picture to a frame of `size`. Without one, it keeps its own size, or shrinks to `max_size`."""
    if size:
        return Placement(size, _scaled(picture, size, fit), ANCHORS[anchor])
    frame = (min(picture[0], max_size[0]), min(picture[1], max_size[1])) if max_size else picture
    scaled = _scaled(picture, frame, fit)
    return Placement(scaled if fit == "contain" else frame, scaled, ANCHORS[anchor])


def as_stored(upright: "NDArray[Any]", orientation: int) -> "NDArray[Any]":
    """Views an upright array in this EXIF orientation. Writing stored pixels to the view turns them upright."""
    if orientation in _MIRRORED:
        upright = upright[:, ::-1]
    if orientation in _FLIPPED:
        upright = upright[::-1]
    return upright.swapaxes(0, 1) if orientation > 4 else upright


def _scaled(picture: Size, frame: Size, fit: str) -> Size:
    (width, height), (frame_width, frame_height) = picture, frame
    if fit == "stretch":
        return frame
    is_wider = width * frame_height > height * frame_width
    if is_wider == (fit == "contain"):
        return frame_width, max(1, (2 * height * frame_width + width) // (2 * width))
    return max(1, (2 * width * frame_height + height) // (2 * height)), frame_height
