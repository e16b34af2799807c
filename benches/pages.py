"""What a read costs through each face, and the memory of `mcp --listen` under large and hanging pages."""

import argparse
import http.client
import json
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from itertools import count
from pathlib import Path
from typing import Any

import servers
from measures import resident_mib

TOKEN = "0123456789abcdef" * 4
SIZES = {"30 kB": 30_000, "2 MB": 2_000_000}
HUGE = 20_000_000
ROUNDS = 9
SENTENCE = "Infusion {} of this tea takes a little longer than the last, and is sweeter for it. "

Read = Callable[[str], bool]
"""Whether the page at this address was read."""

downloads = Counter[str]()
numbers = count()


@cache
def body(kind: str, size: int) -> bytes:
    lines = ((SENTENCE * 5).format(*range(line, line + 5)) for line in range(size // 440))
    return "".join(f"<p>{line}" if kind == "html" else f"{line}\n\n" for line in lines).encode()


def answer(request: BaseHTTPRequestHandler) -> None:
    """The path is /KIND/SIZE/NAME."""
    downloads[request.path] += 1
    _, kind, size, _ = request.path.split("/")
    if kind == "hangs":
        return time.sleep(60)
    request.send_response(200)
    request.send_header("Content-Type", f"text/{kind}")
    request.send_header("Content-Length", str(len(body(kind, int(size)))))
    request.end_headers()
    request.wfile.write(body(kind, int(size)))
    return None


def message(method: str, params: dict[str, Any]) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def tool_call(url: str) -> bytes:
    return message("tools/call", {"name": "web_read", "arguments": {"url": url, "query": "infusion 77"}})


class Product:
    def __init__(self, binary: str, home: str) -> None:
        self.command = [binary, "--json", "--home", home]
        subprocess.run([*self.command, "config", "set", "allowHosts", "127.0.0.1"], check=True, capture_output=True)

    @contextmanager
    def running(self, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
        pipe, environment = subprocess.PIPE, {"SEARXNG_BOOTSTRAP_TOKEN": TOKEN}
        with subprocess.Popen([*self.command, *arguments], stdin=pipe, stdout=pipe, env=environment) as process:
            try:
                yield process
            finally:
                process.terminate()

    def read(self, url: str) -> bool:
        command = [*self.command, "read", url, "--query", "infusion 77"]
        return subprocess.run(command, check=False, capture_output=True).returncode == 0


def exchange(process: subprocess.Popen[bytes], line: bytes) -> bool:
    assert process.stdin and process.stdout
    process.stdin.write(line + b"\n")
    process.stdin.flush()
    return b"Infusion" in process.stdout.readline()


def milliseconds(read: Read, url: str) -> float:
    began = time.perf_counter()
    assert read(url), url
    return 1000 * (time.perf_counter() - began)


def measure_faces(product: Product, site: str) -> None:
    print("| A read with a query, new and again | " + " | ".join(SIZES) + " |\n|---|---|---|")
    with product.running("rpc") as rpc, product.running("mcp") as mcp:
        faces: dict[str, Read] = {
            "Command": product.read,
            "rpc": lambda url: exchange(rpc, message("read", {"url": url, "query": "infusion 77"})),
            "MCP": lambda url: exchange(mcp, tool_call(url)),
        }
        for face, read in faces.items():
            cells = []
            for size in SIZES.values():
                urls = [f"{site}/html/{size}/{next(numbers)}" for _ in range(ROUNDS)]
                new, again = (statistics.median(milliseconds(read, url) for url in urls) for _ in range(2))
                cells.append(f"{new:.1f} ms, {again:.1f} ms")
            print(f"| {face} | {' | '.join(cells)} |", flush=True)


def workers_mib(pid: int) -> float:
    total = 0.0
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        # A worker may end at any moment.
        with suppress(OSError, IndexError, ValueError, StopIteration):
            total += sum(resident_mib(int(child)) for child in children.read_text().split())
    return total


def measure_load(product: Product, title: str, urls: list[str], healthy: str) -> None:
    with product.running("mcp", "--listen", "0") as server, ThreadPoolExecutor(len(urls) + 1) as pool:
        assert server.stdout
        port = int(re.findall(r":(\d+)/mcp", server.stdout.readline().decode())[0])

        def read(url: str) -> bool:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
            connection.request("POST", "/mcp", tool_call(url), {"Authorization": f"Bearer {TOKEN}"})
            return b"Infusion" in connection.getresponse().read()

        def highest_with_workers() -> float:
            highest = 0.0
            while not ended.wait(0.02):
                highest = max(highest, resident_mib(server.pid) + workers_mib(server.pid))
            return highest

        ended, began, before = threading.Event(), time.perf_counter(), sum(downloads[url_path(u)] for u in set(urls))
        peak = pool.submit(highest_with_workers)
        reads = [pool.submit(read, url) for url in urls]
        time.sleep(0.5)
        bystander = milliseconds(read, healthy)
        done = sum(each.result() for each in reads)
        seconds = time.perf_counter() - began
        ended.set()
        time.sleep(1)
        own_peak = int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
        asked = sum(downloads[url_path(url)] for url in set(urls)) - before
        memory = f"{own_peak:.0f} | {peak.result():.0f} | {resident_mib(server.pid):.0f}"
        print(f"| {title} | {done} | {asked} | {seconds:.1f} s | {bystander:.0f} ms | {memory} |", flush=True)


def url_path(url: str) -> str:
    return "/" + url.split("/", 3)[3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument(
        "--only", nargs="+", choices=["faces", "large", "hanging"], default=["faces", "large", "hanging"]
    )
    options = parser.parse_args()
    site, other = servers.serve(answer), servers.serve(answer)
    loads = {
        "24 texts of 20 MB": ("large", [f"{site}/plain/{HUGE}/{name}" for name in range(24)]),
        "24 HTML pages of 20 MB": ("large", [f"{site}/html/{HUGE}/{name}" for name in range(24)]),
        "12 reads of one of 20 MB": ("large", [f"{site}/html/{HUGE}/same"] * 12),
        "16 reads of a site that hangs": ("hanging", [f"{site}/hangs/0/{name}" for name in range(16)]),
    }
    with tempfile.TemporaryDirectory() as home:
        product = Product(options.binary, home)
        if "faces" in options.only:
            measure_faces(product, site)
        print("\n| At once | Read | Requests | Time | Another site | Peak, MiB | With workers | Afterwards |")
        print("|---" * 8 + "|")
        for title, (kind, urls) in loads.items():
            if kind in options.only:
                measure_load(product, title, urls, f"{other}/html/30000/{next(numbers)}")


if __name__ == "__main__":
    main()
