"""What `judge calibrate --json` prints."""

from typing import Any

from judge.core.estimate import estimate_json
from judge.labels.calibrating import CalibrationReport, Finding
from judge.labels.observations import Observation


def calibration_json(report: CalibrationReport) -> dict[str, Any]:
    judge = report.record.manifest.judge if report.record else None
    return {
        "run": str(report.record.folder) if report.record else None,
        "judge": judge.model_dump(include={"model", "family", "digest"}) if judge else None,
        "dimensions": {name: _dimension_json(finding) for name, finding in report.findings.items()},
        "warnings": report.warnings,
    }


def _dimension_json(finding: Finding) -> dict[str, Any]:
    figures, people = finding.figures, finding.figures.people
    return {
        "n": figures.n,
        "trust": finding.trust,
        "reasons": finding.reasons,
        "digest": finding.digest,
        "pass_at": figures.pass_at if figures.is_scale else None,
        "agreement": estimate_json(figures.agreement),
        "kappa": figures.kappa,
        "confusion": {"labels": figures.confusion.labels, "people_by_judge": figures.confusion.counts},
        "failures_caught": estimate_json(figures.failures_caught),
        "false_alarms": estimate_json(figures.false_alarms),
        "abstentions": figures.abstentions,
        "abstention_rate": figures.abstention_rate,
        "judge_pass_rate": estimate_json(figures.judge_pass_rate),
        "corrected_pass_rate": estimate_json(figures.corrected_pass_rate),
        "raters": people.raters,
        "human_alpha": people.alpha,
        "human_agreement": estimate_json(people.agreement),
        "human_pass_rate": estimate_json(people.pass_rate),
        "human_abstentions": people.unsure,
        "unresolved": people.unresolved,
        "anchors_left_out": figures.anchors,
        "disagreements": [_disagreement_json(row) for row in figures.disagreements],
        "regrade_by_hand": [_verdict_json(row) for row in finding.regrade],
        "history": [calibration.model_dump(mode="json") for calibration in finding.history],
    }


def _verdict_json(row: Observation) -> dict[str, Any]:
    place = {"repeat": row.item.repeat, "turn": row.item.turn} if row.item else {}
    return {"case": row.case, **place, "digest": row.digest or None, "judge": row.judge}


def _disagreement_json(row: Observation) -> dict[str, Any]:
    labels = [
        {"rater": label.rater, "role": label.role, "label": label.value, "reason": label.reason}
        for label in (row.people.labels if row.people else ())
    ]
    return _verdict_json(row) | {"judge_reason": row.judge_reason, "human": row.human, "labels": labels}
