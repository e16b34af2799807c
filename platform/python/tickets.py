"""Serves the searches that carry a `ticket`, which are this program's own requests for one engine each.

A ticket's reply is kept for a moment, so that another process can fetch what a command did not wait for. These requests
never take the server's last threads. Status 503 means "ask again": the reply is not ready, or there is no room.
"""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qs

KEPT_SECONDS = 10
MAX_KEPT = 128

Response = tuple[str, list[tuple[str, str]], bytes]
BUSY: Response = ("503 Service Unavailable", [], b"")


class Tickets:
    def __init__(self, app: Any, threads: int) -> None:
        self.app = app
        self.threads = threads
        self.running: set[str] = set()
        self.kept: dict[str, tuple[float, Response]] = {}
        self.lock = threading.Lock()

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., object]) -> Iterable[bytes]:
        tickets = parse_qs(environ.get("QUERY_STRING", "")).get("ticket")
        if not tickets:
            passed_on: Iterable[bytes] = self.app(environ, start_response)
            return passed_on
        status, headers, body = self.admit(tickets[0]) or self.run(tickets[0], environ)
        start_response(status, headers)
        return [body]

    def admit(self, ticket: str) -> Response | None:
        """Nothing when the request is to run."""
        with self.lock:
            recent = list(self.kept.items())[-MAX_KEPT:]
            self.kept = {name: kept for name, kept in recent if time.monotonic() - kept[0] < KEPT_SECONDS}
            if ticket in self.kept:
                return self.kept[ticket][1]
            if ticket in self.running or len(self.running) >= self.threads:
                return BUSY
            self.running.add(ticket)
            return None

    def run(self, ticket: str, environ: dict[str, Any]) -> Response:
        head: list[Any] = []
        try:
            body = b"".join(self.app(environ, lambda status, headers, *_: head.extend([status, headers])))
            response = (head[0], head[1], body)
            with self.lock:
                self.kept[ticket] = (time.monotonic(), response)
            return response
        finally:
            with self.lock:
                self.running.remove(ticket)
