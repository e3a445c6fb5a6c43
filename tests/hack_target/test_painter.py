"""Painter ROMs reproduce any screen, within the ROM and the subset that both official tools accept."""

import numpy as np
import pytest

from hack_target import painter as painter_module
from hack_target.assembler import assemble, to_hack_text
from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.machine import spell
from hack_target.painter import check_painter, painter, plain_painter
from hack_target.screen import unpack


def random_screen(seed):
    """Noise from one word to all of them, drawn from a palette of a random size."""
    generator = np.random.default_rng(seed)
    palette = generator.integers(0, 65536, 2 ** generator.integers(1, 14))
    return generator.choice(palette, 8192) * (generator.random(8192) < generator.random())


SCREENS = {
    "noise": np.random.default_rng(0).integers(0, 65536, 8192),
    "distinct": np.random.default_rng(1).permutation(65536)[:8192],
    "evenly spread": np.arange(8192) * 8 + 3,
    "0x8000": np.full(8192, 0x8000),
    "white": np.zeros(8192, int),
    "edges": np.resize([0, 1, 2, 0x7FFF, 0x8000, 0x8001, 0xFFFE, 0xFFFF], 8192),
    **{f"seed {seed}": random_screen(seed) for seed in range(4)},
}


def assert_paints(listing, words, hasm):
    computer = Computer(listing.rom)
    computer.ram[:-1] = np.random.default_rng(9).integers(0, 65536, 24576)
    data = computer.ram[:16384].copy()
    assert computer.run(40_000)
    assert computer.screen.tolist() == words.tolist()
    assert np.array_equal(computer.ram[:16384], data)
    assert to_hack_text(listing.rom) == hasm(listing.text)
    check_painter(listing.rom, unpack(words))

    computes = {line.strip() for line in listing.text.splitlines() if line.strip()[0] not in "@(/"}
    assert computes == {spell(word) for word in set(listing.rom.tolist()) if word >> 15}
    assert not any(word >> 15 and word & 0b100000 and word & 0b111 for word in listing.rom.tolist())


@pytest.mark.parametrize("name", SCREENS)
def test_a_screen_is_painted_exactly(name, hasm):
    listing = painter(SCREENS[name])
    assert len(listing.rom) <= (24_000 if name == "noise" else 32_768)
    assert_paints(listing, SCREENS[name], hasm)


@pytest.mark.parametrize("name", ["noise", "0x8000", "edges"])
def test_the_plain_painter_fills_the_rom_exactly(name, hasm):
    listing = plain_painter(SCREENS[name])
    assert len(listing.rom) == 32_768
    assert_paints(listing, SCREENS[name], hasm)


def test_a_screen_whose_words_share_nothing_gets_the_plain_painter(monkeypatch):
    monkeypatch.setattr(painter_module, "stores", lambda words: ["D=0"] * 4 * len(words))
    assert painter(SCREENS["noise"]).text == plain_painter(SCREENS["noise"]).text


def test_the_check_sees_one_wrong_pixel():
    bits = unpack(SCREENS["edges"])
    bits[77, 300] ^= True
    with pytest.raises(HackError, match="row 77"):
        check_painter(painter(SCREENS["edges"]).rom, bits)


def test_the_check_refuses_a_rom_that_needs_a_clean_screen_or_never_halts():
    white = np.ones((256, 512), bool)
    with pytest.raises(HackError, match="row 0"):
        check_painter(assemble("@0\n0;JMP"), white)
    with pytest.raises(HackError, match="not halted"):
        check_painter(assemble("@0\nM=M+1;JMP"), white)
