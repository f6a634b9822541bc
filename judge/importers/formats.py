"""The formats that can be imported, the steps from a file to a golden set, and the report of it."""

import shlex
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from judge.core.display import counted, excerpt
from judge.core.errors import InputError, Place, Problem, did_you_mean
from judge.formats.files import display_path
from judge.formats.helpdesks.reader import Progress
from judge.formats.tables.table import raise_any
from judge.importers import promptfoo, tickets
from judge.importers.conversations import import_conversations
from judge.importers.datasets import read_deepeval, read_inspect, read_ragas
from judge.importers.drafts import ImportOptions, ImportResult, build_cases, flag
from judge.importers.set_files import refuse_existing_set, write_set

_PERSONAL_DATA = {
    "email": ("email address", "email addresses"),
    "phone": ("phone number",),
    "card": ("card number",),
    "bank": ("bank number",),
    "secret": ("secret",),
}
_TABLE_OPTIONS = ("message", "sheet")
_LOG_OPTIONS = ("time", "date_order", "tag")


_READERS: dict[str, Callable[[Path, ImportOptions], ImportResult]] = {
    "promptfoo": promptfoo.read,
    "deepeval": read_deepeval,
    "ragas": read_ragas,
    "inspect": read_inspect,
}
_OPTIONS = dict.fromkeys(_READERS, _TABLE_OPTIONS) | {
    "deepeval": (*_TABLE_OPTIONS, "tool_arguments"),
    "inspect": (*_TABLE_OPTIONS, "target"),
    "tickets": (*_TABLE_OPTIONS, "ticket", "reply", "role", "customer_role", *_LOG_OPTIONS),
    "conversations": ("policy", "expect", "keep_personal_data", "sample", "seed", "since", "model", *_LOG_OPTIONS),
}


def import_set(
    name: str, paths: list[Path], folder: Path, options: ImportOptions, progress: Progress
) -> tuple[ImportResult, list[Path]]:
    """Write a golden set into `folder`. Returns the account of the import, and the files written."""
    _check_options(name.lower(), options)
    refuse_existing_set(folder)
    if name.lower() == "conversations":
        # Too many to hold, so they are written as they are read.
        return import_conversations(paths, folder, options, progress)
    if len(paths) > 1 and name.lower() != "tickets":
        raise InputError(f"{name} takes one file, and {len(paths)} were given. Import each into a folder of its own.")
    path = paths[0]
    found = (
        tickets.read(paths, options, progress) if name.lower() == "tickets" else _READERS[name.lower()](path, options)
    )
    if not found.drafts:
        reasons = [Problem(f"{item.text} was left out: {why}.", item.place) for item, why in found.dropped.items()]
        nothing = Problem(
            f"No case could be made. Check that this is a {name} file with rows.", Place(display_path(path))
        )
        raise_any([nothing, *reasons, *found.skipped])
    cases = build_cases(found)
    _warn_of_missing_replies(found)
    return found, write_set(folder, found, cases, f"Imported from {path.name} ({name.lower()}).")


def import_report(found: ImportResult) -> dict[str, Any]:
    dropped = sorted(found.dropped.items(), key=lambda pair: (pair[0].place.file, pair[0].place.line or 0))
    return {
        "imported": found.imported,
        "replies": found.with_replies,
        "dropped": [_at(item.place, assertion=item.text, reason=reason) for item, reason in dropped],
        "skipped": [_at(problem.place, reason=problem.message) for problem in found.skipped],
        "warnings": list(map(str, found.warnings())),
        "replaced": found.replaced,
        "left_out": found.left_out,
    }


def report_lines(report: dict[str, Any], source: str) -> list[str]:
    lines = []
    if dropped := report["dropped"]:
        lines.append(f"Dropped {counted(len(dropped), 'assertion')}:")
        lines += [f'  {_place(item)}: "{excerpt(item["assertion"], 80)}": {item["reason"]}.' for item in dropped]
    if skipped := report["skipped"]:
        lines.append(f"Skipped {counted(len(skipped), 'row')}:")
        lines += [f"  {_place(item)}: {item['reason']}" for item in skipped]
    folder = shlex.quote(report["set"])
    recorded = f", {report['replies']:,} with a recorded reply" if report["replies"] else ""
    lines.append(f"Imported {counted(report['imported'], 'case')} into {folder}{recorded}.")
    lines += [f"--{flag} left out {counted(count, 'conversation')}." for flag, count in report["left_out"].items()]
    if report["replaced"] is not None:
        counts = [counted(count, *_PERSONAL_DATA[kind]) for kind, count in report["replaced"].items()]
        lines.append(f"Replaced {', '.join(counts)}." if counts else "Found no personal data to replace.")
    if source == "conversations":
        more = "Rules in its set.yaml are checked for free. With a provider's key, add --budget USD for the judge."
        return [*lines, f"Next: judge run {folder}", more]
    if report["replies"]:
        return [*lines, f"Next: judge run {folder}"]
    return [*lines, f'Next: put your agent\'s address in its set.yaml, then: judge try {folder} "Hello"']


def _check_options(name: str, options: ImportOptions) -> None:
    if name not in _OPTIONS:
        raise InputError(f'"{name}" is not a format.{did_you_mean(name, _OPTIONS)} Use one of: {", ".join(_OPTIONS)}.')
    given = [option for option, value in asdict(options).items() if value]
    owners = {option: [other for other in _OPTIONS if option in _OPTIONS[other]] for option in given}
    raise_any(
        Problem(f"{flag(option)} is only for {' or '.join(names)}. Leave it out.")
        for option, names in owners.items()
        if name not in names
    )


def _warn_of_missing_replies(found: ImportResult) -> None:
    lacking = [draft for draft in found.drafts if len(draft.replies) < len(draft.talk.get("turns", [None]))]
    if lacking and any(draft.replies for draft in found.drafts):
        message = f"A recorded reply is missing for {counted(len(lacking), 'case')}, which a replay leaves incomplete."
        found.warn(message, lacking[0].place)


def _at(place: Place | None, **details: str) -> dict[str, Any]:
    return {"file": place and place.file, "row": place and place.line, **details}


def _place(item: dict[str, Any]) -> Place:
    return Place(item["file"], item["row"])
