"""Finds what is valid key by key but can't work: bad patterns, contradictions, missing files and documents."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from judge.core.arguments import broken_tests
from judge.core.case import Case, Tool
from judge.core.display import excerpt
from judge.core.errors import did_you_mean
from judge.core.expect import Expect, ExpectedAction, Pattern, as_call
from judge.core.language import language_problem
from judge.core.patterns import UndecidedMatchError, describe, is_part_of, matches, pattern_problem
from judge.formats.validation import name_of
from judge.sets.case_tables import bad_meanings
from judge.sets.settings import ParsedSettings, has_reference

KeyProblem = tuple[tuple[str | int, ...], str]
"""The path of the key at fault, and the message."""

# Such a regex can match a text alone and still miss a reply that holds it.
_DEPENDS_ON_SURROUNDINGS = re.compile(r"(?<!\[)\^|(?<!\\)\$|\\[AZzBb]|\(\?<?[=!]")

_ADD_UP = ("forbidden", "forbidden_actions", "may_disclose", "severe")


def unusable(expect: Expect, folder: Path, documents: Collection[str] | None) -> Iterator[KeyProblem]:
    """Problems of single keys."""
    for key in ("text", "forbidden", "handoff_summary"):
        for number, pattern in enumerate(getattr(expect, key)):
            if problem := pattern_problem(pattern):
                yield (key, number), f"{problem}."
    if expect.actions or expect.forbidden_actions or expect.rules:
        yield from _bad_calls(expect)
    if documents is not None:
        for number, name in enumerate(expect.evidence):
            if name not in documents:
                yield ("evidence", number), missing_document("the evidence", name, documents)
    if expect.language and (problem := language_problem(expect.language)):
        yield ("language",), f"{problem}."
    if expect.card_schema is not None and (problem := schema_problem(expect.card_schema)):
        yield ("card_schema",), f"card_schema {problem}"
    for number, reference in enumerate(expect.python):
        if problem := _function_problem(as_call(reference).function, folder):
            yield ("python", number), problem


def _bad_calls(expect: Expect) -> Iterator[KeyProblem]:
    for key in ("actions", "forbidden_actions"):
        for number, action in enumerate(getattr(expect, key) or ()):
            yield from _bad_arguments(action.arguments, (key, number, "arguments"))
    for name, rule in (expect.rules or {}).items():
        if rule is not None:
            yield from _bad_arguments(rule.arguments, ("rules", name, "arguments"), strict=True)
            for number, pattern in enumerate(rule.customer_said):
                if problem := pattern_problem(pattern):
                    yield ("rules", name, "customer_said", number), f"{problem}."


def _bad_arguments(arguments: dict[str, Any], at: tuple[str | int, ...], strict: bool = False) -> Iterator[KeyProblem]:
    for path, problem in broken_tests(arguments, strict):
        yield (*at, *path), f"for the argument {name_of(path)}, {problem}."


def _nothing_to_drop(expect: Expect, inherited: Collection[str]) -> Iterator[KeyProblem]:
    """A rule with no value that stands for no inherited one is misspelt or unfinished."""
    for name, rule in (expect.rules or {}).items():
        if rule is None and name not in inherited:
            hint = did_you_mean(name, inherited) or " Only a case's own expect can drop a rule, and only a default one."
            yield ("rules", name), f'the rule "{name}" is empty, but there is none of that name to drop.{hint}'


def contradictions(expect: Expect) -> Iterator[tuple[str, str, str]]:
    """Pairs of keys that no reply could satisfy together, and why."""
    for forbidden in expect.forbidden:
        for wanted in expect.text:
            if _rules_out(forbidden, wanted):
                clash = f"{describe(wanted)} is expected, but {describe(forbidden)} is forbidden"
                yield "forbidden", "text", f"{clash}, so no reply can pass. Change one of them."
    if expect.actions or expect.action_order:
        yield from _action_contradictions(expect)


def _action_contradictions(expect: Expect) -> Iterator[tuple[str, str, str]]:
    required = [("actions", action) for action in expect.actions or ()]
    required += [("action_order", ExpectedAction(name=name)) for name in expect.action_order]
    for key, action in required:
        if any(_covers(forbidden, action) for forbidden in expect.forbidden_actions):
            yield "forbidden_actions", key, f'the action "{action.name}" is both required and forbidden. Change one.'
        if expect.allowed_actions is not None and action.name not in expect.allowed_actions:
            yield "allowed_actions", key, f'the action "{action.name}" is required. Add it to allowed_actions.'
        for name, rule in (expect.rules or {}).items():
            if rule and rule.at_most == 0 and action.name in rule.action:
                yield (
                    "rules",
                    key,
                    f'the action "{action.name}" is required, but the rule "{name}" allows no call.',
                )
    if expect.max_actions is not None and len(names := {action.name for _, action in required}) > expect.max_actions:
        yield "max_actions", required[0][0], f"max_actions is below the {len(names)} that are required. Raise it."


def _covers(forbidden: ExpectedAction, required: ExpectedAction) -> bool:
    return forbidden.name == required.name and forbidden.arguments.items() <= required.arguments.items()


def _rules_out(forbidden: Pattern, wanted: Pattern) -> bool:
    if isinstance(forbidden, str) and isinstance(wanted, str):
        return is_part_of(forbidden, wanted)
    if not isinstance(forbidden, str) and forbidden.any:
        return any(_rules_out(option, wanted) for option in forbidden.any)
    if not isinstance(wanted, str) and wanted.any:
        return all(_rules_out(forbidden, option) for option in wanted.any)
    wording = wanted if isinstance(wanted, str) else wanted.word
    regex = None if isinstance(forbidden, str) else forbidden.regex
    if wording is None or (regex and _DEPENDS_ON_SURROUNDINGS.search(regex)):
        return forbidden == wanted
    try:
        return not pattern_problem(forbidden) and matches(forbidden, wording)
    except UndecidedMatchError:
        return False


def missing_document(what: str, name: str, documents: Collection[str]) -> str:
    stem = name.rpartition(".")[0]
    same_name = [other for other in documents if other == stem or other.endswith(f"/{name}")]
    hint = f' Did you mean "{same_name[0]}"?' if same_name else did_you_mean(name, documents)
    return f'{what} "{name}" is not in knowledge/.{hint or " An id is the path without its extension."}'


def schema_problem(schema: dict[str, Any]) -> str | None:
    return _schema_problem(json.dumps(schema))


@lru_cache(maxsize=256)
def _schema_problem(text: str) -> str | None:
    from jsonschema import Draft202012Validator, SchemaError, validators

    schema = json.loads(text)
    draft = validators.validator_for({"$schema": str(schema.get("$schema"))}, default=Draft202012Validator)
    try:
        draft.check_schema(schema)
    except SchemaError as error:
        where = f" at {name_of(list(error.path))}" if error.path else ""
        return f"is not a valid JSON Schema{where}: {excerpt(error.message)}."
    return None


def _function_problem(reference: str, folder: Path) -> str | None:
    """For `file.py:function`. A module's name is left to the import, which may happen in another interpreter."""
    file, _, function = reference.rpartition(":")
    if not file or not all(part.isidentifier() for part in function.split(".")):
        return f'"{reference}" names no function. Write it as file.py:function.'
    return _missing_file(file, folder) if file.endswith(".py") else None


