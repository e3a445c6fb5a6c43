"""The manual's links lead somewhere, its guides run, and it leaves out no command, option, format or scene."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from pipelines.cli import main
from pipelines.export.formats import FORMATS

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
FRONT = DOCS / "README.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
SOURCE_PATH = r"(?<![\w./-])(?:vecfix|pipelines|hack_target|benchmarks|tests|tools|scenes|docs|\.ci)/[\w./-]*[\w/]"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / name).resolve() if name else page, anchor


def commands(command=main, name="vecfix"):
    if not isinstance(command, click.Group):
        return {name: command}
    context, found = click.Context(command), {}
    for word in command.list_commands(context):
        found |= commands(command.get_command(context, word), f"{name} {word}")
    return found


def options_in(text):
    return set(re.findall(r"(?<![\w#-])--?[a-z][a-z-]*", text))


def options_of(command):
    shown = (each for each in command.params if isinstance(each, click.Option) and not each.hidden)
    return {name for each in shown for name in (*each.opts, *each.secondary_opts)}


def examples(page):
    """The arguments of each `vecfix` command in the shell blocks."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    return [shlex.split(line, comments=True) for line in re.findall(r"^ *vecfix (.*)", blocks, re.MULTILINE)]


def section(command):
    found = re.search(rf"^## `{command}`\n(.*?)(?=^## |\Z)", prose(DOCS / "commands.md"), re.MULTILINE | re.DOTALL)
    assert found, f"docs/commands.md has no heading for {command}"
    return found[1]


@each_page
def test_relative_links_resolve(page):
    broken = [(path, to) for path, to in links(page) if not path.exists() or (to and to not in anchors(path))]
    assert not broken


@each_page
def test_named_source_paths_exist(page):
    assert not [path for path in re.findall(SOURCE_PATH, page.read_text("utf-8")) if not (ROOT / path).exists()]


def test_the_readme_leads_to_every_page():
    assert {FRONT, ROOT / "CHANGELOG.md"} <= {path for path, _ in links(ROOT / "README.md")}
    assert set(DOCS.glob("*.md")) - {FRONT} <= {path for path, _ in links(FRONT)}


@each_page
def test_examples_use_the_options_of_their_command(page):
    known = commands() | {"vecfix --version": main}
    for words in examples(page):
        command = known.get(f"vecfix {words[0]}") or known[f"vecfix {words[0]} {words[1]}"]
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= options_of(command), words


def test_the_front_page_s_guides_write_the_files_that_they_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in examples(FRONT):
        # Small pictures, and only the scenes that the page names, keep this quick.
        for scene in Path("scenes").glob("*.toml"):
            if scene.name not in FRONT.read_text("utf-8"):
                scene.unlink()
        result = CliRunner().invoke(main, [*words, "--size", "32x16"] if words[0] == "render" else words)
        assert result.exit_code == 0, result.output
    named = re.findall(r"`([\w/]+\.(?:html|gif|png))`", prose(FRONT))
    assert named and not [name for name in named if not Path(name).is_file()]


@pytest.mark.parametrize("name", commands())
def test_every_command_and_option_is_documented(name):
    text = section(name)
    if "the options of `render`" in text:
        text += section("vecfix render")
    assert not options_of(commands()[name]) - options_in(text)


def test_no_documented_option_is_unknown():
    known = {"-h", "--help"}.union(options_of(main), *map(options_of, commands().values()))
    assert not options_in(prose(DOCS / "commands.md")) - known


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_documented_with_its_suffix(name):
    assert re.search(rf"^\|[^|]*`{name}`[^|]*\|[^|]*`{FORMATS[name].suffix}`", prose(DOCS / "formats.md"), re.MULTILINE)


def test_the_gallery_shows_every_scene():
    scenes = [*ROOT.glob("scenes/*.toml"), *ROOT.glob("scenes/*.py")]
    pictures = {DOCS / "gallery" / f"{scene.stem}.png" for scene in scenes}
    assert pictures == set(DOCS.glob("gallery/*.png"))
    assert {*scenes, *pictures} <= {path for path, _ in links(DOCS / "gallery.md")}
