"""judge schema"""

import json
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.output import JsonFlag, command_app, example, print_json
from judge.cli.schemas import SchemaName, json_schema
from judge.core.errors import InputError, Place
from judge.formats.files import display_path, write_text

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
