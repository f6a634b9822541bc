"""What a worker is sent of a golden set, so that it needs no shared disk."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judge.core.errors import InputError, Place
from judge.formats.files import display_path, files_under
from judge.sets.golden_set import SET_FILES

_MOST_BYTES = 200 * 2**20
# The agent must not see the cases, and set.yaml may hold a credential.
_KEPT_BACK = frozenset({"cases", "verdicts", "labels", "calibrations"})


@dataclass(frozen=True, slots=True)
class Shipment:
    version: str
    settings: dict[str, Any]
    """As written, so that each worker fills `${NAME}` in from its own environment."""
    folder: str | None = None
    """For workers on this machine."""
    archive: bytes | None = None


def pack(folder: Path) -> bytes:
    files = [path for path in files_under(folder, []) if _is_shipped(path.relative_to(folder))]
    if sum(path.stat().st_size for path in files) > _MOST_BYTES:
        problem = f"is over {_MOST_BYTES // 2**20} MB, too much to send to each worker. Install the large files there."
        raise InputError(problem, Place(display_path(folder)))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files:
            archive.write(path, path.relative_to(folder).as_posix())
    return buffer.getvalue()


def unpack(content: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            # A `command` agent may be a script, and extracting forgets that it could be run.
            Path(archive.extract(member, folder)).chmod(member.external_attr >> 16 & 0o777 | 0o600)


def _is_shipped(path: Path) -> bool:
    top = path.parts[0]
    return top not in SET_FILES and (top.endswith(".py") or top.partition(".")[0] not in _KEPT_BACK)
