"""Dithering: from linear light to one bit a pixel."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

# Takes raw Q16.16 light of shape (height, width) or (height, width, 3), and returns True for white.
Dither: TypeAlias = Callable[[NDArray[np.int32]], NDArray[np.bool_]]
