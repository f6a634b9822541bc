"""From a disagreement with the judge to an anchor in the rubric that the run was judged by."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from judge.core.budgets import Project
from judge.core.case import Case
from judge.core.errors import InputError
from judge.core.golden_set import GoldenSet
from judge.core.rubric import Anchor, Dimension
from judge.formats.files import display_path
from judge.judges.choice import judge_kind
from judge.judges.likeness import Wording
from judge.labels.review.desk import Disagreement, Origin, Task
from judge.labels.rubric_edit import add_anchor, anchor_from_review
from judge.sets.golden_set import SET_FILES, load_set
from judge.sets.rubric import find_rubric, load_rubric
from judge.store.record import RunRecord


def suggested_why(disagreement: Disagreement) -> str:
    value = disagreement.human.value
    plain = f"gave it a {value}" if isinstance(value, int) else f"{value}ed it"
    return disagreement.human.note or f"People who read it {plain}."


class AnchorWriter:
    def __init__(self, project: Project, tell: Callable[[str], None]) -> None:
        self._project, self._tell = project, tell
        self._sets: dict[Path, GoldenSet | None] = {}
        self._known: dict[tuple[str, str], tuple[Path, list[tuple[Anchor, Wording]], Dimension | None]] = {}

    def refresh(self) -> None:
        """Rubrics are read once for a page, and may be edited between pages."""
        self._known.clear()

    def add(self, task: Task, name: str, disagreement: Disagreement, why: str) -> None:
        self._sets.clear()
        self.refresh()
        origin = disagreement.origin
        reference = self._reference(origin.record)
        anchor = self._anchor(task, name, disagreement, why)
        if file := self._file_with(anchor, name, origin.record):
            raise InputError(f"{file} has this anchor already.")
        path = add_anchor(reference, self._folder(origin.record), self._project, name, anchor)
        self._tell(f"Added an anchor to {name} in {display_path(path)}.")
        self._tell(self._next_step(origin.record))

    def state(self, task: Task, name: str, disagreement: Disagreement) -> tuple[str | None, str | None]:
        """The file that has this anchor already, or else why it can't be added."""
        try:
            anchor = self._anchor(task, name, disagreement, suggested_why(disagreement))
            return self._file_with(anchor, name, disagreement.origin.record), None
        except InputError as error:
            return None, str(error)

    def _next_step(self, record: RunRecord) -> str:
        manifest, today = record.manifest, self._set(record)
        # Regrading goes by the set's own rubric, which is not the one that `ship` or `bench` judges by.
        if today and self._reference(record) != today.settings.rubric:
            return "Judge again by repeating the command that made the run."
        command = f"Judge again with: judge regrade {manifest.id} --budget USD"
        if manifest.judge and not judge_kind(manifest.judge.model).reads_rubric:
            return f"The {manifest.judge.model} judge does not read anchors. {command} --judge MODEL"
        return command

    def _file_with(self, anchor: Anchor, name: str, record: RunRecord) -> str | None:
        """Goes by the same likeness as `judge rubric check`, so that a click adds no duplicate or contradiction."""
        if name not in record.inputs.rubric.dimensions:
            raise InputError("This is a case's own criterion, which has no anchors. Reword it in the case.")
        if (record.manifest.id, name) not in self._known:
            path = find_rubric(self._reference(record), self._folder(record), self._project)
            found = load_rubric(path, self._project).dimensions.get(name)
            wordings = [(known, Wording.of(known.subject, found)) for known in found.anchors] if found else []
            self._known[record.manifest.id, name] = path, wordings, found
        path, wordings, dimension = self._known[record.manifest.id, name]
        if dimension is None:
            return None
        new = Wording.of(anchor.subject, dimension)
        for known, wording in wordings:
            is_same = wording == new or known.source == anchor.source
            if known.label == anchor.label and (is_same or wording.is_near(new)):
                return display_path(path)
            if is_same:
                raise InputError(
                    f'{display_path(path)} has this reply as an anchor for "{known.label}". Edit it there.'
                )
        return None

    def _anchor(self, task: Task, name: str, disagreement: Disagreement, why: str) -> Anchor:
        item, value = disagreement.origin.item, disagreement.human.value
        assert value is not None, "a disagreement has a settled label"
        cases = [case for origin in (disagreement.origin, *task.origins) for case in self._cases(origin)]
        return anchor_from_review(cases, item.digest, item.subject, item.dimensions[name], value, why)

    def _cases(self, origin: Origin) -> list[Case]:
        """As they were in the run and as they are today, since a case may have been held out since."""
        ids = dict.fromkeys(case for case, _ in origin.item.copies)
        today = self._set(origin.record)
        then = [origin.record.inputs.cases[case] for case in ids]
        return then + [case for case in (today.cases if today else ()) if case.id in ids]

    def _reference(self, record: RunRecord) -> str:
        """A run may have been judged by another rubric than its set's, so the name has to match."""
        today, name = self._set(record), record.manifest.rubric.name
        then: str = record.inputs.settings.get("rubric") or name
        for reference in (today.settings.rubric if today else then, then, name):
            path = None
            with suppress(InputError):
                path = find_rubric(reference, self._folder(record), self._project)
            if path and load_rubric(path, self._project).name == name:
                return reference
        raise InputError(f'The rubric "{name}" is no longer where the set says. Put it back, or regrade the run.')

    def _set(self, record: RunRecord) -> GoldenSet | None:
        folder = self._folder(record)
        if folder not in self._sets:
            is_there = any((folder / name).is_file() for name in SET_FILES)
            self._sets[folder] = load_set(folder, needs_agent=False) if is_there else None
        return self._sets[folder]

    def _folder(self, record: RunRecord) -> Path:
        return self._project.root / record.manifest.golden_set.folder
