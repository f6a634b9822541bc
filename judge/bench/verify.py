"""Checks a package against nothing but itself."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from judge.bench.package import CHECKSUMS, REPORT, RESULTS, Package, build, checksum
from judge.bench.package_inputs import ABOUT, INPUTS, DamagedError
from judge.core.display import excerpt
from judge.core.errors import InputError, Place
from judge.core.grade import Decision
from judge.core.version import VERSION
from judge.formats.files import display_path

_MOST_FIGURES = 10
_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(slots=True)
class Verification:
    digest: str
    package: Package | None = None
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def decision(self) -> Decision:
        return "fail" if self.problems else "incomplete" if self.unchecked else "pass"


def verify(folder: Path, published_digest: str | None = None) -> Verification:
    if not ((folder / ABOUT).is_file() or (folder / CHECKSUMS).is_file()):
        problem = "this is not a results package. Make one with: judge bench run PROTOCOL --out DIR"
        raise InputError(problem, Place(display_path(folder)))
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name not in _LEFT_BY_FILE_BROWSERS]
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}
    done = Verification(checksum(found.get(CHECKSUMS, b"")), problems=list(_checksum_problems(found)))
    if published_digest is not None and published_digest.strip().lower() != done.digest:
        done.problems.append(f"The package's digest is {done.digest}, not the one that was published.")
    try:
        done.package = build({name: found[name] for name in INPUTS if name in found}, folder)
    except DamagedError as error:
        done.problems.append(str(error))
    else:
        _compare(done, done.package, found)
    done.problems = list(dict.fromkeys(done.problems))
    return done


def _checksum_problems(found: Mapping[str, bytes]) -> Iterator[str]:
    if CHECKSUMS not in found:
        yield f"{CHECKSUMS} is missing."
        return
    lines = (line.partition(" ") for line in found[CHECKSUMS].decode(errors="replace").splitlines() if line.strip())
    listed = {name.lstrip(" *"): stated for stated, _, name in lines}
    for name in sorted((listed.keys() | found.keys()) - {CHECKSUMS}):
        if name not in found:
            yield f"{name} is missing."
        elif name not in listed:
            yield f"{name} is not part of the package."
        elif checksum(found[name]) != listed[name]:
            yield f"{name} does not match its checksum."


def _compare(done: Verification, package: Package, found: Mapping[str, bytes]) -> None:
    dataset = package.dataset
    frozen = [entry.digest for entry in dataset.entries("frozen", "amended")]
    if frozen[-1:] != [dataset.frozen.digest()]:
        done.problems.append("protocol.json is not the protocol that the change log last froze.")
    done.problems += [f"{name} is not part of the package." for name in found if name not in package.files]
    for name, content in package.files.items():
        if name not in found:
            done.problems.append(f"{name} is missing.")
        elif name == RESULTS:
            done.problems += _changed_results(found[name], content)
        elif name != CHECKSUMS and found[name] != content:
            if name in (REPORT, "observation.schema.json") and dataset.about.written_by != f"judge {VERSION}":
                done.unchecked.append(f"{name} can be checked only by {dataset.about.written_by}, which wrote it.")
            else:
                done.problems.append(f"{name} is not what the package's records give.")


def _changed_results(stated: bytes, computed: bytes) -> list[str]:
    try:
        differences = list(islice(_differences(json.loads(stated), json.loads(computed), ()), _MOST_FIGURES))
    except (ValueError, RecursionError):
        differences = []
    return differences or ([] if stated == computed else [f"{RESULTS} is not as judge writes it."])


def _differences(stated: Any, computed: Any, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(stated, list) and isinstance(computed, list) and len(stated) == len(computed):
        stated, computed = dict(enumerate(stated)), dict(enumerate(computed))
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key in {**computed, **stated}:
            yield from _differences(stated.get(key), computed.get(key), (*path, str(key)))
    elif stated != computed and path[:1] == ("inputs",) and len(path) == 2:
        yield f"{path[1]} is not the file that the results were worked out from."
    elif stated != computed:
        was, now = (excerpt(json.dumps(value), 60) for value in (stated, computed))
        yield f"{RESULTS}: {'.'.join(path)} is {was}, but the records give {now}."
