"""The verifier passes the right screen, and fails every kind of wrong one at the right row."""

from importlib import resources
from itertools import combinations

import numpy as np
import pytest

from hack_target import screen
from hack_target.assembler import assemble, to_hack_text
from hack_target.emulator import Computer
from hack_target.errors import HackError
from hack_target.machine import spell
from hack_target.screen import pack, unpack
from hack_target.verifier import verifier_rom, verify

# Over any eight neighbouring words, the two halves of the Thue-Morse sequence have the same three sums.
THUE_MORSE = np.array([0, 1, 1, 0, 1, 0, 0, 1])


def noise(shape=(256, 512)):
    return np.random.default_rng(4).random(shape) < 0.5


def equal_sums(one, other):
    """256 different rows that no sum can tell apart."""
    rows = np.empty((256, 4, 8), np.uint16)
    for row in range(256):
        for block in range(4):
            pattern, mask = row >> 2 * block & 1, 0x0180 * (row >> 2 * block + 1 & 1)
            rows[row, block] = np.where(pattern != THUE_MORSE, one, other)
            rows[row, block] ^= np.where(THUE_MORSE, mask, 0x0180 - mask).astype(np.uint16)
    return unpack(rows)


PICTURES = {
    "noise": noise(),
    "white": np.ones((256, 512), bool),
    "black": np.zeros((256, 512), bool),
    "small": noise((37, 101)),
    "bit 15": unpack(np.where(noise(8192), 0x8000, 0)),
    "equal sums": equal_sums(0x0001, 0x8000),
    "bars": unpack(np.tile(THUE_MORSE * 0xFFFF, 1024)),
}


@pytest.fixture(params=PICTURES)
def bits(request):
    return PICTURES[request.param]


def assert_judged(words, bits):
    """The verdict must be that of comparing every word."""
    bad_rows = np.flatnonzero(words.ravel() != pack(bits)) // 32
    assert verify(words, bits) == ((False, bad_rows[0]) if bad_rows.size else (True, None))


def test_the_right_screen_passes_whatever_is_in_ram_and_is_left_alone(bits):
    computer = Computer(verifier_rom(bits))
    computer.ram[:] = np.random.default_rng(5).integers(65536, size=computer.ram.size)
    computer.screen[:] = pack(bits)
    assert computer.run()
    assert computer.ram[:2].tolist() == [1, 0xFFFF]
    assert np.array_equal(computer.screen, pack(bits))
    assert verify(pack(bits), bits)


def test_a_failure_halts_with_its_row_in_ram():
    computer = Computer(verifier_rom(PICTURES["white"]))
    computer.screen[-1] = 0x8000
    assert computer.run()
    assert computer.ram[:2].tolist() == [0xFFFF, 255]
    assert not verify(computer.screen, PICTURES["white"])


def test_every_flipped_bit_of_a_row_and_one_in_every_row():
    bits = noise()
    for y, x in [(0, x) for x in range(512)] + [(y, y * 37 % 512) for y in range(256)]:
        words = pack(bits)
        words[32 * y + x // 16] ^= 1 << x % 16
        assert verify(words, bits) == (False, y)


def test_any_three_changed_words_of_a_row(bits):
    generator = np.random.default_rng(6)
    for _ in range(30):
        words = pack(bits).reshape(256, 32)
        words[generator.integers(256), generator.choice(32, 3, replace=False)] ^= 1 << int(generator.integers(16))
        assert_judged(words, bits)


def test_every_swap_of_words_that_differ_only_in_bit_15():
    for left, right in combinations(range(32), 2):
        words = np.zeros(8192, np.uint16)
        words[left] = 0x8000
        bits = unpack(words)
        words[[left, right]] = words[[right, left]]
        assert verify(words, bits) == (False, 0)


def test_words_swapped_within_and_between_rows(bits):
    generator = np.random.default_rng(7)
    for reach in [32, 8192] * 20:
        words, pair = pack(bits), generator.choice(reach, 2, replace=False)
        words[pair] = words[pair[::-1]]
        assert_judged(words, bits)


def test_swapped_rows(bits):
    generator = np.random.default_rng(8)
    neighbours = [[200, 200 ^ 1 << bit] for bit in range(8)]
    for pair in neighbours + [generator.choice(256, 2, replace=False).tolist() for _ in range(10)]:
        rows = pack(bits).reshape(256, 32)
        same = np.array_equal(*rows[pair])
        rows[pair] = rows[pair[::-1]]
        verdict = verify(rows, bits)
        assert verdict.passed == same
        assert same or verdict.first_bad_row in pair


def test_reversed_bit_order(bits):
    assert_judged(pack(unpack(pack(bits)).reshape(256, 32, 16)[..., ::-1].reshape(256, 512)), bits)


def test_reversed_bit_order_that_keeps_the_sums():
    words = np.zeros(8192, np.uint16)
    words[40:48] = np.where(THUE_MORSE, 0x0001, 0x8000)
    bits = unpack(words)
    words[40:48] = np.where(THUE_MORSE, 0x8000, 0x0001)
    assert verify(words, bits) == (False, 1)


def test_inverted_polarity(bits):
    assert verify(~pack(bits), bits) == (False, 0)


def test_a_faulty_packer_cannot_vouch_for_itself(monkeypatch):
    packbits = np.packbits
    monkeypatch.setattr(np, "packbits", lambda ink, bitorder: packbits(ink, bitorder="big"))
    assert not verify(screen.pack(noise()), noise())


@pytest.mark.parametrize("picture", ["noise", "equal sums"])
def test_the_rom_agrees_with_hasm_and_suits_both_official_tools(picture, hasm):
    rom = verifier_rom(PICTURES[picture])
    assert hasm("\n".join(map(spell, rom.tolist()))) == to_hack_text(rom)
    writes_a_and_jumps = (rom >= 0x8000) & (rom & 0b100000 != 0) & (rom & 0b111 != 0)
    assert not writes_a_and_jumps.any()


def test_the_template_agrees_with_hasm(hasm):
    source = (resources.files("hack_target") / "verifier.asm").read_text(encoding="ascii")
    assert hasm(source) == to_hack_text(assemble(source))


def test_wrong_sizes_are_refused():
    with pytest.raises(HackError, match="does not fit"):
        verifier_rom(np.ones((257, 1), bool))
    with pytest.raises(HackError, match="8,192 words"):
        verify([0], noise())
