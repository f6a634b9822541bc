"""Joins the spans of one conversation. Each call of the model repeats the history, so only what is new is taken."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from judge.formats.chat import LoggedMessage, UnreadableChat, read_messages
from judge.formats.traces.model_calls import Item, ModelCall, kind_of, read_model_call, read_retrieved, read_tool_call
from judge.formats.traces.spans import Span, json_if_any

_NO_CONTENT = (
    "its spans hold no messages. Turn on the capture of content, as with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and give any file of log events too"
)
_SIDE_CALLS = "Model calls beside the conversation, such as a router's or a guardrail's, count only towards usage."
_NO_SESSION = (
    "A trace repeats earlier turns but has no gen_ai.conversation.id or session.id, so it is a case of its own, "
    "and those turns may stand in several cases."
)
_BACKSTAGE = ("tool", "retriever", "reranker", "guardrail", "evaluator")
_NO_TOKENS = {"input_tokens": 0, "output_tokens": 0}


@dataclass(slots=True)
class TracedChat:
    messages: list[LoggedMessage]
    """Where the spans tell, a message's `source` has `timestamp`, `trace_id` and `retrieved`."""
    about: Item
    """`created_at`, `tags` and `metadata`, as a row of a log would have them."""
    warnings: list[str]


def join_spans(records: Iterable[Span]) -> TracedChat | None:
    """None if no model was called. Raises ValueError if the messages can't be told."""
    try:
        traces = _traces(records)
        if not any(trace.calls for trace in traces):
            return None
        timeline = _Timeline()
        for trace in traces:
            timeline.add_trace(trace)
        messages = timeline.finish()
        for trace in traces:
            _add_tools_and_retrieval(trace, messages)
    except (AttributeError, TypeError):
        raise ValueError("its attributes follow neither the GenAI conventions nor OpenInference") from None
    spans = [span for trace in traces for span in trace.spans.values()]
    warnings = [_SIDE_CALLS] if timeline.has_side_calls else []
    if timeline.ends_in_failure:
        warnings.append("The conversation ends with a model call that failed.")
    if timeline.has_untraced_turns and not any(span.session for span in spans):
        warnings.append(_NO_SESSION)
    about = {
        key: next((json_if_any(span.attributes[name]) for span in spans if span.attributes.get(name)), None)
        for key, name in (("tags", "tag.tags"), ("metadata", "metadata"))
    }
    return TracedChat(messages, about | {"created_at": spans[0].start}, warnings)


class _Trace:
    def __init__(self, spans: list[Span]) -> None:
        self.spans = {span.id: span for span in spans}
        calls = list(filter(None, map(read_model_call, spans)))
        if any(call.inputs and kind_of(call.span) == "llm" for call in calls):
            # A graph's nodes note some of the messages that pass through them.
            calls = [call for call in calls if call.outputs or kind_of(call.span) == "llm"]
        # An agent's span, or a second library's, may tell of the same call. The innermost that has messages counts.
        outer = {span.id for call in calls if call.inputs or call.outputs for span in self.around(call.span)}
        calls = [call for call in calls if call.span.id not in outer]
        told = {call.span.id for call in calls}
        self.calls = [call for call in calls if told.isdisjoint(span.id for span in self.around(call.span))]

    def around(self, span: Span) -> list[Span]:
        """From its parent up to the root."""
        found: dict[str, Span] = {}
        while span.parent in self.spans and span.parent not in found:
            span = found.setdefault(span.parent, self.spans[span.parent])
        return list(found.values())

    def is_backstage(self, span: Span) -> bool:
        return any(kind_of(outer) in _BACKSTAGE for outer in self.around(span))


def _traces(records: Iterable[Span]) -> list[_Trace]:
    """In the order of time. A span or log record that was exported twice counts once."""
    records = list(records)
    spans = {(span.trace, span.id): span for span in records if not span.is_log_record}
    for record in {repr(record): record for record in records if record.is_log_record}.values():
        if span := spans.get((record.trace, record.id)):
            span.events += record.events
    by_trace: dict[str, list[Span]] = defaultdict(list)
    for span in sorted(spans.values(), key=lambda span: span.start or 0):
        by_trace[span.trace].append(span)
    return list(map(_Trace, by_trace.values()))


@dataclass(slots=True)
class _Seen:
    """A message as the model was shown it, or wrote it."""

    written: Any
    role: str = "tool"
    marks: list[tuple[str, ...]] = field(default_factory=list)
    """Its text and each of its calls, by which it is known again however it is spelled."""

    @property
    def has_calls(self) -> bool:
        return any(mark[0] == "call" for mark in self.marks)


