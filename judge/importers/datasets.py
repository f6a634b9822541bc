"""The datasets of DeepEval, Ragas and Inspect, under their current and their former column names."""

from functools import partial
from itertools import zip_longest
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from judge.core.display import counted, excerpt
from judge.core.errors import InputError, Place
from judge.formats.chat.endings import cut_short
from judge.formats.files import display_path
from judge.formats.tables.table import cell_text
from judge.importers.drafts import CaseDraft, ImportOptions, ImportResult
from judge.importers.records import (
    Record,
    ask,
    ask_after,
    chat_in,
    expected_actions,
    import_records,
    is_object_list,
    mapping,
    passages_of,
    replay,
    reply_of,
    text_list,
    tool_calls,
    unpack,
    without_tool_record,
)

# Its own exports spell the names in camel case, which a header's lowercasing runs together.
_DEEPEVAL_FIELDS = {
    field: (name, name.replace("_", ""))
    for field, name in {
        "message": "input",
        "answer": "expected_output",
        "output": "actual_output",
        "retrieved": "retrieval_context",
        "tools_called": "tools_called",
        "expected_tools": "expected_tools",
        "metadata": "additional_metadata",
        "custom": "custom_column_key_values",
        "name": "name",
        "comments": "comments",
        "scenario": "scenario",
        "turns": "turns",
        "outcome": "expected_outcome",
        "persona": "user_description",
    }.items()
}

_RAGAS_FIELDS = {
    "message": ("user_input", "question"),
    "id": ("id",),
    "answer": ("reference", "ground_truth"),
    "answers": ("ground_truths",),
    "output": ("response", "answer"),
    "retrieved": ("retrieved_contexts", "contexts"),
    "retrieved_ids": ("retrieved_context_ids",),
    "evidence": ("reference_context_ids",),
    "expected_tools": ("reference_tool_calls",),
    "synthesizer": ("synthesizer_name", "evolution_type"),
    "persona": ("persona_name",),
}

_INSPECT_FIELDS = {"message": ("input",)} | {
    name: (name,) for name in ("id", "target", "choices", "metadata", "output", "epoch", "error")
}
_TARGET_UNSAID = (
    "Each target became a reference answer, which only a judge checks. "
    "If the reply must hold the target literally, import with --target text."
)


_NAMES_ONLY = (
    "Only the names of expected_tools are checked, as DeepEval does unless its metric is told otherwise. "
    "To check their arguments too, import with --tool-arguments."
)
_SPLIT_PASSAGES = (
    'retrieval_context was split into passages at each "|", also at one inside a passage. '
    "If passages hold tables, import DeepEval's JSON instead."
)


def read_deepeval(path: Path, options: ImportOptions) -> ImportResult:
    fill = partial(_fill_deepeval, options.tool_arguments)
    return import_records(path, options, _DEEPEVAL_FIELDS, fill, openers=("turns", "scenario"))


def read_ragas(path: Path, options: ImportOptions) -> ImportResult:
    return import_records(path, options, _RAGAS_FIELDS, _fill_ragas)


def read_inspect(path: Path, options: ImportOptions) -> ImportResult:
    if path.suffix.lower() == ".eval":
        remedy = "Convert it with `inspect log convert --to json --output-dir DIR FILE`, and import that."
        raise InputError(f"This is a log in Inspect's packed format. {remedy}", Place(display_path(path)))
    fill = partial(_fill_inspect, options.setting("target").choice("answer", "text"))
    return _epochs_as_repeats(import_records(path, options, _INSPECT_FIELDS, fill))


def _epochs_as_repeats(found: ImportResult) -> ImportResult:
    """A log has each sample once for every epoch. As cases of their own they would make every interval too narrow."""
    cases: list[CaseDraft] = []
    firsts: dict[str, CaseDraft] = {}
    for draft in found.drafts:
        has_epoch = bool(draft.replies) and "repeat" in draft.replies[0]
        first = firsts.setdefault(draft.name, draft) if draft.name and has_epoch else draft
        if first is not draft and first.talk == draft.talk:
            first.replies += draft.replies
        else:
            cases.append(draft)
    for draft in cases:
        samples = sorted(draft.replies, key=lambda reply: reply.pop("repeat", 0))
        draft.replies = [reply | {"repeat": number} if number else reply for number, reply in enumerate(samples)]
    if len(cases) < len(found.drafts):
        repeats = min(len(draft.replies) for draft in firsts.values())
        found.warn(
            f"{counted(len(found.drafts), 'sample')} are the epochs of {counted(len(cases), 'case')}, and became their "
            f"repeats. Run with --repeats {repeats} to use them."
        )
    found.drafts = cases
    return found


