"""verdicts.jsonl: a set's verdicts in a file to commit, so that any machine can repeat a run with no key."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from judge.core.digests import short
from judge.core.errors import InputError, Place, Problem, require_readable
from judge.core.subject import Verdict
from judge.formats.files import display_path, text_lines
from judge.judges.base import Sample
from judge.judges.choice import Lineage
from judge.judges.verdicts import stored_verdict
from judge.store.record import JudgeInfo

FILE_NAME = "verdicts.jsonl"
FORMAT = 1
_REMEDY = "Restore the file, or delete it and run `judge cache export` again."


def verdict_line(sample: Sample, verdict: Verdict, dimension_digest: str) -> dict[str, Any]:
    """The key alone finds a verdict. The other digests are there to explain a miss."""
    question = sample.question
    return {
        "case": question.case,
        "grade": question.grade,
        "sample": sample.number,
        **verdict.to_json(),
        "dimension": short(dimension_digest),
        "subject": short(question.subject.digest()),
        "key": sample.key,
    }


def exported_text(judge: JudgeInfo, lines: Iterable[dict[str, Any]]) -> str:
    """Sorted, and with no time or path in it, so that the file changes only where a verdict does."""
    header = {"format": FORMAT, "judge": {"model": judge.model, "family": judge.family, "digest": judge.digest}}
    unique = {(line["case"], line["grade"], line["sample"], line["key"]): line for line in lines}
    rows = [header, *(unique[key] for key in sorted(unique))]
    return (
        "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode(errors="backslashreplace").decode()
    )


@dataclass(slots=True)
class RecordedVerdicts:
    judge: Lineage | None = None
    judge_digest: str = ""
    by_key: dict[str, dict[str, Any]] = field(default_factory=dict)
    by_grade: dict[tuple[str, str], list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))

    @property
    def votes(self) -> int:
        return max((line["sample"] + 1 for line in self.by_key.values()), default=0)

    def find(self, sample: Sample) -> Verdict | None:
        line = self.by_key.get(sample.key)
        return stored_verdict(line, sample.question.dimension.scale) if line else None

    def why_missed(self, sample: Sample, judge_digest: str, dimension_digest: str) -> str:
        if self.judge is None:
            return f"It is not in the cache, and the set has no {FILE_NAME}."
        question = sample.question
        lines = self.by_grade.get((question.case, question.grade), [])
        if judge_digest != self.judge_digest:
            cause = f"the judge or its settings changed (recorded: {self.judge.model})"
        elif not lines:
            cause = "the case or dimension is new, or was not judged then"
        elif all(line.get("dimension") != short(dimension_digest) for line in lines):
            cause = "the rubric's dimension changed"
        elif all(line.get("subject") != short(question.subject.digest()) for line in lines):
            cause = "the reply, its evidence or the case changed"
        else:
            cause = "fewer votes were recorded"
        return f"It is not in {FILE_NAME}: {cause}."


def read_recorded(set_folder: Path) -> RecordedVerdicts:
    path, recorded = set_folder / FILE_NAME, RecordedVerdicts()
    if not path.is_file():
        return recorded
    problems = []
    for number, text in text_lines(path):
        try:
            if text.strip():
                _add_line(recorded, json.loads(text), path)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            problems.append(
                Problem(f"this line is not a recorded verdict. {_REMEDY}", Place(display_path(path), number))
            )
    if problems:
        raise InputError(problems)
    return recorded


def _add_line(recorded: RecordedVerdicts, line: dict[str, Any], path: Path) -> None:
    if recorded.judge is None:
        require_readable(line["format"], FORMAT, Path(display_path(path)))
        judge = line["judge"]
        recorded.judge = Lineage(str(judge["model"]), judge["family"] and str(judge["family"]))
        recorded.judge_digest = judge["digest"]
    elif isinstance(line["sample"], int) and (stored_verdict(line, "binary") or stored_verdict(line, "1-5")):
        recorded.by_key[line["key"]] = line
        recorded.by_grade[line["case"], line["grade"]].append(line)
    else:
        raise ValueError("no verdict")
