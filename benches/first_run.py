"""usage: first_run.py BINARY BUNDLE [ROUNDS], inside tests/namespace/enter

A first install where one engine works and the others hang, refuse, find nothing or give junk: on the pinned revision,
and on a stand-in with upstream's defaults of 2026-11-21.
"""

import json
import statistics
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import servers
from namespace import NAMESPACE, among_mock_engines
from routes import PYTHON, Product

MOODS = {"bing": "works", "yahoo": "junk", "mojeek": "empty", "brave": "blocked", "qwant": "blocked", "*": "hangs"}


def first_run(product: Product, flags: list[str]) -> tuple[float, float]:
    """The seconds from the last start of the server to the command's end, and those of the first search."""
    product.empty()
    source = ["--from", str(product.inputs.mirror), "--python", PYTHON]
    command = product.command("--json", *source, "--port=0", "--service=none", "--no-dsh", *flags)
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=product.environment) as install:
        assert install.stdout
        for event in map(json.loads, install.stdout):
            if event.get("step") in ("start", "reload"):
                started = time.perf_counter()
    ended = time.perf_counter()
    reply = product.ask("search", "green tea")
    searched = time.perf_counter()
    if not reply["sources"] or any("green tea" not in source["title"] for source in reply["sources"]):
        raise RuntimeError(f"the search gave {reply}")
    return ended - started, searched - ended


def serve_november(mirror: Path, scratch: Path) -> str:
    subprocess.run([PYTHON, "-B", NAMESPACE / "november.py", mirror, scratch / "november"], check=True)
    archive = (scratch / "november").read_bytes()

    def answer(request: BaseHTTPRequestHandler) -> None:
        servers.begin(request, len(archive))
        request.wfile.write(archive)

    return servers.serve(answer)


def main(binary: str, mirror: str, rounds: str = "3") -> None:
    with among_mock_engines(binary, mirror, MOODS) as product:
        product.environment |= {
            "SEARXNG_REPO": serve_november(product.inputs.mirror, product.inputs.scratch),
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(product.inputs.mirror),
        }
        for revision, flags in (("pinned", []), ("November", ["--latest"])):
            times = [first_run(product, flags) for _ in range(int(rounds))]
            end, search = map(statistics.median, zip(*times, strict=True))
            print(f"| From the server's start to the command's end, {revision} | {end:.1f} s |")
            print(f"| The first search, over the engine's delay | {search / servers.SLOW_ENGINE_DELAY:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
