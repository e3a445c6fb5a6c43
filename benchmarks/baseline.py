"""The yardstick: `baseline.c`, the classic scene in scalar float64."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.harness import MissingPeer


def baseline_seconds() -> float:
    """Its best time for a 512×256 frame."""
    if not shutil.which("cc"):
        raise MissingPeer("baseline.c needs a C compiler: apt install gcc")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "baseline")
        subprocess.run(["cc", "-O3", Path(__file__).with_suffix(".c"), "-o", program, "-lm"], check=True)
        return float(subprocess.check_output([program, "512", "256", "50"]).split()[0])
