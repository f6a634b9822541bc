"""Which strata and hard kinds the cases cover."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from judge.bench.protocol import HARD_KINDS, KIND, STRATA
from judge.bench.records import CaseFacts


def coverage(cases: Sequence[CaseFacts]) -> dict[str, Any]:
    kinds = Counter(case.tags.get(KIND) for case in cases)
    return {
        "cases": len(cases),
        "holdout": sum(case.holdout for case in cases),
        "strata": {
            name: dict(sorted(Counter(c.tags[name] for c in cases if name in c.tags).items())) for name in STRATA
        },
        "untagged": {name: count for name in STRATA if (count := sum(name not in case.tags for case in cases))},
        "hard_kinds": {kind: kinds[kind] for kind in HARD_KINDS},
        "missing_kinds": [kind for kind in HARD_KINDS if not kinds[kind]],
        "no_acceptance_criteria": [case.id for case in cases if not case.has_acceptance_criteria],
    }
