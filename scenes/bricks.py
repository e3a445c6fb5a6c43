"""A game: left and right move the bat, and the ball knocks out the bricks. Play it with `vecfix view bricks.py`.

It counts in whole squares of a 128×64 board, which the Hack computer is quick at.
"""

from typing import NamedTuple

from pipelines import key_code
from vecfix import Fix, Int32, clamp, where

SIZE = (512, 256)
PIXEL_SIZE = 4
DITHER = "bayer"
FRAMES = 100
FPS = 20

LEFT, RIGHT = key_code("left"), key_code("right")
WALL = 8  # the row of the highest bricks. A brick is 8×4 squares, and the ball 2×2
FLOOR = 60  # the row of the bat
REACH = 9  # of the bat, from its middle
FULL = 0b0111_1111_1111_1110
SHADES = Fix([0.8, 0.55, 0.35, 0.2])


class Game(NamedTuple):
    bat: Int32 = 64
    x: Int32 = 40
    y: Int32 = 28
    dx: Int32 = 2
    dy: Int32 = 2
    lives: Int32 = 3
    bricks: tuple = (FULL,) * 4  # a row to each number, and a brick to each bit


STATE = Game()


def brick_row(y):
    return (y - WALL) >> 2


def brick_bit(x):
    return 1 << (x >> 3 & 15)


def bricks_in(game, row):
    bits = Int32(0)
    for number, bricks in enumerate(game.bricks):
        bits = where(row == number, bricks, bits)
    return bits


def update(game, key):
    bat = clamp(game.bat + where(key == RIGHT, 3, 0) - where(key == LEFT, 3, 0), REACH, 128 - REACH)
    dx = where((game.x + game.dx < 0) | (game.x + game.dx > 126), -game.dx, game.dx)
    x, y = game.x + dx, game.y + game.dy

    row, bit = brick_row(y), brick_bit(x)
    bricks = tuple(where(row == number, bricks & ~bit, bricks) for number, bricks in enumerate(game.bricks))
    off_centre = x + 1 - bat
    is_batted = (y == FLOOR) & (abs(off_centre) <= REACH + 1)
    bounces = is_batted | (y < 0) | (bricks_in(game, row) & bit != 0)
    dx = where(is_batted, clamp((off_centre >> 2) + Int32(off_centre >= 0), -3, 3), dx)
    dy = where(bounces, -game.dy, game.dy)
    game = Game(bat, x, where(bounces, game.y, y), dx, dy, game.lives, bricks)

    served = Game(bat=bat, lives=game.lives - 1, bricks=bricks)
    game = where(y > 90, served, game)  # well below the board, which makes a pause
    is_over = (game.lives == 0) | (bricks[0] | bricks[1] | bricks[2] | bricks[3] == 0)
    return where(is_over, Game(bat=bat), game)


def shade(pixel, game):
    x, y = (pixel.u * 128).to_int(), (pixel.v * 64).to_int()

    def between(place, low, high):
        return (place >= low) & (place < high)

    # Each test is of the column alone or of the row alone, so little is left to do for each square.
    row = brick_row(y)
    in_row, in_column = where(y & 3 == 3, 0, bricks_in(game, row)), where(x & 7 == 7, 0, brick_bit(x))
    ball = between(x, game.x, game.x + 2) & between(y, game.y, game.y + 2)
    bat = between(x, game.bat - REACH, game.bat + REACH) & between(y, FLOOR, FLOOR + 2)
    life = ((x >> 2 < game.lives) & (x & 2 != 0)) & between(y, 2, 4)
    return where(ball | bat | life, Fix(1), where(in_row & in_column != 0, SHADES[row & 3], 0))
