"""Measures a judge against people, and keeps what it finds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from judge.core.budgets import Project
from judge.core.display import counted
from judge.core.errors import InputError
from judge.core.grade import Decision
from judge.labels.agreement import JudgeAgreement, earned_trust, measure
from judge.labels.importing import (
    attach,
    misspelt_dimensions,
    overruled,
    raise_problems,
    run_to_calibrate,
    table_labels,
)
from judge.labels.items import Item, run_items
from judge.labels.label import Label, LabelStore
from judge.labels.observations import LabelledVerdict, Observations, fits, run_observations, table_observations
from judge.labels.tables import LabelTable
from judge.runs.trust import MIN_LABELS, JudgedDimension, setup_of, standing, standing_stop, timeline
from judge.store.calibrations import Calibration, CalibrationHistory, CalibrationStore, Trust
from judge.store.folder import LATEST, find_run, list_runs, read_run
from judge.store.record import RunRecord

DEFAULT_PASS_AT = 4


@dataclass(frozen=True, slots=True)
class DimensionTrust:
    """What calibration says of one dimension."""

    figures: JudgeAgreement
    trust: Trust
    reasons: list[str]
    """Why it is not trusted."""
    digest: str | None = None
    history: list[Calibration] = field(default_factory=list)
    regrade: list[LabelledVerdict] = field(default_factory=list)
    """The verdicts of a stopped judge that no person has labelled yet."""


@dataclass(frozen=True, slots=True)
class CalibrationReport:
    findings: dict[str, DimensionTrust]
    warnings: list[str]
    record: RunRecord | None = None
    kept_in: Path | None = None

    @property
    def decision(self) -> Decision:
        if any(finding.trust == "stop" for finding in self.findings.values()):
            return "fail"
        return "pass" if self.has_labels and not self.never_meet else "incomplete"

    @property
    def has_labels(self) -> bool:
        return any(finding.figures.people.raters for finding in self.findings.values())

    @property
    def never_meet(self) -> bool:
        """There are verdicts and there are labels, but no reply has both."""
        figures = [finding.figures for finding in self.findings.values()]
        meet = any(one.n or one.abstentions or one.people.unresolved or one.people.unsure for one in figures)
        return self.has_labels and not meet and any(one.judge_pass_rate for one in figures)


def calibration_of(
    reference: str | None, table: LabelTable | None, pass_at: int | None, project: Project
) -> CalibrationReport:
    """On the run that is named, else on the one that the table is about, else on the table alone."""
    if table and reference is None:
        record = run_to_calibrate(table, project)
    else:
        record = read_run(find_run(reference, project.home) if reference is not None else _newest_judged_run(project))
    if record is None:
        assert table is not None
        report = _calibrate_table(table, DEFAULT_PASS_AT if pass_at is None else pass_at)
    elif pass_at is None:
        report = _calibrate_run(record, project, table, is_named=reference is not None)
    else:
        raise InputError("--pass-at is for a table with no run. With a run, its rubric says which scores pass.")
    if report.decision == "incomplete" and report.never_meet:
        report.warnings.append(
            "The judge was not measured: no reply has both its verdict and a person's label. "
            "Check that both use the same case ids and dimensions."
        )
    return report


def _calibrate_table(table: LabelTable, pass_at: int) -> CalibrationReport:
    """Nothing is kept, as a table does not say which judge it is about."""
    raise_problems(table.problems)
    found = table_observations(list(table_labels(table)), pass_at)
    warnings = [
        *map(str, (*table.warnings, *overruled(table), *misspelt_dimensions(table))),
        *_zero_and_one_warnings(found),
    ]
    return CalibrationReport({name: _finding(observations) for name, observations in found.items()}, warnings)


def _calibrate_run(record: RunRecord, project: Project, table: LabelTable | None, is_named: bool) -> CalibrationReport:
    """From the set's saved labels, and those of `table` as the later ones."""
    items, warnings = run_items(record), list(record.damage)
    labels = LabelStore.of_run(record.manifest, project).read(warnings)
    if table:
        attached = attach(table, record, items, is_named)
        labels += attached.labels
        warnings += [*map(str, table.warnings), *attached.notes]
    warnings += _unused_label_warnings([label for label in labels if label.case in record.inputs.cases], items)
    found = run_observations(items.values(), labels, [record.inputs.rubric])
    findings = {name: _finding(observations) for name, observations in found.items()}
    report = CalibrationReport(findings, warnings, record)
    report = _record_in_history(report, record, found, project)
    if not (labels or table) and report.decision != "fail":
        run = record.manifest.id[-6:]
        raise InputError(
            f"Nobody has labelled this set's replies yet. Label a sample with `judge review {run}`, or in a "
            f"spreadsheet with `judge labels export {run}`, or give --labels FILE."
        )
    return report


