"""usage: junk.py BINARY DATA

Whether real lists of results stay as they are, and whether junk and another query's list are told from them. A mock
instance gives the lists, merged by rank as SearXNG merges them.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import servers

REAL_ENGINE = "real"
OTHER_ENGINE = "other"
# In the capture's even replies, Bing's other lists are all junk (model-labelled).
RIGHT_FROM_BING = {"mercury planet facts"}
FIRST_RESULTS = 10
MIN_ROWS = 5
SNIPPET_CHARS = 200
# So far away, a list is about another week's news.
SWAP_DISTANCE = 97
# An answer further down may be there by chance, as a number often is.
OPENING_CHARS = 1000

Rows = list[dict[str, str]]


@dataclass
class Search:
    query: str
    rows: Rows
    # By the data's own labels, a result answers the query. Some real searches found nothing on their subject.
    is_answered: bool


def words(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+", text.lower())) + " "


def news_searches(data: Path) -> Iterator[Search]:
    for file in sorted(data.glob("realtimeqa/past/2023/*_qa.jsonl")):
        searches = file.with_name(file.name.replace("_qa", "_gcs"))
        lines = searches.read_bytes().splitlines() if searches.exists() else []
        results_of = {row["question_id"]: row["search_result"] for row in map(json.loads, lines)}
        for question in map(json.loads, file.read_bytes().splitlines()):
            results = [result for result in results_of.get(question["question_id"], []) if result.get("title")]
            rows = [{"url": each["url"], "title": each["title"], "content": each.get("text", "")} for each in results]
            answer = words(question["choices"][int(question["answer"][0])])
            openings = (f"{row['title']} {row['content'][:OPENING_CHARS]}" for row in rows)
            yield Search(question["question_sentence"], rows, any(answer in words(text) for text in openings))


def chinese_searches(data: Path) -> Iterator[Search]:
    for file in sorted(data.glob("dureader/DuReader-2.0/data/demo/*/search.*.json")):
        for question in map(json.loads, file.read_bytes().splitlines()):
            rows = [
                {
                    "url": f"https://example.org/{question['question_id']}/{rank}",
                    "title": page["title"],
                    "content": "".join(page["paragraphs"]),
                }
                for rank, page in enumerate(question["documents"])
            ]
            yield Search(question["question"], rows, any(page.get("is_selected") for page in question["documents"]))


def with_snippets(query: str, rows: Rows) -> Rows:
    """The data has pages but no snippets. As an engine does, this shows the sentence with most of the query."""

    def units(text: str) -> set[str]:
        return set(re.findall(r"[a-z0-9]{4,5}|[\u3400-\u9fff]", text.lower()))

    def snippet(text: str) -> str:
        sentences = [sentence[:SNIPPET_CHARS] for sentence in re.split(r"(?<=[.?!]) |(?<=。)|\n", text)]
        return max(sentences, key=lambda sentence: len(units(sentence) & wanted))

    wanted = units(query)
    return [{**row, "content": snippet(row["content"])} for row in rows]


@dataclass
class Merged:
    """What a search gave: each source as its engine, and its rank in that engine's list."""

    sources: list[tuple[str, int]]
    real_rows: int

    def is_real_demoted(self) -> bool:
        """Whether a real row is gone, or behind a row that ranked lower. SearXNG puts equal ranks in either order."""
        places = [(place, rank) for place, (engine, rank) in enumerate(self.sources) if engine == REAL_ENGINE]
        is_overtaken = any(earlier > rank for place, rank in places for _, earlier in self.sources[:place])
        return len(places) < self.real_rows or is_overtaken

    def is_other_out(self) -> bool:
        """Of the first ten results, or of as many as there are real rows."""
        return all(engine == REAL_ENGINE for engine, _ in self.sources[: min(FIRST_RESULTS, self.real_rows)])


