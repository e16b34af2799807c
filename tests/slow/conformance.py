"""usage: conformance.py BINARY TOOLS WORK

Runs MCP's official conformance suite against `mcp --listen`, for each revision. The suite cannot send a token, so a
relay adds it. Run it with loopback as the only network.
"""

import http.client
import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

from product import User, passed, serve

# The other scenarios need prompts, resources, logging, tasks, event streams or the suite's own test tools.
SCENARIOS = {
    "2025-06-18": ["server-initialize", "server-session-lifecycle", "ping", "tools-list"],
    "2025-11-25": ["server-initialize", "server-session-lifecycle", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": ["server-stateless", "tools-list", "dns-rebinding-protection", "caching", "http-header-validation"],
}


def relay(target: str, token: str) -> type[BaseHTTPRequestHandler]:
    class Relay(BaseHTTPRequestHandler):
        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            connection = http.client.HTTPConnection(target)
            connection.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
            for name, value in [*self.headers.items(), ("Authorization", f"Bearer {token}")]:
                is_own_origin = (
                    name.lower() == "origin" and value == f"http://127.0.0.1:{self.connection.getsockname()[1]}"
                )
                connection.putheader(name, f"http://{target}" if is_own_origin else value)
            connection.endheaders(body)
            reply = connection.getresponse()
            self.send_response_only(reply.status)
            for name, value in [*reply.getheaders(), ("Connection", "close")]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())

        do_GET = do_POST = do_DELETE = forward

    return Relay


def is_about_what_we_lack(check: dict[str, str]) -> bool:
    """The suite counts a check that it could not make, for want of its test tools, as a failure."""
    return (
        check.get("errorMessage", "").startswith("Not testable")
        or "-prompts-" in check["id"]
        or ("-resources-" in check["id"] and "404" not in check["id"])
    )


def main(binary: str, tools: str, work: str) -> None:
    user = User(Path(work))
    token = user.run(binary, "--json", "mcp", "--print-token")["token"]
    command = [binary, "--json", "mcp", "--listen", "0"]
    with subprocess.Popen(command, env={"HOME": str(user.home)}, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            url = serve(relay(urlsplit(json.loads(server.stdout.readline())["url"]).netloc, token))
            for revision, scenarios in SCENARIOS.items():
                results = Path(work) / revision
                for scenario in scenarios:
                    flags = ["--url", f"{url}/mcp", "--spec-version", revision, "--scenario", scenario, "-o", results]
                    user.start(f"{tools}/node_modules/.bin/conformance", "server", *flags, PATH=f"{tools}/env/bin")
                files = list(results.glob("*/checks.json"))
                checks = [check for file in files for check in json.loads(file.read_bytes())]
                failures = [
                    check for check in checks if check["status"] == "FAILURE" and not is_about_what_we_lack(check)
                ]
                assert len(files) == len(scenarios) and not failures, json.dumps(failures, indent=1)
                passed(f"{sum(check['status'] == 'SUCCESS' for check in checks)} checks of {revision}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
