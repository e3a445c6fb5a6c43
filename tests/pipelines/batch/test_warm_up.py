import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from pipelines.batch.warm_up import start_warm_up
from pipelines.dither import named_dither

RENDER = """
import sys
sys.modules["numba"] = None
from pipelines.cli import main
main()
"""


def test_the_first_run_leaves_a_render_nothing_for_numba_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path / "cache"))
    with ThreadPoolExecutor() as threads:
        process = start_warm_up(named_dither(), threads)
        assert start_warm_up(named_dither(), threads) is None
    process.close(hurry=False)
    scene = tmp_path / "ball.toml"
    scene.write_text('size = [16, 8]\n[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\nradius = 1\n')
    subprocess.run([sys.executable, "-c", RENDER, "render", scene, "-o", tmp_path / "out"], check=True)
    assert (tmp_path / "out/ball.screen.bin").stat().st_size == 16384


def test_no_process_starts_if_its_code_could_not_be_kept(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VECFIX_CACHE_DIR", str(tmp_path / "file/cache"))
    with ThreadPoolExecutor() as threads:
        assert start_warm_up(named_dither(), threads) is None
