"""What a run records of the agent that answered: its settings as resolved, and the commit of its repository."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from judge.core.digests import digest
from judge.core.golden_set import GoldenSet
from judge.core.secrets import is_secret_name, redact_data
from judge.sets.settings import credentials_in, has_reference

# Any other value that comes from the environment, such as a webhook's address, may be a secret by another name.
_HARMLESS = re.compile(
    r"(?:^|[._-])(?:llm|model|family|python|replay|prompt|prompt_file|variant|version|temperature|effort|max_tokens)$",
    re.IGNORECASE,
)
_OF_NO_EFFECT = ("timeout", "startup_timeout", "concurrency", "requests_per_minute", "api_key", "stateless", "headers")
_GIT_SECONDS = 3


def resolved_settings(golden_set: GoldenSet) -> dict[str, Any]:
    """The agent's settings that can shape a reply, by dotted name, with no secret in them."""
    resolved, found = dict(_flat(golden_set.settings.agent.to_json())), {}
    for name, written in _flat(golden_set.written["agent"]):
        value = resolved.get(name, written)
        if name.partition(".")[0] in _OF_NO_EFFECT:
            continue
        if value == written or not has_reference(str(written)) or _is_credential(name, written):
            found[name] = written
        elif _HARMLESS.search(name) and not credentials_in(("agent", name), str(value)):
            found[name] = value
        else:
            # Too short to give the value away, and enough to tell that it changed.
            found[name] = f"{written} #{digest(value)[-3:]}"
    return dict(redact_data(found))


def git_commit(folder: Path) -> str | None:
    """With "-dirty" where tracked files have changed since. None outside a repository, or without git."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        status = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    commit = re.search(rb"^# branch\.oid ([0-9a-f]+)$", status, re.MULTILINE)
    return commit[1].decode() + ("-dirty" if re.search(rb"^[12u] ", status, re.MULTILINE) else "") if commit else None


def _is_credential(name: str, written: object) -> bool:
    return any(map(is_secret_name, (name.rpartition(".")[2], *re.findall(r"\$\{(\w+)\}", str(written)))))


def _flat(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
