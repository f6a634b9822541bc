"""The formats that can be imported, and the steps from a file to a golden set."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from judge.core.display import counted
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.formats.files import display_path
from judge.formats.tables.table import raise_any
from judge.importers import promptfoo, tickets
from judge.importers.conversation_logs import Progress
from judge.importers.conversations import import_conversations
from judge.importers.datasets import read_deepeval, read_inspect, read_ragas
from judge.importers.drafts import Import, Options, build_cases, flag
from judge.importers.set_files import refuse_existing_set, write_set

_TABLE_OPTIONS = ("message", "sheet")


@dataclass(frozen=True, slots=True)
class _Format:
    read: Callable[[Path, Options], Import] | None
    """None for conversations, which are too many to hold and are written as they are read."""
    options: tuple[str, ...] = _TABLE_OPTIONS


_FORMATS = {
    "promptfoo": _Format(promptfoo.read),
    "deepeval": _Format(read_deepeval),
    "ragas": _Format(read_ragas),
    "inspect": _Format(read_inspect, (*_TABLE_OPTIONS, "target")),
    "tickets": _Format(
        tickets.read, (*_TABLE_OPTIONS, "ticket", "reply", "role", "customer_role", "time", "date_order", "tag")
    ),
    "conversations": _Format(
        None,
        ("policy", "expect", "keep_personal_data", "sample", "seed", "since", "model", "time", "date_order", "tag"),
    ),
}


def import_set(
    name: str, paths: list[Path], folder: Path, options: Options, progress: Progress
) -> tuple[Import, list[Path]]:
    """Write a golden set into `folder`. Returns the account of the import, and the files written."""
    source = _format(name.lower(), options)
    refuse_existing_set(folder)
    if source.read is None:
        return import_conversations(paths, folder, options, progress)
    if len(paths) > 1:
        raise InputError(f"{name} takes one file, and {len(paths)} were given. Import each into a folder of its own.")
    path = paths[0]
    found = source.read(path, options)
    if not found.drafts:
        reasons = [Problem(f"{item.text} was left out: {why}.", item.place) for item, why in found.dropped.items()]
        nothing = Problem(
            f"No case could be made. Check that this is a {name} file with rows.", Place(display_path(path))
        )
        raise_any([nothing, *reasons, *found.skipped])
    cases = build_cases(found)
    _warn_of_missing_replies(found)
    return found, write_set(folder, found, cases, f"Imported from {path.name} ({name.lower()}).")


def _format(name: str, options: Options) -> _Format:
    if name not in _FORMATS:
        raise InputError(f'"{name}" is not a format.{did_you_mean(name, _FORMATS)} Use one of: {", ".join(_FORMATS)}.')
    given = [option for option, value in asdict(options).items() if value]
    owners = {option: [other for other in _FORMATS if option in _FORMATS[other].options] for option in given}
    raise_any(
        Problem(f"{flag(option)} is only for {' or '.join(names)}. Leave it out.")
        for option, names in owners.items()
        if name not in names
    )
    return _FORMATS[name]


def _warn_of_missing_replies(found: Import) -> None:
    lacking = [draft for draft in found.drafts if len(draft.replies) < len(draft.talk.get("turns", [None]))]
    if lacking and any(draft.replies for draft in found.drafts):
        message = f"A recorded reply is missing for {counted(len(lacking), 'case')}, which a replay leaves incomplete."
        found.warn(message, lacking[0].place)
