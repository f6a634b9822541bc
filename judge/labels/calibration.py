"""Measures a judge against people, and keeps what it finds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError
from judge.core.grade import Decision
from judge.labels.agreement import Figures, earned_trust, measure
from judge.labels.importing import attach, raise_problems, table_labels
from judge.labels.items import Item, run_items
from judge.labels.label import Label, LabelStore
from judge.labels.observations import Observation, Observations, fits, run_observations, table_observations
from judge.labels.tables import LabelTable
from judge.runs.trust import MIN_LABELS, Setup, setup_of, standing, standing_stop, timeline
from judge.store.calibrations import Calibration, CalibrationStore, History, Trust
from judge.store.record import RunRecord


@dataclass(frozen=True, slots=True)
class Finding:
    """What calibration says of one dimension."""

    figures: Figures
    trust: Trust
    reasons: list[str]
    """Why it is not trusted."""
    digest: str | None = None
    history: list[Calibration] = field(default_factory=list)
    regrade: list[Observation] = field(default_factory=list)
    """The verdicts of a stopped judge that no person has labelled yet."""


@dataclass(frozen=True, slots=True)
class CalibrationReport:
    findings: dict[str, Finding]
    warnings: list[str]
    record: RunRecord | None = None
    kept_in: Path | None = None

    @property
    def decision(self) -> Decision:
        if any(finding.trust == "stop" for finding in self.findings.values()):
            return "fail"
        figures = [finding.figures for finding in self.findings.values()]
        return "pass" if any(one.people.raters for one in figures) else "incomplete"


def calibrate_table(table: LabelTable, pass_at: int) -> CalibrationReport:
    """Nothing is kept, as a table does not say which judge it is about."""
    raise_problems(table.problems)
    found = table_observations(list(table_labels(table)), pass_at)
    warnings = [*map(str, table.warnings), *_zero_and_one(found)]
    return CalibrationReport({name: _finding(observations) for name, observations in found.items()}, warnings)


def calibrate_run(
    record: RunRecord, project: Project, table: LabelTable | None = None, is_named: bool = True
) -> CalibrationReport:
    """From the set's saved labels, and those of `table` as the later ones."""
    items, warnings = run_items(record), list(record.damage)
    labels = LabelStore.of_run(record.manifest, project).read(warnings)
    if table:
        attached = attach(table, record, items, is_named)
        labels += attached.labels
        warnings += [*map(str, table.warnings), *attached.notes]
    warnings += _unused([label for label in labels if label.case in record.inputs.cases], items)
    found = run_observations(items.values(), labels, [record.inputs.rubric])
    findings = {name: _finding(observations) for name, observations in found.items()}
    report = CalibrationReport(findings, warnings, record)
    report = _with_history(report, record, found, project)
    if not (labels or table) and report.decision != "fail":
        run = record.manifest.id[-6:]
        raise InputError(
            f"Nobody has labelled this set's replies yet. Label a sample with `judge review {run}`, or in a "
            f"spreadsheet with `judge labels export {run}`, or give --labels FILE."
        )
    return report


def _finding(observations: Observations) -> Finding:
    figures = measure(observations)
    return Finding(figures, *earned_trust(figures))


def _with_history(
    report: CalibrationReport, record: RunRecord, found: Mapping[str, Observations], project: Project
) -> CalibrationReport:
    manifest = record.manifest
    if manifest.judge is None:
        advice = f"judge regrade {manifest.id[-6:]} --budget USD"
        return replace(report, warnings=[*report.warnings, f"This run has no judge. To judge its replies: {advice}"])
    store = CalibrationStore.of_set(project.root / manifest.golden_set.folder, project)
    setups = {name: setup_of(manifest.judge, name, manifest.rubric.dimensions) for name in report.findings}
    before = store.read()
    made = {name: _calibration(setups[name], one, manifest.id, store.location) for name, one in report.findings.items()}
    store.add([one for name, one in made.items() if one.n and _is_news(one, before, setups[name])])
    history = store.read(report.warnings)
    findings = {name: _in_light_of(history, setups[name], one, found[name]) for name, one in report.findings.items()}
    return replace(report, findings=findings, kept_in=store.path if any(one.n for one in made.values()) else None)


def _calibration(setup: Setup, finding: Finding, run: str, folder: str) -> Calibration:
    figures = finding.figures
    return Calibration(
        at=datetime.now(UTC),
        folder=folder,
        run=run,
        model=setup.model,
        judge_digest=setup.judge_digest,
        dimension=setup.dimension,
        dimension_digest=setup.dimension_digest,
        n=figures.n,
        agreement=round(figures.agreement.value, 4) if figures.agreement else None,
        kappa=None if figures.kappa is None else round(figures.kappa, 4),
        trust=finding.trust,
    )


def _is_news(new: Calibration, history: History, setup: Setup) -> bool:
    """Looking at a calibration again does not make a new one, unless it clears a stop."""
    last = next(filter(setup.is_measured_by, reversed(history.of_set)), None)
    if last is None or last != new.model_copy(update={"at": last.at, "run": last.run, "folder": last.folder}):
        return True
    return new.n >= MIN_LABELS and standing(history, setup) != new.trust


def _in_light_of(history: History, setup: Setup, finding: Finding, observations: Observations) -> Finding:
    calibrations = timeline(history, setup)
    finding = replace(finding, digest=setup.dimension_digest, history=calibrations)
    if finding.trust != "stop" and (stop := standing_stop(calibrations, setup)):
        reason = f"it was stopped on {stop.at:%Y-%m-%d}, and stays so until a calibration clears it"
        finding = replace(finding, trust="stop", reasons=[reason, *finding.reasons])
    unchecked = [row for row in observations.rows if row.judge is not None and row.human is None]
    return replace(finding, regrade=unchecked) if finding.trust == "stop" else finding


def _unused(labels: Sequence[Label], items: Mapping[str, Item]) -> Iterator[str]:
    """Labels of replies that have since changed pile up, so only a case that has no newer label is worth a word."""
    used = {(label.case, label.dimension) for label in labels if fits(label, items.get(label.digest))}
    unused = [label for label in labels if (label.case, label.dimension) not in used]
    if gone := sum(label.digest not in items for label in unused):
        yield f"Left out {counted(gone, 'label')} of replies that have changed."
    if unfit := len(unused) - gone:
        yield f"Left out {counted(unfit, 'label')} on a dimension or a scale that this run's rubric does not have."


def _zero_and_one(found: Mapping[str, Observations]) -> Iterator[str]:
    for name, observations in found.items():
        values = {value for row in observations.rows for value in (row.judge, row.human) if isinstance(value, int)}
        if values == {0, 1}:
            yield f"{name} has only 0 and 1, which as scores always agree within a point. Do they mean fail and pass?"
