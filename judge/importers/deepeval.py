"""DeepEval's goldens and test cases, single-turn and conversational."""

from pathlib import Path

from judge.importers.chats import (
    ask,
    chat_in,
    expected_actions,
    passages_of,
    replay,
    reply_of,
    tool_calls,
    without_tool_record,
)
from judge.importers.drafts import Draft, Import, Options
from judge.importers.records import Record, import_records, mapping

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


def read_deepeval(path: Path, options: Options) -> Import:
    return import_records(path, options, _DEEPEVAL_FIELDS, _fill_deepeval, openers=("turns", "scenario"))


def _fill_deepeval(record: Record, draft: Draft) -> None:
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
        draft.expect("expected_tools", actions=actions)
    for field in ("metadata", "custom"):
        draft.tag_all(record.read(field, mapping) or {})


def _deepeval_turn(record: Record, draft: Draft) -> None:
    ask(draft, record.text("message"))
    actions = record.read("tools_called", tool_calls)
    if record.text("output") or actions:
        reply = reply_of(record.text("output"), record.read("retrieved", passages_of), actions)
        is_unknown = "expected_tools" in record.values and "tools_called" not in record.headers
        draft.replies = [without_tool_record(reply) if is_unknown else reply]
    else:
        draft.note("retrieval_context", record.values.get("retrieved"))


def _deepeval_conversation(record: Record, draft: Draft) -> None:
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
