"""The files of a package that everything else in it is worked out from."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from judge.bench.protocol import Frozen
from judge.bench.records import About, CaseFacts, CostLine, Dataset, Entry, Observation
from judge.core.errors import require_readable
from judge.core.rubric import Rubric
from judge.core.secrets import redact_data
from judge.labels.label import Label
from judge.store.lines import encode_line

T = TypeVar("T")

ABOUT = "package.json"
TRANSCRIPTS = "transcripts.jsonl"
INPUTS = (
    *(ABOUT, "protocol.json", "rubric.json", "cases.jsonl", "observations.jsonl", "labels.jsonl", "costs.jsonl"),
    *("changelog.jsonl", TRANSCRIPTS),
)


class DamagedError(Exception):
    """A file of the package is missing, or is not what judge writes."""


def input_files(dataset: Dataset, transcripts: Iterable[dict[str, Any]] | None) -> dict[str, bytes]:
    lines: dict[str, Iterable[Any]] = {
        "cases.jsonl": dataset.cases,
        "observations.jsonl": dataset.observations,
        "labels.jsonl": dataset.labels,
        "costs.jsonl": dataset.costs,
        "changelog.jsonl": dataset.log,
    }
    files = {
        ABOUT: json_file(dataset.about.model_dump(mode="json")),
        "protocol.json": json_file(dataset.frozen.in_full()),
        "rubric.json": json_file(dataset.rubric.to_json()),
        **{name: b"".join(encode_line(record.to_json()) for record in records) for name, records in lines.items()},
    }
    return files if transcripts is None else files | {TRANSCRIPTS: b"".join(map(encode_line, transcripts))}


def read_dataset(files: Mapping[str, bytes], folder: Path) -> Dataset:
    def read(name: str, parse: Callable[[Any], T]) -> list[T]:
        if name not in files:
            raise DamagedError(f"{name} is missing.")
        try:
            return [
                parse(json.loads(text)) for text in (files[name].splitlines() if name[-1] == "l" else [files[name]])
            ]
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise DamagedError(f"{name} is not as judge writes it.") from error

    require_readable(read(ABOUT, lambda about: about["format"])[0], About.FORMAT, folder / ABOUT)
    dataset = Dataset(
        read(ABOUT, About.model_validate)[0],
        read("protocol.json", Frozen.model_validate)[0],
        read("rubric.json", Rubric.model_validate)[0],
        read("cases.jsonl", CaseFacts.model_validate),
        read("observations.jsonl", Observation.model_validate),
        read("labels.jsonl", Label.from_json),
        read("costs.jsonl", CostLine.model_validate),
        read("changelog.jsonl", Entry.model_validate),
    )
    systems, dimensions = dataset.frozen.protocol.systems, dataset.rubric.dimensions.keys()
    if any(seen.system not in systems or not dimensions >= set(seen.dimensions) for seen in dataset.observations):
        raise DamagedError("observations.jsonl names a system or a dimension that the protocol does not have.")
    return dataset


def json_file(value: Any) -> bytes:
    return (json.dumps(redact_data(value), indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