def _fill_deepeval(with_arguments: bool, record: Record, draft: CaseDraft) -> None:
    draft.title = record.text("name")
    draft.notes += filter(None, [record.text("comments")])
    if record.text("message"):
        _deepeval_turn(record, draft)
    else:
        _deepeval_conversation(record, draft)
    if answer := record.text("answer"):
        draft.expect("expected_output", answer=answer)
    if outcome := record.text("outcome"):
        draft.expect("expected_outcome", criteria=[outcome])
    if actions := record.read("expected_tools", expected_actions):
        names = [{"name": action["name"]} for action in actions]
        draft.expect("expected_tools", actions=actions if with_arguments else names)
        if not with_arguments and names != actions:
            draft.note("expected_tools", actions)
            record.found.warn(_NAMES_ONLY, draft.place)
    for field in ("metadata", "custom"):
        draft.tag_all(record.read(field, mapping) or {})


def _deepeval_turn(record: Record, draft: CaseDraft) -> None:
    ask(draft, record.text("message"))
    actions = record.read("tools_called", tool_calls)
    if record.text("output") or actions:
        reply = reply_of(record.text("output"), record.read("retrieved", passages_of), actions)
        is_recorded = actions is not None or "tools_called" in record.empty
        draft.replies = [reply if is_recorded else without_tool_record(reply)]
        if isinstance(passages := unpack(record.values.get("retrieved")), str) and "|" in passages:
            record.found.warn(_SPLIT_PASSAGES, draft.place)
    else:
        draft.note("retrieval_context", record.values.get("retrieved"))


def _deepeval_conversation(record: Record, draft: CaseDraft) -> None:
    scenario, persona = record.text("scenario"), record.text("persona")
    replay(draft, record.read("turns", chat_in) or [])
    if draft.talk:
        draft.note("scenario", scenario)
        draft.note("user_description", persona)
    elif scenario:
        draft.title = draft.title or scenario
        draft.talk["customer"] = {"goal": scenario} | ({"persona": persona} if persona else {})
        record.found.warn(
            "A scenario with no turns needs a model to play the customer: set CUSTOMER_MODEL.", draft.place
        )


def _fill_ragas(record: Record, draft: CaseDraft) -> None:
    draft.name = record.text("id")
    if is_object_list(record.values.get("message")):
        replay(draft, record.read("message", chat_in) or [])
    else:
        _ragas_turn(record, draft)
    if answer := record.text("answer") or "\n".join(record.read("answers", text_list) or ()):
        draft.expect("reference", answer=answer)
    if evidence := record.read("evidence", text_list):
        draft.expect("reference_context_ids", evidence=evidence)
    if actions := record.read("expected_tools", expected_actions):
        draft.expect("reference_tool_calls", actions=actions)
    draft.tag_all({field: record.text(field) for field in ("synthesizer", "persona")})


def _ragas_turn(record: Record, draft: CaseDraft) -> None:
    ask(draft, record.text("message"))
    texts, ids = record.read("retrieved", text_list) or [], record.read("retrieved_ids", text_list) or []
    if not record.text("output"):
        draft.note("contexts", texts)
        draft.note("retrieved_context_ids", ids)
        return
    if "evidence" in record.values and not ids:
        message = "Without retrieved_context_ids, the expected evidence can't be checked on the recorded reply."
        record.found.warn(message, draft.place)
    retrieved = [
        {key: value for key, value in (("id", name), ("text", text)) if value} for name, text in zip_longest(ids, texts)
    ]
    reply = reply_of(record.text("output"), retrieved, None)
    draft.replies = [without_tool_record(reply) if "expected_tools" in record.values else reply]


def _fill_inspect(meaning: str | None, record: Record, draft: CaseDraft) -> None:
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
    output, epoch = record.values.get("output"), record.text("epoch")
    failure = record.values.get("error") or (output.get("error") if isinstance(output, dict) else None)
    ending = cut_short(output)
    if failure or ending:
        detail = excerpt(cell_text(failure.get("message") if isinstance(failure, dict) else failure))
        why = f"the sample ended in an error: {detail}" if failure else f"the agent's reply {ending}"
        draft.replies = [{"error": why}]
        record.found.warn("A sample that was cut off or failed is no answer, so it replays as an error.", draft.place)
    elif text := record.read("output", _completion):
        draft.replies = [{"text": text}]
    elif epoch and output:
        draft.replies = [{"text": ""}]
    if draft.replies and epoch.isdecimal():
        draft.replies[0]["repeat"] = int(epoch)


def _choices(cell: Any) -> list[str]:
    choices = text_list(cell, ",")
    if len(choices) > len(ascii_uppercase):
        raise ValueError("there are more choices than letters")
    return choices


def _completion(output: Any) -> str:
    if not isinstance(output, dict):
        return cell_text(output)
    match output:
        case {"choices": [{"message": dict(message)}, *_]}:
            return "".join(said.text for said in chat_in([{"role": "assistant", **message}]))
        case {"completion": str(text)}:
            return text
    return ""
