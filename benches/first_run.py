"""usage: first_run.py BINARY MIRROR BUNDLE NEWER [--rounds N] [--beside BINARY], inside tests/namespace/enter

A first install by the default route, from nothing to the command's exit: first-run settings, the private Python and
SearXNG from their upstreams, and the wheels from an index, all over one 50 Mbit/s line. Three candidate engines hang.
MIRROR has the private Python, BUNDLE the pinned wheels, and NEWER those that November's revision needs.
"""

import argparse
import hashlib
import json
import os
import re
import statistics
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path

import servers
from namespace import among_mock_engines
from routes import PYTHON, ROOT, Product

MOODS = {"bing": "works", "yahoo": "works", "google": "hangs", "duckduckgo": "hangs", "brave": "hangs", "*": "blocked"}


@dataclass
class Case:
    title: str
    flags: list[str]
    has_python: bool


CASES = {
    "bare": Case("The bare command", [], True),
    "latest": Case("`--latest`", ["--latest"], True),
    "bare-alone": Case("The bare command, with no Python on the machine", [], False),
    "latest-alone": Case("`--latest`, with no Python on the machine", ["--latest"], False),
}


def publish(options: argparse.Namespace, site: Path) -> None:
    """One flat folder stands for Python's upstream, the forge and the index."""
    site.mkdir()
    pages: dict[str, str] = {}
    files = {file.name: file for folder in (options.bundle, options.mirror, options.newer) for file in folder.iterdir()}
    for name, file in files.items():
        (site / name).symlink_to(file.resolve())
        if name.endswith(".whl"):
            project = re.sub(r"[_.]+", "-", name.partition("-")[0]).lower()
            link = f'<a href="/files/{name}#sha256={hashlib.sha256(file.read_bytes()).hexdigest()}">{name}</a>'
            pages[project] = pages.get(project, "<!DOCTYPE html>") + link
    for project, page in pages.items():
        (site / f"{project}.html").write_text(page)
    derive = ROOT / "tests/revisions/derive.py"
    subprocess.run([PYTHON, "-B", derive, "curl", options.bundle, site / "HEAD.tar.gz"], check=True)


def first_run(product: Product, case: Case, line: servers.SlowMirror) -> tuple[float, float]:
    """The seconds to the command's exit, and those that its bytes need on the line."""
    product.empty()
    pins = json.loads((line.folder / "manifest.json").read_text())
    pins["python"]["mirrors"] = [line.url]
    pins["searxng"]["url"] = f"{line.url}/searxng-{pins['searxng']['commit']}.tar.gz"
    (product.folder / "pins.json").write_text(json.dumps(pins))
    product.ask("config", "set", "manifest", product.folder / "pins.json")
    environment = {name: value for name, value in product.environment.items() if not name.startswith("PIP_")}
    environment |= {"SEARXNG_REPO": line.url, "PIP_INDEX_URL": f"{line.url}/simple", "PIP_CONFIG_FILE": os.devnull}
    environment |= {"HOME": str(product.folder), "PATH": os.path.dirname(PYTHON) if case.has_python else os.devnull}
    command = product.command("--json", "--port=0", "--service=none", "--no-dsh", *case.flags)
    line.sent = 0
    began = time.perf_counter()
    said = subprocess.check_output(command, env=environment, text=True)
    taken = time.perf_counter() - began
    runtime = Path(product.ask("status")["runtime"])
    is_as_asked = (runtime / "python").exists() and (runtime / "site/curl_cffi").exists() == bool(case.flags)
    if "Search works" not in said or not is_as_asked or not product.ask("search", "green tea")["sources"]:
        raise RuntimeError(f"the install said {said}")
    product.stop()
    return taken, line.sent / servers.LINE_BYTES_PER_SECOND


def describe(rounds: list[tuple[float, float]]) -> str:
    taken, line = map(statistics.median, zip(*rounds, strict=True))
    beyond = [whole - of_line for whole, of_line in rounds]
    return f"{taken:.1f} s | {line:.1f} s | {statistics.median(beyond):.1f} s ({min(beyond):.1f} to {max(beyond):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    for folder in ("mirror", "bundle", "newer"):
        parser.add_argument(folder, type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--beside", type=Path, metavar="BINARY", help="another build, measured in turn")
    parser.add_argument("--only", default=",".join(CASES), metavar="KEYS")
    options = parser.parse_args()
    with among_mock_engines(options.binary, str(options.mirror), MOODS) as product:
        publish(options, product.inputs.scratch / "site")
        line = servers.SlowMirror(product.inputs.scratch / "site")
        builds = {"": product}
        if options.beside:
            other = builds[", the other build"] = Product(replace(product.inputs, binary=options.beside.resolve()))
            other.environment = product.environment
        print("| Install | To the exit | The line's own time | Beyond the line's |\n|---|---|---|---|")
        for case in map(CASES.__getitem__, options.only.split(",")):
            rounds = [[first_run(build, case, line) for build in builds.values()] for _ in range(options.rounds)]
            for label, times in zip(builds, zip(*rounds, strict=True), strict=True):
                print(f"| {case.title}{label} | {describe(list(times))} |", flush=True)


if __name__ == "__main__":
    main()
