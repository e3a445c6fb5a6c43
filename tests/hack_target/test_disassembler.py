"""Disassembly, which must assemble to the same words."""

import numpy as np
import pytest

from hack_target.assembler import assemble, to_hack_text
from hack_target.disassembler import disassemble, is_documented


@pytest.mark.parametrize("half", [0, 1])
def test_every_word_comes_back(half):
    rom = np.random.default_rng(5).permutation(65536)[half::2]
    assert np.array_equal(assemble(disassemble(rom)), rom)


def test_documented_words_come_back_through_another_assembler(hasm):
    words = np.random.default_rng(6).permutation([*range(400), *filter(is_documented, range(32768, 65536))])
    assert len(words) == 400 + 28 * 8 * 8
    assert hasm(disassemble(words)).split() == to_hack_text(words).split()


def test_only_jump_targets_get_labels():
    program = "(L0) @R0 D=M @0 D=D+A @L0 D;JGT @SCREEN M=D @99 D;JEQ @L12 0;JMP (L12)"
    assert disassemble(assemble(program.replace(" ", "\n"))).split() == program.split()
