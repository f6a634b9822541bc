"""A real chat-completions server on loopback. It keeps its own bill, to hold ours against."""

import json
import threading
import time
from dataclasses import dataclass, field
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "openai/till"
USD_PER_INPUT_TOKEN = Decimal("0.000002")
USD_PER_OUTPUT_TOKEN = Decimal("0.00001")
PRICE_TOML = f'[prices."{MODEL}"]\ninput_per_million = 2\noutput_per_million = 10\n'


def verdict(label, reason="Because."):
    return json.dumps({"reason": reason, "score" if isinstance(label, int) else "verdict": label})


@dataclass
class Say:
    """A completion, which is billed. `greedy` takes a token per prompt byte and the whole output cap."""

    text: str | None = verdict("pass")
    finish: str = "stop"
    tool_calls: list | None = None
    usage: bool = True
    greedy: bool = False
    output_tokens: int = 15
    delay: float = 0


@dataclass
class Refuse:
    """An HTTP error, which is not billed."""

    status: int
    message: str = "No."
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    number: int
    body: dict
    headers: dict
    at: float

    @property
    def prompt(self):
        contents = [message.get("content") or "" for message in self.body["messages"]]
        return "\n".join(c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents)


class Provider(ThreadingHTTPServer):
    """`answer` maps each `Seen` request to a `Say`, a `Refuse`, or a function that writes the response itself."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda seen: Say()
        self.seen = []
        self.bill = Decimal(0)
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def prompts(self):
        return [seen.prompt for seen in self.seen]

    def handle_error(self, request, client_address):
        """Tests kill their clients."""

    def close(self):
        self.shutdown()
        self.server_close()

    def charge(self, seen, say):
        size = len(seen.prompt.encode())
        cap = seen.body.get("max_tokens") or seen.body["max_completion_tokens"]
        tokens_in, tokens_out = (size, cap) if say.greedy else (size // 4 + 1, say.output_tokens)
        with self.lock:
            self.bill += tokens_in * USD_PER_INPUT_TOKEN + tokens_out * USD_PER_OUTPUT_TOKEN
        return {"prompt_tokens": tokens_in, "completion_tokens": tokens_out, "total_tokens": tokens_in + tokens_out}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            seen = Seen(len(server.seen), body, dict(self.headers), time.monotonic())
            server.seen.append(seen)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            answer = server.answer(seen)
            usage = server.charge(seen, answer) if isinstance(answer, Say) else None
            time.sleep(getattr(answer, "delay", 0))
        finally:
            with server.lock:
                server.in_flight -= 1
        if isinstance(answer, Say):
            self.complete(seen, answer, usage)
        elif isinstance(answer, Refuse):
            self.send_json(answer.status, {"error": {"message": answer.message, "code": answer.code}}, answer.headers)
        else:
            answer(self)

    def complete(self, seen, say, usage):
        message = {"role": "assistant", "content": say.text, "tool_calls": say.tool_calls}
        choice = {"index": 0, "finish_reason": say.finish, "message": message}
        body = {"id": f"r{seen.number}", "object": "chat.completion", "created": 0, "choices": [choice]}
        self.send_json(200, body | {"model": seen.body["model"]} | ({"usage": usage} if say.usage else {}))

    def send_json(self, status, data, headers=None):
        payload = json.dumps(data).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(payload),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *args):
        pass
