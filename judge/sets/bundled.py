"""The rubrics and example sets that ship with judge."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(name: str) -> Path:
    """A path such as `rubrics/support.yaml`. A wheel holds these inside the package, a checkout beside it."""
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / name
