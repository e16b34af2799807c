"""Whether the first call holds the answer: on manuals, at fragments, and on news."""

import argparse
import gzip
import html
import json
import mimetypes
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import servers

QUESTIONS: list[dict[str, Any]] = json.loads(Path(__file__).with_name("questions.json").read_bytes())
BUDGETS = (8000, 20_000)
FRAGMENTS = 100
# A fragment opens at its target when the first characters there are this near the reply's start.
TARGET_CHARS = 20
MIN_TARGET_CHARS = 4
NEAR_CHARS = 200
NEAR_HEADING_BYTES = 2000
NEWS_RUNS = {"`--read 3`": (3, []), "The same, when the first and third pages refuse": (3, [0, 2])}
# A shorter answer, such as "2" or "UK", is in most texts by chance.
MIN_ANSWER_CHARS = 4
LARGE_PAGE_BYTES = 5_000_000
ROUNDS = 9


@dataclass
class NewsQuestion:
    text: str
    answer: str
    results: list[dict[str, str]]

    def is_answered_by(self, text: str) -> bool:
        return self.answer.lower() in text.lower()


@dataclass
class Outcome:
    is_answered: bool
    chars: int


class Web:
    """The manuals, the pages that are put in `pages`, and an instance that answers with `results`."""

    def __init__(self, manuals: Path) -> None:
        self.manuals = manuals
        self.pages: dict[str, bytes] = {}
        self.results: list[dict[str, str]] = []
        self.delay = 0.0
        self.url = servers.serve(self.answer)

    def answer(self, request: BaseHTTPRequestHandler) -> None:
        address = urlsplit(request.path)
        path = unquote(address.path[1:])
        media_type = mimetypes.guess_type(path)[0] or "text/html"
        if path == "search":
            body = json.dumps({"results": self.results}).encode()
            media_type = "application/json"
        else:
            body = self.pages.get(path) or self.manual(path)
        time.sleep(self.delay if body else 0)
        request.send_response(200 if body else 403)
        request.send_header("Content-Type", f"{media_type}; charset=utf-8")
        request.send_header("Content-Length", str(len(body)))
        request.end_headers()
        request.wfile.write(body)

    def manual(self, path: str) -> bytes:
        return manual(self.manuals, path)


def manual(folder: Path, path: str) -> bytes:
    """Debian compresses its larger files."""
    file = folder / path
    packed = folder / f"{path}.gz"
    if packed.is_file():
        return gzip.decompress(packed.read_bytes())
    return file.read_bytes() if file.is_file() else b""


Call = Callable[..., dict[str, Any]]


