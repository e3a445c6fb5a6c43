"""The data of a PLY file, as columns. Text is first turned into float64, and then read like binary data."""

import struct
from array import array
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes import text
from pipelines.assets.meshes.ply.header import Element, Header, Property
from pipelines.assets.meshes.polygons import MeshError

_FILLER = text.PADDING + bytes(range(32, 127))


class Column(NamedTuple):
    values: np.ndarray  # lists lie one after another
    lengths: np.ndarray | None = None  # of each row's list


Table = dict[str, Column]


def read_tables(content: bytes, header: Header, wanted: dict[str, set[str]]) -> dict[str, Table]:
    """Returns the `wanted` properties of each element that has them."""
    elements = [each for each in header.elements if each.rows and each.properties]
    if header.byte_order is None:
        return _text_tables(content[header.size :], header.lines + 1, elements, wanted)
    body = _Body(memoryview(content)[header.size :], header.byte_order)
    tables, end = body.tables(elements, wanted)
    if len(set(rest := bytes(body.data[end:]).translate(None, _FILLER))) > 1 or min(rest, default=32) < 32:
        raise MeshError(f"damaged: it has {len(body.data) - end:,} bytes more than its header promises")
    return tables


def _text_tables(content: bytes, line: int, elements: list[Element], wanted: dict[str, set[str]]) -> dict[str, Table]:
    values, widths = _numbers(content, line)
    body, promised = _Body(values.data.cast("B"), None), sum(each.rows for each in elements)
    if len(widths) != promised:  # rows may be wrapped, or share lines
        try:
            tables, end = body.tables(elements, wanted)
            if end == len(body.data):
                return tables
        except MeshError:
            pass
        raise MeshError(f"cut short or damaged: its header promises {promised:,} rows, not {len(widths):,}")
    tables, bounds = {}, np.concatenate([[0], np.cumsum(widths)]) * values.itemsize
    for element in elements:
        own, bounds = bounds[: element.rows + 1], bounds[element.rows :]
        tables[element.name] = body.table(element, own[:-1], own[1:], wanted.get(element.name, set()))
    return tables


def _numbers(content: bytes, line: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns all the numbers, and how many each line has that has any."""
    parts, widths = [np.empty(0)], array("q")
    for first, block in text.blocks(content, line):
        kept = ["" if each.lstrip().startswith(("comment", "#")) else each for each in block]
        widths.extend(filter(None, map(len, map(str.split, kept))))
        try:
            parts.append(text.numbers("".join(kept).split()))
        except ValueError:
            number, words = next(row for row in enumerate(map(str.split, kept), first) if not text.are_numbers(row[1]))
            raise text.misread(number, "a row should be numbers, such as -1.5", words) from None
    return np.concatenate(parts), np.asarray(widths)


class _Body(NamedTuple):
    data: memoryview
    byte_order: str | None  # None if every value is a float64

    def tables(self, elements: list[Element], wanted: dict[str, set[str]]) -> tuple[dict[str, Table], int]:
        """Returns the tables of rows that follow one another, and the offset at which they end."""
        tables, offset = {}, 0
        for element in elements:
            bounds = self._row_bounds(element, offset)
            tables[element.name] = self.table(element, bounds[:-1], bounds[1:], wanted.get(element.name, set()))
            offset = int(bounds[-1])
        return tables, offset

    def table(self, element: Element, starts: np.ndarray, ends: np.ndarray, wanted: set[str]) -> Table:
        """A row may have values past its last property."""

        def check(is_whole: np.ndarray) -> None:
            if not is_whole.all():
                raise MeshError(
                    f"{element.name} {is_whole.argmin()}, counted from 0, has too few values for {each.name}"
                )

        table, offsets = {}, starts
        for each in element.properties:
            size, lengths = self._type(each.type).itemsize, None
            if each.length_type:
                check((after := offsets + self._type(each.length_type).itemsize) <= ends)
                given = self._at(offsets, each.length_type)
                check((given >= 0) & (given <= (ends - after) // size) & (given == np.floor(given)))
                offsets, lengths = after, given.astype(np.int64)
            check((after := offsets + size * (1 if lengths is None else lengths)) <= ends)
            if each.name in wanted:
                if lengths is not None:
                    offsets = np.repeat(after - size * np.cumsum(lengths), lengths) + size * np.arange(lengths.sum())
                table[each.name] = Column(self._at(offsets, each.type), lengths)
            offsets = after
        return table

    def _type(self, name: str) -> np.dtype:
        return np.dtype(self.byte_order + name if self.byte_order else np.float64)

    def _at(self, offsets: np.ndarray, name: str) -> np.ndarray:
        kind = self._type(name)
        at_each_byte = np.ndarray(max(len(self.data) - kind.itemsize + 1, 0), kind, self.data, strides=(1,))
        return at_each_byte[offsets]

    def _row_bounds(self, element: Element, start: int) -> np.ndarray:
        """Rows are usually all like the first, which saves walking through them."""
        first, lists = self._walk(element, start, 1)
        if start + (step := int(first[1]) - start) * element.rows <= len(self.data):
            bounds = start + step * np.arange(element.rows + 1)
            columns = (self._at(bounds[:-1] + offset - start, kind) for offset, kind in lists)
            if all((lengths == lengths[0]).all() for lengths in columns):
                return bounds
        if not lists:
            raise _cut_short(element, (len(self.data) - start) // step)
        return self._walk(element, start, element.rows)[0]

    def _walk(self, element: Element, offset: int, rows: int) -> tuple[np.ndarray, list[tuple[int, str]]]:
        """Returns the bounds of the first rows, and the offset and type of each list's length in the first of all."""
        steps = [(self._type(each.type).itemsize, self._length_reader(each), each) for each in element.properties]
        data, bounds, lists = self.data, array("q", [offset]), []
        for row in range(rows):
            for size, reader, each in steps:
                if reader is None:
                    offset += size
                    continue
                if offset + reader.size > len(data) or not 0 <= (length := reader.unpack_from(data, offset)[0]) < 2**31:
                    raise _cut_short(element, row)
                if not row:
                    lists.append((offset, str(each.length_type)))
                offset += reader.size + size * int(length)
            if offset > len(data):
                raise _cut_short(element, row)
            bounds.append(offset)
        return np.asarray(bounds), lists

    def _length_reader(self, of: Property) -> struct.Struct | None:
        if of.length_type is None:
            return None
        code = {"i8": "q", "u8": "Q", "i4": "i", "u4": "I"}.get(of.length_type, np.dtype(of.length_type).char)
        return struct.Struct(self.byte_order + code if self.byte_order else "d")


def _cut_short(element: Element, row: int) -> MeshError:
    return MeshError(f"cut short or damaged: the data ends at {element.name} {row:,} of {element.rows:,}")
