"""labels.jsonl: people's labels, kept in the folder of the set that they are about."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from judge.core.budgets import Project
from judge.core.digests import digest, short
from judge.labels.label import Label
from judge.store import journal
from judge.store.record import Manifest

LABELS = "labels.jsonl"


@dataclass(frozen=True, slots=True)
class LabelStore:
    """Any number of processes may read and add at once."""

    in_set: Path
    in_home: Path
    """Takes the labels while the set's folder is gone or read-only. It is always read as well."""
    home: Path

    @classmethod
    def of_set(cls, folder: Path, project: Project) -> Self:
        name = f"labels-{short(digest(project.location(folder)))}.jsonl"
        return cls(folder.resolve() / LABELS, project.home / name, project.home)

    @classmethod
    def of_run(cls, manifest: Manifest, project: Project) -> Self:
        return cls.of_set(project.root / manifest.golden_set.folder, project)

    @property
    def path(self) -> Path:
        """Where new labels go."""
        return self.in_set if journal.can_append(self.in_set) else self.in_home

    def add(self, labels: Iterable[Label]) -> list[Label]:
        """Saves them at once, and returns them with their time."""
        now = datetime.now(UTC)
        stamped = [replace(label, at=label.at or now) for label in labels]
        if not all(label.digest for label in stamped):
            raise ValueError("a stored label needs the digest of what was judged")
        if stamped:
            journal.append(self.path, (label.to_json() for label in stamped), self.home)
        return stamped

    def read(self, damaged: list[str] | None = None) -> list[Label]:
        """Every label ever saved, oldest first, however a merge has ordered the lines."""
        paths = (self.in_home, self.in_set)
        labels = [label for path in paths for label in journal.read(path, Label.from_json, damaged)]
        return sorted(labels, key=lambda label: label.at.timestamp() if label.at else 0)
