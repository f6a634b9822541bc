"""Make valid cases of drafts: a unique id each, and only those expectations that can hold together."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from judge.core.expect import Expect
from judge.core.model import plain_data
from judge.importers.drafts import Draft, Import
from judge.sets.expect_checks import contradictions, unusable

_LONGEST_SLUG = 40


class CaseIds:
    def __init__(self, given: Container[str]) -> None:
        """An id that the source gave is never lost to one that we make up."""
        self._given = given
        self._taken: set[str] = set()
        self._uses: Counter[str] = Counter()

    def take(self, draft: Draft, found: Import) -> str:
        name = base = draft.name or _slug(draft.title) or "case"
        while name in self._taken or (name != draft.name and name in self._given):
            self._uses[base] += 1
            name = f"{base}-{self._uses[base] + 1}"
        if draft.name and name != draft.name:
            found.warn("An id that was already taken got a number at its end.", draft.place)
        self._taken.add(name)
        return name


def build_cases(found: Import) -> list[dict[str, Any]]:
    """One case for each draft, in order. What has to be left out is added to `found`."""
    ids = CaseIds({draft.name for draft in found.drafts})
    return [build_case(draft, ids, found) for draft in found.drafts]


def build_case(draft: Draft, ids: CaseIds, found: Import) -> dict[str, Any]:
    parts = {
        "context": plain_data(draft.context),
        "tags": draft.tags,
        "expect": _expect(draft, found),
        "notes": "\n".join(draft.notes),
    }
    return {"id": ids.take(draft, found), **draft.talk, **{key: value for key, value in parts.items() if value}}


def _slug(title: str) -> str:
    """From the text and not the row, so that an id survives when rows are added and the file is imported again."""
    text = unicodedata.normalize("NFC", title[: _LONGEST_SLUG * 4].lower())
    slug = "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text)))
    return slug if len(slug) <= _LONGEST_SLUG else slug[: _LONGEST_SLUG + 1].rsplit("-", 1)[0]


def _expect(draft: Draft, found: Import) -> dict[str, Any]:
    expect: dict[str, Any] = {}
    for assertion, keys in draft.expectations:
        try:
            merged = _merge(expect, keys)
            _check(merged)
        except ValueError as error:
            found.drop(assertion, str(error))
        else:
            expect = merged
    return {key: expect[key] for key in Expect.model_fields if key in expect} if len(expect) > 1 else expect


def _merge(expect: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    merged = dict(expect)
    for key, value in keys.items():
        if isinstance(value, list):
            earlier = merged.get(key, [])
            merged[key] = earlier + [item for item in value if item not in earlier]
        elif key.startswith("max_"):
            merged[key] = min(value, merged.get(key, value))
        elif merged.setdefault(key, value) != value:
            raise ValueError(f"the case already has another {key}")
    return merged


def _check(keys: dict[str, Any]) -> None:
    try:
        expect = Expect.model_validate(keys)
    except ValidationError as error:
        raise ValueError(f"its value can't be used: {error.errors()[0]['msg']}") from None
    for _, message in unusable(expect, Path(), None):
        raise ValueError(message.removesuffix("."))
    if any(contradictions(expect)):
        raise ValueError("it contradicts an earlier assertion of the case, so that no reply could pass both")
