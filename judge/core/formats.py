"""Everything that judge stores says which format it is in."""

from pathlib import Path

from judge.core.errors import InputError, Place


def require_readable(found: object, newest_known: int, path: Path) -> None:
    if not isinstance(found, int) or found < 1:
        raise InputError("has no format number, so judge did not write it, or it is damaged.", Place(str(path)))
    if found > newest_known:
        problem = f"is in format {found}, from a newer judge. This one reads up to format {newest_known}: upgrade it."
        raise InputError(problem, Place(str(path)))
