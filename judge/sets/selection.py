"""Choosing cases by id and tag."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from judge.core.case import Case
from judge.core.errors import InputError, Problem, did_you_mean

_MOST_LISTED = 12
# Looking for a near miss compares with every id, so only a bounded number of them is tried.
_MOST_COMPARED = 5_000


def select_cases(
    cases: Sequence[Case], ids: Sequence[str] = (), tags: Sequence[str] = (), holdout: bool = False
) -> tuple[Case, ...]:
    """The cases, in their own order, that have one of `ids` (or globs) and, for each tag name, one of its values."""
    problems: list[Problem] = []
    chosen = _with_ids(cases, ids, holdout, problems) if ids else cases
    alternatives: dict[str, list[str]] = {}
    for tag in tags:
        alternatives.setdefault(tag.partition("=")[0].strip(), []).append(tag)
        problems += _tag_problems(cases, tag, holdout)
    if problems:
        raise InputError(problems)
    for group in alternatives.values():
        chosen = [case for case in chosen if any(has_tag(case, tag) for tag in group)]
    selected = tuple(case for case in chosen if holdout or not case.holdout)
    if not selected:
        raise InputError(_why_nothing(chosen, [*ids, *tags]))
    return selected


def has_tag(case: Case, tag: str) -> bool:
    """`NAME=VALUE`, or a bare `NAME` for any value."""
    name, equals, value = tag.partition("=")
    found = case.tags.get(name.strip())
    return found == value.strip() if equals else found is not None


def _with_ids(cases: Sequence[Case], ids: Sequence[str], holdout: bool, problems: list[Problem]) -> list[Case]:
    by_id = {case.id: case for case in cases}
    wanted: set[str] = set()
    for pattern in ids:
        # An id such as `size[xl]` means itself before it means a glob.
        found = [by_id[pattern]] if pattern in by_id else [case for case in cases if fnmatchcase(case.id, pattern)]
        wanted.update(case.id for case in found)
        if not found:
            hint = did_you_mean(pattern, list(by_id)[:_MOST_COMPARED]) or _listing("ids", list(by_id))
            problems.append(Problem(f'No case has the id "{pattern}".{hint}'))
        elif not holdout and all(case.holdout for case in found):
            what = "is a holdout case" if pattern in by_id else "matches only holdout cases"
            problems.append(Problem(f'"{pattern}" is left out, because it {what}: add --holdout.'))
    return [case for case in cases if case.id in wanted]


def _tag_problems(cases: Sequence[Case], tag: str, holdout: bool) -> list[Problem]:
    found = [case for case in cases if has_tag(case, tag)]
    if not found:
        return [Problem(f'No case has the tag "{tag}".{tag_hint(cases, tag)}')]
    if not holdout and all(case.holdout for case in found):
        return [Problem(f'Only holdout cases have the tag "{tag}": add --holdout.')]
    return []


def tag_hint(cases: Sequence[Case], tag: str) -> str:
    """A sentence, with a leading space, on the tags that the cases do have."""
    pairs = sorted({pair for case in cases for pair in case.tags.items()})
    if not pairs:
        return " The cases have no tags."
    name = tag.partition("=")[0].strip()
    if values := [value for other, value in pairs if other == name]:
        return _listing(f"values of {name}", values)
    if owner := next((other for other, value in pairs if value == tag), None):
        return f' Did you mean "{owner}={tag}"?'
    names = list(dict(pairs))
    return did_you_mean(name, names) or _listing("tag names", names)


def _listing(what: str, items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return f" The {what} are: {', '.join(items[:_MOST_LISTED])}{more}."


def _why_nothing(chosen: Sequence[Case], selectors: Sequence[str]) -> str:
    if chosen:
        return "Every selected case is a holdout case: add --holdout."
    if not selectors:
        return "There are no cases to select from."
    return f"No case matches all of {', '.join(selectors)} at once. Leave one of them out."
