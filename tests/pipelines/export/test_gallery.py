"""The gallery page, as a parser and a real browser read it."""

import io
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote_to_bytes, urlsplit

import pytest
from PIL import Image

from pipelines.export.gallery import page

NAMES = ["a b", "#1", "100%41", "café", "it's", "&amp;"]
if sys.platform == "linux":
    NAMES += ['"><script>alert(1)', "javascript:x", "why?", "back\\slash", os.fsdecode(b"caf\xe9")]


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.shown, self.linked, self.text = set(), [], set(), ""
        self.feed(page(folder).decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        for key, value in attributes:
            if key in ("src", "href"):
                path = os.fsdecode(unquote_to_bytes(urlsplit(value).path))
                self.shown.append(path) if key == "src" else self.linked.add(path)

    def handle_data(self, text):
        self.text += text


def fill(folder, names):
    picture = io.BytesIO()
    Image.new("1", (8, 4)).save(picture, "png")
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture.getvalue())
    return folder


def test_each_stem_is_shown_once_and_every_file_is_linked(tmp_path):
    names = ["a.png", "a.gray.png", "a.screen.bin", "a.v2.rgb.png", "b.npy", "c.mp4", "0001.png", "x/y/d.png", "LIST"]
    found = Page(fill(tmp_path, [*names, "index.html", ".hidden.png", ".cache/e.png"]))
    assert found.shown == ["0001.png", "a.png", "a.v2.rgb.png", "c.mp4", "x/y/d.png"]
    assert found.linked == set(names)


def test_frames_are_counted_under_their_movie(tmp_path):
    frames = [f"spin/{number:04}.png" for number in (*range(300), 10000)]
    found = Page(fill(tmp_path, [*frames, "spin.gif", "spin/notes.txt", "x/part/0007.png"]))
    assert found.shown == ["spin.gif", "x/part/0007.png"]
    assert found.linked == {"spin.gif", "spin/0000.png", "spin/10000.png", "spin/notes.txt", "x/part/0007.png"}
    assert "301 png frames" in found.text


def test_the_bytes_depend_on_the_names_alone(tmp_path):
    names = ["b.png", "a.npy", "a.png", "z/0001.png", "z/0000.npy", "y/c.png"]
    assert page(fill(tmp_path / "one", names)) == page(fill(tmp_path / "two", [*names[::-1], "index.html"]))


def test_an_empty_folder_says_so(tmp_path):
    assert "Nothing here" in Page(tmp_path).text


def test_names_stay_text(tmp_path):
    files = {f"{name}.png" for name in NAMES} | {f"{name}/{name}.{name}" for name in NAMES}
    found = Page(fill(tmp_path, files))
    assert found.linked == files
    assert "script" not in found.tags
    assert all(name in found.text for name in NAMES if name.isprintable())


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_browser_loads_every_picture_with_crisp_pixels(tmp_path):
    folder = fill(tmp_path / "out", [f"{name}{rest}" for name in NAMES for rest in (".png", "-frames/0000.png")])
    probe = b"""<script>
        for (const image of document.images) image.loading = "eager";
        const good = image => image.naturalWidth == 8 && getComputedStyle(image).imageRendering == "pixelated";
        onload = () => document.title = `${[...document.images].filter(good).length} of ${document.images.length}`;
    </script>"""
    (folder / "index.html").write_bytes(page(folder) + probe)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = ["chromium", *flags, "--dump-dom", (folder / "index.html").as_uri()]
    document = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    assert f"<title>{2 * len(NAMES)} of {2 * len(NAMES)}</title>" in document
