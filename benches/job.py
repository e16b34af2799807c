"""From a question to its evidence over MCP, beside three other servers that use the same SearXNG.

It runs inside tests/namespace/enter, on the network of network.py. docs/performance.md has the method.
"""

import argparse
import html
import json
import queue
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from random import Random

import answers
from contenders import NO_LIMIT, Bootstrap, Client, Cluefinch, Contender, FreeSearch, McpSearxng
from measures import resident_mib
from network import PLAIN_SETTINGS, Network, Result
from routes import PYTHON, Inputs, Product

BUDGET = 8000
# What a peer gets in turn, until it answers as many as the product does with BUDGET.
LARGER_BUDGETS = [128_000, NO_LIMIT]
SNIPPET_CHARS = 160
# The jobs mostly wait, so several run side by side, each in a process that has no other.
AGENTS = 6
SECONDS_BETWEEN_QUESTIONS = 1.1
EVEN_DELAY = 0.3
EVEN_JOBS = 7
REPEATS = 15


@dataclass
class Job:
    question: str
    is_answered_by: Callable[[str], bool]
    results: list[Result]

    @property
    def pages(self) -> int:
        return min(3, len(self.results))


@dataclass
class Outcome:
    seconds: float
    is_answered: bool
    tokens: int


def news_jobs(folder: Path) -> list[Job]:
    def result(found: dict[str, str]) -> Result:
        title = found.get("title") or ""
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in found["text"].splitlines() if line)
        page = f"<!doctype html><title>{html.escape(title)}</title><article>{paragraphs}</article>"
        return Result(title, found["text"][:SNIPPET_CHARS], page.encode())

    def job(question: answers.NewsQuestion) -> Job:
        results = [result(found) for found in question.results]
        return Job(question.text, lambda text: question.is_answered_by(answers.without_marks(text)), results)

    questions = list({question.text: question for question in answers.news_questions(folder)}.values())
    return [job(question) for question in Random(0).sample(questions, len(questions))]


def manual_jobs(data: Path) -> list[Job]:
    """The manual is the search's only result."""

    def job(question: str, page: str, needs: list[str]) -> Job:
        result = Result(question, Path(page).name, answers.manual(data / "manuals", page))
        if page.endswith(".pdf"):
            result.media_type = "application/pdf"
        return Job(question, lambda text: all(answers.bare(each) in answers.bare(text) for each in needs), [result])

    return [job(each["question"], each["page"], each["needs"]) for each in answers.QUESTIONS if each["set"] == "aside"]


