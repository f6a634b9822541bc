"""Reads set.yaml."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from judge.core import secrets
from judge.core.errors import Place, Problem
from judge.core.golden_set import SetSettings
from judge.core.model import plain_data
from judge.formats.located import KeyPath, place_of
from judge.formats.validation import name_of, salvage, validate, without
from judge.sets.credentials import credentials_in
from judge.sets.environment import SECTIONS, expand, has_reference, map_texts, missing_variables, texts

_STAND_IN = {"agent": {"http": "http://localhost"}}


@dataclass(frozen=True, slots=True)
class ParsedSettings:
    settings: SetSettings
    """After a problem, what could be saved of them: enough to go on checking the rest of the set."""
    data: dict[str, Any]
    place: Place
    unset: dict[str, tuple[Problem, ...]] = field(default_factory=dict)
    is_valid: bool = True

    def place_of(self, path: KeyPath) -> Place:
        return place_of(self.data, path, self.place)

    def lost(self, key: str) -> bool:
        """Whether a problem leaves it unknown what this key says."""
        if self.is_valid or not self.data:
            return not self.is_valid
        written, kept = self.data.get(key), getattr(self.settings, key)
        if isinstance(written, dict) and isinstance(kept, dict):
            return written.keys() != kept.keys()
        return written is not None and key not in self.settings.model_fields_set

    def written(self) -> dict[str, Any]:
        """The settings as JSON that is safe to store."""
        stored = self.settings.to_json()
        for section in SECTIONS:
            for key, value in (self.data.get(section) or {}).items():
                if any(has_reference(text) for _, text in texts(value)):
                    stored.setdefault(section, {})[key] = plain_data(value)
            if section in stored:
                stored[section] = map_texts(stored[section], _without_credentials, (section,))
        return dict(secrets.redact_data(stored))


def parse_settings(data: Any, place: Place, problems: list[Problem]) -> ParsedSettings:
    """Expand and validate the content of set.yaml, or the `written` settings that a run has stored."""
    if not isinstance(data, dict):
        message = 'the set needs an "agent" section, such as "agent: {python: agent.py:answer}".'
        problems.append(Problem(message, place_of(data, (), Place(place.file, 1))))
        return unreadable_settings(place)
    unset = {section: found for section in SECTIONS if (found := _unset_problems(data, section, place))}
    expanded = map_texts(data, lambda path, text: expand(path, text) if path[0] in SECTIONS else text)
    if unset:
        expanded = _without_unusable(expanded)
    if settings := validate(SetSettings, expanded, place, problems):
        return ParsedSettings(settings, data, place, unset)
    settings = salvage(SetSettings, expanded, _STAND_IN) or SetSettings.model_validate(_STAND_IN)
    return ParsedSettings(settings, data, place, unset, is_valid=False)


def unreadable_settings(place: Place) -> ParsedSettings:
    return ParsedSettings(SetSettings.model_validate(_STAND_IN), {}, place, is_valid=False)


def _unset_problems(data: dict[str, Any], section: str, place: Place) -> tuple[Problem, ...]:
    return tuple(
        Problem(
            f"{name_of(path)} needs the environment variable {name}, which is not set or is empty. Set it.",
            place_of(data, path, place),
        )
        for path, text in texts(data.get(section), (section,))
        for name in missing_variables(path, text)
    )


def _without_unusable(data: dict[str, Any]) -> dict[str, Any]:
    """`timeout: ${T}` is no number while T is unset, which matters only to a run that uses the section."""
    try:
        SetSettings.model_validate(data)
    except ValidationError as error:
        for detail in error.errors():
            path, value = detail["loc"], detail["input"]
            is_waiting = isinstance(value, str) and has_reference(value) and detail["type"] != "extra_forbidden"
            if is_waiting and len(path) > 1 and path[0] in SECTIONS:
                data = without(data, path[:2])
    return data


def _without_credentials(path: KeyPath, text: str) -> str:
    """Also those too short to be hidden everywhere."""
    for credential in credentials_in(path, text):
        if not has_reference(credential):
            text = re.sub(rf"(?<!\w){re.escape(credential)}(?!\w)", secrets.REDACTED, text)
    return text
