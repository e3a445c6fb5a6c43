"""Writes the manual's pictures: the README's, one of each example, two sprite sheets and three animations."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from hack_target import screen
from hack_target.compiler import compile_screen
from pipelines import Frame, load_scene, load_shader, render, render_shader
from pipelines.api.playing import Playable
from pipelines.cli import main
from pipelines.export.hack import verified_words
from pipelines.hack_rom import playing_program
from pipelines.hack_rom.checking import finished_frames
from pipelines.state import Recording

ROOT = Path(__file__).resolve().parent.parent
SCENES, DOCS = ROOT / "scenes", ROOT / "docs"
WIDTH = 384  # two fit side by side on a page, which would blur their dots if it had to shrink them
# Frame 0 of these shows little.
FRAMES = {"bounce": 6, "bricks": 40, "entrance": 33, "life": 8, "mandelbrot": 12, "maze": 70, "snake": 12}
WALK = "up 16, left 6, up 16, right 6, down 5"
WALK_START = {"camera.position": [5.5, 5.5], "camera.angle": -90}


def fitted(size: tuple[int, int]) -> tuple[int, int]:
    return WIDTH, WIDTH * size[1] // size[0]


def picture(path: Path) -> Frame:
    frame = FRAMES.get(path.stem, 0)
    if path.suffix == ".py":
        shader = load_shader(path)
        pixel_size = max(shader.settings.pixel_size * WIDTH // shader.size[0], 1)
        return render_shader(load_shader(path, {"pixel_size": pixel_size}), frame, fitted(shader.size))
    return render(load_scene(path, {"size": list(fitted(load_scene(path).size))}), frame=frame)


def vecfix(*words: object) -> None:
    if status := main([str(word) for word in words], standalone_mode=False):
        raise SystemExit(status)


def write_stills() -> None:
    (DOCS / "gallery").mkdir(exist_ok=True)
    for path in [*SCENES.glob("*.toml"), *SCENES.glob("*.py")]:
        Image.fromarray(picture(path).bits).save(DOCS / "gallery" / f"{path.stem}.png", optimize=True)


def write_sheet(scratch: Path) -> None:
    """Writes the README's sprites, with its command, and the sheet that the guide to Jack reads."""
    sprites = "--directions 4 --clips Waddle --fps 8 --shadow --palette full --look toon"
    vecfix("sprites", SCENES / "meshes/penguin.glb", *sprites.split(), "-o", scratch)
    shutil.copy(scratch / "penguin.sprites.png", DOCS)
    clip = "--set object.0.animation=Waddle --set fps=8"
    look = "--size 96x112 --outline --transparent --palette full -f sheet --columns 8"
    vecfix("render", SCENES / "meshes/penguin.glb", *clip.split(), *look.split(), "-o", scratch)
    shutil.copy(scratch / "penguin-table-96-112.png", DOCS)


def write_animations(scratch: Path) -> None:
    vecfix("render", SCENES / "carousel.toml", "-f", "gif", "-o", scratch)
    shutil.copy(scratch / "carousel.gif", DOCS)
    vecfix("hack", "compile", SCENES / "mirror.toml", "-o", scratch / "mirror.hack")
    vecfix("hack", "run", scratch / "mirror.hack", "--gif", DOCS / "three-ways.gif")


def write_opening() -> None:
    """Writes a scene in ink, beside a model in three looks and a screen from the emulated Hack."""
    page = Image.new("RGB", (824, 408), "white")
    temple = load_scene(SCENES / "rotunda.toml", {"size": [304, 408], "camera.fov": 36})
    page.paste(Image.fromarray(render(temple).pixels))
    for place, (look, palette) in enumerate([("toon", "full"), ("ink", "bw"), ("hatch", "bw")]):
        model = load_scene(SCENES / "meshes/penguin.glb", {"size": [160, 148], "look": look, "palette": palette})
        page.paste(Image.fromarray(render(model).pixels), (328 + 160 * place, 0))
    title = {
        "text": "STONE CIRCLE\npress any key",
        "position": [256, 246],
        "anchor": "bottom",
        "scale": 2,
        "padding": 3,
    }
    words = verified_words(
        render(load_scene(SCENES / "stone-circle.toml", {"look": "ink", "caption": [title]})).bits, (0, 0)
    )
    page.paste(Image.fromarray(screen.unpack(words).astype(bool)), (312, 152))
    page.save(DOCS / "opening.png", optimize=True)


def write_walk(scratch: Path) -> None:
    """Writes a GIF of each screen that the labyrinth's ROM finishes on the last stretch to the door."""
    (scratch / "walk.keys").write_text(WALK.replace(", ", "\n"), encoding="ascii")
    compiled = compile_screen(playing_program(Playable(load_scene(SCENES / "labyrinth.toml", WALK_START))))
    computers = finished_frames(compiled, Recording.read(scratch / "walk.keys").keys)
    first, *rest = (Image.fromarray(screen.unpack(computer.screen).astype(bool)) for computer in computers)
    first.save(DOCS / "labyrinth.gif", save_all=True, append_images=rest, duration=120, loop=0, optimize=True)


if __name__ == "__main__":
    write_opening()
    write_stills()
    with TemporaryDirectory() as folder:
        write_sheet(Path(folder))
        write_animations(Path(folder))
        write_walk(Path(folder))
