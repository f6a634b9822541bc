"""The results package: writes one, and verifies one against nothing but itself."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from judge.bench.protocol import FrozenProtocol
from judge.bench.records import CaseFacts, CostLine, Dataset, LogEntry, Observation, PackageInfo
from judge.bench.report import headline, render_report
from judge.bench.results import Results
from judge.core.display import counted, excerpt
from judge.core.errors import InputError, Place, require_readable
from judge.core.grade import Decision
from judge.core.rubric import Rubric
from judge.core.secrets import redact_data
from judge.core.version import VERSION
from judge.formats.files import display_path
from judge.formats.tables import csv_text
from judge.labels.label import Label
from judge.store.lines import encode_line, replace_file

T = TypeVar("T")
ABOUT = "package.json"
TRANSCRIPTS = "transcripts.jsonl"
INPUTS = (
    *(ABOUT, "protocol.json", "rubric.json", "cases.jsonl", "observations.jsonl", "labels.jsonl", "costs.jsonl"),
    *("changelog.jsonl", TRANSCRIPTS),
)
CHECKSUMS = "SHA256SUMS"
RESULTS = "results.json"
REPORT = "report.html"
_WHERE = ("system", "phase", "case")
_MOST_FIGURES = 10
_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db", "desktop.ini")


class _DamagedError(Exception):
    """A file of the package is missing, or is not what judge writes."""


@dataclass(frozen=True, slots=True)
class Package:
    dataset: Dataset
    results: dict[str, Any]
    files: dict[str, bytes]

    @property
    def digest(self) -> str:
        """Stands for every byte of the package."""
        return _checksum(self.files[CHECKSUMS])


@dataclass(slots=True)
class Verification:
    digest: str
    package: Package | None = None
    problems: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def decision(self) -> Decision:
        return "fail" if self.problems else "incomplete" if self.unchecked else "pass"

    def to_json(self) -> dict[str, Any]:
        ranking = self.package.results["ranking"] if self.package and not self.problems else None
        found = {"problems": self.problems, "unchecked": self.unchecked, "ranking": ranking}
        return {"verified": self.decision == "pass", "digest": self.digest} | found

    def text(self) -> str:
        if self.problems or not self.package:
            return "\n  ".join([f"Not verified: {counted(len(self.problems), 'problem')}.", *self.problems])
        verdict = f"Verified: every figure follows from the package's records. {headline(self.package.results)}."
        return "\n".join([verdict, *self.unchecked, f"Package digest: {self.digest}"])


def require_free(folder: Path) -> None:
    """An earlier package is written over. Anything else is somebody's work."""
    place = Place(display_path(folder))
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file. Give --out a folder.", place)
    about = folder / ABOUT
    if folder.is_dir() and any(folder.iterdir()) and not (about.is_file() and b'"protocol_file"' in about.read_bytes()):
        raise InputError(
            "this folder holds other files, and no results package. Give --out an empty or new one.", place
        )


def write_package(dataset: Dataset, transcripts: Iterable[dict[str, Any]] | None, folder: Path) -> Package:
    package = _build(_input_files(dataset, transcripts), folder)
    folder.mkdir(parents=True, exist_ok=True)
    # Content that was released once must not stay behind in a package that says it has none.
    (folder / TRANSCRIPTS).unlink(missing_ok=True)
    for name, content in package.files.items():
        replace_file(folder / name, content)
    return package


def verify_package(folder: Path, published_digest: str | None = None) -> Verification:
    if not ((folder / ABOUT).is_file() or (folder / CHECKSUMS).is_file()):
        problem = "this is not a results package. Make one with: judge bench run PROTOCOL --out DIR"
        raise InputError(problem, Place(display_path(folder)))
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name not in _LEFT_BY_FILE_BROWSERS]
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(paths)}
    done = Verification(_checksum(found.get(CHECKSUMS, b"")), problems=list(_checksum_problems(found)))
    if published_digest is not None and published_digest.strip().lower() != done.digest:
        done.problems.append(f"The package's digest is {done.digest}, not the one that was published.")
    try:
        done.package = _build({name: found[name] for name in INPUTS if name in found}, folder)
    except _DamagedError as error:
        done.problems.append(str(error))
    else:
        _compare(done, done.package, found)
    done.problems = list(dict.fromkeys(done.problems))
    return done


def _input_files(dataset: Dataset, transcripts: Iterable[dict[str, Any]] | None) -> dict[str, bytes]:
    lines: dict[str, Iterable[Any]] = {
        "cases.jsonl": dataset.cases,
        "observations.jsonl": dataset.observations,
        "labels.jsonl": dataset.labels,
        "costs.jsonl": dataset.costs,
        "changelog.jsonl": dataset.log,
    }
    files = {
        ABOUT: _json_file(dataset.about.model_dump(mode="json")),
        "protocol.json": _json_file(dataset.frozen.in_full()),
        "rubric.json": _json_file(dataset.rubric.to_json()),
        **{name: b"".join(encode_line(record.to_json()) for record in records) for name, records in lines.items()},
    }
    return files if transcripts is None else files | {TRANSCRIPTS: b"".join(map(encode_line, transcripts))}


