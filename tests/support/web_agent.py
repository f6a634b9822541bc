"""Responses for a loopback server that plays an HTTP agent."""

import json
import time


def answer(data, status=200, **headers):
    return lambda handler: handler.send_json(status, data, headers)


def raw(body, content_type, missing=0):
    def respond(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", content_type)
        handler.send_header("Content-Length", str(len(body) + missing))
        handler.end_headers()
        handler.wfile.write(body)
        handler.close_connection = bool(missing)

    return respond


def stream(*pieces, ends=True):
    """Chunked events. A number is a pause in seconds, and data is one event."""

    def respond(handler):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        for piece in pieces:
            if isinstance(piece, float):
                time.sleep(piece)
                continue
            data = (piece if isinstance(piece, str) else f"data: {json.dumps(piece)}\n\n").encode()
            handler.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        handler.wfile.write(b"0\r\n\r\n" if ends else b"")
        handler.close_connection = not ends

    return respond


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


DONE = "data: [DONE]\n\n"
