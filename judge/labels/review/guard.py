"""Keeps out everybody but the browser that was given the site's address."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    """Wraps the whole site, so that no route can be left open."""

    def __init__(self, site: ASGIApp, port: int) -> None:
        self._site = site
        self._token, self._session = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}
        # Cookies are shared by all the ports of a host, and two sites may be open at once.
        self._cookie = f"judge-review-{port}"
        self.url = f"http://{HOST}:{port}/?token={self._token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        has_token = request.method == "GET" and _same(request.query_params.get("token", ""), self._token)
        refusal = self._refusal(request, has_token)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if has_token and not refusal:
                    headers.append("Set-Cookie", f"{self._cookie}={self._session}; Path=/; HttpOnly; SameSite=Strict")
            await send(message)

        respond = PlainTextResponse(refusal, 403) if refusal else self._site
        await respond(scope, receive, send_guarded)

    def _refusal(self, request: Request, has_token: bool) -> str | None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        if host not in self._hosts:
            return "This site answers only at the address that judge review printed."
        is_plain_visit = origin is None and request.method in ("GET", "HEAD")
        if not is_plain_visit and origin != f"http://{host}":
            return "This site takes requests only from its own pages."
        if not has_token and not _same(request.cookies.get(self._cookie, ""), self._session):
            return "Open the address that judge review printed, with its token. The token changes at each start."
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
