import subprocess
import sys

from PIL import Image

SHADER = """
import mine
from parts import half
from pipelines import Texture

WALL = Texture("wall.tif")

def shade(pixel):
    return mine.LEVEL + half.LEVEL
"""


def test_a_shader_imports_its_neighbours_and_libraries_do_not(tmp_path):
    for name in *sys.stdlib_module_names, "tifffile":
        (tmp_path / f"{name}.py").write_text("open('imported', 'a').write(__name__)")
    (tmp_path / "parts").mkdir()
    for name in "mine.py", "parts/half.py":
        (tmp_path / name).write_text("LEVEL = 0.25")
    (tmp_path / "a.py").write_text(SHADER)
    Image.new("L", (2, 2)).save(tmp_path / "wall.tif")
    command = [sys.executable, "-P", "-c", "from pipelines.cli import main; main()", "shade", "a.py", "--size", "8x8"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert not (tmp_path / "imported").exists()
