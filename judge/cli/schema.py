"""judge schema"""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from judge.bench.protocol import Protocol
from judge.cli.output import JsonFlag, command_app, example, print_json
from judge.core.budgets import Budgets
from judge.core.case import Case
from judge.core.errors import InputError, Place
from judge.core.golden_set import SetSettings
from judge.core.reply import Reply
from judge.core.rubric import Rubric
from judge.formats.files import display_path, write_text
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
_SECTIONS_WITH_VARIABLES = ("AgentSection", "JudgeSettings", "ModelSettings")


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


app = command_app()


@app.command(epilog=example("judge schema set", "judge schema --out schemas"))
def schema(
    name: Annotated[SchemaName | None, typer.Argument(help="Default: case, or every one with --out.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write NAME.schema.json files here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a JSON Schema, so that an editor can complete and check your files."""
    names = [name] if name else list(SchemaName)
    if out is not None:
        files = [display_path(_write(each, out)) for each in names]
        if as_json:
            print_json({"files": files})
        else:
            print("\n".join(files))
    elif as_json:
        print_json({"schemas": {each.value: json_schema(each) for each in names}})
    else:
        print(_text(name or SchemaName.CASE), end="")


def _text(name: SchemaName) -> str:
    return json.dumps(json_schema(name), indent=2) + "\n"


def _write(name: SchemaName, folder: Path) -> Path:
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file. Give --out a folder.", Place(display_path(folder)))
    path = folder / f"{name}.schema.json"
    write_text(path, _text(name))
    return path
