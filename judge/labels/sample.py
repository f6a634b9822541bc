"""The sample of a run that people label, on the review site or in a spreadsheet."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from judge.core.case import Case
from judge.core.errors import InputError
from judge.labels.items import Item, run_items
from judge.stats.sampling import stratified_sample
from judge.store.record import RunRecord

DEFAULT_SIZE = 30
DEFAULT_SEED = 0


def review_sample(
    record: RunRecord, size: int = DEFAULT_SIZE, seed: int = DEFAULT_SEED, also: Collection[str] = ()
) -> list[Item]:
    """`size` items, plus every severe or unsure one and those of the cases in `also`, shuffled, with weights.

    An item's chance goes by its place and not by its reply, so a rerun is sampled on much the same cases.
    """
    items = {f"{item.case}#{item.repeat}@{item.turn or 1}": item for item in run_items(record).values()}
    if not items:
        raise InputError(f"Run {record.manifest.id} has no reply that its rubric applies to, so nothing to label.")
    cases = record.inputs.cases
    tag = _stratifying_tag(cases.values(), size)
    strata = {key: (_judge_failed(item), cases[item.case].tags.get(tag)) for key, item in items.items()}
    certain = [key for key, item in items.items() if item.is_severe or item.is_unsure or _is_of(item, also)]
    weights = stratified_sample(strata, size, seed, certain)
    return [replace(items[key], weight=round(weight, 4)) for key, weight in weights.items()]


def _stratifying_tag(cases: Iterable[Case], size: int) -> str:
    """The tag with most values, of those that leave the sample about three items for each."""
    values = Counter(name for name, _ in {tag for case in cases for tag in case.tags.items()})
    fitting = [name for name in sorted(values) if values[name] * 3 <= size]
    return max(fitting, key=values.__getitem__, default="")


def _judge_failed(item: Item) -> bool:
    return any(grade.status == "fail" for grade in item.grades.values())


def _is_of(item: Item, cases: Collection[str]) -> bool:
    return any(case in cases for case, _ in item.copies)
