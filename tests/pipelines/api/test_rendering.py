"""`load_scene` and `render` from Python."""

import numpy as np
import pytest

from pipelines import load_scene, render
from vecfix import Fix


def test_a_frame_has_linear_light_gray_levels_and_bits(data):
    frame = render(load_scene(data / "tilted.toml"))
    assert isinstance(frame.linear, Fix)
    assert [(array.shape, array.dtype) for array in (frame.linear.raw, frame.gray, frame.bits)] == [
        ((97, 203), dtype) for dtype in (np.int32, np.uint8, np.bool_)
    ]
    # The classic dither keeps the mean of the square root of the light.
    assert frame.bits.mean() == pytest.approx(np.sqrt(frame.linear.to_float()).mean(), abs=0.01)


@pytest.mark.parametrize(("name", "value"), [("engine", "gpu"), ("workers", 0), ("tile", 0), ("tile", -4)])
def test_bad_arguments_are_named(data, name, value):
    with pytest.raises(ValueError, match=name):
        render(load_scene(data / "tilted.toml"), **{name: value})
