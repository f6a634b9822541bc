"""Cases whose expectations are out of date. They are not blamed on the agent, and never pass."""

from collections.abc import Iterable
from datetime import date

from judge.checks.retrieval import has_hash
from judge.checks.scope import listed
from judge.core.case import Case
from judge.core.digests import short
from judge.core.golden_set import GoldenSet


def stale_reason(case: Case, golden_set: GoldenSet, today: date) -> str | None:
    """Why the case no longer holds, and what to do. The set's `as_of` stands for today where there is one."""
    if case.expires is None and not case.pins:
        return None
    reasons = [reason for name, pin in case.pins.items() if (reason := _broken_pin(name, pin, golden_set))]
    if case.expires is not None and case.expires < (golden_set.settings.as_of or today):
        reasons.insert(0, f'the case expired after {case.expires}. Review it, then move "expires"')
    return "; ".join(reasons) or None


def _broken_pin(name: str, pin: str, golden_set: GoldenSet) -> str | None:
    document = (golden_set.knowledge or {}).get(name)
    if document is None:
        return f"the pinned document {name} is not in knowledge/. Review the case, then remove the pin"
    if has_hash(document, pin):
        return None
    return f"{name} has changed since it was pinned at {pin}. Review the case, then pin {short(document.digest)}"


def expiry_warnings(cases: Iterable[Case], golden_set: GoldenSet, today: date) -> list[str]:
    """One warning for the cases that still hold on `as_of`, but that the real date has overtaken."""
    as_of = golden_set.settings.as_of
    if as_of is None:
        return []
    overtaken = [f"{case.id} ({case.expires})" for case in cases if case.expires and as_of <= case.expires < today]
    if not overtaken:
        return []
    count = f"{len(overtaken)} case{'s have' if len(overtaken) > 1 else ' has'}"
    return [f"{count} expired by today's date, though not by the set's as_of ({as_of}): {listed(overtaken)}"]
