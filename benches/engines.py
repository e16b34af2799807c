"""Whether search lasts through an agent's work, and how long it takes, beside plain SearXNG with three engines.

It runs inside tests/namespace/enter, on the network of network.py. docs/performance.md has the method.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlencode
from urllib.request import urlopen

from network import PLAIN_SETTINGS, Line, Network
from routes import PYTHON, Inputs, Product

PROCESSES = 3
LARGEST_BATCH = 10
TIMED_SEARCHES = 40
TIMED_BATCHES = 4
SUBJECTS = ("walnut", "glacier", "violin", "harbour", "falcon", "copper", "orchid", "turbine", "saddle", "lantern")
ASPECTS = ("corrosion", "auction", "migration", "varnish", "warranty", "humidity", "patent", "tariff", "museum")
PLACES = ("Portugal", "Manitoba", "Tasmania", "Bavaria", "Okinawa", "Patagonia", "Cornwall", "Zanzibar")

Search = Callable[[str], list[str]]
"""From a query to the addresses of its results."""


class Agent:
    """One `rpc` process, which takes many searches at once."""

    def __init__(self, product: Product) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(product.command("rpc"), stdin=pipe, stdout=pipe, env=product.environment)
        self.numbers = itertools.count()
        self.waiting: dict[int, Future[Any]] = {}
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        assert self.process.stdout
        for message in map(json.loads, self.process.stdout):
            if "id" in message:
                self.waiting.pop(message["id"]).set_result(message.get("result", {}))

    def search(self, query: str) -> list[str]:
        assert self.process.stdin
        number = next(self.numbers)
        reply = self.waiting[number] = Future()
        call = {"jsonrpc": "2.0", "id": number, "method": "search", "params": {"query": query}}
        self.process.stdin.write(json.dumps(call).encode() + b"\n")
        self.process.stdin.flush()
        return [source["url"] for source in reply.result().get("sources", [])]

    def close(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        self.process.wait()


class Bench:
    def __init__(self, product: Product, network: Network) -> None:
        self.product = product
        self.network = network

    def start_product(self) -> Iterator[list[Search]]:
        """With first-run settings. The first check of the engines counts against their buckets."""
        self.product.empty()
        source = ("--from", self.product.inputs.mirror, "--python", PYTHON)
        self.product.ask(*source, "--port=0", "--service=none", "--no-dsh")
        agents = [Agent(self.product) for _ in range(PROCESSES)]
        yield [agent.search for agent in agents]
        for agent in agents:
            agent.close()

    def start_plain(self) -> Iterator[list[Search]]:
        """The same server, asked at its plain address, with the engines fixed in its settings."""
        self.product.empty()
        self.product.inputs.settings.write_text(PLAIN_SETTINGS)
        self.product.install("--from", self.product.inputs.mirror, "--python", PYTHON)

        def search(query: str) -> list[str]:
            with urlopen(f"http://127.0.0.1:{self.product.port}/search?format=json&{urlencode({'q': query})}") as reply:
                return [result["url"] for result in json.load(reply)["results"]]

        yield [search] * PROCESSES

    def endurance(self, searches: list[Search], count: int, seconds: float) -> list[str]:
        draw = Random(self.network.seed)
        queries = queries_of(draw)[:count]
        batches = []
        while queries:
            size = draw.randint(1, LARGEST_BATCH)
            batches.append((draw.uniform(0, seconds), draw.choice(searches), queries[:size]))
            del queries[:size]
        began = time.monotonic()
        outcomes: list[Future[tuple[float, bool]]] = []
        with ThreadPoolExecutor(count) as pool:
            for at, search, batch in sorted(batches, key=lambda batch: batch[0]):
                time.sleep(max(0, began + at - time.monotonic()))
                outcomes += [pool.submit(timed, search, query) for query in batch]
        times, on_topic = zip(*(outcome.result() for outcome in outcomes), strict=True)
        blocked = ", ".join(sorted(self.network.blocked)) or "none"
        provoked = f"provoked {blocked}, with {self.network.asked_while_blocked} requests afterwards"
        return [f"{statistics.mean(on_topic):.0%} on topic", provoked, *spread(times)]

    def speed(self, searches: list[Search]) -> list[str]:
        queries = iter(queries_of(Random(self.network.seed)))
        alone = [timed(searches[0], next(queries))[0] for _ in range(TIMED_SEARCHES)]
        together = []
        for _ in range(TIMED_BATCHES):
            time.sleep(2)
            with ThreadPoolExecutor(LARGEST_BATCH) as pool:
                batch = [pool.submit(timed, searches[0], next(queries)) for _ in range(LARGEST_BATCH)]
            together.append(max(search.result()[0] for search in batch))
        return [*spread(alone), f"ten at once {statistics.median(together):.2f} s"]


def queries_of(draw: Random) -> list[str]:
    queries = [" ".join(words) for words in itertools.product(SUBJECTS, ASPECTS, PLACES)]
    return draw.sample(queries, len(queries))


def timed(search: Search, query: str) -> tuple[float, bool]:
    """Also whether it was answered on topic: the first three results all are."""
    began = time.perf_counter()
    first = search(query)[:3]
    return time.perf_counter() - began, bool(first) and all("/topic/" in url for url in first)


def spread(times: tuple[float, ...] | list[float]) -> list[str]:
    return [f"median {statistics.median(times):.2f} s", f"p95 {statistics.quantiles(times, n=20)[-1]:.2f} s"]


def show(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("binary", "mirror"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=5)
    runs = [*(line.name.lower() for line in Line), "speed"]
    parser.add_argument("--only", nargs="+", choices=runs, default=runs)
    parser.add_argument("--who", nargs="+", choices=["product", "plain"], default=["product", "plain"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        network = Network(scratch, seed=options.seed)
        product = Product(Inputs(options.binary, options.mirror, scratch / "settings.yml", scratch))
        product.environment["SSL_CERT_FILE"] = str(network.ca_file)
        bench = Bench(product, network)
        starts = {"product": bench.start_product, "plain": bench.start_plain}
        try:
            for line, who in itertools.product(
                [line for line in Line if line.name.lower() in options.only], options.who
            ):
                network.reset(line)
                for searches in starts[who]():
                    figures = bench.endurance(searches, options.queries, 60 * options.minutes)
                    show(line.value, who, f"seed {options.seed}", *figures)
            # Plain SearXNG would otherwise gain time from the engines that it has lost.
            network.rationed = False
            for who in options.who if "speed" in options.only else []:
                network.reset(Line.HOME)
                for searches in starts[who]():
                    show("speed", who, f"seed {options.seed}", *bench.speed(searches))
        finally:
            product.stop()


if __name__ == "__main__":
    main()
