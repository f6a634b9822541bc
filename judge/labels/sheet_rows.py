"""Which rows a spreadsheet of labels gets."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from judge.labels.consensus import HumanLabel, LabelKey
from judge.labels.items import Item, grade_value
from judge.labels.sheet import SheetRow

People = Mapping[LabelKey, HumanLabel]


def sample_rows(sample: Iterable[Item], people: People, rater: str) -> Iterator[SheetRow]:
    """A reviewer sees their own labels so far, and nobody else's."""
    for item, name, human in _questions(sample, people):
        yield SheetRow(item, name, rater, weight=item.weight, label=human.review_by(rater) if human else None)


def disputed_rows(items: Iterable[Item], people: People, rater: str) -> Iterator[SheetRow]:
    for item, name, human in _questions(items, people):
        if human and human.needs_adjudication:
            yield SheetRow(item, name, rater, "adjudicator", human.weight, reviews=human.reviews)


def stopped_rows(items: Iterable[Item], people: People, rater: str, stopped: Collection[str]) -> Iterator[SheetRow]:
    for item, name, human in _questions(items, people):
        is_settled = human is not None and human.value is not None
        if name.partition(".")[0] in stopped and grade_value(item.grades.get(name)) and not is_settled:
            yield SheetRow(item, name, rater, weight=human.weight if human else 1.0)


def saved_rows(items: Iterable[Item], people: People) -> Iterator[SheetRow]:
    for item, name, human in _questions(items, people):
        for label in human.labels if human else ():
            yield SheetRow(item, name, label.rater, label.role, label.weight, label)


def _questions(items: Iterable[Item], people: People) -> Iterator[tuple[Item, str, HumanLabel | None]]:
    return ((item, name, people.get((item.digest, name))) for item in items for name in item.dimensions)
