"""Turns raw cases into validated ones, with the defaults merged in."""

from collections.abc import Iterable
from typing import Any

from judge.core.case import Case
from judge.core.errors import Place, Problem
from judge.core.expect import CHECK_NAMES
from judge.core.inert import excerpt
from judge.inputs.expect_checks import Finding
from judge.inputs.located import KeyPath, place_of
from judge.inputs.set_checks import SetChecker, merge_expect
from judge.inputs.validation import salvage, validate


class CaseLoader:
    def __init__(self, checker: SetChecker, problems: list[Problem]) -> None:
        self.cases: list[Case] = []
        self.places: dict[str, Place] = {}
        self.grade_names: list[tuple[str, Place]] = []
        """Where the cases name a grade that is not a check, and so must be in the rubric."""
        self._checker = checker
        self._defaults = checker.parsed.settings.defaults
        self._problems = problems

    def add(self, data: Any, place: Place) -> None:
        self._claim_id(data, place)
        case = validate(Case, data, place, self._problems)
        if case is None:
            self._search_invalid(data, place)
            return
        self.cases.append(self._complete(case, data, place))
        if case.faults:
            self._report(self._checker.check_faults(case), data, place)

    def _claim_id(self, data: Any, place: Place) -> None:
        name = data.get("id") if isinstance(data, dict) else None
        if not isinstance(name, str) or not name.strip():
            return
        first = self.places.setdefault(str(name), place)
        if first is not place:
            message = f'duplicate id "{excerpt(name)}", first used at {first}. Give each case its own id.'
            self._problems.append(Problem(message, place_of(data, ("id",), place)))

    def _search_invalid(self, data: Any, place: Place) -> None:
        if isinstance(data, dict):
            content = {key: value for key, value in data.items() if key not in ("id", "message")}
            stand_in = {"id": "?"} if content.get("turns") else {"id": "?", "message": "?"}
            if case := salvage(Case, content, stand_in):
                self._complete(case, data, place)

    def _complete(self, case: Case, data: Any, place: Place) -> Case:
        defaults = self._defaults
        expect = merge_expect(defaults.expect, case.expect)
        self._report(self._checker.check_expect(case.expect, expect), data, place)
        if case.turns or case.tools or case.pins or case.customer:
            self._report(self._checker.check_case(case), data, place)
        if case.known_failures or case.expect.severe or case.turns:
            self._note_grade_names(case, data, place)
        if not defaults.model_fields_set:
            return case
        merged = {"expect": expect, "context": defaults.context | case.context, "tags": defaults.tags | case.tags}
        return case.model_copy(update=merged)

    def _note_grade_names(self, case: Case, data: Any, place: Place) -> None:
        lists: dict[KeyPath, tuple[str, ...]] = {("known_failures",): case.known_failures}
        lists["expect", "severe"] = case.expect.severe
        for number, turn in enumerate(case.turns):
            lists["turns", number, "expect", "severe"] = turn.expect.severe
        for path, names in lists.items():
            for number, name in enumerate(names):
                if name not in CHECK_NAMES:
                    self.grade_names.append((name, place_of(data, (*path, number), place)))

    def _report(self, findings: Iterable[Finding], data: Any, place: Place) -> None:
        for path, message in findings:
            self._problems.append(Problem(message, place_of(data, path, place)))
