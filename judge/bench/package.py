"""Works out a whole package from its inputs, and writes it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from judge.bench.package_inputs import ABOUT, TRANSCRIPTS, json_file, read_dataset
from judge.bench.page import render_report
from judge.bench.records import Dataset, Observation
from judge.bench.results import Results
from judge.core.errors import InputError, Place
from judge.formats.files import display_path
from judge.formats.tables import csv_text
from judge.store.lines import replace_file

CHECKSUMS = "SHA256SUMS"
RESULTS = "results.json"
REPORT = "report.html"
_WHERE = ("system", "phase", "case")


@dataclass(frozen=True, slots=True)
class Package:
    dataset: Dataset
    results: dict[str, Any]
    files: dict[str, bytes]

    @property
    def digest(self) -> str:
        """Stands for every byte of the package."""
        return checksum(self.files[CHECKSUMS])


def build(inputs: Mapping[str, bytes], folder: Path) -> Package:
    """From the files and not from memory, so that what is published is what can be verified."""
    dataset = read_dataset(inputs, folder)
    analysis = Results(dataset)
    # These tie the results to inputs that move no figure, such as a configuration sheet.
    results: dict[str, Any] = analysis.to_json() | {"inputs": {name: checksum(inputs[name]) for name in sorted(inputs)}}
    sheets = {name: system["configuration"] for name, system in results["systems"].items()}
    files = {
        **inputs,
        RESULTS: json_file(results),
        "configurations.json": json_file(sheets),
        "agreement.json": json_file(results["review"]),
        "observation.schema.json": json_file(Observation.model_json_schema()),
        **_tables(analysis),
        REPORT: render_report(results, dataset).encode(),
    }
    listing = "".join(f"{checksum(files[name])}  {name}\n" for name in sorted(files))
    return Package(dataset, results, files | {CHECKSUMS: listing.encode()})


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


def write(package: Package, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Content that was released once must not stay behind in a package that says it has none.
    (folder / TRANSCRIPTS).unlink(missing_ok=True)
    for name, content in package.files.items():
        replace_file(folder / name, content)


def checksum(content: bytes) -> str:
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
        yield {name: getattr(row.seen, name) for name in (*_WHERE, "holdout")} | {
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
            yield {name: getattr(row.seen, name) for name in _WHERE} | {"reason": row.exclusion}


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    return csv_text(columns, ([row[name] for name in columns] for row in rows)).encode()
