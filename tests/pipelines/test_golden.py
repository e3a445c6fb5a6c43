import hashlib
import json

import numpy as np
import pytest
from PIL import Image

from pipelines.examples import golden

ADVICE = "if the picture is meant to change, run tools/golden.py"


@pytest.mark.parametrize("source", golden.sources(), ids=lambda source: source.name)
def test_an_example_gives_its_recorded_bits(source):
    assert golden.digests(source) == golden.recorded().get(source.name), ADVICE


def test_only_the_examples_are_recorded():
    assert list(golden.recorded()) == [source.name for source in golden.sources()], ADVICE


def test_the_digests_are_those_of_the_files_that_render_writes(vecfix):
    vecfix("render", golden.ROOT / "bounce.toml", "--size", "102x51", "--frames", "12", "-f", "npy,png")
    linear, bits = np.load("out/bounce/0012.npy"), np.asarray(Image.open("out/bounce/0012.png").convert("L")) // 255
    recorded = golden.recorded()["bounce.toml"]
    assert hashlib.sha256(linear).hexdigest() == recorded["frame 12 linear"]
    assert hashlib.sha256(bits).hexdigest() == recorded["frame 12 bits"]


def test_selftest_names_what_differs_and_goes_on(vecfix, tmp_path, monkeypatch):
    recorded = {name: golden.recorded()[name] for name in ("classic.toml", "plasma.py")}
    monkeypatch.setattr(golden, "FILE", tmp_path / "golden.json")
    golden.FILE.write_text(json.dumps(recorded))
    assert vecfix("selftest").exit_code == 0

    recorded["classic.toml"]["frame 0 bits"] = "0" * 64
    golden.FILE.write_text(json.dumps({"lost.toml": {}, **recorded}))
    result = vecfix("selftest")
    lost, *others = result.stderr.splitlines()
    assert (result.exit_code, "No such file" in lost) == (1, True)
    assert others == [
        "classic.toml: frame 0 bits differs",
        "plasma.py: ok",
        "Error: 2 of 3 examples do not give the expected bits",
    ]
