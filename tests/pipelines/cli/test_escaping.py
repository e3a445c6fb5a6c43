"""No name acts on the terminal, forges a line, or fails in an encoding."""

import json
import sys
import warnings
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from pipelines.cli import main

NAME = "a\x1b[2J\x07\x7f\x9b\u202e\udcff\rb\nforged"
SHOWN = r"a\u001b[2J\u0007\u007f\u009b\u202e\xff\rb\nforged"


def is_plain(text):
    return text.replace("\n", "").isprintable() and "\nforged" not in text


@pytest.mark.parametrize(
    "words",
    [
        "check {}.toml",
        "render {}.toml b.toml",
        "shade {}.py",
        "convert {}.png",
        "preview {}.toml",
        "view {}.toml",
        "hack run {}.asm",
        "hack compile s.py -o {}",
        "schema {}",
        "render --{}",
        "--{}",
        "{}",
    ],
)
def test_a_name_in_an_error_is_escaped(vecfix, words):
    result = vecfix(*(word.format(NAME) for word in words.split()))
    assert result.exit_code and is_plain(result.output)
    assert r"\rb\nforged" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a file")
def test_a_file_that_works_is_named_in_one_line(vecfix):
    Path(f"{NAME}.toml").write_text("size = [4, 4]")
    assert vecfix("check", ".").stderr.splitlines()[1:] == [f"{SHOWN}.toml: ok"]
    result = vecfix("render", ".", "-f", "npy", "--json")
    assert result.stderr.splitlines()[1:] == [f"{SHOWN}.toml -> out/{SHOWN}.npy"]
    assert json.loads(result.stdout)["files"] == [f"out/{NAME}.npy"]


def test_a_name_inside_a_scene_adds_no_line(vecfix):
    Path("s.toml").write_text('[[object]]\ntype = "mesh"\nfile = "a\\u001b\\nforged: ok.obj"')
    shown = vecfix("check", "s.toml").stderr
    assert is_plain(shown) and shown.count("\n") == 1


def test_a_quoted_line_of_source_is_escaped(vecfix):
    Path("s.py").write_text("def shade(p):\n    return unknown  # \x1b[2J")
    assert vecfix("shade", "s.py").stderr.splitlines()[1] == r"    return unknown  # \u001b[2J"


def test_any_command_s_own_output_is_escaped(vecfix, monkeypatch):
    def say():
        click.echo(f"{NAME}: ok\n  a hint", err=True)
        sys.stderr.write(warnings.formatwarning(NAME, UserWarning, "file", 1))
        click.echo("a\x1b\nb")

    monkeypatch.setitem(main.commands, "say", click.Command("say", callback=say))
    result = vecfix("say")
    assert result.stderr == f"{SHOWN}: ok\n  a hint\nfile:1: UserWarning: {SHOWN}\n"
    assert result.stdout == "a\\u001b\nb\n"


@pytest.mark.parametrize(("charset", "shown"), [("utf-8", "Жé"), ("cp1252", r"\u0416é"), ("ascii", r"\u0416\u00e9")])
def test_a_listing_survives_any_encoding(tmp_path, charset, shown):
    (path := tmp_path / "m.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\no Жé\nf 1 2 3", "utf-8")
    result = CliRunner(charset).invoke(main, ["check", str(path)], catch_exceptions=False)
    assert f'"{shown}"' in result.stdout
