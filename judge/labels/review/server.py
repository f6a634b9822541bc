"""Serves given items for review, however they were chosen."""

import errno
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterable

import uvicorn

from judge.core.budgets import Project
from judge.core.errors import InputError
from judge.labels.review.anchors import AnchorWriter
from judge.labels.review.desk import Desk, checked_name
from judge.labels.review.guard import HOST, Guard
from judge.labels.review.site import Site
from judge.labels.review.tasks import Batch, mix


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
        self._socket = _listen(port)
        site = Site(self.desk, AnchorWriter(project, tell), reviewer, tell)
        guard = Guard(site.app(), self._socket.getsockname()[1])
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


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else f"can't be used ({os.strerror(error.errno or 0)})"
        raise InputError(f"Port {port} {why}. Give another with --port, or leave that out to get a free one.") from None
