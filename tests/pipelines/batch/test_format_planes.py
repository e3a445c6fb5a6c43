"""A format that names planes gets them, wherever the frame is traced."""

from pathlib import Path

import pytest
from PIL import Image

import pipelines
from pipelines.export.formats import FORMATS, Format


class Dump(Format):
    def encode(self, frame):
        return b"".join(frame.planes[name].raw.tobytes() for name in self.planes)


@pytest.fixture(autouse=True)
def dump(monkeypatch):
    monkeypatch.setitem(FORMATS, "dump", Dump("dump", ".dump", "", planes=("normal", "depth")))


@pytest.mark.parametrize("options", ["", "--tile 20", "--scheduler processes -j 1 --tile 40"])
def test_the_encoder_gets_its_planes_and_other_files_are_the_same(ball, render, contents, options):
    render(ball(frames=1), "-f", "dump,png,npy", *options.split())
    render("ball.toml", "-f", "png,npy", "-o", "plain")
    frame = pipelines.render(pipelines.load_scene("ball.toml"), planes=("depth", "normal"))
    assert contents()["ball.dump"] == FORMATS["dump"].encode(frame)
    assert all(contents()[name] == contents("plain")[name] for name in ("ball.png", "ball.npy"))


def test_an_input_without_them_is_refused_before_any_work(vecfix):
    Image.new("L", (4, 4)).save("photo.png")
    result = vecfix("convert", "photo.png", "-f", "png,dump")
    assert "photo.png: format dump needs a plane that this input does not have: normal" in result.stderr
    assert result.exit_code == 1 and not Path("out").exists()
