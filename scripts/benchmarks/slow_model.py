"""A chat-completions server that takes a fixed time to pass everything. It prints its port, and keeps the requests."""

import asyncio
import json
import socket
import sys

from aiohttp import web

SECONDS = float(sys.argv[1])
MESSAGE = {"role": "assistant", "content": json.dumps({"reason": "It is so.", "verdict": "pass"})}
COMPLETION = {
    "id": "1",
    "object": "chat.completion",
    "created": 0,
    "model": "slow",
    "choices": [{"index": 0, "finish_reason": "stop", "message": MESSAGE}],
    "usage": {"prompt_tokens": 1000, "completion_tokens": 20, "total_tokens": 1020},
}
requests: list[bytes] = []


async def complete(request: web.Request) -> web.Response:
    requests.append(await request.read())
    await asyncio.sleep(SECONDS)
    return web.json_response(COMPLETION)


async def hand_over(request: web.Request) -> web.Response:
    body = b"\n".join(requests)
    requests.clear()
    return web.Response(body=body)


app = web.Application()
app.add_routes([web.post("/v1/chat/completions", complete), web.get("/requests", hand_over)])
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
web.run_app(app, sock=listener, print=None, access_log=None)
