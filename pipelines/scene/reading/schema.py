"""The JSON Schema of scene files, for editors. It is generated from the models that validate them."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from pipelines.scene.reading.fields import keys_of
from pipelines.scene.tables import MODELS
from pipelines.scene.values.motion import EASES

_FILLED_TABLE = {"type": "object", "additionalProperties": False, "minProperties": 1}


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and draft 7 is the most widely read."""

    schema_dialect = "http://json-schema.org/draft-07/schema#"

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        result = super().default_schema(schema)
        if not isinstance(result.get("default"), int | float | str | list):
            result.pop("default", None)
        return result

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        result = super().tuple_schema(schema)
        if "prefixItems" in result:  # all of a scene's arrays hold one kind of item
            result["items"] = result.pop("prefixItems")[0]
        return result

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"], "required": [schema["discriminator"]]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result = super().model_schema(schema)
        model: type = schema["cls"]
        keys = keys_of(model)
        for word, entry in result["properties"].items():
            if keys[word].can_move or keys[word].takes_cues:
                notes = {note: entry.pop(note) for note in ("description", "default") if note in entry}
                result["properties"][word] = notes | (_or_keyframes if keys[word].can_move else _or_cues)(entry)
        return result


def _by_frame(value: JsonSchemaValue) -> JsonSchemaValue:
    return {"patternProperties": {"^[0-9]+$": value}, **_FILLED_TABLE}


def _or_cues(value: JsonSchemaValue) -> JsonSchemaValue:
    return {"anyOf": [*value.get("anyOf", [value]), _by_frame(value)]}


def _or_keyframes(value: JsonSchemaValue) -> JsonSchemaValue:
    cut = {"properties": {"cut": {}}, **_FILLED_TABLE}  # Its value is left open, which halves the schema's size.
    keyframes = {"properties": {"ease": {"enum": list(EASES)}}, **_by_frame({"anyOf": [value, cut]})}
    forms = value.get("anyOf", [value])
    plain = (form | {"items": _or_keyframes(form["items"])} if "items" in form else form for form in forms)
    return {"anyOf": [*plain, keyframes]}


def scene_schema() -> str:
    """Returns the schema as JSON text."""
    references, definitions = models_json_schema(
        [(model, "validation") for model in MODELS.values()],
        ref_template="#/definitions/{model}",
        schema_generator=_ForToml,
    )
    schema = {
        "$schema": _ForToml.schema_dialect,
        "title": "vecfix scene",
        # Not if/then, which is newer than the draft 4 that Taplo promises to support.
        "anyOf": list(references.values()),
        "definitions": definitions["$defs"],
    }
    return json.dumps(schema, indent=2) + "\n"
