"""Parsers for option values, as click callbacks. A bad value is wrong usage, with exit status 2."""

import re

import click

from pipelines.export.formats import FORMATS, Format
from pipelines.limits import MAX_SIDE


def parse_formats(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[Format]:
    names = [name.strip().lower() for text in lists for name in text.split(",")]
    return [FORMATS[click.Choice(FORMATS).convert(name, None, None)] for name in dict.fromkeys(names)]


def parse_size(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})[xX×](\d{1,9})", text.strip())
    if not match or not all(1 <= int(side) <= MAX_SIDE for side in match.groups()):
        raise click.BadParameter(f"{text!r} is not WIDTHxHEIGHT, such as 640x480, with sides from 1 to {MAX_SIDE}.")
    return int(match[1]), int(match[2])


def parse_engine(_context: click.Context, _option: click.Parameter, name: str) -> str:
    from vecfix import ENGINES

    return click.Choice(ENGINES, case_sensitive=False).convert(name, None, None)
