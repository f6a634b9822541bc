"""One run's replies under two versions of a rubric: what flips, and whether people agree more."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean
from typing import Any, Literal

from rich.console import Console

from judge.core.budgets import Project
from judge.core.display import counted, excerpt, some_of
from judge.core.errors import InputError
from judge.core.estimate import estimate_json
from judge.core.grade import UNMEASURED, Decision, Grade
from judge.core.rubric import Rubric
from judge.core.secrets import redact
from judge.judges.base import Question
from judge.labels.agreement import JudgeAgreement, agree, measure
from judge.labels.items import Item, run_items
from judge.labels.label import Label, Value
from judge.labels.observations import LabelledVerdict, Observations, run_observations
from judge.render.console import STATUS_STYLES, styled
from judge.render.phrases import percent, percent_interval
from judge.rubric_tools.check import rubric_json
from judge.stats.intervals import ALPHA
from judge.stats.paired import sign_flip_test
from judge.store.folder import find_run, read_run
from judge.store.record import RunRecord

Change = Literal["changed", "added", "removed", "unchanged"]
_MOST_FLIPS = 20


@dataclass(frozen=True, slots=True)
class VerdictFlip:
    item: Item
    dimension: str
    old: Grade | None
    new: Grade | None
    """None under a version whose dimension does not apply to the reply."""
    human: Value | None


@dataclass(frozen=True, slots=True)
class AgreementChange:
    old: JudgeAgreement
    new: JudgeAgreement
    gained: int
    lost: int
    """Labelled replies on which only the new version, or only the old, agrees with people."""
    p_value: float
    verdict: Literal["better", "worse", "cannot_tell"]


@dataclass(frozen=True, slots=True)
class DimensionDiff:
    replies: int
    unmeasured: int
    flips: list[VerdictFlip]
    rescored: int
    """Replies whose score moved without crossing `pass_at`."""
    agreement: AgreementChange | None


class RubricDiff:
    """Ask `questions`, then hand their grades to `settle`."""

    def __init__(self, record: RunRecord, old: Rubric, new: Rubric) -> None:
        self.record, self.old, self.new = record, old, new
        self.changes = {name: _change(name, old, new) for name in {**new.dimensions, **old.dimensions}}
        self._judged = [name for name, change in self.changes.items() if change in ("changed", "added")]
        self._items = [items_under(record, rubric, self._judged) for rubric in (old, new)]
        digests = sorted({**self._items[0], **self._items[1]})
        # Both versions of a question go together, in a seeded order: what a budget stops short of is a fair sample.
        Random(record.manifest.seed).shuffle(digests)
        self._asked = [
            (item, name) for digest in digests for name in self._judged for item in self._sides(digest, name) if item
        ]
        self.questions = [Question(name, item.dimensions[name], item.subject, item.case) for item, name in self._asked]

    def settle(self, grades: Sequence[Grade], labels: Sequence[Label]) -> dict[str, DimensionDiff]:
        for (item, name), grade in zip(self._asked, grades, strict=True):
            item.grades[name] = grade
        old, new = (run_observations(items.values(), labels, [self.old, self.new]) for items in self._items)
        return {name: self._dimension_diff(name, old.get(name), new.get(name)) for name in self._judged}

    def _sides(self, digest: str, name: str) -> Iterator[Item | None]:
        for items in self._items:
            yield items[digest] if digest in items and name in items[digest].dimensions else None

    def _dimension_diff(self, name: str, old: Observations | None, new: Observations | None) -> DimensionDiff:
        humans = {row.digest: row.human for side in (old, new) if side for row in side.rows if row.people}
        pairs = []
        for digest, item in {**self._items[1], **self._items[0]}.items():
            before, after = (side.grades[name] if side else None for side in self._sides(digest, name))
            if before or after:
                pairs.append(VerdictFlip(item, name, before, after, humans.get(digest)))
        measured = [p for p in pairs if not any(grade and grade.status in UNMEASURED for grade in (p.old, p.new))]
        return DimensionDiff(
            replies=len(pairs),
            unmeasured=len(pairs) - len(measured),
            flips=[pair for pair in measured if _status(pair.old) != _status(pair.new)],
            rescored=sum(map(_is_rescored, measured)),
            agreement=agreement_change(old, new) if old and new else None,
        )


def answered_run(reference: str, project: Project, warn: Callable[[str], None]) -> RunRecord:
    record = read_run(find_run(reference, project.home))
    answered = sum(conversation.is_whole for conversation in record.conversations.values())
    if not answered:
        raise InputError(f"Run {record.manifest.id} has no replies to judge. Choose another with --run.")
    if unanswered := len(list(record.planned())) - answered:
        warn(f"Left out, as the run has no reply to judge: {counted(unanswered, 'result')}.")
    return record


def items_under(record: RunRecord, rubric: Rubric, names: Collection[str]) -> dict[str, Item]:
    """The run's items as these dimensions of another rubric see them, with no grades and no stale case."""
    judged = {name: dimension for name, dimension in rubric.dimensions.items() if name in names}
    inputs = replace(record.inputs, rubric=rubric.model_copy(update={"dimensions": judged}))
    items = run_items(replace(record, inputs=inputs))
    return {digest: replace(item, grades={}) for digest, item in items.items() if not _is_stale(record, item)}