def _seen(written: Any) -> _Seen:
    seen = _Seen(written)
    with suppress(UnreadableChat):
        for message in read_messages([written]):
            marks: list[tuple[str, ...]] = [("call", call.name, call.id or "") for call in message.calls]
            marks += [(message.role, text)] if (text := "".join(message.text.split())) else []
            if marks:
                seen.role, seen.marks = message.role, seen.marks + marks
    return seen


@dataclass(slots=True)
class _Step:
    call: ModelCall
    inputs: list[_Seen]
    outputs: list[_Seen]

    def continues(self, earlier: "_Step") -> bool:
        """It was shown the earlier step's answer, or only tool results, or it tries that step again."""
        shown, said = _marks(self.inputs), _marks(earlier.outputs)
        return not said or not shown.keys().isdisjoint(said) or all(seen.role != "user" for seen in self.inputs)


def _marks(messages: Iterable[_Seen]) -> Counter[tuple[str, ...]]:
    return Counter(mark for seen in messages for mark in seen.marks)


def _spoken_steps(trace: _Trace) -> list[_Step]:
    """The calls that talk to the customer or use tools. A trace may also route, guard or write a title."""
    threads: list[list[_Step]] = []
    for call in trace.calls:
        if not trace.is_backstage(call.span):
            step = _Step(call, list(map(_seen, call.inputs)), list(map(_seen, call.outputs)))
            thread = next((thread for thread in reversed(threads) if step.continues(thread[-1])), None)
            threads.append([step]) if thread is None else thread.append(step)
    if not threads:
        return []
    roots = (span for span in trace.spans.values() if span.parent not in trace.spans)
    outcome = "".join("".join(str(root.attributes.get("output.value", "")).split()) for root in roots)

    def acts(thread: list[_Step]) -> bool:
        return any(seen.has_calls for step in thread for seen in step.outputs)

    def likelihood(thread: list[_Step]) -> tuple[bool, bool, int, int]:
        last = thread[-1]
        is_outcome = any(mark[1] == outcome for mark in _marks(last.outputs))
        history = sum(seen.role == "assistant" for seen in last.inputs)
        has_answered = bool(last.outputs) and not last.outputs[-1].has_calls
        return is_outcome, has_answered, history, sum(len(mark[1]) for mark in _marks(last.outputs))

    main = max(reversed(threads), key=likelihood)
    steps = [step for thread in threads if thread is main or acts(thread) for step in thread]
    return sorted(steps, key=lambda step: step.call.span.start or 0)


