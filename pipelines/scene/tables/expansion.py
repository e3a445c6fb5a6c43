"""Expands groups, instances and repeats into placed shapes, each with the material keys that reach it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from pipelines.limits import MAX_SCALE
from pipelines.scene.tables.materials import COLOR_KEYS, Material
from pipelines.scene.tables.objects import Assembly, Group, Instance
from pipelines.scene.tables.shapes import SceneObject
from pipelines.scene.values import Named
from pipelines.scene.values.keys import KeyPath
from pipelines.world.transform import IDENTITY, Transform

_MATERIAL_KEYS = frozenset(Material.model_fields)


class ScaleError(Exception):
    """The scales around an object multiply to one that is out of range. The argument is its place."""


class Placed(NamedTuple):
    """This is one shape in the world."""

    model: SceneObject
    placement: Transform = IDENTITY
    place: KeyPath = ()  # of its table in the file
    moves: bool = False  # in any frame
    # In a boolean, a checker runs through the cut faces: it lies in the axes of the boolean or shape that gave it.
    pattern: "Transform | Placed | None" = None
    is_visible: bool = True  # with all that hold it
    is_switched: bool = False  # keyframes decide that


class Combined(NamedTuple):
    operation: str  # "union", "difference" or "intersection"
    operands: tuple["Item", ...]


Item: TypeAlias = Placed | Combined


def shapes_in(items: Iterable[Item]) -> Iterator[Placed]:
    for item in items:
        yield from (item,) if isinstance(item, Placed) else shapes_in(item.operands)


def shown(item: Item) -> Item | None:
    """Returns what is drawn of an item. Hidden operands are left out, but a difference is nothing without its first."""
    if isinstance(item, Placed):
        return item if item.is_visible else None
    operands = [shown(each) for each in item.operands]
    if not (operands[0] if item.operation == "difference" else any(operands)):
        return None
    return item._replace(operands=tuple(filter(None, operands)))


class _Keys(NamedTuple):
    """This holds the material keys that have been given, on the way to a shape."""

    values: Mapping[str, Any] = {}
    default_color: Any = None  # of the table that gave `glass`
    pattern: Transform | Placed | None = None

    def under(self, table: Material | None, pattern: Transform | None) -> "_Keys":
        """The table's keys win. Those that give a colour count as one key."""
        if table is None or not (given := table.model_fields_set & _MATERIAL_KEYS):
            return self
        has_color = not given.isdisjoint(COLOR_KEYS)
        kept = {key: value for key, value in self.values.items() if not (has_color and key in COLOR_KEYS)}
        return _Keys(
            kept | {key: getattr(table, key) for key in given},
            table.color if "glass" in given else self.default_color,
            pattern if has_color else self.pattern,
        )


class _Context(NamedTuple):
    """This is what an object takes from those around it."""

    placement: Transform = IDENTITY
    keys: _Keys = _Keys()
    cut_keys: _Keys | None = None  # in a cutter: what its faces show if it has no keys of its own
    moves: bool = False
    is_operand: bool = False
    is_visible: bool = True
    is_switched: bool = False


