"""What the commands of `judge bench` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from judge.bench.benchmark import Bench
from judge.cli.output import print_json, print_text, say, warn
from judge.core.errors import InputError
from judge.sets.project import find_project

EXAMPLE = "goldensets/ecommerce-v3/benchmark.yaml"


class PhaseName(StrEnum):
    OFFLINE = "offline"
    SHADOW = "shadow"
    LIVE = "live"


def _filled(parameter: typer.CallbackParam, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise InputError(f"{parameter.opts[0]} must not be blank.")
    return text and text.strip()


def written(name: str, metavar: str, help: str) -> object:
    """An option whose text goes on record, and so can't be blank."""
    return typer.Option(name, metavar=metavar, help=help, callback=_filled, show_default=False)


ProtocolFile = Annotated[Path, typer.Argument(metavar="PROTOCOL", help="The protocol, or its folder.")]
SystemName = Annotated[str, typer.Argument(metavar="SYSTEM", help="A system of the protocol.")]
CaseId = Annotated[str, typer.Argument(metavar="CASE", help="The case's id.")]
PhaseOption = Annotated[PhaseName, typer.Option("--phase", help="The phase that this is about.")]
By = Annotated[str, written("--by", "NAME", "Who answers for this. It is published.")]
OptionalBy = Annotated[str | None, written("--by", "NAME", "Who answers for this. It is published.")]


def load(path: Path) -> Bench:
    bench = Bench.load(path, find_project())
    for warning in bench.benchmark.golden_set.warnings:
        warn(warning)
    return bench


def freeze_if_new(bench: Bench, reason: str | None = None) -> None:
    if note := bench.freeze(reason):
        say(note)


def confirm(sentence: str, as_json: bool, **facts: object) -> None:
    if as_json:
        say(sentence)
        print_json(facts)
    else:
        print_text(sentence)
