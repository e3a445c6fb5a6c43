"""Snake: the arrows steer, and each apple scores. Play it with `vecfix view snake.py`."""

from typing import NamedTuple

from pipelines import key_code, text
from vecfix import Int32, branch, clamp, maximum, minimum, random_bits, tabulate, where

ROWS, COLUMNS = 16, 32  # The top two rows hold the score.
SIZE = (512, 256)
PIXEL_SIZE = 4
DITHER = "bayer"
FRAMES = 100
FPS = 6

LEFT, UP, RIGHT, DOWN = map(key_code, ("left", "up", "right", "down"))
TOP, SHORTEST = 2, 4


class Game(NamedTuple):
    # Each cell holds the number of moves until the snake leaves it.
    board: Int32 = tabulate((ROWS, COLUMNS), lambda row, column: where((row == 8) & (column <= SHORTEST), column, 0))
    row: Int32 = 8
    column: Int32 = SHORTEST
    down: Int32 = 0
    right: Int32 = 1
    score: Int32 = 0
    apple: tuple = (8, 12)


STATE = Game()


def update(game, key):
    down, right = Int32(key == DOWN) - Int32(key == UP), Int32(key == RIGHT) - Int32(key == LEFT)
    turns = where(game.down == 0, down, right) != 0
    down, right = where(turns, (down, right), (game.down, game.right))
    row, column = clamp(game.row + down, TOP, ROWS - 1), clamp(game.column + right, 0, COLUMNS - 1)
    eats = (row == game.apple[0]) & (column == game.apple[1])

    def moved():
        score, luck = minimum(game.score + Int32(eats), 999), random_bits(game.score, row, column)
        board = tabulate((ROWS, COLUMNS), lambda y, x: maximum(game.board[y, x] - Int32(~eats), 0))
        apple = where(eats, (TOP + (luck & 255) * (ROWS - TOP) // 256, (luck >> 8) % COLUMNS), game.apple)
        return Game(board.at[row, column].set(SHORTEST + score), row, column, down, right, score, apple)

    # At a wall the head stays where it is, and so meets itself. The tail's tip moves out of its way.
    is_alive = (game.board[row, column] <= 1) & (game.down | game.right != 0)
    stopped = where(key == key_code("space"), Game(), game._replace(down=0, right=0))
    return branch(is_alive, moved, stopped)


def shade(pixel, game):
    x, y = (pixel.u * COLUMNS * 4).to_int(), (pixel.v * ROWS * 4).to_int()
    row, column = y >> 2, x >> 2
    is_over = game.down | game.right == 0

    def heading():
        return ~(text(x - 2, y - 1, "SCORE {:3}", game.score) | (is_over & text(x - 73, y - 1, "HIT SPACE")))

    is_apple = (row == game.apple[0]) & (column == game.apple[1])
    # Row 0 is always empty, so looking there leaves a gap between rows.
    is_snake = (game.board[where(y & 3 == 0, 0, row), column] > 0) & (x & 3 != 0)
    return where(branch(y <= 4 * TOP, heading, is_snake), 1, where(is_apple, 0.5, 0))
