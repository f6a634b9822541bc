"""Ragas datasets, under their current and their former column names."""

from itertools import zip_longest
from pathlib import Path

from judge.importers.chats import ask, chat_in, expected_actions, replay, reply_of, without_tool_record
from judge.importers.drafts import Draft, Import, Options
from judge.importers.records import Record, import_records, is_object_list, text_list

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


def read_ragas(path: Path, options: Options) -> Import:
    return import_records(path, options, _RAGAS_FIELDS, _fill_ragas)


def _fill_ragas(record: Record, draft: Draft) -> None:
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


def _ragas_turn(record: Record, draft: Draft) -> None:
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
