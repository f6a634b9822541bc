"""Freezes a protocol, and lets it change only for a reason."""

import json
from collections.abc import Iterator
from typing import Any

from judge.bench.packets import Reference
from judge.bench.protocol import Frozen
from judge.bench.protocol_file import Benchmark
from judge.bench.store import BenchStore
from judge.core.digests import digest, short
from judge.core.display import excerpt, some_of
from judge.core.errors import InputError, Place
from judge.core.secrets import redact_data
from judge.runs.plan import agent_file_digests

_NAMES = {"set_digest": "the set's content", "rubric_digest": "the rubric's content"}


def frozen_form(benchmark: Benchmark) -> Frozen:
    """Where the set and the holdout lie is left out: they may move, as long as their content is the same."""
    protocol, golden_set = benchmark.protocol, benchmark.golden_set
    data = protocol.model_dump(mode="json", exclude_defaults=True, exclude={"set", "holdout", "judge"})
    for name, system in protocol.systems.items():
        if system.agent:
            data["systems"][name]["agent"] = benchmark.sets[name].written["agent"]
    if protocol.judge is not None:
        data["judge"] = next(iter(benchmark.sets.values())).written.get("judge", {})
    excluded = [case for case in golden_set.cases if case.id in protocol.exclusions]
    data["exclusions"] = {Reference(case, protocol).public_id: protocol.exclusions[case.id] for case in excluded}
    return Frozen(
        protocol=redact_data(data),
        set_name=golden_set.name,
        set_digest=digest([golden_set.digest, golden_set.written.get("customer")]),
        knowledge={name: document.digest for name, document in (golden_set.knowledge or {}).items()},
        rubric_digest=benchmark.rubric.digest(),
        agent_files={
            name: digest(agent_file_digests(benchmark.sets[name]))
            for name, system in protocol.systems.items()
            if system.agent
        },
    )


def freeze(now: Frozen, store: BenchStore, file: str, reason: str | None, by: str) -> str | None:
    """What was done, in a sentence. None when the protocol is frozen as it stands."""
    before = store.frozen()
    if before and before.digest() == now.digest():
        return None
    changes = list(_differences(before.in_full(), now.in_full())) if before else []
    if before and not (reason and reason.strip()):
        raise InputError(
            f"the protocol is frozen, and has changed since: {some_of(changes)}. Change it back, or put the change "
            f'on record: judge bench freeze {file} --reason "WHY"',
            Place(file),
        )
    store.add_frozen(now)
    store.note("amended" if before else "frozen", digest=now.digest(), changes=changes, reason=reason or "", by=by)
    if before:
        return f"The protocol is now frozen as {short(now.digest())}. In the change log: {some_of(changes)}."
    return f"Froze the protocol as {short(now.digest())}. From now on, a change to it needs a reason."


def _differences(before: Any, now: Any, path: tuple[str, ...] = ()) -> Iterator[str]:
    if before == now:
        return
    if isinstance(before, dict) and isinstance(now, dict):
        for key in {**before, **now}:
            yield from _differences(before.get(key), now.get(key), (*path, key))
    elif path[0] == "protocol":
        yield f"{'.'.join(path[1:])}: {_shown(before)} → {_shown(now)}"
    elif path[0] == "agent_files":
        yield f"the files of {path[1]}"
    else:
        yield _NAMES.get(path[0]) or ".".join(path)


def _shown(value: Any) -> str:
    return "none" if value is None else excerpt(json.dumps(value, ensure_ascii=False), 200)
