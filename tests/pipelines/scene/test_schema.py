"""The JSON Schema, as an independent validator reads it."""

import json
import tomllib

import pytest
from jsonschema import Draft7Validator

from pipelines.scene.reading.schema import scene_schema

BALL = '[[object]]\ntype = "sphere"\ncenter = [0, 0, -3]\nradius = 1\n'


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(scene_schema())
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_the_committed_copy_is_current(vecfix, request):
    committed = (request.config.rootpath / "docs" / "scene.schema.json").read_text(encoding="utf-8")
    assert vecfix("schema").stdout == committed, "run: vecfix schema > docs/scene.schema.json"


def test_every_key_is_described(validator):
    for table in validator.schema["definitions"].values():
        assert all("description" in entry for key, entry in table["properties"].items() if key != "type")


def test_the_shipped_scenes_fit(validator, request):
    scenes = list((request.config.rootpath / "scenes").glob("*.toml"))
    assert scenes
    for scene in scenes:
        validator.validate(tomllib.loads(scene.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "text",
    [
        "sampels = 1",
        "size = [0, 1]",
        'renderer = "other"',
        'renderer = "classic"\nambient = 1',
        'renderer = "classic"\n' + BALL + "color = -1",
        BALL + "color = [255, 0, 0]",
        BALL + "texture = 1",
        BALL.replace('type = "sphere"', ""),
    ],
)
def test_mistakes_do_not_fit(validator, text):
    assert not validator.is_valid(tomllib.loads(text))
