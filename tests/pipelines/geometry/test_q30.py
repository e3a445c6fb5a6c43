import numpy as np

from pipelines.geometry.q30 import normalize
from vecfix import Fix, Vec3, kernel


def test_a_direction_is_true_and_barely_short_of_full_length():
    rng = np.random.default_rng(1)
    ends = [-(2**31), -(2**20), -2, -1, 0, 1, 2**20, 2**31 - 1]
    spread = rng.integers(-(2**31), 2**31, (5000, 3)) >> rng.integers(0, 31, (5000, 1))
    raw = np.concatenate([spread, rng.choice(ends, (2000, 3))])
    raw = raw[raw.any(axis=1)]
    found = kernel(normalize)(Vec3(*Fix.from_raw(raw.T))).raw / 2**30
    length = np.linalg.norm(found, axis=1, keepdims=True)
    assert length.min() >= 1 - 2**-22 and length.max() <= 1
    np.testing.assert_allclose(found / length, raw / np.linalg.norm(raw, axis=1, keepdims=True), rtol=0, atol=2**-28)
