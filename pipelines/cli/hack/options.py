"""The `hack` commands' output files, and parsers for cycle counts, keys and RAM cells. A bad value is a usage error."""

import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hack_target import keyboard
from hack_target.errors import HackError

if TYPE_CHECKING:
    from pipelines.batch.ledger.destination import Destination

_COUNT = r"[0-9]{1,18}|[0-9]{1,3}(?:[_,][0-9]{3}){1,5}|[0-9]{1,6}(?:\.[0-9]{1,9})?[eE](?:[0-9]|1[0-2])"
_CELL_RANGE = r"(?:RAM\[)?([\w.$:]+?)(?:\s*(?:-|\.\.)\s*([\w.$:]+))?\]?"

overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace your own file, or the output of another command or input."
)


def parse_cycles(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    if not re.fullmatch(_COUNT, text) or _count(text) < 1:
        raise click.BadParameter(f"{text!r} is not a number of cycles from 1 up, such as 5000 or 2e9.")
    return _count(text)


def key_changes(keys: Sequence[str], text: str | None) -> list[keyboard.KeyChange]:
    if keys and text is not None:
        raise click.UsageError("Use --key or --type, not both.")
    try:
        return keyboard.timed(map(_press, keys)) if text is None else keyboard.typed(text)
    except HackError as error:
        raise click.BadParameter(f"{error}.", param_hint="--key" if keys else "--type") from error


def cells_to_set(texts: Sequence[str], symbols: Mapping[str, int]) -> dict[int, int]:
    """Parses the `--set` options into unsigned words, by RAM address."""
    cells: dict[int, int] = {}
    for text in _items(texts):
        place, _, value = map(str.strip, text.partition("="))
        word = _number(value)
        if word is None or not -0x8000 <= word <= 0xFFFF:
            message = f"{text!r} is not CELL=VALUE, such as R0=5, with a value from -32768 to 65535."
            raise click.BadParameter(message, param_hint="--set")
        cells |= dict.fromkeys(_cells(place, symbols, "--set"), word & 0xFFFF)
    return cells


def cells_to_dump(texts: Sequence[str], symbols: Mapping[str, int]) -> list[int]:
    return list(dict.fromkeys(cell for text in _items(texts) for cell in _cells(text, symbols, "--dump")))


def _items(texts: Sequence[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",")]


def _cells(text: str, symbols: Mapping[str, int], option: str) -> range:
    from hack_target.machine import KEYBOARD

    match = re.fullmatch(_CELL_RANGE, text)
    first, last = (symbols.get(end, _number(end)) for end in match.groups(match[1])) if match else (None, None)
    if first is None or last is None or not first <= last <= KEYBOARD:
        raise click.BadParameter(
            f"{text!r} is not an address from 0 to {KEYBOARD}, a name such as R2 or a variable of an .asm file, "
            "or a rising range such as 256-260.",
            param_hint=option,
        )
    return range(first, last + 1)


def _number(text: str) -> int | None:
    if not re.fullmatch("[-+]?(?:[0-9]{1,9}|0x[0-9a-f]{1,9})", text.lower()):
        return None
    return int(text, 16 if "x" in text.lower() else 10)


def _count(text: str) -> int:
    return int(Decimal(text.replace(",", "")))


def _press(text: str) -> tuple[int, int, int | None]:
    match = re.fullmatch(f"(.[^@]*)(?:@({_COUNT})(?:-({_COUNT}))?)?", text)
    if not match or (match[3] and _count(match[3]) <= _count(match[2])):
        raise HackError(f"{text!r} is not KEY, KEY@START or KEY@START-END, such as left@1000-5000")
    return keyboard.key_code(match[1]), _count(match[2] or "0"), _count(match[3]) if match[3] else None


def destination(path: Path, source: Path, overwrite: bool, assets: Iterable[Path] = ()) -> "Destination":
    """Returns an output file that will belong to the running subcommand and its source."""
    from pipelines.batch.ledger.destination import Destination

    return Destination(path, f"hack {click.get_current_context().command.name}", source, overwrite, assets)
