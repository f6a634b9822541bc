"""Checks that span a case, the settings and the files of its set."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from judge.core.case import Case, Tool
from judge.core.errors import did_you_mean
from judge.core.expect import Expect
from judge.sets.case_columns import bad_meanings
from judge.sets.environment import has_reference
from judge.sets.expect_checks import (
    Finding,
    bad_arguments,
    contradictions,
    function_problem,
    missing_document,
    missing_file,
    nothing_to_drop,
    schema_problem,
    unusable,
)
from judge.sets.set_settings import ParsedSettings

_ADD_UP = ("forbidden", "forbidden_actions", "may_disclose", "severe")


def merge_expect(defaults: Expect, own: Expect) -> Expect:
    """The case's keys override the defaults, but for the lists that add up, and rules, which merge by name."""
    if not own.model_fields_set or not defaults.model_fields_set:
        return defaults if defaults.model_fields_set else own
    update = {key: getattr(defaults, key) for key in defaults.model_fields_set - own.model_fields_set}
    for key in _ADD_UP:
        if (shared := getattr(defaults, key)) and key not in update:
            update[key] = (*shared, *(item for item in getattr(own, key) if item not in shared))
    if defaults.rules and "rules" not in update:
        update["rules"] = {name: rule for name, rule in (defaults.rules | (own.rules or {})).items() if rule} or None
    return own.model_copy(update=update)


class SetChecker(NamedTuple):
    folder: Path
    parsed: ParsedSettings
    documents: Collection[str] | None

    def check_settings(self) -> Iterator[Finding]:
        settings = self.parsed.settings
        yield from self._check_alone(settings.defaults.expect, ("defaults", "expect"))
        yield from _check_tools(settings.tools)
        for header, message in bad_meanings(settings.columns):
            yield ("columns", header), message
        for key in settings.gate.tags:
            name, _, value = key.partition("=")
            if not (name and value) or name != name.strip() or value != value.strip():
                yield ("gate", "tags", key), f'write the gate\'s tag "{key}" as NAME=VALUE, such as risk=high.'

    def check_agent_files(self) -> Iterator[Finding]:
        agent = self.parsed.settings.agent
        checks = {"python": function_problem, "replay": missing_file, "system_prompt_file": missing_file}
        for key, check in checks.items():
            if (value := getattr(agent, key)) and not has_reference(value) and (problem := check(value, self.folder)):
                yield ("agent", key), problem

    def check_expect(self, own: Expect, merged: Expect) -> list[Finding]:
        """What the defaults get wrong alone is said once, in set.yaml."""
        findings: list[Finding] = []
        for path, message in unusable(own, self.folder, self.documents):
            findings.append((("expect", *path), message))
        if own.rules:
            inherited = self.parsed.settings.defaults.expect.rules or ()
            if not self.parsed.lost("defaults"):
                findings += [(("expect", *path), message) for path, message in nothing_to_drop(own, inherited)]
        for clash in contradictions(merged):
            if clash not in contradictions(self.parsed.settings.defaults.expect):
                *keys, message = clash
                key = next((key for key in keys if key in own.model_fields_set), keys[0])
                source = "" if clash in contradictions(own) else " One comes from the defaults in set.yaml."
                findings.append((("expect", key), message + source))
        return findings

    def check_case(self, case: Case) -> Iterator[Finding]:
        for number, turn in enumerate(case.turns):
            yield from self._check_alone(turn.expect, ("turns", number, "expect"))
        if case.tools:
            yield from _check_tools(case.tools)
        for name in case.pins:
            if name not in (self.documents or ()):
                yield ("pins", name), missing_document("the pinned document", name, self.documents or ())
        if case.customer and self.parsed.settings.customer is None and not self.parsed.lost("customer"):
            yield ("customer",), 'a simulated customer needs a model. Add "customer: {model: ...}" to set.yaml.'

    def check_faults(self, case: Case) -> Iterator[Finding]:
        tools = self.parsed.settings.tools.keys() | case.tools.keys()
        for name in case.faults:
            if name not in tools and not self.parsed.lost("tools"):
                hint = did_you_mean(name, tools) or ' Define it under "tools", here or in set.yaml.'
                yield ("faults", name), f'there is a fault for the unknown tool "{name}".{hint}'

    def _check_alone(self, expect: Expect, at: tuple[str | int, ...]) -> Iterator[Finding]:
        for path, message in (*unusable(expect, self.folder, self.documents), *nothing_to_drop(expect, ())):
            yield (*at, *path), message
        for key, _, message in contradictions(expect):
            yield (*at, key), message


def _check_tools(tools: Mapping[str, Tool]) -> Iterator[Finding]:
    for name, tool in tools.items():
        if tool.parameters is not None and (problem := schema_problem(tool.parameters)):
            yield ("tools", name, "parameters"), f"tools.{name}.parameters {problem}"
        for number, response in enumerate(tool.responses):
            yield from bad_arguments(response.when, ("tools", name, "responses", number, "when"))
