"""Lays out the arithmetic routines' registers, and the tables that `routines/tables.asm` builds at start-up.

Hack cannot shift right, but `word & 0x1F00` is an address. So three sparse tables have one entry in every 256 words,
all at multiples of 4, and the dense tables and the registers lie between those entries.
"""

RAM = range(8192, 16384)

_TABLES = {
    # By `word & 0x1F00`, for those five bits as a number n:
    "LIMBS": RAM.start,  # 4 n
    "CARRIES": RAM.start + 4,  # n, or n - 32 from 24 up: the `word >> 8` of a word from -2048 to 6143
    "BYTES": RAM.start + 8,  # n
    # At 4 x, for x from -512 to 512: the low byte of x * x // 4. Its low word lies before it, and its `>> 8` after it.
    "QUARTERS": RAM.start + 2050,
    # At 256 n + (byte & 254), for n from 1 to 7: `byte >> n`.
    "SHIFTED": RAM.start + 4097,
}

_REGISTERS = (
    *("a", "b", "result"),  # the places of a call's operands and result
    *("return", "next", "back"),  # where a call, a step of a sum and an inner subroutine go on
    *("constant", "constant_high", "spare", "spare_high"),  # places for constant operands
    *("lo", "hi", "negative", "excess", "rounding", "on_overflow"),  # a result on its way out
    *(operand + part for operand in "ab" for part in "lh0123"),  # an operand's words and limbs
    *(kind + str(pair) for kind in ("sum", "gap") for pair in range(6)),  # addresses in QUARTERS
    *(f"c{column}" for column in range(9)),  # a sum of products: column n counts 256^n
    "large",  # set once a sum may have changed c6 to c8
    *(f"n{word}" for word in range(5)),  # a dividend or a square
    *("rl", "rh", "dl", "dh", "tl", "word", "count", "pointer"),  # remainder, divisor and scratch
    "extra",  # a quotient's fraction bits, less 16
)

ADDRESSES = _TABLES | {name: address for address, name in enumerate(_REGISTERS, start=RAM.stop - 240)}
