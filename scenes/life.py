"""Conway's Game of Life, on a board whose edges join. Space starts it again. Play it with `vecfix view life.py`."""

from pipelines import key_code
from vecfix import Int32, branch, random_bits, tabulate

ROWS, COLUMNS = 16, 32
SIZE = (512, 256)
PIXEL_SIZE = 4
DITHER = "bayer"
FRAMES = 100
FPS = 8

SOWN = tabulate((ROWS, COLUMNS), lambda row, column: random_bits(row, column) & 3 == 0)
STATE = SOWN


def update(board, key):
    def lives(row, column):
        around = [(row + down) % ROWS for down in (-1, 0, 1)], [(column + right) % COLUMNS for right in (-1, 0, 1)]
        count = sum(Int32(board[y, x]) for y in around[0] for x in around[1])  # with the cell itself
        return (count == 3) | (board[row, column] & (count == 4))

    return branch(key != key_code("space"), lambda: tabulate((ROWS, COLUMNS), lives), SOWN)


def shade(pixel, board):
    x, y = (pixel.u * COLUMNS * 4).to_int(), (pixel.v * ROWS * 4).to_int()
    is_gap = (x & 3 == 3) | (y & 3 == 3)
    return board[y >> 2, x >> 2] & ~is_gap
