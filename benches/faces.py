"""Times each feature through the command line, `rpc` and MCP. The mocks answer at once, so this is our own time."""

import argparse
import itertools
import json
import mimetypes
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import servers
from routes import PYTHON, Inputs, Product

ROUNDS = 7
QUESTION = "how are errors reported when the limit is reached"
SETTINGS = "use_default_settings: {engines: {keep_only: []}}\nengines:\n"
Arguments = dict[str, Any]
fresh = itertools.count()


class Web:
    """An engine whose results are the first file, and each file at any number of addresses."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self.url = servers.serve(self.answer)

    def address(self, file: Path) -> str:
        """A new one each time, so that the cache has not seen it."""
        return f"{self.url}/{self.files.index(file)}/{next(fresh)}{file.suffix}"

    def answer(self, request: BaseHTTPRequestHandler) -> None:
        address = urlsplit(request.path)
        if address.query:
            title = parse_qs(address.query)["q"][0]
            rows = [{"url": self.address(self.files[0]), "title": title, "content": title} for _ in range(10)]
            body = json.dumps({"results": rows}).encode()
        else:
            body = self.files[int(address.path.split("/")[1])].read_bytes()
        request.send_response(200)
        request.send_header("Content-Type", mimetypes.guess_type(address.path)[0] or "text/plain")
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        request.wfile.write(body)


class LineServer:
    def __init__(self, product: Product, command: str) -> None:
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(product.command(command), stdin=pipe, stdout=pipe, env=product.environment)

    def call(self, method: str, params: Arguments) -> None:
        assert self.child.stdin and self.child.stdout
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        self.child.stdin.write(b"\n")
        self.child.stdin.flush()
        reply = next(line for line in map(json.loads, self.child.stdout) if "id" in line)
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(reply)


def command_line(method: str, arguments: Arguments) -> list[str]:
    words = [method]
    for name, value in arguments.items():
        for each in value if isinstance(value, list) else [value]:
            flag = [] if name in ("url", "urls", "action") else ["--query" if name == "queries" else f"--{name}"]
            words += flag if each is True else [*flag, str(each)]
    return words


def features(web: Web) -> Iterator[tuple[str, str, Callable[[], Arguments]]]:
    def query() -> str:
        return f"{QUESTION} {next(fresh)}"

    yield "Status", "status", dict
    yield "The engines' list", "engines", lambda: {"action": "list"}
    yield "A search", "search", lambda: {"query": query()}
    yield "The same search again", "search", lambda: {"query": QUESTION}
    yield "Ten queries", "search", lambda: {"queries": [query() for _ in range(10)]}
    yield "A search that reads three pages", "search", lambda: {"query": query(), "read": 3}
    yield "Ten pages", "read", lambda: {"urls": [web.address(web.files[0]) for _ in range(10)]}
    for file in web.files:
        name = f"{file.suffix}, {file.stat().st_size // 1000:,} kB"
        seen = web.address(file)
        yield f"{name}: a read", "read", lambda file=file: {"url": web.address(file)}  # type: ignore[misc]
        for label, more in [("query", QUESTION), ("find", "limit"), ("outline", True)]:
            yield f"{name}: `{label}`, from the cache", "read", {"url": seen, label: more}.copy


def median_ms(call: Callable[[Arguments], object], arguments: Callable[[], Arguments]) -> str:
    times = []
    for _ in range(ROUNDS):
        given = arguments()
        began = time.perf_counter()
        call(given)
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times) * 1000:.1f}"


def measure(product: Product, web: Web) -> None:
    rpc, mcp = LineServer(product, "rpc"), LineServer(product, "mcp")
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    mcp.call("initialize", hello)

    def row(method: str, arguments: Callable[[], Arguments]) -> Iterator[str]:
        yield median_ms(lambda given: product.ask(*command_line(method, given)), arguments)
        yield median_ms(lambda given: rpc.call(method, given), arguments)
        if method in ("search", "read"):
            yield median_ms(
                lambda given: mcp.call("tools/call", {"name": f"web_{method}", "arguments": given}), arguments
            )

    print("| Milliseconds | Command line | `rpc` | MCP |\n|---|---|---|---|")
    for name, method, arguments in features(web):
        print(f"| {name} | {' | '.join(row(method, arguments))} |", flush=True)
    for server in (rpc, mcp):
        server.child.communicate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("mirror", type=Path)
    parser.add_argument("files", type=Path, nargs="+", help="pages to read; the first is also every search result")
    options = parser.parse_args()
    web = Web(options.files)
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder) / "settings.yml"
        settings.write_text(SETTINGS + "".join(servers.ENGINE_ENTRY.format(name=name, url=web.url) for name in "ab"))
        product = Product(Inputs(options.binary.resolve(), options.mirror.resolve(), settings, Path(folder)))
        product.empty()
        product.install("--from", product.inputs.mirror, "--python", PYTHON)
        try:
            product.ask("config", "set", "allowHosts", "127.0.0.1")
            # The mocks never block, and a spent allowance would take the engines one at a time.
            product.ask("config", "set", "engineLimits", json.dumps({name: {"burst": 10_000} for name in "ab"}))
            measure(product, web)
        finally:
            product.stop()


if __name__ == "__main__":
    main()
