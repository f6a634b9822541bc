"""Inspect's datasets, and the samples of its JSON logs."""

from functools import partial
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from judge.core.errors import InputError, Place
from judge.formats.files import display_path
from judge.formats.tables.table import cell_text
from judge.importers.chats import ask, ask_after, chat_in
from judge.importers.drafts import Draft, Import, Options
from judge.importers.records import Record, import_records, is_object_list, mapping, text_list

_INSPECT_FIELDS = {"message": ("input",)} | {
    name: (name,) for name in ("id", "target", "choices", "metadata", "output")
}
_TARGET_UNSAID = (
    "Each target became a reference answer, which only a judge checks. "
    "If the reply must hold the target literally, import with --target text."
)


def read_inspect(path: Path, options: Options) -> Import:
    if path.suffix.lower() == ".eval":
        remedy = "Convert it with `inspect log convert --to json --output-dir DIR FILE`, and import that."
        raise InputError(f"This is a log in Inspect's packed format. {remedy}", Place(display_path(path)))
    return import_records(
        path, options, _INSPECT_FIELDS, partial(_fill_inspect, options.setting("target").choice("answer", "text"))
    )


def _fill_inspect(meaning: str | None, record: Record, draft: Draft) -> None:
    draft.name = record.text("id")
    if is_object_list(record.values.get("message")):
        ask_after(draft, record.read("message", chat_in) or [])
    else:
        ask(draft, record.text("message"))
    choices = dict(zip(ascii_uppercase, record.read("choices", _choices) or (), strict=False))
    if choices and draft.talk:
        draft.talk["message"] += "\n" + "".join(f"\n{letter}) {choice}" for letter, choice in choices.items())
    targets = [choices.get(target, target) for target in record.read("target", text_list) or ()]
    if targets and meaning == "text":
        draft.expect("target", text=[targets[0] if len(targets) == 1 else {"any": targets}])
    elif targets:
        draft.expect("target", answer=targets[0] if len(targets) == 1 else "\n- ".join(["Any one of:", *targets]))
        if meaning is None:
            record.found.warn(_TARGET_UNSAID)
    draft.tag_all(record.read("metadata", mapping) or {})
    if output := record.read("output", _completion):
        draft.replies = [{"text": output}]


def _choices(cell: Any) -> list[str]:
    choices = text_list(cell, ",")
    if len(choices) > len(ascii_uppercase):
        raise ValueError("there are more choices than letters")
    return choices


def _completion(output: Any) -> str:
    if not isinstance(output, dict):
        return cell_text(output)
    match output:
        case {"completion": str(text)} if text:
            return text
        case {"choices": [{"message": dict(message)}, *_]}:
            return "".join(said.text for said in chat_in([{"role": "assistant", **message}]))
    return ""
