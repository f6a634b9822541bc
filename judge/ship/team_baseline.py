"""The human team's figures from an earlier `judge ship --humans-only --json`."""

import json
import math
from pathlib import Path
from typing import Any

from judge.core.errors import InputError, Place
from judge.core.estimate import Estimate
from judge.formats.files import display_path, read_text


def read_baseline(path: Path) -> dict[str, tuple[Estimate, bool]]:
    """Each figure that was measured in full, and whether it was inferred."""
    try:
        humans = json.loads(read_text(path))["humans"]
        return {
            name: (_estimate(figure), figure["basis"] == "inferred")
            for name, figure in humans.items()
            if figure["value"] is not None and not figure.get("doubt")
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        problem = "this is not a baseline. Make one with: judge ship TICKETS --humans-only --json > FILE"
        raise InputError(problem, Place(display_path(path))) from None


def _estimate(figure: dict[str, Any]) -> Estimate:
    low, high = (None if figure[key] is None else float(figure[key]) for key in ("low", "high"))
    if not all(math.isfinite(number) for number in (figure["value"], low or 0, high or 0)):
        raise ValueError("not a number")
    return Estimate(float(figure["value"]), low, high, int(figure["n"]))
