"""Reading the models' annotations: which tables a key can hold, and whether it can have keyframes."""

from functools import cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from pipelines.scene.values import TomlTable


class Key(NamedTuple):
    name: str  # of its field
    annotation: Any
    tables: tuple[type[TomlTable], ...]
    can_move: bool
    is_named: bool  # it holds tables by name
    takes_cues: bool


@cache
def keys_of(model: type[TomlTable]) -> dict[str, Key]:
    """Returns a model's fields, by the name that each has in a file."""
    if not model.__pydantic_fields_complete__:  # it holds tables that are defined after it
        model.model_rebuild()
    return {
        field.alias or name: Key(
            name,
            field.rebuild_annotation(),
            _tables_in(field.annotation),
            name in model.switch_keys or (name not in model.fixed_keys and _is_continuous(field.annotation)),
            dict in map(get_origin, (field.annotation, *get_args(field.annotation))),
            name in model.cue_keys,
        )
        for name, field in model.model_fields.items()
    }


@cache
def types_of(tables: tuple[type[TomlTable], ...]) -> dict[str, type[TomlTable]]:
    typed = (table for table in tables if "type" in table.model_fields)
    return {name: table for table in typed for name in get_args(table.model_fields["type"].annotation)}


def item_annotations(annotation: Any) -> tuple[Any, ...]:
    """Returns the annotations of a fixed-length array's items. Empty for anything else."""
    bare = _bare(annotation)
    return get_args(bare) if get_origin(bare) is tuple and ... not in get_args(bare) else ()


def _bare(annotation: Any) -> Any:
    """Returns an annotation without its `Annotated` constraints or its optional None."""
    if get_origin(annotation) is Annotated:
        return _bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType) and get_args(annotation)[1:] == (type(None),):
        return _bare(get_args(annotation)[0])
    return annotation


def _is_continuous(annotation: Any) -> bool:
    items = item_annotations(annotation)
    return all(map(_is_continuous, items)) if items else _bare(annotation) is float


def _tables_in(annotation: Any) -> tuple[type[TomlTable], ...]:
    if arguments := get_args(annotation):
        return tuple(table for argument in arguments for table in _tables_in(argument))
    return (annotation,) if isinstance(annotation, type) and issubclass(annotation, TomlTable) else ()
