"""A set's variants: other configurations of its agent, each merged over the `agent` section."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from judge.core.agent_settings import KINDS
from judge.core.display import some_of
from judge.core.errors import InputError, Problem, did_you_mean
from judge.core.golden_set import GoldenSet
from judge.sets.settings import ParsedSettings, parse_settings

ALL = "all"
_NAME = re.compile(r"\w[\w.+-]{0,39}")
_ALTERNATIVES = {"system_prompt": "system_prompt_file", "system_prompt_file": "system_prompt"}


def parse_variants(base: ParsedSettings, problems: list[Problem]) -> dict[str, ParsedSettings]:
    """The set's settings under each variant that is valid."""
    variants: dict[str, ParsedSettings] = {}
    for name in base.settings.variants if base.is_valid else ():
        place, found = base.place_of(("variants", name)), list[Problem]()
        if not _NAME.fullmatch(name) or name in (ALL, "latest"):
            rule = 'up to 40 letters, digits, dots and dashes, and neither "all" nor "latest"'
            problems.append(Problem(f'a variant can\'t be named "{name}". Its name is {rule}.', place))
            continue
        agent = _over(base.data["agent"], base.data["variants"][name] or {})
        parsed = parse_settings({**base.data, "agent": agent}, place, found)
        problems += [Problem(f'in the variant "{name}", {problem.message}', place) for problem in found]
        if parsed.is_valid:
            variants[name] = parsed
    return variants


def variant_names(golden_set: GoldenSet, asked: Sequence[str]) -> list[str]:
    """In the order asked, with `all` spelled out."""
    known = list(golden_set.variants)
    if not known:
        raise InputError('--variant: the set has no variants. Add them to set.yaml, as "variants: {NAME: {...}}".')
    names = list(dict.fromkeys(name for one in asked for name in (known if one == ALL else [one])))
    if unknown := [name for name in names if name not in known]:
        listing = f" The variants are: {some_of(known, 12)}."
        raise InputError(Problem(f'There is no variant "{n}".{did_you_mean(n, known) or listing}') for n in unknown)
    return names


def as_variant(golden_set: GoldenSet, name: str) -> GoldenSet:
    return replace(golden_set, **golden_set.variants[name]._asdict(), variant=name)


def _over(agent: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """What the change makes wrong is dropped: the settings of another kind, and what was said of another model."""
    dropped = {_ALTERNATIVES[key] for key in change if key in _ALTERNATIVES and change[key]}
    if kind := next((kind for kind in KINDS if change.get(kind.kind) and not agent.get(kind.kind)), None):
        dropped |= {
            *(agent.keys() - kind.model_fields.keys()),
            *(old.kind for old in KINDS),
            "model",
            "family",
            "api_key",
        }
    if any(change.get(key, agent.get(key)) != agent.get(key) for key in ("llm", "model")):
        dropped.add("family")
    # A key that was written for one provider must not go to another.
    if not agent.get("api_base") and _route(change.get("llm") or agent.get("llm")) != _route(agent.get("llm")):
        dropped.add("api_key")
    return _merged({key: value for key, value in agent.items() if key not in dropped}, change)


def _route(model: object) -> str:
    """Such as "openai" of openai/gpt-5.5, or "claude" of claude-haiku-4-5."""
    return re.split(r"/" if "/" in str(model) else r"-", str(model))[0]


def _merged(base: dict[str, Any], change: dict[str, Any]) -> dict[str, Any]:
    """Mappings are merged key by key, and null removes a key."""
    merged = dict(base)
    for key, value in change.items():
        if value is None:
            merged.pop(key, None)
        else:
            is_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
            merged[key] = _merged(base[key], value) if is_nested else value
    return merged
