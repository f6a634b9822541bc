"""judge rubric diff"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rich.console import Console

from judge.core.display import counted, excerpt, some_of
from judge.core.estimate import estimate_json
from judge.core.grade import Decision, Grade
from judge.core.secrets import redact
from judge.labels.calibration import Figures
from judge.render.console import STATUS_STYLES, styled
from judge.render.phrases import percent, percent_interval
from judge.rubric_tools.check_report import rubric_json
from judge.rubric_tools.diff import AgreementChange, DimensionDiff, Flip, RubricDiff

_MOST_FLIPS = 20
_NOISE = {
    "better": "That is more than noise",
    "worse": "That is more than noise",
    "cannot_tell": "Noise alone could do that",
}


def diff_json(diff: RubricDiff, dimensions: dict[str, DimensionDiff]) -> dict[str, Any]:
    return {
        "run": str(diff.record.folder),
        "old": rubric_json(diff.old),
        "new": rubric_json(diff.new),
        "dimensions": {
            name: {"change": change, **(_dimension_json(dimensions[name]) if name in dimensions else {})}
            for name, change in diff.changes.items()
        },
        "flips": [_flip_json(flip) for one in dimensions.values() for flip in one.flips],
    }


def print_diff(out: Console, diff: RubricDiff, dimensions: dict[str, DimensionDiff], decision: Decision) -> None:
    if decision != "pass":
        why = "Agreement with people fell." if decision == "fail" else "Verdicts are missing."
        out.print(styled(f"{decision.upper()}  {why}", f"bold {STATUS_STYLES[decision]}"))
    flips = sum(len(one.flips) for one in dimensions.values())
    is_unjudged = decision == "incomplete" and all(one.unmeasured == one.replies for one in dimensions.values())
    found = "Nothing was measured" if is_unjudged else counted(flips, "flip")
    headline = f"{found} on the replies of run {diff.record.manifest.id}."
    out.print(styled(headline if dimensions else "No dimension was changed or added, so there is nothing to judge."))
    for change in ("unchanged", "removed"):
        if names := [name for name, its in diff.changes.items() if its == change]:
            out.print(styled(f"{change.capitalize()}, so not judged: {some_of(names, 10)}."))
    for name, one in dimensions.items():
        out.print()
        out.print(styled(f"{name} ({diff.changes[name]}): {_tally(one, _nouns(diff, name))}", "bold"))
        for line in _dimension_lines(diff, name, one):
            out.print(styled(f"  {line}" if line else ""))


def _nouns(diff: RubricDiff, name: str) -> tuple[str, str]:
    return ("reply", "replies") if diff.new.dimensions[name].scope == "turn" else ("conversation", "conversations")


def _tally(one: DimensionDiff, nouns: tuple[str, str]) -> str:
    if one.unmeasured == one.replies:
        return "not measured" if one.replies else f"it applies to none of the {nouns[1]}"
    ways = Counter(f"{_status_word(flip.old)} to {_status_word(flip.new)}" for flip in one.flips)
    parts = [f"{len(one.flips):,} of {counted(one.replies - one.unmeasured, *nouns)} flipped"]
    parts += [f"{count:,} {way}" for way, count in ways.most_common()]
    rest = {"changed score only": one.rescored, "not measured": one.unmeasured}
    return ", ".join(parts + [f"{count:,} {words}" for words, count in rest.items() if count])


def _dimension_lines(diff: RubricDiff, name: str, one: DimensionDiff) -> Iterator[str]:
    if one.agreement:
        yield from _agreement_lines(one.agreement, _nouns(diff, name))
    elif diff.changes[name] == "changed" and one.replies and not one.unmeasured:
        yield (
            "Agreement with people: not measured. It needs labelled replies that are not anchors. "
            f"Label some with: judge review {diff.record.manifest.id}"
        )
    for flip in one.flips[:_MOST_FLIPS]:
        yield from _flip_lines(flip)
    if len(one.flips) > _MOST_FLIPS:
        yield f"{len(one.flips) - _MOST_FLIPS:,} more: --json lists them all."


def _agreement_lines(change: AgreementChange, nouns: tuple[str, str]) -> Iterator[str]:
    old, new = change.old.agreement, change.new.agreement
    if old is None or new is None:
        return
    way = "rose" if new.value > old.value else "fell" if new.value < old.value else "is unchanged"
    before, after = (f"{percent(share.value)} ({percent_interval(share)})" for share in (old, new))
    anchors = f" ({counted(change.new.anchors, 'anchor')} left out)" if change.new.anchors else ""
    yield f"Agreement with people {way}: {before} to {after}, on {counted(new.n, *nouns)}{anchors}."
    if change.gained or change.lost:
        p_value = "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.3f}"
        yield f"Gained on {change.gained:,}, lost on {change.lost:,}. {_NOISE[change.verdict]} ({p_value})."


def _flip_lines(flip: Flip) -> Iterator[str]:
    item = flip.item
    turn, repeat = f", turn {item.turn}" if item.turn else "", f", repeat {item.repeat}" if item.repeat else ""
    copies = f" (and {counted(len(item.copies) - 1, 'identical reply', 'identical replies')})" * (len(item.copies) > 1)
    people = "" if flip.human is None else f"; people say {flip.human}"
    yield ""
    yield f"{item.case}{turn}{repeat}{copies}: {_label(flip.old)} to {_label(flip.new)}{people}"
    yield f"  Reply  {excerpt(redact(item.subject.agent_text), 200) or '(empty)'}"
    for version, grade in (("Old", flip.old), ("New", flip.new)):
        if grade:
            yield f"  {version}    {excerpt(redact(grade.reason), 600)}"


def _status_word(grade: Grade | None) -> str:
    return grade.status if grade else "no grade"


def _label(grade: Grade | None) -> str:
    return _status_word(grade) + (f" ({grade.score})" if grade and grade.score else "")


def _dimension_json(one: DimensionDiff) -> dict[str, Any]:
    counts = {"replies": one.replies, "unmeasured": one.unmeasured, "flips": len(one.flips), "rescored": one.rescored}
    return counts | {"agreement": _agreement_json(one.agreement) if one.agreement else None}


def _agreement_json(change: AgreementChange) -> dict[str, Any]:
    return {
        "old": _figures_json(change.old),
        "new": _figures_json(change.new),
        "n": change.new.n,
        "anchors": change.new.anchors,
        "gained": change.gained,
        "lost": change.lost,
        "p_value": change.p_value,
        "verdict": change.verdict,
    }


def _figures_json(figures: Figures) -> dict[str, Any]:
    return {"agreement": estimate_json(figures.agreement), "kappa": figures.kappa}


def _flip_json(flip: Flip) -> dict[str, Any]:
    item = flip.item
    old, new = (g and {"status": g.status, "score": g.score, "reason": redact(g.reason)} for g in (flip.old, flip.new))
    where = {"case": item.case, "repeat": item.repeat, "turn": item.turn, "copies": len(item.copies)}
    return where | {"dimension": flip.dimension, "old": old, "new": new, "human": flip.human}
