"""A baseline: which grades failed in which cases. It holds ids and names only, so it can be committed."""

import json
from pathlib import Path
from typing import NamedTuple

from judge.core.errors import InputError, Place, require_readable

_BASELINE_FORMAT = 1


class Baseline(NamedTuple):
    set_name: str
    judge: str | None
    """The judge's model. None for a checks-only run."""
    cases: dict[str, tuple[str, ...]]
    """Every case, with the grades that failed in any repeat."""

    def to_text(self) -> str:
        """One case a line, and no date or run id, so that a diff shows only what changed."""
        encode = json.JSONEncoder(ensure_ascii=False).encode
        head = {"format": _BASELINE_FORMAT, "set": self.set_name, "judge": self.judge}
        fields = "".join(f"  {encode(key)}: {encode(value)},\n" for key, value in head.items())
        rows = ",\n".join(f"    {encode(case)}: {encode(names)}" for case, names in self.cases.items())
        return f'{{\n{fields}  "cases": {{\n{rows}\n  }}\n}}\n'


def read_baseline(path: Path) -> Baseline:
    remedy = "Write it again with: judge baseline RUN --out FILE"
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}. {remedy}", Place(str(path))) from error
    except (ValueError, RecursionError) as error:
        place = Place(str(path), getattr(error, "lineno", None))
        raise InputError(f"is not valid JSON, so it is not a baseline. {remedy}", place) from error
    require_readable(data.get("format") if isinstance(data, dict) else None, _BASELINE_FORMAT, path)
    name, judge, cases = data.get("set"), data.get("judge"), data.get("cases")
    if not (isinstance(name, str) and isinstance(judge, str | None) and _is_names_by_case(cases)):
        raise InputError(f'is not a baseline, which lists failed grades under "cases". {remedy}', Place(str(path)))
    return Baseline(name, judge, {case: tuple(names) for case, names in cases.items()})


def _is_names_by_case(cases: object) -> bool:
    return isinstance(cases, dict) and all(
        isinstance(names, list) and all(isinstance(name, str) for name in names) for names in cases.values()
    )