class Expander:
    """The scene's references must have been checked. Raises `ScaleError`."""

    def __init__(
        self, parts: Mapping[str, SceneObject], materials: Mapping[str, Material], keyed_paths: Collection[KeyPath]
    ) -> None:
        self._parts, self._materials = parts, materials
        self._moving = moving_places(path for path in keyed_paths if path[-1] != "time")  # a clip moves nodes alone
        self._switched = moving_places(path for path in keyed_paths if path[-1] == "visible")

    def items_of(self, thing: SceneObject, place: KeyPath) -> tuple[Item, ...]:
        if is_plain(thing):
            return (
                Placed(thing, IDENTITY, place, place in self._moving, None, thing.visible, place in self._switched),
            )
        return tuple(item for item, _ in self._expand(thing, place, _Context()))

    def _expand(self, thing: SceneObject, place: KeyPath, outer: _Context) -> Iterator[tuple[Item, _Keys]]:
        """Yields each item, with the keys of its first shape."""
        own = thing.placement if isinstance(thing, Assembly) else IDENTITY
        is_boolean = isinstance(thing, Group) and thing.is_boolean
        tables = self._materials.get(thing.material) if thing.material is not None else None, thing
        moves, model = outer.moves or place in self._moving, None
        showing = outer.is_visible and thing.visible, outer.is_switched or place in self._switched
        for copy in thing.repeat.placements() if thing.repeat else (IDENTITY,):
            placement, keys = outer.placement.after(copy).after(own), outer.keys
            if own is not IDENTITY and not _is_in_range(placement):
                raise ScaleError(place)
            if is_boolean and not outer.is_operand:
                keys = keys._replace(pattern=placement)
            pattern = placement if isinstance(thing, Assembly) and (is_boolean or outer.is_operand) else None
            given = keys.under(tables[0], pattern).under(tables[1], pattern)
            cut_keys = outer.cut_keys if given is keys and thing.material is None else None
            inner = _Context(placement, given, cut_keys, moves, outer.is_operand or is_boolean, *showing)
            if isinstance(thing, Instance):
                yield from self._expand(self._parts[thing.part], ("part", thing.part), inner)
            elif isinstance(thing, Group) and is_boolean:
                yield self._combine(thing, place, inner, tables)
            elif isinstance(thing, Group):
                for number, child in enumerate(thing.objects):
                    yield from self._expand(child, (*place, "object", number), inner)
            else:
                keys = cut_keys or given
                model = model or self._resolved(thing).with_material(keys.values, keys.default_color)
                shape = Placed(model, placement, place, moves, keys.pattern if model.pattern else None, *showing)
                yield shape, keys._replace(pattern=keys.pattern or shape)

    def _resolved(self, thing: SceneObject) -> SceneObject:
        given = thing.replacements.items()
        table = Named({key: self._materials[each] if isinstance(each, str) else each for key, each in given})
        return thing.changed({"materials": table}) if table else thing

    def _combine(
        self, boolean: Group, place: KeyPath, context: _Context, tables: tuple[Material | None, Material]
    ) -> tuple[Item, _Keys]:
        """A child that expands to several items is their union."""
        operands, first_keys = [], _Keys()
        for number, child in enumerate(boolean.objects):
            items, keys = zip(*self._expand(child, (*place, "object", number), context), strict=True)
            operands.append(items[0] if len(items) == 1 else Combined("union", items))
            if number == 0:
                first_keys = keys[0]
            if number == 0 and boolean.type != "union":
                cut_keys = first_keys.under(tables[0], context.placement).under(tables[1], context.placement)
                context = context._replace(cut_keys=cut_keys)
        return Combined(boolean.type, tuple(operands)), first_keys


def _is_in_range(placement: Transform) -> bool:
    return placement.most_stretch <= MAX_SCALE and placement.least_stretch >= 1 / MAX_SCALE


def is_plain(thing: SceneObject) -> bool:
    """Tells whether it is one shape that takes nothing from any other table."""
    return not (thing.repeat or thing.material is not None or thing.replacements or type(thing) in (Group, Instance))


def moving_places(keyed_paths: Iterable[KeyPath]) -> frozenset[KeyPath]:
    """Returns the places in the file of the objects that have keyframes in more than their materials."""
    found = set()
    for path in keyed_paths:
        if path[0] in ("objects", "parts"):
            place: KeyPath = "object" if path[0] == "objects" else "part", path[1]
            rest = path[2:]
            while rest[0] == "objects":
                place, rest = (*place, "object", rest[1]), rest[2:]
            if rest[0] not in _MATERIAL_KEYS and rest[0] != "materials":
                found.add(place)
    return frozenset(found)
