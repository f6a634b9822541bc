"""judge rubric check"""

from typing import Any

from judge.core.display import counted, some_of
from judge.core.errors import problems_json
from judge.core.rubric import Rubric
from judge.rubric_tools.check import RubricCheck


def rubric_json(rubric: Rubric) -> dict[str, Any]:
    return {"name": rubric.name, "version": rubric.version, "digest": rubric.digest()}


def check_json(rubric: Rubric, check: RubricCheck) -> dict[str, Any]:
    return {
        "rubric": rubric_json(rubric),
        "problems": problems_json(check.problems),
        "warnings": problems_json(check.warnings),
        "holdouts": check.holdouts,
    }


def check_summary(rubric: Rubric, check: RubricCheck) -> str:
    anchors = sum(len(dimension.anchors) for dimension in rubric.dimensions.values())
    found = counted(len(check.problems), "problem") if check.problems else "no problems"
    line = f"{rubric.name}: {found} in {counted(len(rubric.dimensions), 'dimension')} and {counted(anchors, 'anchor')}."
    if not check.holdouts:
        return f"{line} It was checked against no set's holdout cases: name a set with --set."
    held_out = counted(sum(check.holdouts.values()), "holdout case")
    return f"{line} Checked against {held_out} of {some_of(check.holdouts)}."
