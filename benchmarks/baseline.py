"""The yardstick: `baseline.c`, the classic scene in scalar float64."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import MissingPeer

WIDTH, HEIGHT = 512, 256


class Baseline(NamedTuple):
    seconds: float  # the best time of a frame
    light: NDArray[np.float64]


def run_baseline(repeats: int = 50) -> Baseline:
    if not shutil.which("cc"):
        raise MissingPeer("baseline.c needs a C compiler: apt install gcc")
    with tempfile.TemporaryDirectory() as folder:
        program, frame = Path(folder, "baseline"), Path(folder, "frame")
        subprocess.run(["cc", "-O3", Path(__file__).with_suffix(".c"), "-o", program, "-lm"], check=True)
        printed = subprocess.check_output([program, str(WIDTH), str(HEIGHT), str(repeats), frame])
        return Baseline(float(printed.split()[0]), np.fromfile(frame).reshape(HEIGHT, WIDTH))
