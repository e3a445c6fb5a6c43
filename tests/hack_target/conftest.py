"""Independent references for the Hack tools."""

import subprocess
import sys

import pytest


@pytest.fixture
def hasm(tmp_path):
    """Assembly to the text of a `.hack` file, by the `hack-assembler` package."""

    def assemble(text):
        source = tmp_path / "program.asm"
        source.write_text(text, encoding="ascii")
        subprocess.run([sys.executable, "-m", "assembler.main", source], check=True, cwd=tmp_path)
        return source.with_suffix(".hack").read_text(encoding="ascii")

    return assemble
