"""Spans and log records, whichever way an exporter wrote them."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

# Grafana Tempo calls its resource spans "batches".
_EXPORT_KEYS = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_SCOPE_KEYS = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
_SESSION_KEYS = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
)
_HEX_ID = re.compile(r"(?:0x)?([0-9a-f]{32}|[0-9a-f]{16})", re.IGNORECASE)
_ERROR_STATUS = (2, "STATUS_CODE_ERROR", "ERROR")


@dataclass(slots=True)
class Span:
    trace: str
    id: str
    parent: str = ""
    start: float | None = None
    """Unix time, in seconds."""
    end: float | None = None
    has_failed: bool = False
    attributes: dict[str, Any] = field(default_factory=dict)
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """Each name, with its attributes and body."""
    is_log_record: bool = False
    """It only brings an event to the span of this id."""

    @property
    def session(self) -> str | None:
        found = (self.attributes.get(key) for key in _SESSION_KEYS)
        return next((str(name) for name in found if name not in (None, "")), None)


def is_telemetry(row: Any) -> bool:
    if not isinstance(row, dict) or "messages" in row:
        return False
    context = row["context"] if isinstance(row.get("context"), dict) else row
    is_span = not context.keys().isdisjoint(("span_id", "spanId")) and "attributes" in row
    return is_span or not row.keys().isdisjoint(_EXPORT_KEYS)


def read_spans(row: dict[str, Any]) -> list[Span]:
    """Those of an OTLP export, or the one that the row is. Raises ValueError."""
    try:
        return [_span(record) for record in _records(row)]
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it is laid out neither as OTLP JSON nor as the OpenTelemetry SDK prints a span") from None


def json_if_any(value: Any) -> Any:
    """Attributes hold objects and lists as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _records(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if row.keys().isdisjoint(_EXPORT_KEYS):
        yield row
    for resource in _first(row, *_EXPORT_KEYS) or ():
        for scope in _first(resource, *_SCOPE_KEYS) or ():
            yield from _first(scope, "spans", "logRecords", "log_records") or ()


def _span(record: dict[str, Any]) -> Span:
    context = record.get("context") or record
    trace, span = _id(_first(context, "traceId", "trace_id")), _id(_first(context, "spanId", "span_id"))
    attributes = _attributes(record.get("attributes"))
    start = _time(_first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time"))
    if start is None and "name" not in record:
        body = record.get("body")
        body = json_if_any(_any_value(body) if isinstance(body, dict) and _is_any_value(body) else body)
        name = _first(record, "eventName", "event_name") or attributes.get("event.name") or ""
        event = (name, attributes | (body if isinstance(body, dict) else {}))
        logged = _time(_first(record, "timeUnixNano", "timestamp", "observedTimeUnixNano", "observed_timestamp"))
        return Span(trace, span, end=logged, events=[event], is_log_record=True)
    if not (trace and span and start):
        raise ValueError("a span lacks its trace id, its own id or its start time")
    return Span(
        trace,
        span,
        _id(_first(record, "parentSpanId", "parent_span_id", "parent_id")),
        start,
        _time(_first(record, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        _first(record.get("status") or record, "code", "status_code") in _ERROR_STATUS,
        attributes,
        [(event.get("name", ""), _attributes(event.get("attributes"))) for event in record.get("events") or ()],
    )


def _first(record: dict[str, Any], *keys: str) -> Any:
    return next((record[key] for key in keys if record.get(key) is not None), None)


def _id(written: Any) -> str:
    """In hex, as tracing tools show it. OTLP asks for hex, but protobuf's own JSON writer gives Base64."""
    name = str(written or "")
    if match := _HEX_ID.fullmatch(name):
        name = match[1].lower()
    elif len(name) in (12, 24) and name.endswith("="):
        name = base64.urlsafe_b64decode(name).hex()
    return name if name.strip("0") else ""


def _time(written: Any) -> float | None:
    if written is None:
        return None
    if isinstance(written, int | float) or written.isdecimal():
        return int(written) / 1e9
    moment = datetime.fromisoformat(written)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _attributes(written: Any) -> dict[str, Any]:
    if isinstance(written, list):
        return {pair["key"]: _any_value(pair.get("value") or {}) for pair in written}
    return dict(written or {})


def _is_any_value(value: dict[str, Any]) -> bool:
    return len(value) == 1 and next(iter(value)).lower().endswith("value")


def _any_value(value: dict[str, Any]) -> Any:
    """OTLP wraps each value in an object whose one key names its type."""
    for kind, content in value.items():
        if kind.startswith("array"):
            return [_any_value(item) for item in content.get("values", ())]
        if kind.startswith("kvlist"):
            return _attributes(content.get("values"))
        return int(content) if kind.startswith("int") else content
    return None
