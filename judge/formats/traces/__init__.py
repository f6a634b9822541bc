"""OpenTelemetry traces as chat messages: the GenAI conventions and OpenInference, in OTLP JSON or as the SDK prints."""

from judge.formats.traces.joining import TracedChat, join_spans
from judge.formats.traces.spans import Span, is_telemetry, read_spans

__all__ = ["Span", "TracedChat", "is_telemetry", "join_spans", "read_spans"]