@contextmanager
def connect(binary: Path, web: Web) -> Iterator[Call]:
    """Calls `rpc`. A failure gives an empty result."""
    options = {"allowHosts": "127.0.0.1", "mode": "external", "baseURL": web.url, "cacheMs": 600_000, "paceMs": 0}
    with tempfile.TemporaryDirectory() as home:
        command = [str(binary), "--home", home, "rpc", "--defaults", json.dumps(options)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as rpc:

            def call(method: str, **params: object) -> dict[str, Any]:
                assert rpc.stdin and rpc.stdout
                rpc.stdin.write(json.dumps({"id": 1, "method": method, "params": params}).encode() + b"\n")
                rpc.stdin.flush()
                reply = next(line for line in map(json.loads, rpc.stdout) if "id" in line)
                return dict(reply.get("result", {}))

            yield call


def bare(markdown: str) -> str:
    """Without case, spacing, link targets and Markdown's marks."""
    return re.sub(r"[\s`*\\\[\]]", "", re.sub(r"\]\(http[^)]*\)", "", markdown)).lower()


def letters(markdown: str) -> str:
    return re.sub(r"[\W_]", "", bare(markdown))


def without_marks(text: str) -> str:
    """Without the offsets and addresses, whose numbers could pass for an answer."""
    return re.sub(r"offset=\d+|https?://\S+|(?m:^\s*\[?\d+[.\]] )|Relevance Score: \S+", " ", text)


def chars_of(page: dict[str, Any]) -> int:
    """Of the passages and the outline, as the text form has them."""
    outline = (
        f"\n{' ' * (entry['level'] - 1)}{entry['title']} @{entry['offset']}" for entry in page.get("outline", [])
    )
    return len(page.get("markdown", "")) + sum(map(len, outline))


def ask_manual(call: Call, web: Web, question: dict[str, Any], budget: int) -> Outcome:
    page = call("read", url=f"{web.url}/{question['page']}", query=question["question"], maxChars=budget)
    reply = "\n".join([page.get("markdown", ""), *(entry["title"] for entry in page.get("outline", []))])
    return Outcome(all(bare(needed) in bare(reply) for needed in question["needs"]), chars_of(page))


def show(title: str, outcomes: Sequence[Outcome]) -> None:
    answered = sum(outcome.is_answered for outcome in outcomes)
    chars = statistics.mean(outcome.chars for outcome in outcomes)
    print(f"| {title} | {answered} of {len(outcomes)}, {answered / len(outcomes):.1%} | {chars:,.0f} characters |")


def manuals(call: Call, web: Web, _: Path) -> None:
    for name in dict.fromkeys(question["set"] for question in QUESTIONS):
        questions = [question for question in QUESTIONS if question["set"] == name]
        found = [[ask_manual(call, web, question, budget) for budget in BUDGETS] for question in questions]
        for budget, column in zip(BUDGETS, zip(*found, strict=True), strict=True):
            show(f"Manuals, the {name} set, with a budget of {budget:,}", column)


def links_with_fragments(web: Web) -> list[tuple[str, str, list[str]]]:
    """Links from the questions' pages to places in other pages, each with the text that stands there."""
    chance = random.Random(1)
    sources = sorted({question["page"] for question in QUESTIONS if question["page"].endswith(".html")})
    found: dict[tuple[str, str], list[str]] = {}
    while len(found) < FRAGMENTS:
        source = chance.choice(sources)
        links = re.findall(r'href="([\w./-]+\.html)#([^"]+)"', web.manual(source).decode(errors="replace"))
        if not links:
            continue
        relative, fragment = chance.choice(links)
        path = urljoin(source, relative)
        page = web.manual(path).decode(errors="replace")
        if target := re.search(rf'\b(?:id|name)="{re.escape(unquote(fragment))}"[^>]*>', page):
            after = page[target.end() : target.end() + 5000]
            # Generators put a bar of links between an anchor and its heading.
            heading = re.search(r"(?s)<h[1-6][^>]*>(.*?)(<span|<a |</h[1-6])", after[:NEAR_HEADING_BYTES])
            texts = [after, heading[1]] if heading else [after]
            starts = [letters(html.unescape(re.sub("<[^>]*>", "", text)))[:TARGET_CHARS] for text in texts]
            found[path, html.unescape(fragment)] = [start for start in starts if len(start) >= MIN_TARGET_CHARS]
    return [(path, fragment, starts) for (path, fragment), starts in found.items()]


def fragments(call: Call, web: Web, _: Path) -> None:
    opened = 0
    for path, fragment, starts in links_with_fragments(web):
        markdown = call("read", url=f"{web.url}/{path}#{fragment}").get("markdown", "")
        if any(start in letters(markdown)[:NEAR_CHARS] for start in starts):
            opened += 1
        else:
            print(f"Not at its target: {path}#{fragment}")
    print(f"| Fragments that open at their target | {opened} of {FRAGMENTS} |")


def news_questions(folder: Path) -> Iterator[NewsQuestion]:
    """Those whose first three results have text, and whose answer is in a result and not in the question."""
    for file in sorted(folder.glob("*_qa.jsonl")):
        searches = file.with_name(file.name.replace("_qa", "_gcs"))
        if not searches.exists():
            continue
        rows = map(json.loads, searches.read_bytes().splitlines())
        results_of = {row["question_id"]: row["search_result"] for row in rows}
        for row in map(json.loads, file.read_bytes().splitlines()):
            found = results_of.get(row["question_id"], [])
            results = [result for result in found if result.get("text")]
            answer = row["choices"][int(row["answer"][0])].strip()
            question = NewsQuestion(" ".join(row["question_sentence"].split()), answer, results)
            has_pages = len(results) >= 3 and results[:3] == found[:3]
            is_findable = any(question.is_answered_by(result["text"]) for result in results)
            is_telling = len(answer) >= MIN_ANSWER_CHARS and not question.is_answered_by(question.text)
            if has_pages and is_findable and is_telling:
                yield question


def ask_news(call: Call, web: Web, question: NewsQuestion, count: int, refusing: list[int]) -> Outcome:
    rows = []
    for rank, result in enumerate(question.results):
        # No page is one that an earlier run has left in the cache.
        path = f"news/{hash((question.text, *refusing))}/{rank}"
        if rank not in refusing:
            paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in result["text"].splitlines() if line)
            web.pages[path] = f"<article>{paragraphs}</article>".encode()
        rows.append({"url": f"{web.url}/{path}", "title": question.text})
    web.results = rows
    sources = call("search", query=question.text, read=count, fresh=True).get("sources", [])
    passages = "\n".join(source.get("markdown", "") for source in sources)
    return Outcome(question.is_answered_by(without_marks(passages)), len(passages))


def news(call: Call, web: Web, data: Path) -> None:
    questions = list(news_questions(data / "realtimeqa/past/2023"))
    for title, run in NEWS_RUNS.items():
        show(f"News. {title}", [ask_news(call, web, question, *run) for question in questions])


def seconds(call: Call, method: str, **params: object) -> float:
    began = time.perf_counter()
    assert call(method, **params), f"{method} failed"
    return time.perf_counter() - began


def speed(call: Call, web: Web, _: Path) -> None:
    manual = web.manual("usr/share/doc/bash/bashref.html").decode()
    text = html.unescape(re.sub("<[^>]*>", "", manual)).encode()
    web.pages["large.txt"] = (text * (1 + LARGE_PAGE_BYTES // len(text)))[:LARGE_PAGE_BYTES]
    url = f"{web.url}/large.txt"
    seconds(call, "read", url=url)
    times = [seconds(call, "read", url=url, query=question["question"]) for question in QUESTIONS[:ROUNDS]]
    print(f"| Choosing passages from 5 MB of text | {1000 * statistics.median(times):.0f} ms |")

    web.delay = servers.SLOW_ENGINE_DELAY
    query = "add an index without blocking writes"
    pages = [f"usr/share/doc/postgresql-doc-15/html/sql-{name}.html" for name in ("createindex", "reindex", "vacuum")]
    times = []
    for number in range(ROUNDS):
        web.results = [{"url": f"{web.url}/{page}?{number}", "title": query} for page in pages]
        times.append(seconds(call, "search", query=query, read=3, fresh=True))
    print(f"| A search with three reads, over the mocks' delays | {statistics.median(times) / (2 * web.delay):.2f} |")
    web.delay = 0


def main() -> None:
    parts = {part.__name__: part for part in (manuals, fragments, news, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="a folder with manuals and realtimeqa")
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    web = Web(arguments.data / "manuals")
    with connect(arguments.binary.resolve(), web) as call:
        for name in arguments.only or parts:
            parts[name](call, web, arguments.data)


if __name__ == "__main__":
    main()
