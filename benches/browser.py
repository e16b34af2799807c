"""usage: browser.py BINARY [ROUNDS]

The time and memory of a read that needs the browser: a React app that fetches its text. It needs Chromium and
scripts/setup-pages. Run it through tests/namespace/enter, so that loopback is the only network.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import servers

MODULES = Path(__file__).parent.parent / "tests" / "pages" / "node_modules"
SAMPLE_SECONDS = 0.1
APP = """<!doctype html><title>Tea</title><div id=root></div>
<script src=/react/umd/react.production.min.js></script>
<script src=/react-dom/umd/react-dom.production.min.js></script>
<script>
const paragraph = (text) => React.createElement("p", { key: text }, text);
fetch("/text").then((reply) => reply.json()).then((texts) => ReactDOM.createRoot(root).render(texts.map(paragraph)));
</script>"""
TEXT = [f"Infusion {n} of this tea takes {n + 20} seconds, and is sweeter." for n in range(100)]


def site(request: BaseHTTPRequestHandler) -> None:
    pages = {"/": APP, "/text": json.dumps(TEXT)}
    body = pages[request.path].encode() if request.path in pages else (MODULES / request.path[1:]).read_bytes()
    servers.begin(request, len(body))
    request.wfile.write(body)


def start_read(binary: str, home: str, url: str) -> subprocess.Popen[bytes]:
    command = [binary, "--json", "--home", home, "read", url, "--allow-host", "127.0.0.1"]
    return subprocess.Popen(command, env={"PATH": "/usr/bin:/bin"}, stdout=subprocess.PIPE)


def finish_read(read: subprocess.Popen[bytes]) -> None:
    page = json.loads(read.communicate()[0])
    assert page.get("via") == "browser" and TEXT[-1] in page["markdown"], page


def family_kib(pid: int) -> int:
    """The proportional set size of a process and its descendants, in which shared memory counts once."""
    total = 0
    with suppress(OSError):
        sizes = re.findall(r"^Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
        total += sum(map(int, sizes))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(family_kib(int(child)) for child in children.read_text().split())
    return total


def seconds_of_read(binary: str, home: str, url: str) -> float:
    began = time.perf_counter()
    finish_read(start_read(binary, home, url))
    return time.perf_counter() - began


def peak_mib_of_read(binary: str, home: str, url: str) -> float:
    """A read of its own, since sampling takes processor time."""
    read = start_read(binary, home, url)
    peak = 0
    while read.poll() is None:
        peak = max(peak, family_kib(read.pid))
        time.sleep(SAMPLE_SECONDS)
    finish_read(read)
    return peak / 1024


def main(binary: str, rounds: str = "7") -> None:
    url = servers.serve(site)
    with tempfile.TemporaryDirectory() as home:
        for option in (["browser", "auto"], ["timeoutMs", "120000"], ["cacheMs", "0"]):
            subprocess.run([binary, "--home", home, "config", "set", *option], env={}, check=True, capture_output=True)
        seconds = [seconds_of_read(binary, home, url) for _ in range(int(rounds))]
        memory = [peak_mib_of_read(binary, home, url) for _ in range(int(rounds))]
    print(f"Time: median {statistics.median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")
    print(f"Peak memory of all processes: median {statistics.median(memory):.0f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
