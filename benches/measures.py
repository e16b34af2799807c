"""One function a measure. Each returns one round's figures, by the name of what was measured."""

import hashlib
import http.client
import io
import json
import os
import re
import shutil
import statistics
import subprocess
import tarfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import servers
from routes import PYTHON, Inputs, Pip, Product, Uv, search_on

Figures = dict[str, float]


def seconds(*steps: Callable[[], object]) -> float:
    began = time.perf_counter()
    for step in steps:
        step()
    return time.perf_counter() - began


def status_field(status: Path, name: str) -> int:
    found = re.search(rf"^{name}:\s+(\d+)", status.read_text(), re.MULTILINE)
    return int(found[1]) if found else 0


def resident_mib(pid: int) -> float:
    return status_field(Path(f"/proc/{pid}/status"), "VmRSS") / 1024


class Measures:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.product, self.uv = Product(inputs), Uv(inputs)
        self.routes = [self.product, self.uv, Pip(inputs)]
        self.slow_mirror = servers.SlowMirror(inputs.mirror)

    def install_all(self) -> None:
        """The baselines get the very settings that the product derives."""
        for route in self.routes:
            route.empty()
            route.install_and_start(False)
            route.search()
            if route is self.product:
                derived = route.folder / "home/profiles/default/tmp/derived-settings.yml"
                shutil.copy(derived, self.inputs.scratch / "derived.yml")

    def first_result(self, from_index: bool) -> Figures:
        figures = {}
        for route in self.routes:
            route.empty()
            figures[route.name] = seconds(partial(route.install_and_start, from_index), route.search)
        return figures

    def slow_line(self) -> Figures:
        self.product.empty()
        self.slow_mirror.sent = 0
        flags = ["--from", self.slow_mirror.url, "--manifest", str(self.inputs.mirror / "manifest.json")]
        taken = seconds(partial(self.product.install, *flags), self.product.search)
        return {"product": taken, "line": self.slow_mirror.sent / servers.LINE_BYTES_PER_SECOND}

    def restart(self) -> Figures:
        figures = {}
        for route in self.routes:
            route.stop()
            figures[route.name] = seconds(route.start, route.search)
        return figures

    def burst(self) -> Figures:
        figures = {}
        for route in self.routes:
            with ThreadPoolExecutor(16) as clients:
                times = clients.map(seconds, [partial(route.search, f"slow{n}") for n in range(48)])
                figures[route.name] = 1000 * statistics.median(times)
        return figures

    def rpc(self) -> Figures:
        direct = http.client.HTTPConnection("127.0.0.1", self.product.port)
        pipe = subprocess.PIPE
        environment = self.product.environment
        with subprocess.Popen(self.product.command("rpc"), stdin=pipe, stdout=pipe, env=environment) as child:

            def through_rpc(query: str) -> None:
                assert child.stdin and child.stdout
                request = {"jsonrpc": "2.0", "id": 1, "method": "search", "params": {"query": query}}
                child.stdin.write(json.dumps(request).encode() + b"\n")
                child.stdin.flush()
                reply = next(line for line in map(json.loads, child.stdout) if "id" in line)
                if not reply.get("result", {}).get("sources"):
                    raise RuntimeError(f"the search gave {reply}")

            ways: dict[str, Callable[[str], None]] = {"product": through_rpc, "direct": partial(search_on, direct)}
            times = [{name: seconds(partial(way, new_query())) for name, way in ways.items()} for _ in range(100)]
        return {name: 1000 * statistics.median(pair[name] for pair in times) for name in ways}

    def command(self, *arguments: str) -> Figures:
        return {"product": 1000 * statistics.median(seconds(partial(self.product.ask, *arguments)) for _ in range(9))}

    def repair(self) -> Figures:
        runtime = self.product.ask("status")["runtime"]
        checksums = partial(self.product.run, "find", runtime, "-type", "f", "-exec", "sha256sum", "{}", "+")
        return {
            "product": 1000 * seconds(partial(self.product.ask, "--repair")),
            "sha256sum": 1000 * seconds(checksums),
        }

    def awake_memory(self) -> Figures:
        for route in self.routes:
            route.search()
        server = self.product.ask("status")["serverPid"]
        figures = {route.name: resident_mib(route.pid()) for route in self.routes}
        figures["product"] += resident_mib(server)
        return figures

    def idle_memory(self) -> Figures:
        self.product.fall_asleep()
        return {route.name: resident_mib(route.pid()) for route in self.routes}

    def idle_wakeups(self) -> Figures:
        self.product.fall_asleep()
        pids = {route.name: route.pid() for route in self.routes}

        def switches(pid: int) -> int:
            return sum(
                status_field(task, "voluntary_ctxt_switches") for task in Path(f"/proc/{pid}").glob("task/*/status")
            )

        time.sleep(0.2)
        before = {name: switches(pid) for name, pid in pids.items()}
        time.sleep(5)
        return {name: switches(pid) - before[name] for name, pid in pids.items()}

    def peak_memory(self, enlarged: bool) -> Figures:
        mirror = self.enlarged_mirror() if enlarged else self.inputs.mirror
        self.product.empty()
        command = self.product.command("--prepare-only", "--from", mirror, "--manifest", mirror / "manifest.json")
        peak = 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            while child.poll() is None:
                peak = max(peak, status_field(Path(f"/proc/{child.pid}/status"), "VmHWM"))
                time.sleep(0.002)
        if child.returncode:
            raise RuntimeError(f"{command} failed")
        return {"product": peak / 1024}

    def enlarged_mirror(self) -> Path:
        """The Python archive and the wheels, each filled up to ten times their size."""
        folder = self.inputs.scratch / "enlarged"
        if folder.exists():
            return folder
        shutil.copytree(self.inputs.mirror, folder)
        pins = json.loads((folder / "manifest.json").read_text())
        original = next(self.inputs.mirror.glob("cpython-*"))
        python = folder / original.name
        wheel = folder / "filler-1-py3-none-any.whl"
        with tarfile.open(original) as source, tarfile.open(python, "w:gz", compresslevel=1) as target:
            for entry in source:
                target.addfile(entry, source.extractfile(entry) if entry.isfile() else None)
            filler = tarfile.TarInfo("python/filler")
            filler.size = 9 * original.stat().st_size
            target.addfile(filler, io.BytesIO(os.urandom(filler.size)))
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.writestr("filler", os.urandom(9 * 21_000_000))

        def pin(path: Path) -> dict[str, object]:
            return {
                "name": path.name,
                "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
                "size": path.stat().st_size,
            }

        pins["python"]["archives"] = dict.fromkeys(pins["python"]["archives"], pin(python))
        pins["packages"].append({"name": "filler", "version": "1", "wheels": [pin(wheel)]})
        (folder / "manifest.json").write_text(json.dumps(pins))
        return folder

    def disk(self) -> Figures:
        self.uv.empty()
        self.uv.install(False, "--compile-bytecode")
        self.uv.run(PYTHON, "-m", "compileall", "-q", "searxng/searx")
        folders = {"product": [self.product.ask("status")["runtime"]], "uv": ["venv", "searxng/searx"]}
        return {name: int(self.uv.run("du", "-sck", *paths).split()[-2]) / 1024 for name, paths in folders.items()}


def new_query() -> str:
    """The cache outlasts a round."""
    return f"query{time.time_ns()}"