class Judge:
    """One `rpc` process, whose instance gives the rows that it is handed."""

    def __init__(self, binary: str, home: str) -> None:
        self.rows: list[dict[str, Any]] = []
        options = f"format: 1\nbaseURL: {servers.serve(self.answer)}\npaceMs: 0\ncacheMs: 0\nmaxResults: 50\n"
        Path(home, "profiles/default").mkdir(parents=True)
        Path(home, "profiles/default/config.yml").write_text(options)
        self.process = subprocess.Popen([binary, "--home", home, "rpc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def answer(self, request: BaseHTTPRequestHandler) -> None:
        body = json.dumps({"results": self.rows}).encode()
        servers.begin(request, len(body))
        request.wfile.write(body)

    def reply_to(self, query: str, rows: list[dict[str, Any]]) -> Any:
        """With no sources if the engines failed."""
        assert self.process.stdin and self.process.stdout
        self.rows = rows
        call = {"jsonrpc": "2.0", "id": 1, "method": "search", "params": {"query": query}}
        self.process.stdin.write(json.dumps(call).encode() + b"\n")
        self.process.stdin.flush()
        message = next(message for message in map(json.loads, self.process.stdout) if "id" in message)
        if "error" in message and message["error"]["data"]["code"] != "engines_failed":
            raise RuntimeError(message)
        return message.get("result", {"sources": []})


def merge(judge: Judge, search: Search, other: Rows) -> Merged:
    lists = {REAL_ENGINE: search.rows, OTHER_ENGINE: other}
    ranked = [(rank, engine, row) for engine, rows in lists.items() for rank, row in enumerate(rows)]
    rows = [
        {**row, "url": f"{row['url']}?{engine}{rank}", "engines": [engine]}
        for rank, engine, row in sorted(ranked, key=lambda each: each[0])
    ]
    urls = (source["url"] for source in judge.reply_to(search.query, rows)["sources"])
    marks = (re.findall(rf"({REAL_ENGINE}|{OTHER_ENGINE})(\d+)", url)[-1] for url in urls)
    return Merged([(engine, int(rank)) for engine, rank in marks], len(search.rows))


def echo_of(query: str) -> Rows:
    return [{"url": f"https://echo.example/{n}", "title": query, "content": ""} for n in range(FIRST_RESULTS)]


def report(judge: Judge, label: str, pairs: list[tuple[Search, Search]]) -> None:
    swaps = [merge(judge, search, other.rows) for search, other in pairs]
    out = sum(merged.is_other_out() for merged in swaps)
    demoted = sum(merged.is_real_demoted() for merged in swaps)
    behind_echo = [search.query for search, _ in pairs if merge(judge, search, echo_of(search.query)).is_real_demoted()]
    failed = [search.query for search, _ in pairs if not merge(judge, search, []).sources]
    figures = f"{out} ({out / len(pairs):.0%}) | {demoted} | {len(behind_echo)} | {len(failed)}"
    print(f"| {len(pairs)} {label} | {figures} |", flush=True)
    for query in behind_echo:
        print(f"{'Failed alone' if query in failed else 'Behind the echo'}: {query}", file=sys.stderr)


def report_capture(judge: Judge, file: Path) -> None:
    """Each engine's list alone, and then each reply whole."""
    fates = Counter[tuple[str, str]]()
    lost = 0
    for captured in json.loads(file.read_bytes())[::2]:
        query, rows = captured["query"], captured["results"]
        is_junk = {
            engine: engine == "bing" and query not in RIGHT_FROM_BING for row in rows for engine in row["engines"]
        }
        for engine in is_junk:
            reply = judge.reply_to(
                query, [{**row, "engines": [engine], "engine": engine} for row in rows if engine in row["engines"]]
            )
            fate = "fail" if not reply["sources"] else "get a notice" if "notices" in reply else "pass"
            fates["junk" if is_junk[engine] else "good", fate] += 1
            if is_junk[engine] != (fate == "fail"):
                print(f"{engine}'s rows {fate}: {query}", file=sys.stderr)
        good = {row["url"] for row in rows if not all(is_junk[engine] for engine in row["engines"])}
        kept = [
            source for source in judge.reply_to(query, rows)["sources"] if not all(map(is_junk.get, source["engines"]))
        ]
        lost += len(good) - len(kept)
    for kind in ("junk", "good"):
        print(
            f"Of the capture's {kind} lists, "
            + ", ".join(f"{n} {fate}" for (of, fate), n in fates.items() if of == kind)
        )
    print(f"Its whole replies lose {lost} good sources.\n", flush=True)


def main(binary: str, data: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        judge = Judge(binary, home)
        report_capture(judge, Path(data, "crw/searxng_raw.json"))
        print("| Real lists | Swapped ones that leave | Real ones that lose places | To an echo | That fail alone |")
        print("|---|---|---|---|---|")
        for name, found in (("on news", news_searches(Path(data))), ("in Chinese", chinese_searches(Path(data)))):
            full = (search for search in found if len(search.rows) >= MIN_ROWS)
            searches = [replace(search, rows=with_snippets(search.query, search.rows)) for search in full]
            pairs = list(zip(searches, searches[SWAP_DISTANCE:] + searches[:SWAP_DISTANCE], strict=True))
            for is_answered, label in ((True, "that hold the answer"), (False, "not known to hold it")):
                report(judge, f"{name}, {label}", [pair for pair in pairs if pair[0].is_answered == is_answered])
        judge.process.communicate()


if __name__ == "__main__":
    main(*sys.argv[1:])
