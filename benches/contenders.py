"""The four MCP servers that job.py compares, and how an agent gets its evidence from each."""

import itertools
import json
import re
import subprocess
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measures import resident_mib
from routes import Product

# Each lists this many results. free-search-mcp lists only those that it reads.
LISTED = 8
NO_LIMIT = 1_000_000


class Client:
    def __init__(self, command: list[str | Path], environment: dict[str, str]) -> None:
        began = time.perf_counter()
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)
        self.ids = itertools.count()
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.ask("initialize", [hello])
        self.start_seconds = time.perf_counter() - began
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        assert self.child.stdin
        self.child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.child.stdin.flush()

    def ask(self, method: str, calls: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Sends all the calls before it waits for any."""
        assert self.child.stdout
        for params in calls:
            self.send({"id": next(self.ids), "method": method, "params": params})
        replies = (line for line in map(json.loads, self.child.stdout) if "id" in line)
        return [reply.get("result", reply) for reply in itertools.islice(replies, len(calls))]

    def tool(self, name: str, calls: list[dict[str, Any]]) -> "Evidence":
        results = self.ask("tools/call", [{"name": name, "arguments": arguments} for arguments in calls])
        texts = [part["text"] for result in results for part in result.get("content", [])]
        objects = [result["structuredContent"] for result in results if "structuredContent" in result]
        return Evidence("\n".join(texts), "\n".join(map(compact, objects)))

    def definitions(self) -> str:
        """What every prompt carries."""
        tools = self.ask("tools/list", [{}])[0]["tools"]
        return compact([[tool["name"], tool["description"], tool["inputSchema"]] for tool in tools])

    def memory_mib(self) -> float:
        return resident_mib(self.child.pid)

    def close(self) -> None:
        self.child.kill()
        self.child.wait()


@dataclass
class Evidence:
    """Some agents show their model the text, and others the JSON."""

    text: str
    json: str


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@dataclass
class Contender(ABC):
    name: str
    # Its SearXNG, which they all use.
    product: Product
    command: list[str | Path]

    @abstractmethod
    def start(self, page_chars: int) -> Client: ...

    @abstractmethod
    def research(self, client: Client, question: str, pages: int, page_chars: int) -> Evidence:
        """Searches, and reads the first `pages` results with a budget of `page_chars` for each."""

    def launch(self, environment: dict[str, str]) -> Client:
        authority = self.product.environment["SSL_CERT_FILE"]
        trust = dict.fromkeys(("SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"), authority)
        return Client(self.command, {"HOME": str(self.product.folder), **trust, **environment})

    @property
    def searxng(self) -> str:
        return f"http://127.0.0.1:{self.product.port}"


class Bootstrap(Contender):
    def start(self, page_chars: int) -> Client:
        return self.launch({})

    def research(self, client: Client, question: str, pages: int, page_chars: int) -> Evidence:
        return client.tool("web_search", [{"query": question, "read": pages, "max_chars": pages * page_chars}])


class McpSearxng(Contender):
    def start(self, page_chars: int) -> Client:
        # By default it refuses calls past 300 a minute.
        unlimited = {"MCP_TOOL_RATE_MAX": "10000", "MCP_TOOL_RATE_WINDOW_MS": "1000"}
        return self.launch({"SEARXNG_URL": self.searxng, **unlimited})

    def research(self, client: Client, question: str, pages: int, page_chars: int) -> Evidence:
        found = client.tool("searxng_web_search", [{"query": question, "num_results": LISTED}])
        urls = re.findall(r"(?m)^URL: (\S+)", found.text)[:pages]
        read = client.tool("web_url_read", [{"url": url, "maxLength": page_chars} for url in urls])
        return Evidence(found.text + read.text, found.json + read.json)


class FreeSearch(Contender):
    def start(self, page_chars: int) -> Client:
        options = {
            "SEARX_INSTANCES": self.searxng,
            "DEFAULT_ENGINES": '["searx"]',
            "MAX_CONTENT_CHARS": page_chars,
            "CACHE_DIR": self.product.folder / f"free-search-{time.monotonic_ns()}",
            "FETCH_STRATEGY": "http",
            # These would ask other engines, or wait for a rate limit that the others lack.
            "RESERVE_ENGINES": "[]",
            "RESCUE_ENABLED": False,
            "AUTO_ROUTE_ENABLED": False,
            "RATE_LIMIT_PER_MINUTE": NO_LIMIT,
            "FETCH_RATE_LIMIT_PER_MINUTE": NO_LIMIT,
        }
        return self.launch({f"SEARCH_MCP_{name}": str(value) for name, value in options.items()})

    def research(self, client: Client, question: str, pages: int, page_chars: int) -> Evidence:
        return client.tool("research", [{"question": question, "depth": pages, "engines": ["searx"]}])


class Cluefinch(Contender):
    """It takes no budget, and gives up to 1,500 characters of a page. Its default of five pages comes nearest."""

    def start(self, page_chars: int) -> Client:
        # By default it waits five seconds between two searches, and between two requests to a host.
        options = {"SEARXNG_URL": self.searxng, "SEARCH_INTERVAL": "0.001", "HOST_INTERVAL": "0.001"}
        options["FETCH_CONCURRENCY"] = "5"
        return self.launch({f"MCP_SEARCH_{name}": value for name, value in options.items()})

    def research(self, client: Client, question: str, pages: int, page_chars: int) -> Evidence:
        found = client.tool("research_collect", [{"queries": [question]}])
        # Its text is the same JSON again, with indents and escapes.
        return Evidence(found.json.replace("\\n", "\n").replace('\\"', '"'), found.json)