def diff_decision(dimensions: dict[str, DimensionDiff]) -> Decision:
    """A flip is no fault. Only a fall in agreement that noise can't explain is."""
    if any(one.unmeasured for one in dimensions.values()):
        return "incomplete"
    return "fail" if any(one.agreement and one.agreement.verdict == "worse" for one in dimensions.values()) else "pass"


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


def agreement_change(old: Observations, new: Observations) -> AgreementChange | None:
    """On the labelled replies that both versions gave a verdict on, so that neither gains by abstaining."""
    before, after = _agreeing(old), _agreeing(new)
    steps = {digest: after[digest] - before[digest] for digest in before if digest in after}
    if not steps:
        return None
    by_case: dict[str, list[int]] = defaultdict(list)
    for row in old.rows:
        if row.digest in steps:
            by_case[row.case].append(steps[row.digest])
    # The turns and repeats of one case are not independent, so the case is the unit of the test.
    differences = list(map(fmean, by_case.values()))
    p_value = sign_flip_test(differences)
    figures = [measure(replace(side, rows=[_only(row, steps) for row in side.rows])) for side in (old, new)]
    shares = [one.agreement.value if one.agreement else 0 for one in figures]
    # The test counts cases and the figures are weighted. Nothing is claimed unless they point the same way.
    is_clear = p_value < ALPHA and sum(differences) * (shares[1] - shares[0]) > 0
    gained, lost = (list(steps.values()).count(step) for step in (1, -1))
    verdict: Literal["better", "worse"] = "better" if shares[1] > shares[0] else "worse"
    return AgreementChange(figures[0], figures[1], gained, lost, p_value, verdict if is_clear else "cannot_tell")


def agreement_lines(change: AgreementChange, nouns: tuple[str, str]) -> Iterator[str]:
    old, new = change.old.agreement, change.new.agreement
    if old is None or new is None:
        return
    way = "rose" if new.value > old.value else "fell" if new.value < old.value else "is unchanged"
    before, after = (f"{percent(share.value)} ({percent_interval(share)})" for share in (old, new))
    anchors = f" ({counted(change.new.anchors, 'anchor')} left out)" if change.new.anchors else ""
    yield f"Agreement with people {way}: {before} to {after}, on {counted(new.n, *nouns)}{anchors}."
    if change.gained or change.lost:
        p_value = "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.3f}"
        noise = "Noise alone could do that" if change.verdict == "cannot_tell" else "That is more than noise"
        yield f"Gained on {change.gained:,}, lost on {change.lost:,}. {noise} ({p_value})."


def _is_stale(record: RunRecord, item: Item) -> bool:
    result = record.graded.get((item.case, item.repeat))
    return result is not None and any(grade.status == "stale" for grade in result.grades.values())


def _change(name: str, old: Rubric, new: Rubric) -> Change:
    if name not in old.dimensions:
        return "added"
    if name not in new.dimensions:
        return "removed"
    return "unchanged" if old.dimensions[name].digest() == new.dimensions[name].digest() else "changed"


def _status(grade: Grade | None) -> str:
    """A dimension that does not apply holds nothing against a reply."""
    return grade.status if grade else "pass"


def _is_rescored(pair: VerdictFlip) -> bool:
    old, new = pair.old, pair.new
    return bool(old and new and old.score and new.score and old.status == new.status and old.score != new.score)


def _agreeing(observations: Observations) -> dict[str, bool]:
    return {
        row.digest: agree(row.human, row.judge)
        for row in observations.rows
        if row.human is not None and row.judge is not None and row.judge != "unsure"
    }


def _only(row: LabelledVerdict, digests: dict[str, int]) -> LabelledVerdict:
    return row if row.digest in digests else replace(row, judge=None)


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
        yield from agreement_lines(one.agreement, _nouns(diff, name))
    elif diff.changes[name] == "changed" and one.replies and not one.unmeasured:
        yield (
            "Agreement with people: not measured. It needs labelled replies that are not anchors. "
            f"Label some with: judge review {diff.record.manifest.id}"
        )
    for flip in one.flips[:_MOST_FLIPS]:
        yield from _flip_lines(flip)
    if len(one.flips) > _MOST_FLIPS:
        yield f"{len(one.flips) - _MOST_FLIPS:,} more: --json lists them all."


def _flip_lines(flip: VerdictFlip) -> Iterator[str]:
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


def _figures_json(figures: JudgeAgreement) -> dict[str, Any]:
    return {"agreement": estimate_json(figures.agreement), "kappa": figures.kappa}


def _flip_json(flip: VerdictFlip) -> dict[str, Any]:
    item = flip.item
    old, new = (g and {"status": g.status, "score": g.score, "reason": redact(g.reason)} for g in (flip.old, flip.new))
    where = {"case": item.case, "repeat": item.repeat, "turn": item.turn, "copies": len(item.copies)}
    return where | {"dimension": flip.dimension, "old": old, "new": new, "human": flip.human}
