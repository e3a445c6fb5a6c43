"""The shipped table is the script's own."""

import numpy as np

from pipelines.dither.ordered import BLUE_NOISE_FILE
from tools.blue_noise import SIDE, void_and_cluster


def test_the_script_makes_the_shipped_table_with_every_rank_once():
    shipped = np.load(BLUE_NOISE_FILE)
    assert np.array_equal(np.sort(shipped, axis=None), np.arange(SIDE * SIDE))
    assert np.array_equal(void_and_cluster(SIDE), shipped)
