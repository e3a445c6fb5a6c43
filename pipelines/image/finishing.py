"""Turns a program's light and planes into a picture, denoised, with straight colour, alpha, outlines and a look."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands
from pipelines.image.filters import split
from pipelines.runtime.finish import Step
from pipelines.runtime.program import Program
from vecfix import FixError
from vecfix.primitives import MAX


class Lines(NamedTuple):
    """The masked pixels have one solid colour, which is given as raw red, green and blue."""

    mask: NDArray[np.bool_]
    light: tuple[int, ...]


class Drawing(NamedTuple):
    """This is what a look made of a frame. Only the dithered picture shows it."""

    light: NDArray[np.int32]
    alpha: NDArray[np.int32] | None  # An opaque frame has None.


def finished(
    program: Program, traced: NDArray[np.int32], engine: str, workers: int = 1
) -> tuple[NDArray[np.int32], NDArray[np.int32] | None, Lines | None, Drawing | None]:
    """Returns the light, and whichever there are of the alpha, the lines and the drawing. No argument is changed."""
    finish, alpha, lines, drawing = program.finish, None, None, None
    looked_at = traced.copy() if finish.denoise or (finish.is_premultiplied and finish.look) else traced
    planes = split(traced, program.planes)
    light = planes["light"].raw
    looks_light = np.atleast_3d(looked_at)[..., : np.atleast_3d(light).shape[2]]
    if finish.denoise:
        looks_light[:] = finish.denoise(traced, program.planes, engine, workers)[..., : looks_light.shape[2]]
        light = looks_light.reshape(light.shape) if finish.is_denoised else light
    if finish.is_transparent:
        alpha = planes["alpha"].raw.clip(0, WHITE)
    if finish.is_transparent or finish.outline or finish.is_denoised:
        light = light.copy()
    if alpha is not None and finish.is_premultiplied:
        _unpremultiply(light, alpha)
        if finish.look:
            _unpremultiply(looks_light, alpha)
    if finish.look:
        drawn = finish.look(looked_at, program.planes, engine)
        drawing = Drawing(drawn[..., 0] if drawn.shape[2] == 2 else drawn[..., :3], None)
        if alpha is not None:
            drawing = drawing._replace(alpha=np.where(drawn[..., -1] < 0, alpha, drawn[..., -1]))
    if finish.outline:
        lines = finish.outline(traced, program.planes, engine)
        if light.ndim == 2 and len(set(lines.light)) > 1:
            light = np.dstack([light] * 3)
        light[lines.mask] = lines.light if light.ndim == 3 else lines.light[0]
        if alpha is not None:
            alpha[planes["object"].raw < 0] = 0  # A partly covered pixel outside the line would be a fringe.
            alpha[lines.mask] = WHITE
            if drawing and drawing.alpha is not None:
                drawing.alpha[lines.mask] = WHITE
    if alpha is not None:
        light[alpha == 0] = 0
    if alpha is not None and finish.shadow:
        shadow = finish.shadow(traced, program.planes, engine)
        for colour, cover in (light, alpha), *([drawing] if drawing else []):
            assert cover is not None
            is_shown = shadow & (cover < WHITE // 2)
            colour[is_shown], cover[is_shown] = 0, WHITE
    return light, alpha, lines, drawing


def compile_with_finish(program: Program) -> None:
    """Has `fused` compile a program, and meanwhile its finish, which is tried on four blank pixels."""
    if program.is_compiled:
        return
    with ThreadPoolExecutor(1, "vecfix-compiler") as thread:
        kernel = thread.submit(program.compile)
        without_shadow = replace(program, finish=program.finish._replace(shadow=None))  # That is a whole picture.
        with suppress(FixError):  # A look need not expect such planes.
            finished(without_shadow, np.zeros_like(program.blank(range(2), range(2))), "fused")
        kernel.result()


def outline_lines(marked: Step, width: int, light: tuple[int, ...], *frame: Any) -> Lines:
    """Widens the lines that a step marks in a frame, which are one pixel wide, or two for an even width."""
    return Lines(dilated(marked(*frame)[..., 0] != 0, (width - 1) // 2), light)


def dilated(mask: NDArray[np.bool_], radius: int) -> NDArray[np.bool_]:
    """Widens the mask by a disc, so that lines are as wide at any slant. The disc is swept by rows, from its ends."""
    wide, result, reach = mask.copy(), mask.copy(), 0
    for rows in range(radius, -1, -1):
        while (reach + 1) ** 2 + rows**2 <= radius * (radius + 1):
            reach += 1
            wide[:, reach:] |= mask[:, :-reach]
            wide[:, :-reach] |= mask[:, reach:]
        result[rows:] |= wide[: -rows or None]
        result[: -rows or None] |= wide[rows:]
    return result


def _unpremultiply(light: NDArray[np.int32], alpha: NDArray[np.int32]) -> None:
    for band in bands(light):
        is_partial = (alpha[band] > 0) & (alpha[band] < WHITE)
        channels, cover = np.atleast_3d(light[band]), alpha[band][is_partial, None]
        channels[is_partial] = np.minimum((channels[is_partial].astype(np.int64) * WHITE + cover // 2) // cover, MAX)
