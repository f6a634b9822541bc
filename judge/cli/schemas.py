"""JSON Schemas of the files that users write, for editors."""

from enum import StrEnum
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from judge.bench.protocol import Protocol
from judge.core.budgets import Budgets
from judge.core.case import Case
from judge.core.golden_set import SetSettings
from judge.core.reply import Reply
from judge.core.rubric import Rubric
from judge.ship.settings import ShipSettings

Schema = dict[str, Any]


class SchemaName(StrEnum):
    CASE = "case"
    CASES = "cases"
    SET = "set"
    RUBRIC = "rubric"
    BUDGETS = "budgets"
    REPLY = "reply"
    SHIP = "ship"
    BENCHMARK = "benchmark"


_MODELS: dict[SchemaName, type[BaseModel]] = {
    SchemaName.CASE: Case,
    SchemaName.SET: SetSettings,
    SchemaName.RUBRIC: Rubric,
    SchemaName.BUDGETS: Budgets,
    SchemaName.REPLY: Reply,
    SchemaName.SHIP: ShipSettings,
    SchemaName.BENCHMARK: Protocol,
}
_VARIABLE = {"type": "string", "pattern": r"\$\{[A-Za-z_][A-Za-z0-9_]*\}"}
_SECTIONS_WITH_VARIABLES = ("AgentSettings", "JudgeSettings", "ModelSettings")


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        # An editor shows the key already.
        return False


def json_schema(name: SchemaName) -> Schema:
    schema = _cases() if name is SchemaName.CASES else _of_model(_MODELS[name])
    if name is SchemaName.SET:
        _allow_variables(schema)
    if name is SchemaName.RUBRIC:
        _allow_inheritance(schema)
    if name is SchemaName.REPLY:
        schema["type"] = ["object", "string"]
    return {"$schema": _Generator.schema_dialect, **schema, "title": f"judge {name}"}


def _of_model(model: type[BaseModel]) -> Schema:
    schema = model.model_json_schema(schema_generator=_Generator)
    for definition in (schema, *schema.get("$defs", {}).values()):
        for key in definition.get("properties", {}).values():
            # An editor would insert these when it completes a key.
            if key.get("default") is None or isinstance(key["default"], dict):
                key.pop("default", None)
    if model is Case:
        schema["if"] = {"not": {"anyOf": [{"required": ["turns"]}, {"required": ["customer"]}]}}
        schema["then"] = {"required": ["message"]}
    return schema


def _cases() -> Schema:
    case = _of_model(Case)
    definitions = {**case.pop("$defs"), "Case": case}
    one = {"$ref": "#/$defs/Case"}
    several = {"type": "array", "items": one}
    wrapped = {"type": "object", "properties": {"cases": several}, "required": ["cases"]}
    return {"$defs": definitions, "anyOf": [several, one, wrapped]}


def _allow_inheritance(schema: Schema) -> None:
    """With `extends`, a rubric needs no dimensions of its own, and each may be null or have only some keys."""
    dimensions, definitions = schema["properties"]["dimensions"], schema["$defs"]
    complete = {"type": "object", "required": definitions["Dimension"].pop("required")}
    own = {"minProperties": dimensions.pop("minProperties"), "additionalProperties": complete}
    dimensions["additionalProperties"] = {"anyOf": [dimensions["additionalProperties"], {"type": "null"}]}
    schema["if"] = {"not": {"required": ["extends"]}}
    schema["then"] = {"required": schema.pop("required"), "properties": {"dimensions": own}}
    definitions["Anchor"]["anyOf"] = [{"required": ["reply"]}, {"required": ["transcript"]}]


def _allow_variables(schema: Schema) -> None:
    """`timeout: ${T}` is text until it is expanded."""
    for section in _SECTIONS_WITH_VARIABLES:
        keys = schema["$defs"][section]["properties"]
        for name, key in keys.items():
            notes = {note: key.pop(note) for note in ("description", "default") if note in key}
            keys[name] = {"anyOf": [*key.get("anyOf", [key]), _VARIABLE], **notes}
