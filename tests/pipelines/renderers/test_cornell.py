"""The shipped Cornell box has the light that Mitsuba 3 finds in it. The data file says how it was made."""

import json

import numpy as np

from pipelines import load_scene, render


def test_every_block_and_channel_is_within_two_percent_of_mitsuba(data, request):
    mitsuba = json.loads((data / "cornell_mitsuba.json").read_text(encoding="utf-8"))
    side, block = mitsuba["side"], mitsuba["block"]
    scene = load_scene(request.config.rootpath / "scenes" / "cornell.toml", {"size": [side, side], "samples": 1024})
    blocks = render(scene).linear.to_float().reshape(side // block, block, side // block, block, 3)
    np.testing.assert_allclose(blocks.mean(axis=(1, 3)), mitsuba["means"], rtol=0.02)