class Race:
    """The first contender is the product."""

    def __init__(self, network: Network, contenders: list[Contender], count_tokens: Callable[[str], int]) -> None:
        self.network = network
        self.contenders = contenders
        self.product = contenders[0].product
        self.count_tokens = count_tokens

    def run(self, contender: Contender, client: Client, job: Job, budget: int = BUDGET) -> Outcome:
        self.network.publish(job.question, job.results)
        began = time.perf_counter()
        evidence = contender.research(client, job.question, job.pages, budget // job.pages)
        seconds = time.perf_counter() - began
        tokens = max(self.count_tokens(evidence.text), self.count_tokens(evidence.json))
        return Outcome(seconds, job.is_answered_by(evidence.text), tokens)

    def started(self, contender: Contender, warm_up: Job) -> Client:
        """Some load their converters on first use, which is not what is compared."""
        client = contender.start(BUDGET // warm_up.pages)
        self.run(contender, client, warm_up)
        return client

    def compare_news(self, rounds: list[list[Job]], warm_up: Job) -> None:
        self.network.even_delay = 0
        teams = [[self.started(contender, warm_up) for _ in range(AGENTS)] for contender in self.contenders]
        self.network.even_delay = None
        outcomes: list[list[Outcome]] = [[] for _ in teams]
        for number, jobs in enumerate(rounds, 1):
            self.network.reset(seed=self.network.seed + 1)
            of_round = self.side_by_side(teams, jobs)
            show(f"News, round {number}: median", (f"{median(each):.2f} s" for each in of_round))
            outcomes = [earlier + later for earlier, later in zip(outcomes, of_round, strict=True)]
        for title, figure in (("median", median), ("mean", mean), ("p95", p95)):
            own, *others = map(figure, outcomes)
            ratio = f"{own:.2f} s, {own / min(others):.2f} of the best" if others else f"{own:.2f} s"
            show(f"News: time to the evidence, {title}", [ratio, *(f"{seconds:.2f} s" for seconds in others)])
        show_answers(f"News, {len(outcomes[0])} questions", outcomes)
        show("Tokens of the tools' definitions", (f"{self.count_tokens(team[0].definitions()):,}" for team in teams))
        show("Start", (f"{statistics.median(each.start_seconds for each in team):.3f} s" for team in teams))
        show("Memory afterwards", (f"{statistics.median(map(Client.memory_mib, team)):.0f} MiB" for team in teams))
        for client in (client for team in teams for client in team):
            client.close()

    def side_by_side(self, teams: list[list[Client]], jobs: list[Job]) -> list[list[Outcome]]:
        """The contenders take each question in turn, so that the machine's load weighs on all alike."""
        idle = [queue.SimpleQueue[Client]() for _ in teams]
        for waiting, team in zip(idle, teams, strict=True):
            for client in team:
                waiting.put(client)

        def work(at: int, job: Job) -> Outcome:
            client = idle[at].get()
            outcome = self.run(self.contenders[at], client, job)
            idle[at].put(client)
            return outcome

        futures = []
        with ThreadPoolExecutor(len(teams) * len(jobs)) as pool:
            for job in jobs:
                for at in range(len(teams)):
                    futures.append(pool.submit(work, at, job))
                    time.sleep(SECONDS_BETWEEN_QUESTIONS / len(teams))
        return [[future.result() for future in futures[at :: len(teams)]] for at in range(len(teams))]

    def compare_even_delays(self, jobs: list[Job]) -> None:
        self.network.even_delay = EVEN_DELAY
        cells = []
        for contender in self.contenders:
            client = self.started(contender, jobs[0])
            seconds = median([self.run(contender, client, job) for job in jobs[1:]])
            cells.append(f"{seconds:.3f} s, {seconds / (2 * EVEN_DELAY):.2f} of the delays")
            client.close()
        show(f"Where every engine and page takes {EVEN_DELAY} s", cells)

    def show_repeats(self, job: Job) -> None:
        self.network.publish(job.question, job.results)
        for flags in ([], ["--read", "3"]):
            command = self.product.command("search", job.question, *flags)
            times = []
            for _ in range(REPEATS):
                began = time.perf_counter()
                subprocess.run(command, env=self.product.environment, check=True, capture_output=True)
                times.append(1000 * (time.perf_counter() - began))
            print(f"`{' '.join(['search', *flags])}` again, in a new process: {statistics.median(times):.1f} ms.")

    def compare_manuals(self, jobs: list[Job]) -> None:
        def outcomes(contender: Contender, budget: int) -> list[Outcome]:
            client = contender.start(budget)
            found = [self.run(contender, client, job, budget) for job in jobs]
            client.close()
            return found

        self.network.even_delay = 0
        within_budget = [outcomes(contender, BUDGET) for contender in self.contenders]
        show_answers(f"Manuals, {len(jobs)} questions", within_budget)
        cells = []
        for contender, found in zip(self.contenders, within_budget, strict=True):
            for budget in [] if isinstance(contender, Cluefinch) else LARGER_BUDGETS:
                if share(found) < share(within_budget[0]):
                    found = outcomes(contender, budget)
            cells.append(f"{tokens(found):,.0f} for {share(found):.0%}")
        show("Manuals: tokens to answer as many", cells)

    def show_searxng_memory(self) -> None:
        def used_mib() -> float:
            status = self.product.ask("status")
            return sum(resident_mib(status[key]) for key in ("pid", "serverPid") if key in status)

        awake = used_mib()
        self.product.fall_asleep()
        print(f"SearXNG with its supervisor takes {awake:.0f} MiB awake, and {used_mib():.0f} MiB asleep.")


def median(outcomes: list[Outcome]) -> float:
    return statistics.median(each.seconds for each in outcomes)


def mean(outcomes: list[Outcome]) -> float:
    return statistics.mean(each.seconds for each in outcomes)


def p95(outcomes: list[Outcome]) -> float:
    return statistics.quantiles((each.seconds for each in outcomes), n=20)[-1]


def share(outcomes: list[Outcome]) -> float:
    return statistics.mean(each.is_answered for each in outcomes)


def tokens(outcomes: list[Outcome]) -> float:
    return statistics.mean(each.tokens for each in outcomes)


def show_answers(subject: str, outcomes: list[list[Outcome]]) -> None:
    show(f"{subject}: answered in {BUDGET:,} characters", (f"{share(each):.1%}" for each in outcomes))
    show(f"{subject}: tokens in a reply", (f"{tokens(each):,.0f}" for each in outcomes))


def show(title: str, cells: Iterable[str]) -> None:
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("binary", "mirror", "tools", "data"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    parser.add_argument("--rounds", type=int, default=3, help="each has its own questions and its own network")
    parser.add_argument("--questions", type=int, default=80, help="in a round")
    parser.add_argument("--year", default="2023")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=["news", "even", "manuals"], default=["news", "even"])
    parser.add_argument("--alone", action="store_true", help="without the other servers")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    tools = options.tools
    news = iter(news_jobs(options.data / "realtimeqa/past" / options.year))
    tokenizer = import_module("tokenizers").Tokenizer.from_file(str(tools / "tokenizer.json"))
    with tempfile.TemporaryDirectory(dir=options.mirror.parent) as folder:
        scratch = Path(folder)
        network = Network(scratch, seed=options.seed)
        # Blocks are the subject of engines.py. Here they would decide every figure.
        network.rationed = network.counts_attempts = False
        product = Product(Inputs(options.binary, options.mirror, scratch / "settings.yml", scratch))
        product.environment["SSL_CERT_FILE"] = str(network.ca_file)
        product.inputs.settings.write_text(PLAIN_SETTINGS)
        node_script = tools / "peer/node_modules/mcp-searxng/dist/cli.js"
        contenders = [
            Bootstrap("searxng-bootstrap", product, product.command("mcp")),
            McpSearxng("mcp-searxng", product, [tools / "../tools/bin/node", node_script]),
            FreeSearch("free-search-mcp", product, [tools / "free-search/bin/free-search-mcp"]),
            Cluefinch("cluefinch", product, [tools / "cluefinch/bin/cluefinch"]),
        ][: 1 if options.alone else None]
        race = Race(network, contenders, lambda text: len(tokenizer.encode(text).ids))

        def take(count: int) -> list[Job]:
            return [next(news) for _ in range(count)]

        try:
            network.even_delay = 0
            product.empty()
            product.install("--from", options.mirror, "--python", PYTHON)
            # The others' rate limits are off too.
            limits = {engine: {"burst": 10_000} for engine in ("google cse", "duckduckgo", "bing")}
            product.ask("config", "set", "engineLimits", json.dumps(limits))
            show("", (contender.name for contender in contenders))
            print("|---" * (1 + len(contenders)) + "|")
            if "news" in options.only:
                race.compare_news([take(options.questions) for _ in range(options.rounds)], next(news))
            if "manuals" in options.only:
                race.compare_manuals(manual_jobs(options.data))
            if "even" in options.only:
                race.compare_even_delays(take(1 + EVEN_JOBS))
                print()
                race.show_repeats(next(news))
                race.show_searxng_memory()
        finally:
            product.stop()


if __name__ == "__main__":
    main()
