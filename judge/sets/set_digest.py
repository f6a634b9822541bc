"""A golden set's digest. It is stored with runs, so a change here is a change of format."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from judge.core.case import Case
from judge.core.digests import digest
from judge.core.expect import Expect
from judge.core.golden_set import Document, SetSettings

_SETTINGS = {"as_of", "retrieval_k", "tools"}
_RARE_KEYS = Case.model_fields.keys() - {"id", "message", "tags", "expect", "notes", "policy"}
_UNSET = {key: field.default for key, field in Expect.model_fields.items()}
# Encoding many cases in one call is several times quicker than one by one.
_BATCH = 1000


def set_digest(
    settings: SetSettings,
    cases: Sequence[Case],
    knowledge: Mapping[str, Document] | None,
    policies: Mapping[str, Document],
) -> str:
    """The same for the same content, whatever the files' formats, names, order and line ends."""
    ordered = sorted(cases, key=attrgetter("id"))
    in_force = [policies[name].digest if (name := case.policy or settings.policy) else None for case in ordered]
    return digest(
        {
            "settings": settings.model_dump(mode="json", exclude_defaults=True, include=_SETTINGS),
            "cases": [_batch_digest(ordered[start : start + _BATCH]) for start in range(0, len(ordered), _BATCH)],
            "knowledge": {name: document.digest for name, document in (knowledge or {}).items()},
            **({"policies": in_force} if any(in_force) else {}),
        }
    )


def _batch_digest(cases: Sequence[Case]) -> str:
    shared = {id(case.expect): case.expect for case in cases}
    expects = {key: _content(expect) for key, expect in shared.items()}
    return digest([(case.id, case.message, case.tags, expects[id(case.expect)], _the_rest(case)) for case in cases])


def _content(expect: Expect) -> dict[str, Any]:
    """It has the digest of `to_json`, but looks only at the few keys that were written."""
    values = vars(expect)
    return {key: values[key] for key in expect.model_fields_set if values[key] != _UNSET[key]}


def _the_rest(case: Case) -> dict[str, Any]:
    if _RARE_KEYS.isdisjoint(written := case.model_fields_set):
        return {}
    return case.model_dump(mode="json", exclude_defaults=True, include=written & _RARE_KEYS)
