"""The loopback servers of the benchmark: a search engine, and a mirror behind a slow line."""

import json
import re
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, unquote_plus

LINE_BYTES_PER_SECOND = 50_000_000 / 8
LINE_DELAY = 0.05
SLOW_ENGINE_DELAY = 0.3
ENGINE_ENTRY = """  - {{name: {name}, engine: json_engine, shortcut: {name}, categories: [general], enable_http: true,
     search_url: "{url}/{name}?q={{query}}", results_query: results, url_query: url, title_query: title,
     content_query: content}}
"""


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def serve(answer: Callable[[BaseHTTPRequestHandler], None]) -> str:
    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            answer(self)

        def log_message(self, *_: object) -> None:
            pass

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def begin(request: BaseHTTPRequestHandler, length: int, kind: str | None = None) -> None:
    request.send_response(200)
    if kind:
        request.send_header("Content-Type", kind)
    request.send_header("Content-Length", str(length))
    request.end_headers()


def engine() -> str:
    """Ten results on the query's topic: at once, or after 300 ms for a query with the word slow."""

    def answer(request: BaseHTTPRequestHandler) -> None:
        title = unquote_plus(request.path.partition("q=")[2])
        results = [{"url": f"https://example.org/{n}", "title": title, "content": "Text " * 30} for n in range(10)]
        body = json.dumps({"results": results}).encode()
        time.sleep(SLOW_ENGINE_DELAY if "slow" in request.path else 0)
        begin(request, len(body))
        request.wfile.write(body)

    return serve(answer)


class SlowMirror:
    """All connections share one line."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sent = 0
        self.free_at = 0.0
        self.lock = threading.Lock()
        self.url = serve(self.answer)

    def answer(self, request: BaseHTTPRequestHandler) -> None:
        time.sleep(LINE_DELAY)
        # As an index, it has a page NAME.html for each /simple/NAME/.
        path = self.folder / re.sub("/$", ".html", unquote(request.path)).rsplit("/", 1)[1]
        begin(request, path.stat().st_size, "text/html" if path.suffix == ".html" else None)
        with path.open("rb") as file:
            while piece := file.read(64 << 10):
                with self.lock:
                    # A late wake-up of this thread is no fault of the client's, so a little is made up.
                    start = max(self.free_at, time.monotonic() - 0.01)
                    self.free_at = arrival = start + len(piece) / LINE_BYTES_PER_SECOND
                    self.sent += len(piece)
                time.sleep(max(0, arrival - time.monotonic()))
                request.wfile.write(piece)
