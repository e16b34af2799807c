"""usage: team.py BINARY MIRROR NGINX [SECONDS]

100 callers use two `mcp --listen` processes behind nginx, set up as docs/team.md says, in front of real SearXNG.
Prints what a call costs beside stdio, the memory under load, and what is lost when a process is killed.
"""

import http.client
import itertools
import json
import re
import secrets
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import servers

CALLERS = 100
PAUSE = 2.0
PAIRS = 300
PAGES = 20
RECIPE = Path(__file__).parent.parent / "docs" / "team.md"
SETTINGS = """\
use_default_settings: {engines: {keep_only: []}}
outgoing: {request_timeout: 30}
engines:
  - {name: mock, engine: json_engine, shortcut: mk, categories: [general], enable_http: true,
     search_url: "ENGINE/?q={query}", results_query: results,
     url_query: url, title_query: title, content_query: content}
"""

Json = dict[str, Any]
Caller = Callable[[bytes], Json]


@dataclass
class Call:
    began: float
    ended: float
    is_answered: bool


class Team:
    """Everything that runs. It all ends with `stack`."""

    def __init__(self, binary: str, mirror: str, nginx: str, stack: ExitStack) -> None:
        self.binary = binary
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.token = secrets.token_hex(32)
        self.env = {"HOME": str(self.folder), "PATH": "/usr/bin:/bin", "SEARXNG_BOOTSTRAP_TOKEN": self.token}
        self.site = servers.serve(page)
        self.numbers = itertools.count()

        settings = self.folder / "searxng.yml"
        settings.write_text(SETTINGS.replace("ENGINE", servers.engine()))
        stack.callback(self.run, "stop")
        self.run("--from", mirror, "--settings", str(settings), "--service", "none", "--port", "0")
        self.run("config", "set", "allowHosts", "127.0.0.1")
        self.processes = [self.start("--json", "mcp", "--listen", "0") for _ in range(2)]
        self.ports = [int(re.findall(r":(\d+)/mcp", line_of(process))[0]) for process in self.processes]
        self.nginx = nginx
        self.certificate = self.folder / "mcp.pem"
        key = [
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-keyout",
            str(self.folder / "mcp.key"),
        ]
        name = ["-subj", "/CN=mcp", "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(
            ["openssl", "req", "-x509", *key, *name, "-out", self.certificate], check=True, capture_output=True
        )

    def command(self, *arguments: str) -> list[str]:
        return [self.binary, "--home", str(self.folder / "team"), *arguments]

    def run(self, *arguments: str) -> None:
        subprocess.run(self.command("--json", *arguments), env=self.env, check=True, stdout=subprocess.DEVNULL)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        return self.spawn(self.command(*arguments))

    def spawn(self, command: list[str]) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(command, env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        return process

    def start_nginx(self, retries: bool) -> int:
        """Returns its port."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = int(probe.getsockname()[1])
        recipe = RECIPE.read_text().split("```nginx\n")[1].split("```")[0]
        places = {
            ":8901": f":{self.ports[0]}",
            ":8902": f":{self.ports[1]}",
            "443": f"127.0.0.1:{port}",
            "/etc/ssl/private": str(self.folder),
            "/etc/ssl": str(self.folder),
            "error http_503 non_idempotent": "error http_503 non_idempotent" if retries else "error",
        }
        recipe = re.sub("|".join(places), lambda found: places[found[0]], recipe)
        temporary = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = f"daemon off; master_process off; pid {port}.pid; error_log nginx.log; events {{}}"
        (self.folder / f"{port}.conf").write_text(f"{main} http {{ access_log off; {temporary}\n{recipe} }}")
        process = self.spawn([self.nginx, "-p", str(self.folder), "-e", "nginx.log", "-c", f"{port}.conf"])
        while not (self.folder / f"{port}.pid").exists():
            assert process.poll() is None, (self.folder / "nginx.log").read_text()
            time.sleep(0.05)
        return port

    def http_caller(self, port: int) -> Caller:
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        if port not in self.ports:
            trust = ssl.create_default_context(cafile=self.certificate)
            connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=60, context=trust)
        self.stack.callback(connection.close)

        def call(body: bytes) -> Json:
            connection.request("POST", "/mcp", body, {"Authorization": f"Bearer {self.token}"})
            reply = connection.getresponse()
            text = reply.read()
            return dict(json.loads(text)) if reply.status == 200 else {}

        return call

    def stdio_caller(self) -> Caller:
        process = self.start("mcp")

        def call(body: bytes) -> Json:
            assert process.stdin
            process.stdin.write(body + b"\n")
            process.stdin.flush()
            return dict(json.loads(line_of(process)))

        return call

    def timed(self, caller: Caller, tool: str, arguments: Json) -> Call:
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        began = time.perf_counter()
        reply = caller(json.dumps(message).encode())
        return Call(began, time.perf_counter(), "structuredContent" in reply.get("result", {}))

    def load(self, port: int, seconds: float, meanwhile: Callable[[], None]) -> list[Call]:
        """Of four calls, three are new searches that take the engine 300 ms, and one reads a page."""
        start = time.perf_counter()

        def work(index: int) -> list[Call]:
            caller = self.http_caller(port)
            calls = []
            time.sleep(PAUSE * index / CALLERS)
            while time.perf_counter() < start + seconds:
                number = next(self.numbers)
                if number % 4:
                    calls.append(self.timed(caller, "web_search", {"query": f"slow result {number}"}))
                else:
                    calls.append(self.timed(caller, "web_read", {"url": f"{self.site}/{number // 4 % PAGES}"}))
                time.sleep(PAUSE)
            return calls

        watcher = threading.Thread(target=meanwhile)
        watcher.start()
        with ThreadPoolExecutor(CALLERS) as pool:
            calls = [call for calls in pool.map(work, range(CALLERS)) for call in calls]
        watcher.join()
        return calls


def page(request: BaseHTTPRequestHandler) -> None:
    body = "".join(f"<p>Infusion {n} of this tea takes {n + 20} seconds, and is sweeter." for n in range(500)).encode()
    servers.begin(request, len(body))
    request.wfile.write(body)


def line_of(process: subprocess.Popen[bytes]) -> str:
    assert process.stdout
    return process.stdout.readline().decode()


def resident_mib(process: subprocess.Popen[bytes]) -> float:
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def measure_cost(team: Team, nginx_port: int) -> None:
    """The three ways take turns, so that the machine's load weighs on all alike."""
    callers = {
        "stdio": team.stdio_caller(),
        "HTTP": team.http_caller(team.ports[0]),
        "nginx and TLS": team.http_caller(nginx_port),
    }
    for kind, is_new in (("cached", False), ("new", True)):
        times: dict[str, list[float]] = {way: [] for way in callers}
        for _, (way, caller) in itertools.product(range(PAIRS), callers.items()):
            call = team.timed(caller, "web_search", {"query": f"result {next(team.numbers) if is_new else ''}"})
            assert call.is_answered
            times[way].append(1000 * (call.ended - call.began))
        print(
            f"A {kind} search, median:", ", ".join(f"{way} {statistics.median(ms):.2f} ms" for way, ms in times.items())
        )


def measure_memory(team: Team, nginx_port: int, seconds: float) -> None:
    samples = []

    def sample() -> None:
        for _ in range(6):
            time.sleep(seconds / 6)
            samples.append(" + ".join(f"{resident_mib(process):.1f}" for process in team.processes))

    calls = team.load(nginx_port, seconds, sample)
    median = 1000 * statistics.median(call.ended - call.began for call in calls)
    failed = sum(not call.is_answered for call in calls)
    print(f"{CALLERS} callers for {seconds:.0f} s: {len(calls)} calls, {failed} failed, median {median:.0f} ms")
    print("Memory of the two processes at each sixth of that time, in MiB:", ", ".join(samples))


def measure_kill(team: Team, retries: bool) -> None:
    killed_at = 0.0

    def kill() -> None:
        nonlocal killed_at
        time.sleep(2 * PAUSE)
        team.processes[0].kill()
        team.processes[0].wait()
        killed_at = time.perf_counter()

    calls = team.load(team.start_nginx(retries), 4 * PAUSE, kill)
    in_flight = sum(call.began < killed_at < call.ended + 0.01 for call in calls)
    lost = [call for call in calls if not call.is_answered]
    later = sum(call.began > killed_at for call in lost)
    print(
        f"One killed, {'as in the recipe' if retries else 'with no second try'}: {len(calls)} calls,",
        f"{in_flight} in flight on both, {len(lost)} lost, {later} of them begun later",
    )
    team.processes[0] = team.start("--json", "mcp", "--listen", str(team.ports[0]))
    line_of(team.processes[0])


def main(binary: str, mirror: str, nginx: str, seconds: str = "120") -> None:
    with ExitStack() as stack:
        team = Team(str(Path(binary).resolve()), str(Path(mirror).resolve()), nginx, stack)
        port = team.start_nginx(retries=True)
        measure_cost(team, port)
        measure_memory(team, port, float(seconds))
        measure_kill(team, retries=False)
        measure_kill(team, retries=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
