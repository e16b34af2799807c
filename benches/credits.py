"""Scores what `read` loses and what it states, on trafilatura's labelled pages, and prints a Markdown table."""

import argparse
import hashlib
import html
import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from reading import LINK_TARGET, reader

# A page is known to show its lead if its text has so many of the first letters of its description.
LEAD_LETTERS = 60
NOT_TEXT = re.compile(r"(?is)<(script|style|head|title|noscript|template|textarea)\b.*?</\1>|<!--.*?-->")
TAG = re.compile(r"""<(?:"[^"]*"|'[^']*'|[^<>])*>""")


@dataclass
class Labelled:
    url: str
    html: str
    labels: dict[str, Any]


def load_pages(tests: Path) -> Iterator[Labelled]:
    """Half of the pages. The others are left for an independent check."""
    for url, labels in json.loads((tests / "evaldata.json").read_bytes()).items():
        if hashlib.sha256(labels["file"].encode()).hexdigest()[0] in "01234567":
            file = next(file for folder in ("eval", "cache") if (file := tests / folder / labels["file"]).exists())
            yield Labelled(url, decoded(file.read_bytes()), labels)


def decoded(source: bytes) -> str:
    try:
        return source.decode()
    except UnicodeDecodeError:
        declared = re.search(rb"""charset=["']?([\w-]+)""", source)
        return source.decode(declared[1].decode() if declared else "cp1252", errors="replace")


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", html.unescape(text)).casefold())


def lead(source: str) -> str:
    """The start of the page's description, if its text shows that."""
    text = letters(TAG.sub("", NOT_TEXT.sub("", source)))
    for tag in re.findall(r"""(?i)<meta\b[^>]*["':]description["'][^>]*>""", source):
        content = re.search(r"""(?s)content=(["'])(.*?)\1""", tag)
        start = letters(content[2])[:LEAD_LETTERS] if content else ""
        if len(start) == LEAD_LETTERS and start in text:
            return start
    return ""


def is_same_author(label: str | list[str], stated: str) -> bool:
    """Whether they share a name. The labels differ in how they join names, and in which they give."""
    names = re.findall(r"\w{3,}", " ".join([label] if isinstance(label, str) else label).casefold())
    return any(letters(name) in letters(stated) for name in names) or letters(str(label)) == letters(stated)


def judge(page: Labelled, reading: dict[str, Any]) -> dict[str, bool]:
    """The answer to each question that applies to the page."""
    text = letters(reading.get("title", "") + LINK_TARGET.sub("]", reading["markdown"]))
    is_said = not reading["markdown"] or any("left out" in notice for notice in reading["notices"])
    lacks_text = any(letters(needed) not in text for needed in page.labels["with"])
    answers = {
        "Pages that lose needed text": lacks_text,
        "Pages that lose it in silence": lacks_text and not is_said,
        "Pages with a notice of text left out": is_said,
    }
    if start := lead(page.html):
        answers["Pages that lose the lead that they show"] = start not in text
    author, day = reading.get("author") or "", (reading.get("publishedAt") or "")[:10]
    if label := page.labels.get("author"):
        answers["Authors found"] = is_same_author(label, author)
        if author:
            answers["Stated authors that are wrong"] = not answers["Authors found"]
    if label := page.labels.get("date"):
        answers["Dates found"] = day == label
        if day:
            answers["Stated dates that are wrong"] = day != label
    return answers


def table(answers: list[dict[str, bool]]) -> str:
    lines = ["| | `read` | Of |", "|---|---|---|"]
    for question in sorted({question for page in answers for question in page}):
        given = [page[question] for page in answers if question in page]
        lines.append(f"| {question} | {sum(given) / len(given):.1%} | {len(given)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="a folder with the repository trafilatura")
    arguments = parser.parse_args()
    answers = []
    with reader(arguments.binary.resolve()) as read:
        for number, page in enumerate(load_pages(arguments.data / "trafilatura/tests")):
            address = urlsplit(page.url)
            name = f"{address.netloc}{address.path}?{number}"
            answers.append(judge(page, read(name, page.html, maxChars=1_000_000)))
    print(table(answers))


if __name__ == "__main__":
    main()
