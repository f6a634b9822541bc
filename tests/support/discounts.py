"""The provider with its two discounts: a cached prefix at a tenth, and batches at half, in three wire formats."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from email import message_from_bytes
from urllib.parse import parse_qs, urlsplit

from tests.support.provider import USD_PER_INPUT_TOKEN, USD_PER_OUTPUT_TOKEN, Provider, Refuse, Say, Seen, _Handler

CACHE_STEP, LEAST_CACHED = 128 * 4, 1024 * 4
EXPIRED, ABSENT = "expired", "absent"
"""What `answer` may give for a row of a batch. An absent one is billed, and left out of the results."""


def prices(*models):
    rates = "input_per_million = 2\noutput_per_million = 10\ncached_input_per_million = 0.2\n"
    batch = "batch_input_per_million = 1\nbatch_output_per_million = 5\n"
    return "".join(f'[prices."{model}"]\n{rates}{batch}' for model in models)


def asked(seen):
    """The names that a combined request ends with."""
    found = re.search(r"as one JSON object: (\[.*\])", seen.prompt)
    return json.loads(found[1]) if found else None


def answer_all(seen, **labels):
    fields = {name: {"reason": "Because.", "verdict": labels.get(name, "pass")} for name in asked(seen) or ()}
    return Say(json.dumps(fields), output_tokens=15 * len(fields)) if fields else Say()


@dataclass
class Batch:
    id: str
    rows: dict
    """By id, as chat-completions bodies."""
    label: object
    created: datetime
    results: dict | None = None
    is_cancelled: bool = False

    @property
    def answered(self):
        return sum(result == ABSENT or isinstance(result, tuple) for result in (self.results or {}).values())

    def shown(self):
        """Last first, as no provider keeps the order."""
        return [(name, result) for name, result in reversed(self.results.items()) if result != ABSENT]


class DiscountProvider(Provider):
    """A batch is answered and billed by `finish`, or when first looked at if `is_quick`."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _BatchHandler
        self.answer, self.batches, self.files, self.prefixes = answer_all, [], {}, set()
        self.is_quick, self.full_price = False, Decimal(0)
        self.on_create = lambda batch: None
        """May give a `Refuse`, which the sender then gets although the batch stands."""

    def charge(self, seen, say, share=1):
        text = json.dumps(seen.body.get("response_format")) + seen.prompt
        ends = range(LEAST_CACHED, len(text), CACHE_STEP) if share == 1 else ()
        prefixes = [hash(text[:end]) for end in ends]
        tokens = len(text) // 4 + 1
        with self.lock:
            cached = max((end // 4 for end, one in zip(ends, prefixes, strict=True) if one in self.prefixes), default=0)
            self.prefixes.update(prefixes)
            full = tokens * USD_PER_INPUT_TOKEN + say.output_tokens * USD_PER_OUTPUT_TOKEN
            self.full_price += full
            self.bill += (full - cached * USD_PER_INPUT_TOKEN * Decimal("0.9")) * share
        details = {"prompt_tokens_details": {"cached_tokens": cached}}
        return {"prompt_tokens": tokens, "completion_tokens": say.output_tokens, **details}

    def finish(self, most=None):
        """Rows past the first `most` of a batch expire."""
        for batch in (batch for batch in self.batches if batch.results is None):
            batch.results = {
                name: self._answer_row(body) if most is None or number < most else EXPIRED
                for number, (name, body) in enumerate(batch.rows.items())
            }

    def _answer_row(self, body):
        seen = Seen(len(self.seen), body, {}, 0)
        self.seen.append(seen)
        say = self.answer(seen)
        if say == ABSENT:
            self.charge(seen, Say(), Decimal("0.5"))
        return (say.text, self.charge(seen, say, Decimal("0.5"))) if isinstance(say, Say) else say


class _BatchHandler(_Handler):
    def do_GET(self):
        self._route(b"")

    def do_POST(self):
        if self.path.endswith("/completions"):
            return super().do_POST()
        return self._route(self.rfile.read(int(self.headers["Content-Length"])))

    def _route(self, data):
        url = urlsplit(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        try:
            root = next(root for root in _APIS if url.path.startswith(root))
            answer = _APIS[root](self, f"{self.command} {url.path.removeprefix(root)}", data)
        except LookupError:
            answer = Refuse(404, "Not found.")
        except AssertionError as error:
            answer = Refuse(400, f"Against the specification: {error}")
        if isinstance(answer, Refuse):
            return self.send_json(answer.status, {"error": {"message": answer.message}})
        if isinstance(answer, dict):
            return self.send_json(200, answer)
        payload = "".join(json.dumps(line) + "\n" for line in answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        return self.wfile.write(payload)

    def create(self, rows, label, describe):
        assert len(dict(rows)) == len(rows) and all(re.fullmatch(r"[\w-]{1,64}", name) for name, _ in rows), "ids"
        batch = Batch(f"batch_{len(self.server.batches)}", dict(rows), label, datetime.now(UTC))
        self.server.batches.append(batch)
        return self.server.on_create(batch) or describe(batch)

    def find(self, request):
        batch = {batch.id: batch for batch in self.server.batches}[re.search(r"batch_\d+", request)[0]]
        if request.endswith("cancel"):
            batch.is_cancelled = True
            self.server.finish(most=1)
        elif self.server.is_quick:
            self.server.finish()
        return batch

    def page(self, after, describe):
        """One batch a page, the newest first."""
        batches = self.server.batches[::-1]
        rest = (
            batches[[batch.id for batch in batches].index(self.query[after]) + 1 :] if after in self.query else batches
        )
        return {"data": [describe(batch) for batch in rest[:1]], "has_more": len(rest) > 1}


def _fits(body, params, more=()):
    assert params.__required_keys__ <= body.keys() <= {*params.__annotations__, *more}, sorted(body)


def _openai(handler, request, data):
    from openai.types import Batch, BatchCreateParams
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    def describe(batch):
        found = {"id": batch.id, "object": "batch", "created_at": 1, "status": "in_progress", **batch.label}
        if batch.results is not None:
            status = (
                "cancelled" if batch.is_cancelled else "expired" if EXPIRED in batch.results.values() else "completed"
            )
            counts = {"total": len(batch.rows), "completed": batch.answered, "failed": len(batch.rows) - batch.answered}
            files = {"output_file_id": f"out-{batch.id}", "error_file_id": f"err-{batch.id}"}
            found |= {"status": status, "request_counts": counts, **files}
        return Batch.model_validate(found).model_dump()

    def line(name, result):
        if result == EXPIRED:
            return {"custom_id": name, "response": None, "error": {"code": "batch_expired", "message": "It expired."}}
        if isinstance(result, Refuse):
            response = {"status_code": result.status, "body": {"error": {"message": result.message}}}
        else:
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": result[0]}}
            response = {"status_code": 200, "body": {"choices": [choice], "usage": result[1]}}
        return {"custom_id": name, "response": response, "error": None}

    assert handler.headers["Authorization"].startswith("Bearer sk-"), "key"
    if request == "POST files":
        form = message_from_bytes(f"Content-Type: {handler.headers['Content-Type']}\r\n\r\n".encode() + data)
        parts = {part.get_param("name", header="content-disposition"): part for part in form.get_payload()}
        assert parts["purpose"].get_payload() == "batch" and parts["file"].get_filename().endswith(".jsonl"), "form"
        name = f"file-{len(handler.server.files)}"
        handler.server.files[name] = [json.loads(row) for row in parts["file"].get_payload(decode=True).splitlines()]
        return {"id": name}
    if request == "POST batches":
        _fits(order := json.loads(data), BatchCreateParams)
        rows = handler.server.files[order["input_file_id"]]
        for row in rows:
            assert (row["method"], row["url"]) == ("POST", order["endpoint"]), "url"
            _fits(row["body"], CompletionCreateParamsNonStreaming)
        return handler.create([(row["custom_id"], row["body"]) for row in rows], order, describe)
    if request == "GET batches":
        return handler.page("after", describe)
    batch = handler.find(request)
    if request.startswith("GET files/"):
        return [
            line(name, result) for name, result in batch.shown() if isinstance(result, tuple) == ("out-" in request)
        ]
    return describe(batch)


def _anthropic(handler, request, data):
    from anthropic.types import OutputConfigParam
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
    from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse

    def describe(batch):
        has_ended, size = batch.results is not None, len(batch.rows)
        counts = {"processing": 0 if has_ended else size, "succeeded": batch.answered, "canceled": 0, "errored": 0}
        found = MessageBatch(
            id=batch.id,
            type="message_batch",
            created_at=batch.created,
            expires_at=batch.created,
            processing_status="ended" if has_ended else "in_progress",
            request_counts=counts | {"expired": size - sum(counts.values())},
        )
        return found.model_dump(mode="json")

    def line(name, result):
        if result == EXPIRED:
            found = {"type": "expired"}
        elif isinstance(result, Refuse):
            error = {"type": "invalid_request_error", "message": result.message}
            found = {"type": "errored", "error": {"type": "error", "error": error}}
        else:
            usage = {"input_tokens": result[1]["prompt_tokens"], "output_tokens": result[1]["completion_tokens"]}
            content = [{"type": "thinking", "thinking": "Hm.", "signature": "s"}, {"type": "text", "text": result[0]}]
            message = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
            found = {"type": "succeeded", "message": message | {"content": content, "usage": usage}}
        return MessageBatchIndividualResponse(custom_id=name, result=found).model_dump(mode="json")

    def as_chat(params):
        _fits(params, MessageCreateParamsNonStreaming, more=["temperature"])
        _fits(params["output_config"], OutputConfigParam)
        assert params["max_tokens"] > params.get("thinking", {}).get("budget_tokens", 0), "max_tokens"
        assert not ("thinking" in params and "temperature" in params), "temperature"
        return params | {"messages": [{"content": params["system"]}, *params["messages"]]}

    assert handler.headers["x-api-key"] and handler.headers["anthropic-version"], "headers"
    if request == "POST ":
        rows = [(row["custom_id"], as_chat(row["params"])) for row in json.loads(data)["requests"]]
        return handler.create(rows, None, describe)
    if request == "GET ":
        return handler.page("after_id", describe)
    batch = handler.find(request)
    return [line(*row) for row in batch.shown()] if request.endswith("/results") else describe(batch)


def _gemini(handler, request, data):
    def describe(batch):
        state = "RUNNING" if batch.results is None else "CANCELLED" if batch.is_cancelled else "SUCCEEDED"
        found = {"displayName": batch.label, "state": f"BATCH_STATE_{state}"}
        if batch.results is not None:
            found["batchStats"] = {"requestCount": str(len(batch.rows)), "successfulRequestCount": str(batch.answered)}
            found["output"] = {"inlinedResponses": {"inlinedResponses": [line(*row) for row in batch.shown()]}}
        return {"name": f"batches/{batch.id}", "metadata": found}

    def line(name, result):
        if not isinstance(result, tuple):
            return {"metadata": {"key": name}, "error": {"code": 3, "message": getattr(result, "message", "Expired.")}}
        parts = [{"text": "Hm.", "thought": True}, {"text": result[0]}]
        tokens = {"candidatesTokenCount": result[1]["completion_tokens"] - 5, "thoughtsTokenCount": 5}
        response = {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}
        usage = tokens | {"promptTokenCount": result[1]["prompt_tokens"]}
        return {"metadata": {"key": name}, "response": response | {"usageMetadata": usage}}

    def as_chat(body):
        assert body.keys() == {"systemInstruction", "contents", "generationConfig"}, sorted(body)
        known = {"max_output_tokens", "temperature", "response_mime_type", "response_json_schema", "thinkingConfig"}
        assert {"max_output_tokens"} <= body["generationConfig"].keys() <= known, "generationConfig"
        contents = [body["systemInstruction"], *body["contents"]]
        return body["generationConfig"] | {"messages": [{"content": one["parts"]} for one in contents]}

    assert handler.headers["x-goog-api-key"], "key"
    if re.fullmatch(r"POST models/[^/]+:batchGenerateContent", request):
        order = json.loads(data)["batch"]
        rows = [
            (row["metadata"]["key"], as_chat(row["request"])) for row in order["inputConfig"]["requests"]["requests"]
        ]
        return handler.create(rows, order["displayName"], describe)
    if request == "GET batches":
        page = handler.page("pageToken", describe)
        more = {"nextPageToken": page["data"][0]["name"].removeprefix("batches/")} if page["has_more"] else {}
        return {"operations": page["data"], **more} if page["data"] else {}
    batch = handler.find(request)
    return {} if request.endswith(":cancel") else describe(batch)


_APIS = {"/v1/messages/batches": _anthropic, "/v1/": _openai, "/v1beta/": _gemini}
