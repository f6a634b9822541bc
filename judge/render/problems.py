"""Problems of input, as `--json` lists them."""

from collections.abc import Iterable
from typing import Any

from judge.core.errors import Problem
from judge.core.secrets import redact


def problems_json(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    return [
        {"file": one.place and one.place.file, "line": one.place and one.place.line, "message": redact(one.message)}
        for one in problems
    ]
