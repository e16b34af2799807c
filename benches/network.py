"""A network as users meet it: engines that are slow and that block, and pages that are slow and that refuse.

It runs inside tests/namespace/enter, at the engines' own hosts, so that SearXNG needs no settings for it. Every draw
follows from the seed and the request, so each contender meets the same delays. docs/performance.md has the model.
"""

import enum
import math
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter, deque
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/namespace"))
sites = import_module("sites")

PAGE_DOMAIN = "fair.example"
# On the namespace's own loopback. It is of the public kind, so that no reader's guard has to be switched off.
PAGE_ADDRESS = "198.20.0.7"
PAGE_HOSTS = [f"site{number}.{PAGE_DOMAIN}" for number in range(64)]
PLAIN_SETTINGS = """use_default_settings: {engines: {keep_only: [google cse, duckduckgo, bing]}}
engines: [{name: bing, disabled: false}]
"""
# The least and the most that reports give for each engine's burst. Those that are missing refuse every request.
BURSTS = {
    "google cse": (13, 40),
    "duckduckgo": (5, 13),
    "duckduckgo web": (5, 20),
    "brave": (3, 8),
    "yandex": (7, 7),
    "swisscows": (5, 20),
    "mojeek": (4, 4),
    "gmx": (5, 20),
}
REFILLS_PER_MINUTE = (2, 4)
BLOCK_SECONDS = 600
API = "keenable"
API_LIMITS = {1: 10, 3600: 1000}
BING_JUNK_SHARE = 0.6
ENGINE_MEDIAN_SECONDS = (0.5, 1.2)
# The 95th percentile is twice the median.
ENGINE_SIGMA = math.log(2) / 1.645
ENGINE_HANGING_SHARE = 0.03
PAGE_MEDIAN_SECONDS = 0.72
PAGE_SIGMA = 0.78
PAGE_REFUSING_SHARE = 0.18
PAGE_HANGING_SHARE = 0.04
HANG_SECONDS = 60
NO_FACT_BOX = {"wikipedia": (404, ""), "wikidata": (200, '{"results": {"bindings": []}}')}
OPEN_APIS = ("mwmbl", "stackoverflow", "github")


class Line(enum.Enum):
    HOME = "home"
    NO_API = "home, no API"
    DATA_CENTRE = "data centre"


@dataclass
class Result:
    title: str
    snippet: str
    body: bytes = b""
    media_type: str = "text/html; charset=utf-8"


class Bucket:
    def __init__(self, burst: int, per_minute: float) -> None:
        self.burst = burst
        self.per_second = per_minute / 60
        self.left = float(burst)
        self.at = time.monotonic()
        self.blocked_until = 0.0

    def admits(self, now: float) -> bool:
        self.left, self.at = min(self.burst, self.left + (now - self.at) * self.per_second), now
        if now >= self.blocked_until and self.left < 1:
            self.blocked_until = now + BLOCK_SECONDS
        if now < self.blocked_until:
            return False
        self.left -= 1
        return True


