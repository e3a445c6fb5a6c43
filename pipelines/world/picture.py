"""A decoded picture that a scene holds."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vecfix.lazy import cached_property


@dataclass(frozen=True)
class Picture:
    """It is compared and hashed by its digest alone."""

    digest: str
    pixels: NDArray[np.int32] = field(compare=False, repr=False)
    alpha: NDArray[np.uint16] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, pixels: NDArray[np.int32], alpha: NDArray[np.uint16] | None = None) -> "Picture":
        """Takes over raw Q16.16 linear light of shape (h, w) or (h, w, 3), and its straight alpha out of 65,535."""
        pixels = pixels.astype("<i4", order="C", copy=False)
        pixels.flags.writeable = False
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        digest.update(b"" if alpha is None else alpha.tobytes())
        return cls(digest.hexdigest(), pixels, alpha)

    @classmethod
    def of_light(cls, pixels: NDArray[np.int32], alpha: NDArray[np.uint16] | None = None) -> "Picture":
        """Keeps only one channel of a picture that has no colour."""
        return cls.of(grey_if_colourless(pixels), alpha)

    @cached_property
    def is_partly_clear(self) -> bool:
        """True if some texel is neither clear nor opaque."""
        return self.alpha is not None and bool(((self.alpha > 0) & (self.alpha < 65_535)).any())

    @cached_property
    def grey_as_alpha(self) -> "Picture":
        """This is a copy whose alpha is its first channel."""
        levels = np.atleast_3d(self.pixels)[..., 0]
        return Picture.of(levels, np.minimum(levels, 65_535).astype(np.uint16))


def grey_if_colourless(linear: NDArray[np.int32]) -> NDArray[np.int32]:
    return linear[..., 0].copy() if linear.ndim == 3 and (linear == linear[..., :1]).all() else linear
