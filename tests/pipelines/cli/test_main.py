import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner

from pipelines.cli import main


def completion(instruction, **variables):
    return CliRunner().invoke(main, env={"_VECFIX_COMPLETE": instruction, **variables}).stdout


def test_version_is_the_projects(vecfix, request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert vecfix("--version").stdout == f"vecfix, version {project['version']}\n"


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_a_shell_gets_a_script_that_calls_back(shell):
    assert f"_VECFIX_COMPLETE={shell}_complete" in completion(f"{shell}_source")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ren", "plain,render"),
        ("hack dis", "plain,disasm"),
        ("render --eng", "plain,--engine"),
        ("render --dither at", "plain,atkinson"),
        ("render --size nonsense sce", "file,sce"),
    ],
)
def test_completes_commands_options_choices_and_files(typed, offered):
    words = {"COMP_WORDS": f"vecfix {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert completion("bash_complete", **words).split() == [offered]


def test_help_loads_no_heavy_library():
    script = "import sys; from pipelines.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1].split()
    assert {"click", "dask", "llvmlite", "numba", "numpy", "PIL", "pydantic", "rich"} & set(loaded) == {"click"}


@pytest.mark.parametrize(
    "words",
    [
        "view d",
        "preview d",
        "profile d",
        "shade d",
        "shade s.py --keys d",
        "shade s.py --palette d",
        "hack compile d -o s.hack",
        "hack asm d",
        "hack disasm d",
        "hack run d",
        "hack verify d --against d",
    ],
)
def test_a_folder_in_place_of_a_file_is_called_a_folder(vecfix, tmp_path, words):
    (tmp_path / "d").mkdir()
    assert "d: is a folder" in vecfix(*words.split()).stderr