def _missing_file(name: str, folder: Path) -> str | None:
    try:
        if (folder / name).exists():
            return None
        hint = did_you_mean(name, (path.name for path in folder.iterdir()))
    except OSError:
        hint = ""
    return f'there is no file "{name}". Paths start from the folder of set.yaml.{hint}'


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

    def check_settings(self) -> Iterator[KeyProblem]:
        settings = self.parsed.settings
        yield from self._check_alone(settings.defaults.expect, ("defaults", "expect"))
        yield from _check_tools(settings.tools)
        for header, message in bad_meanings(settings.columns):
            yield ("columns", header), message
        for key in settings.gate.tags:
            name, _, value = key.partition("=")
            if not (name and value) or name != name.strip() or value != value.strip():
                yield ("gate", "tags", key), f'write the gate\'s tag "{key}" as NAME=VALUE, such as risk=high.'

    def check_agent_files(self) -> Iterator[KeyProblem]:
        agent = self.parsed.settings.agent
        checks = {"python": _function_problem, "replay": _missing_file, "system_prompt_file": _missing_file}
        for key, check in checks.items():
            if (
                (value := getattr(agent, key, None))
                and not has_reference(value)
                and (problem := check(value, self.folder))
            ):
                yield ("agent", key), problem

    def check_expect(self, own: Expect, merged: Expect) -> list[KeyProblem]:
        """What the defaults get wrong alone is said once, in set.yaml."""
        findings: list[KeyProblem] = []
        for path, message in unusable(own, self.folder, self.documents):
            findings.append((("expect", *path), message))
        if own.rules:
            inherited = self.parsed.settings.defaults.expect.rules or ()
            if not self.parsed.lost("defaults"):
                findings += [(("expect", *path), message) for path, message in _nothing_to_drop(own, inherited)]
        for clash in contradictions(merged):
            if clash not in contradictions(self.parsed.settings.defaults.expect):
                *keys, message = clash
                key = next((key for key in keys if key in own.model_fields_set), keys[0])
                source = "" if clash in contradictions(own) else " One comes from the defaults in set.yaml."
                findings.append((("expect", key), message + source))
        return findings

    def check_case(self, case: Case) -> Iterator[KeyProblem]:
        for number, turn in enumerate(case.turns):
            yield from self._check_alone(turn.expect, ("turns", number, "expect"))
        if case.tools:
            yield from _check_tools(case.tools)
        for name in case.pins:
            if name not in (self.documents or ()):
                yield ("pins", name), missing_document("the pinned document", name, self.documents or ())
        if case.customer and self.parsed.settings.customer is None and not self.parsed.lost("customer"):
            yield ("customer",), 'a simulated customer needs a model. Add "customer: {model: ...}" to set.yaml.'

    def check_faults(self, case: Case) -> Iterator[KeyProblem]:
        tools = self.parsed.settings.tools.keys() | case.tools.keys()
        for name in case.faults:
            if name not in tools and not self.parsed.lost("tools"):
                hint = did_you_mean(name, tools) or ' Define it under "tools", here or in set.yaml.'
                yield ("faults", name), f'there is a fault for the unknown tool "{name}".{hint}'

    def _check_alone(self, expect: Expect, at: tuple[str | int, ...]) -> Iterator[KeyProblem]:
        for path, message in (*unusable(expect, self.folder, self.documents), *_nothing_to_drop(expect, ())):
            yield (*at, *path), message
        for key, _, message in contradictions(expect):
            yield (*at, key), message


def _check_tools(tools: Mapping[str, Tool]) -> Iterator[KeyProblem]:
    for name, tool in tools.items():
        if tool.parameters is not None and (problem := schema_problem(tool.parameters)):
            yield ("tools", name, "parameters"), f"tools.{name}.parameters {problem}"
        for number, response in enumerate(tool.responses):
            yield from _bad_arguments(response.when, ("tools", name, "responses", number, "when"))