def _finding(observations: Observations) -> DimensionTrust:
    figures = measure(observations)
    return DimensionTrust(figures, *earned_trust(figures))


def _record_in_history(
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
    store.add([one for name, one in made.items() if one.n and _is_worth_keeping(one, before, setups[name])])
    history = store.read(report.warnings)
    findings = {name: _apply_history(history, setups[name], one, found[name]) for name, one in report.findings.items()}
    return replace(report, findings=findings, kept_in=store.path if any(one.n for one in made.values()) else None)


def _calibration(setup: JudgedDimension, finding: DimensionTrust, run: str, folder: str) -> Calibration:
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


def _is_worth_keeping(new: Calibration, history: CalibrationHistory, setup: JudgedDimension) -> bool:
    """Looking at a calibration again does not make a new one, unless it clears a stop."""
    last = next(filter(setup.is_measured_by, reversed(history.of_set)), None)
    if last is None or last != new.model_copy(update={"at": last.at, "run": last.run, "folder": last.folder}):
        return True
    return new.n >= MIN_LABELS and standing(history, setup) != new.trust


def _apply_history(
    history: CalibrationHistory, setup: JudgedDimension, finding: DimensionTrust, observations: Observations
) -> DimensionTrust:
    calibrations = timeline(history, setup)
    finding = replace(finding, digest=setup.dimension_digest, history=calibrations)
    if finding.trust != "stop" and (stop := standing_stop(calibrations, setup)):
        reason = f"it was stopped on {stop.at:%Y-%m-%d}, and stays so until a calibration clears it"
        finding = replace(finding, trust="stop", reasons=[reason, *finding.reasons])
    unchecked = [row for row in observations.rows if row.judge is not None and row.human is None]
    return replace(finding, regrade=unchecked) if finding.trust == "stop" else finding


def _unused_label_warnings(labels: Sequence[Label], items: Mapping[str, Item]) -> Iterator[str]:
    """Warn of an outdated label only if the case has no newer one, since they pile up."""
    used = {(label.case, label.dimension) for label in labels if fits(label, items.get(label.digest))}
    unused = [label for label in labels if (label.case, label.dimension) not in used]
    if gone := sum(label.digest not in items for label in unused):
        yield f"Left out {counted(gone, 'label')} of replies that have changed."
    if unfit := len(unused) - gone:
        yield f"Left out {counted(unfit, 'label')} on a dimension or a scale that this run's rubric does not have."


def _zero_and_one_warnings(found: Mapping[str, Observations]) -> Iterator[str]:
    for name, observations in found.items():
        values = {value for row in observations.rows for value in (row.judge, row.human) if isinstance(value, int)}
        if values == {0, 1}:
            yield f"{name} has only 0 and 1, which as scores always agree within a point. Do they mean fail and pass?"


def _newest_judged_run(project: Project) -> Path:
    """Else the newest of any kind."""
    judged = (folder for folder, manifest in list_runs(project.home) if manifest.judge)
    return next(judged, None) or find_run(LATEST, project.home)