def _read_dataset(files: Mapping[str, bytes], folder: Path) -> Dataset:
    def read(name: str, parse: Callable[[Any], T]) -> list[T]:
        if name not in files:
            raise _DamagedError(f"{name} is missing.")
        try:
            return [
                parse(json.loads(text)) for text in (files[name].splitlines() if name[-1] == "l" else [files[name]])
            ]
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise _DamagedError(f"{name} is not as judge writes it.") from error

    require_readable(read(ABOUT, lambda about: about["format"])[0], PackageInfo.FORMAT, folder / ABOUT)
    dataset = Dataset(
        read(ABOUT, PackageInfo.model_validate)[0],
        read("protocol.json", FrozenProtocol.model_validate)[0],
        read("rubric.json", Rubric.model_validate)[0],
        read("cases.jsonl", CaseFacts.model_validate),
        read("observations.jsonl", Observation.model_validate),
        read("labels.jsonl", Label.from_json),
        read("costs.jsonl", CostLine.model_validate),
        read("changelog.jsonl", LogEntry.model_validate),
    )
    systems, dimensions = dataset.frozen.protocol.systems, dataset.rubric.dimensions.keys()
    if any(seen.system not in systems or not dimensions >= set(seen.dimensions) for seen in dataset.observations):
        raise _DamagedError("observations.jsonl names a system or a dimension that the protocol does not have.")
    return dataset


def _json_file(value: Any) -> bytes:
    return (json.dumps(redact_data(value), indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _build(inputs: Mapping[str, bytes], folder: Path) -> Package:
    """From the files and not from memory, so that what is published is what can be verified."""
    dataset = _read_dataset(inputs, folder)
    analysis = Results(dataset)
    # These tie the results to inputs that move no figure, such as a configuration sheet.
    results: dict[str, Any] = analysis.to_json() | {
        "inputs": {name: _checksum(inputs[name]) for name in sorted(inputs)}
    }
    sheets = {name: system["configuration"] for name, system in results["systems"].items()}
    files = {
        **inputs,
        RESULTS: _json_file(results),
        "configurations.json": _json_file(sheets),
        "agreement.json": _json_file(results["review"]),
        "observation.schema.json": _json_file(Observation.model_json_schema()),
        **_tables(analysis),
        REPORT: render_report(results, dataset).encode(),
    }
    listing = "".join(f"{_checksum(files[name])}  {name}\n" for name in sorted(files))
    return Package(dataset, results, files | {CHECKSUMS: listing.encode()})


def _checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def _tables(analysis: Results) -> dict[str, bytes]:
    corrections = (
        {"at": entry.at.isoformat(), "by": entry.by, "change": change, "reason": entry.reason}
        for entry in analysis.dataset.entries("corrected")
        for change in entry.changes
    )
    outcome = ("outcome", "basis", "weight", "faults", "severe_events", "has_evidence")
    return {
        "calculations.csv": _csv((*_WHERE, "holdout", *outcome), _calculations(analysis)),
        "exclusions.csv": _csv((*_WHERE, "reason"), _exclusions(analysis)),
        "conflicts.csv": _csv((*_WHERE, "about", "views", "settled_as"), analysis.conflicts()),
        "corrections.csv": _csv(("at", "by", "change", "reason"), corrections),
    }


def _calculations(analysis: Results) -> Iterator[dict[str, Any]]:
    for row in analysis.rows:
        yield row.place | {
            "holdout": row.seen.holdout,
            "outcome": row.outcome,
            "basis": row.basis if row.outcome == "accepted" else None,
            "weight": row.weight and round(row.weight, 6),
            "faults": " ".join(row.faults),
            "severe_events": " ".join(f"{event.kind}:{event.finding}" for event in row.events),
            "has_evidence": row.has_evidence,
        }


def _exclusions(analysis: Results) -> Iterator[dict[str, Any]]:
    for case, reason in analysis.dataset.frozen.protocol.exclusions.items():
        yield {"system": "all", "phase": "offline", "case": case, "reason": reason}
    for row in analysis.rows:
        if row.exclusion:
            yield row.place | {"reason": row.exclusion}


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    return csv_text(columns, ([row[name] for name in columns] for row in rows)).encode()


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
        elif _checksum(found[name]) != listed[name]:
            yield f"{name} does not match its checksum."


def _compare(done: Verification, package: Package, found: Mapping[str, bytes]) -> None:
    dataset = package.dataset
    is_foreign = dataset.is_format_1 or dataset.about.written_by != f"judge {VERSION}"
    frozen = [entry.digest for entry in dataset.entries("frozen", "amended")]
    if frozen[-1:] != [dataset.frozen.digest()]:
        done.problems.append("protocol.json is not the protocol that the change log last froze.")
    if dataset.is_format_1:
        done.unchecked.append(
            "It was written under earlier rules, which checked neither changed labels nor eligibility."
        )
    done.problems += [f"{name} is not part of the package." for name in found if name not in package.files]
    for name, content in package.files.items():
        if name not in found:
            done.problems.append(f"{name} is missing.")
        elif name == RESULTS:
            done.problems += _changed_results(found[name], content)
        elif name != CHECKSUMS and found[name] != content:
            if name in (REPORT, "observation.schema.json") and is_foreign:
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
