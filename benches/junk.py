"""usage: junk.py BINARY BUNDLE DATA, inside tests/namespace/enter

Whether real lists of results stay as they are, and whether another query's list is told from them. Two engines
of a first install give the lists, and SearXNG merges them.
"""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from namespace import among_mock_engines, set_moods
from routes import PYTHON, Product

REAL_ENGINE = "bing"
OTHER_ENGINE = "yahoo"
MOODS = {REAL_ENGINE: "works", OTHER_ENGINE: "works", "*": "empty"}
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


def merge(product: Product, search: Search, other: Rows) -> Merged:
    def marked(engine: str, rows: Rows) -> Rows:
        return [{**row, "url": f"{row['url']}?{engine}{rank}"} for rank, row in enumerate(rows)]

    def mark_of(url: str) -> tuple[str, int]:
        engine, rank = re.findall(rf"({REAL_ENGINE}|{OTHER_ENGINE})(\d+)", url)[-1]
        return engine, int(rank)

    # As the engines get it.
    query = " ".join(search.query.replace("\N{ZERO WIDTH SPACE}", "").split())
    lists = {REAL_ENGINE: search.rows, OTHER_ENGINE: other}
    set_moods(product, MOODS | {engine: {query: marked(engine, rows)} for engine, rows in lists.items()})
    reply = product.ask("search", "--raw", "--max-results=50", "--", query)
    sources = [mark_of(source["url"]) for source in reply["sources"]]
    dropped = {failed["name"] for failed in reply["failedEngines"] if failed["reason"] == "off topic"}
    # An engine that failed, or was not asked, would pass for one that was told.
    if not set(lists) <= dropped | {engine for engine, _ in sources}:
        raise RuntimeError(f"a list is missing from {reply}")
    return Merged(sources, len(search.rows))


def echo_of(query: str) -> Rows:
    return [{"url": f"https://echo.example/{n}", "title": query, "content": ""} for n in range(FIRST_RESULTS)]


def report(product: Product, label: str, pairs: list[tuple[Search, Search]]) -> None:
    swaps = [merge(product, search, other.rows) for search, other in pairs]
    out = sum(merged.is_other_out() for merged in swaps)
    demoted = sum(merged.is_real_demoted() for merged in swaps)
    echoes = [(search.query, merge(product, search, echo_of(search.query))) for search, _ in pairs]
    behind_echo = [query for query, merged in echoes if merged.is_real_demoted()]
    print(f"| {len(pairs)} {label} | {out} ({out / len(pairs):.0%}) | {demoted} | {len(behind_echo)} |", flush=True)
    for query in behind_echo:
        print(f"Behind the echo: {query}", file=sys.stderr)


def main(binary: str, mirror: str, data: str) -> None:
    print("| Real lists | Swapped ones that leave | Real ones that lose places to a swapped one | To an echo |")
    print("|---|---|---|---|")
    with among_mock_engines(binary, mirror, MOODS) as product:
        product.empty()
        product.ask("--from", product.inputs.mirror, "--python", PYTHON, "--port=0", "--service=none", "--no-dsh")
        for name, found in (("on news", news_searches(Path(data))), ("in Chinese", chinese_searches(Path(data)))):
            full = (search for search in found if len(search.rows) >= MIN_ROWS)
            searches = [replace(search, rows=with_snippets(search.query, search.rows)) for search in full]
            pairs = list(zip(searches, searches[SWAP_DISTANCE:] + searches[:SWAP_DISTANCE], strict=True))
            for is_answered, label in ((True, "that hold the answer"), (False, "not known to hold it")):
                report(product, f"{name}, {label}", [pair for pair in pairs if pair[0].is_answered == is_answered])


if __name__ == "__main__":
    main(*sys.argv[1:])