class _Timeline:
    def __init__(self) -> None:
        self.has_side_calls = self.has_untraced_turns = False
        self._prompts: list[Any] = []
        self._messages: list[Any] = []
        self._known: Counter[tuple[str, ...]] = Counter()
        self._latest_answer: list[_Seen] = []
        self._unanswered: list[_Seen] = []
        """What the model was given since it last answered. A retry gives it again."""
        self._asked_in_trace: set[tuple[str, ...]] = set()
        self._silent: Span | None = None
        """The latest call, if its answer is not recorded. A later call's history may still hold it."""

    def add_trace(self, trace: _Trace) -> None:
        steps = _spoken_steps(trace)
        if not steps:
            return
        self.has_side_calls |= len(steps) < len(trace.calls)
        self._asked_in_trace = set()
        first = len(self._messages)
        asked = [message for step in steps if (message := self._add_step(step)) is not None]
        answers = [message for message in self._messages[first:] if isinstance(message, dict) and "trace_id" in message]
        if not answers:
            return
        spoken = {step.call.span.id for step in steps}
        others = [call.usage for call in trace.calls if call.span.id not in spoken and not call.span.has_failed]
        answers[-1]["usage"] = _total([answers[-1]["usage"], *others])
        if len(asked) == 1:
            # The customer waited for the whole request, and not only for the model.
            asked[0]["timestamp"] = [steps[0].call.span, *trace.around(steps[0].call.span)][-1].start
            answers[-1]["timestamp"] = [steps[-1].call.span, *trace.around(steps[-1].call.span)][-1].end

    def _add_step(self, step: _Step) -> Item | None:
        """Returns the customer's message that it answers, if that is new."""
        span = step.call.span
        self._prompts += [seen.written for seen in step.inputs if seen.role == "system"]
        new = self._new_inputs([seen for seen in step.inputs if seen.role != "system"])
        if new and new[0].role == "user":
            self._note_silence()
        self.has_untraced_turns |= sum(seen.role == "user" for seen in new) > 1
        asked = None
        if new and new[-1].role == "user" and isinstance(new[-1].written, dict):
            asked = new[-1].written = new[-1].written | {"timestamp": span.start}
            self._asked_in_trace.update(new[-1].marks)
        self._append(new)
        self._unanswered += new
        for number, seen in enumerate(step.outputs):
            usage = _NO_TOKENS if number else step.call.usage
            seen.written |= {"began": span.start, "timestamp": span.end, "trace_id": span.trace}
            seen.written |= {"model": step.call.model, "usage": usage}
        self._append(step.outputs)
        if step.outputs:
            self._latest_answer, self._unanswered = step.outputs, []
        self._silent = None if step.outputs else span
        return asked

    def _new_inputs(self, inputs: list[_Seen]) -> list[_Seen]:
        """What follows the last message that we know. The history may be whole, cut to a window, or absent."""
        last_answer = max((index for index, seen in enumerate(inputs) if seen.role == "assistant"), default=-1)
        counts: Counter[tuple[str, ...]] = Counter()
        start = 0
        for index, seen in enumerate(inputs[: last_answer + 1]):
            counts.update(seen.marks)
            if seen.marks and all(counts[mark] <= self._known[mark] for mark in seen.marks):
                start = index + 1
        follows_answer = any(mark in counts for mark in _marks(self._latest_answer))
        if self._latest_answer and not (follows_answer or self._silent):
            # The application reworded the answer before it went into the history.
            while start <= last_answer and inputs[start].role != "user":
                start += 1
        repeated = [seen.marks or seen.written for seen in self._unanswered]
        new = []
        for seen in inputs[start:]:
            if (seen.marks or seen.written) in repeated:
                repeated.remove(seen.marks or seen.written)
            elif follows_answer or self._asked_in_trace.isdisjoint(seen.marks):
                new.append(seen)
        return new

    def _append(self, messages: list[_Seen]) -> None:
        self._messages += [seen.written for seen in messages]
        self._known.update(_marks(messages))

    def _note_silence(self) -> None:
        if span := self._silent:
            what = "failed" if span.has_failed else "has no recorded answer"
            self._messages.append({"role": "assistant", "content": "", "gap": f"the model call {span.id} {what}"})

    @property
    def ends_in_failure(self) -> bool:
        return self._silent is not None and self._silent.has_failed

    def finish(self) -> list[LoggedMessage]:
        if not any(mark[0] == "user" for mark in self._known):
            raise ValueError(_NO_CONTENT)
        # A last message that a failed call left unanswered is no turn.
        if not (self.ends_in_failure and any(seen.role == "user" for seen in self._unanswered)):
            self._note_silence()
        messages = read_messages([*self._prompts, *self._messages])
        for message in messages:
            if message.source.get("usage") == _NO_TOKENS:
                message.usage = _NO_TOKENS
            if gap := message.source.get("gap"):
                message.cannot_read(gap)
        return messages


def _total(usages: list[dict[str, int] | None]) -> dict[str, int] | None:
    counted = [usage for usage in usages if usage is not None]
    return {key: sum(usage[key] for usage in counted) for key in _NO_TOKENS} if len(counted) == len(usages) else None


def _add_tools_and_retrieval(trace: _Trace, messages: list[LoggedMessage]) -> None:
    """A tool's span has the result that no model was shown, and is the only record of a call that a helper made."""
    name = next(iter(trace.spans.values())).trace
    answers = [message for message in messages if message.source.get("trace_id") == name]
    if not answers:
        return
    unmatched = [call for message in answers for call in message.calls]
    for span in _outermost(trace):
        before = [message for message in answers if message.source["began"] <= (span.start or 0)]
        if (documents := read_retrieved(span)) is not None:
            answers[min(len(before), len(answers) - 1)].source.setdefault("retrieved", []).extend(documents)
        elif made := read_tool_call(span):
            alike = [call for call in unmatched if call.name == made.name]
            if not alike:
                if not before:
                    messages.insert(
                        messages.index(answers[0]), LoggedMessage("assistant", calls=[made], usage=_NO_TOKENS)
                    )
                else:
                    before[-1].calls.append(made)
                continue
            call = max(alike, key=lambda call: (call.id == made.id, call.arguments == made.arguments))
            unmatched = [other for other in unmatched if other is not call]
            call.result = made.result if call.result is None else call.result


def _outermost(trace: _Trace) -> Iterator[Span]:
    """Two libraries may each make a span for one tool call, one inside the other."""
    for span in trace.spans.values():
        call = read_tool_call(span)
        outer = filter(None, map(read_tool_call, trace.around(span))) if call else ()
        if not any(call and call.name == other.name for other in outer):
            yield span
