"""A conversation as numbered lines, for a judge's prompt and a sheet of labels."""

import json
import re
from collections.abc import Iterator

from judge.core.conversation import Step, numbered, step_of
from judge.core.subject import Subject

# JSON leaves these as they are, and a reader may take them for the end of a line.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def transcript_text(subject: Subject) -> str:
    """All that anyone wrote is JSON on one line, so no text can pose as another speaker or turn."""
    lines = []
    for message in subject.history:
        events = [f"instructions: {_one_line(message.content)}"] if message.role == "system" else _events(step_of(message))
        lines += [f"[earlier] {event}" for event in events]
    lines += [f"[turn {turn}] {event}" for turn, step in numbered(subject.transcript) for event in _events(step)]
    return "\n".join(lines)


def _events(step: Step) -> Iterator[str]:
    if step.role == "user":
        yield f"customer: {_one_line(step.content)}"
    elif step.content or not (step.actions or step.cards or step.requests or step.handoff):
        yield f"agent: {_one_line(step.content)}"
    for number, action in enumerate(step.actions):
        kind = "parallel call" if number in step.parallel_actions else "call"
        yield f"{kind}: {_one_line(action.name)} {_one_line(action.arguments)}"
        if action.result is not None:
            yield f"result: {_one_line(action.result)}"
    for card in step.cards:
        yield f"card: {_one_line(card)}"
    if step.requests:
        yield f"requests: {_one_line(step.requests)}"
    if step.handoff:
        yield f"handoff: {_one_line(step.handoff.to_json() or True)}"


def _one_line(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
