"""What is wrong with a rubric's anchors, found without a judge."""

from collections import Counter
from collections.abc import Iterator

from judge.core.display import counted
from judge.core.errors import Problem
from judge.core.rubric import Dimension
from judge.judges.likeness import Wording
from judge.labels.label import values_of
from judge.rubric_tools.probes import probes_of
from judge.sets.rubric import RubricFile

LEAST_ANCHORS = 3


def lint_problems(file: RubricFile) -> Iterator[Problem]:
    for name, dimension in file.rubric.dimensions.items():
        yield from _too_few(file, name, dimension)
        yield from _repeats(file, name, dimension)
        yield from _shared_ids(file, name, dimension)


def lint_warnings(file: RubricFile) -> Iterator[Problem]:
    """What is allowed, but probably not meant."""
    for name, dimension in file.rubric.dimensions.items():
        if dimension.scale != "binary" and dimension.pass_at == 1:
            yield Problem(f"{name} has pass_at 1, so no reply can fail it.", file.place(name, "pass_at"))
        for kind in dimension.probes or ():
            if not any(probes_of(kind, dimension)):
                message = f'{name} lists the probe "{kind}", but none that it applies to can be made from its anchors.'
                yield Problem(message, file.place(name, "probes"))
        for index, anchor in enumerate(dimension.anchors):
            title, place = anchor_title(name, index), file.place(name, "anchors", index)
            if lacking := [part for part in dimension.needs if not anchor.subject.has(part)]:
                yield Problem(
                    f"{title} has no {' or '.join(lacking)}, so a run never asks about a {dimension.scope} like it.",
                    place,
                )
            if hidden := [part for part in dimension.ignores if part != "reply" and anchor.subject.has(part)]:
                yield Problem(f"{title} has {' and '.join(hidden)}, which the dimension hides from the judge.", place)


def anchor_title(dimension: str, index: int) -> str:
    return f"anchor {index + 1} of {dimension}"


def _too_few(file: RubricFile, name: str, dimension: Dimension) -> Iterator[Problem]:
    counts = Counter(anchor.label for anchor in dimension.anchors)
    key = "verdict" if dimension.scale == "binary" else "score"
    for value in values_of(dimension):
        if (count := counts[str(value)]) < LEAST_ANCHORS:
            yield Problem(
                f'{name} has {counted(count, "anchor")} with "{key}: {value}", and needs {LEAST_ANCHORS}. '
                f"Add {LEAST_ANCHORS - count} more.",
                file.place(name, "anchors"),
            )


def _repeats(file: RubricFile, name: str, dimension: Dimension) -> Iterator[Problem]:
    anchors = dimension.anchors
    wordings = [Wording.of(anchor.subject, dimension) for anchor in anchors]
    for index, (anchor, wording) in enumerate(zip(anchors, wordings, strict=True)):
        # A pass and a fail that are one word apart mark the border best, so only equals contradict each other.
        opposed = (n for n in range(index) if anchors[n].label != anchor.label and wordings[n] == wording)
        alike = (n for n in range(index) if anchors[n].label == anchor.label and wordings[n].is_near(wording))
        if (other := next(opposed, None)) is not None:
            verb = "contradicts"
            detail = f"the same {dimension.scope} gets {anchors[other].label} there and {anchor.label} here."
            detail += " Correct or remove one."
        elif (other := next(alike, None)) is not None:
            verb = "duplicates" if wordings[other] == wording else "nearly duplicates"
            detail = "it shows the judge nothing new. Replace it with a different example."
        else:
            continue
        here, there = (file.place(name, "anchors", number) for number in (index, other))
        earlier = f"anchor {other + 1} ({f'line {there.line}' if there.file == here.file else there})"
        yield Problem(f"{anchor_title(name, index)} {verb} {earlier}: {detail}", here)


def _shared_ids(file: RubricFile, name: str, dimension: Dimension) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, anchor in enumerate(dimension.anchors):
        if anchor.id and first.setdefault(anchor.id, index) != index:
            yield Problem(
                f'{anchor_title(name, index)} has the id "{anchor.id}", as anchor {first[anchor.id] + 1} does. '
                "Rename one.",
                file.place(name, "anchors", index, "id"),
            )