class Network:
    def __init__(self, folder: Path, line: Line = Line.HOME, seed: int = 0) -> None:
        self.ca_file = folder / "ca.pem"
        self.rationed = True
        """Whether engines block."""
        self.even_delay: float | None = None
        """If set, every engine and page takes this long, and none hangs, refuses or gives junk."""
        self.counts_attempts = True
        """Whether an engine that is asked the same again draws anew."""
        self.rows: dict[str, list[dict[str, str]]] = {}
        self.pages: dict[str, Result] = {}
        self.lock = threading.Lock()
        self.line, self.seed = line, seed
        self.reset()
        hosts = folder / "hosts"
        hosts.write_text(sites.HOSTS_FILE.read_text() + "".join(f"{PAGE_ADDRESS} {host}\n" for host in PAGE_HOSTS))
        sites.serve(self.answer, folder, [f"*.{PAGE_DOMAIN}"])
        subprocess.run(["ip", "address", "add", PAGE_ADDRESS, "dev", "lo"], check=True)
        subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)

    def reset(self, line: Line | None = None, seed: int | None = None) -> None:
        """Fills the buckets, and starts the counts again."""
        self.line = line or self.line
        self.seed = self.seed if seed is None else seed
        self.buckets = {
            engine: Bucket(self.draw("burst", engine).randint(*burst), self.draw(engine).uniform(*REFILLS_PER_MINUTE))
            for engine, burst in BURSTS.items()
            if self.line != Line.DATA_CENTRE
        }
        self.api_requests: deque[float] = deque(maxlen=max(API_LIMITS.values()))
        self.asked = Counter[str]()
        self.attempts = Counter[tuple[str, str]]()
        self.blocked = set[str]()
        """The engines that worked, until they were asked too often."""
        self.asked_while_blocked = 0
        self.page_requests = Counter[str]()

    def publish(self, query: str, results: list[Result]) -> None:
        """Other queries get ten rows that repeat the query."""
        number = zlib.crc32(key_of(query).encode())
        hosts = Random(number).sample(PAGE_HOSTS, len(PAGE_HOSTS))
        pages = {f"https://{hosts[rank % len(hosts)]}/page/{number}/{rank}": page for rank, page in enumerate(results)}
        self.pages |= pages
        self.rows[key_of(query)] = [
            {"url": url, "title": page.title, "content": page.snippet} for url, page in pages.items()
        ]

    def draw(self, *subject: str) -> Random:
        return Random(repr((self.seed, *subject)))

    def answer(self, request: Any) -> None:
        query, engine = request.read_query(), request.engine()
        if engine is None:
            self.answer_for_page(request)
        elif not request.send_preamble(query):
            self.answer_for_engine(request, engine, query)

    def answer_for_page(self, request: Any) -> None:
        url = f"https://{request.headers['Host']}{request.path}"
        self.page_requests[url] += 1
        draw = self.draw(url)
        fate = draw.random() if self.even_delay is None else 1
        seconds = draw.lognormvariate(math.log(PAGE_MEDIAN_SECONDS), PAGE_SIGMA)
        self.wait(HANG_SECONDS if fate < PAGE_HANGING_SHARE else seconds)
        if url not in self.pages:
            request.answer(404, "")
        elif PAGE_HANGING_SHARE <= fate < PAGE_HANGING_SHARE + PAGE_REFUSING_SHARE:
            request.answer(403, "")
        else:
            request.answer(200, self.pages[url].body, **{"Content-Type": self.pages[url].media_type})

    def answer_for_engine(self, request: Any, engine: str, query: str) -> None:
        is_admitted = self.admits(engine)
        subject = (engine, key_of(query) or request.path)
        self.attempts[subject] += self.counts_attempts
        draw = self.draw(*subject, str(self.attempts[subject]))
        median = self.draw("median", engine).uniform(*ENGINE_MEDIAN_SECONDS)
        seconds = draw.lognormvariate(math.log(median), ENGINE_SIGMA)
        self.wait(HANG_SECONDS if draw.random() < ENGINE_HANGING_SHARE else seconds)
        if engine in NO_FACT_BOX:
            request.answer(*NO_FACT_BOX[engine])
        elif engine in OPEN_APIS:
            request.answer(200, sites.results_page(engine, []))
        elif not is_admitted:
            request.answer(*((200, sites.DUCKDUCKGO_CAPTCHA) if engine == "duckduckgo" else (429, "")))
        elif engine == "bing" and self.even_delay is None and draw.random() < BING_JUNK_SHARE:
            request.answer(200, sites.results_page(engine, rows_on(query.partition(" ")[0], "junk")))
        else:
            request.answer(200, sites.results_page(engine, self.rows.get(key_of(query), rows_on(query, "topic"))))

    def admits(self, engine: str) -> bool:
        with self.lock:
            now = time.monotonic()
            self.asked[engine] += 1
            self.asked_while_blocked += engine in self.blocked
            if engine == API and self.line != Line.NO_API:
                recent = self.api_requests
                is_admitted = all(len(recent) < n or now - recent[-n] >= span for span, n in API_LIMITS.items())
                recent.extend([now] if is_admitted else [])
            elif engine in self.buckets:
                is_admitted = self.buckets[engine].admits(now)
            else:
                return engine == "bing"
            if self.rationed and not is_admitted:
                self.blocked.add(engine)
            return is_admitted or not self.rationed

    def wait(self, seconds: float) -> None:
        time.sleep(seconds if self.even_delay is None else self.even_delay)


def key_of(query: str) -> str:
    """Clients differ in how they quote and space a query."""
    return "".join(filter(str.isalnum, query.lower()))


def rows_on(subject: str, kind: str) -> list[dict[str, str]]:
    number = zlib.crc32(subject.encode())
    return [
        {"url": f"https://{host}/{kind}/{number}", "title": f"{subject}, part {rank}", "content": f"On {subject}."}
        for rank, host in enumerate(PAGE_HOSTS[:10], 1)
    ]
