"""Serves a review on loopback, to the browser that was given its address and nobody else."""

import errno
import os
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import uvicorn
from pydantic import BaseModel, Field, TypeAdapter
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judge.core.budgets import Project
from judge.core.digests import digest, short
from judge.core.errors import InputError
from judge.labels.label import rater_key
from judge.labels.review.anchors import AnchorWriter
from judge.labels.review.desk import Batch, Desk, checked_name, mix
from judge.labels.review.site import Site
from judge.store import layout

HOST = "127.0.0.1"
_MOST_ADDRESSES = 8
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class _Address(BaseModel):
    port: int = Field(ge=1, le=65535)
    token: str = Field(default_factory=lambda: secrets.token_urlsafe(24), pattern=r"^[\w-]{32}$")
    session: str = Field(default_factory=lambda: secrets.token_urlsafe(24), pattern=r"^[\w-]{32}$")


_ADDRESSES = TypeAdapter(list[_Address])


class ReviewServer:
    """Listens from the moment that it is made, so `url` can be given out at once.

    `tell` gets news for the terminal. Nobody is asked to label the items in `earlier`, but their labels can be
    adjudicated and set against the judge.
    """

    def __init__(
        self,
        batches: Iterable[Batch],
        project: Project,
        tell: Callable[[str], None],
        *,
        earlier: Iterable[Batch] = (),
        seed: int = 0,
        reviewer: str | None = None,
        port: int = 0,
    ) -> None:
        reviewer = None if reviewer is None else checked_name(reviewer)
        self.desk = Desk(mix(batches, project, seed), mix(earlier, project, seed))
        self.damage: list[str] = []
        self.desk.refresh(self.damage)
        whose = [sorted(str(store.in_set) for store in self.desk.stores), rater_key(reviewer or "")]
        self._socket, address = _listen_again(project.home / f"review-{short(digest(whose))}.json", port, tell)
        site = Site(self.desk, AnchorWriter(project, tell), reviewer, tell)
        guard = Guard(site.app(), address)
        self.url = guard.url
        # An access log would hold the token.
        config = uvicorn.Config(
            guard,
            access_log=False,
            log_config=None,
            log_level="critical",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    def serve(self, announce: Callable[[], None] = lambda: None, open_browser: bool = False) -> None:
        """Returns after Ctrl-C, which ends it cleanly from the moment that `announce` is called."""
        usual = {number: signal.signal(number, self._stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            announce()
            sys.stdout.flush()
            if open_browser:
                # Opening some browsers blocks until they are closed.
                threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()
            self._server.run([self._socket])
        finally:
            self._socket.close()
            for number, handler in usual.items():
                signal.signal(number, handler)

    def _stop(self, number: int, frame: object) -> None:
        self._server.should_exit = True


class Guard:
    """Wraps the whole site, so that no route can be left open."""

    def __init__(self, site: ASGIApp, address: _Address) -> None:
        self._site, port = site, address.port
        self._token, self._session = address.token, address.session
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
            return "Open the address that judge review printed, with its token."
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _listen_again(file: Path, port: int, tell: Callable[[str], None]) -> tuple[socket.socket, _Address]:
    """On the address that this review had last, so that a page left open can save what it still holds.

    `file` has several, since several sites may run at once.
    """
    known: list[_Address] = []
    with suppress(OSError, ValueError):
        known = _ADDRESSES.validate_json(file.read_bytes())
    for wanted in [] if port else known:
        with suppress(InputError):
            listener = _listen(wanted.port)
            break
    else:
        listener = _listen(port)
        if known and not port:
            tell(f"This review's last port, {known[0].port}, is in use. A page left open there can't save here.")
    port = listener.getsockname()[1]
    address = next((one for one in known if one.port == port), None) or _Address(port=port)
    # In a read-only project the site still runs, on a new address each time.
    with suppress(OSError):
        layout.keep_out_of_git(file.parent)
        file.touch(mode=0o600)
        file.write_bytes(_ADDRESSES.dump_json([address, *(one for one in known if one != address)][:_MOST_ADDRESSES]))
    return listener, address


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else f"can't be used ({os.strerror(error.errno or 0)})"
        raise InputError(f"Port {port} {why}. Give another with --port, or leave that out to get a free one.") from None
