"""usage: engines.py FOLDER, inside tests/namespace/enter

Answers on port 443 for the engines' own hosts, with the authority in FOLDER/ca.pem, until its stdin closes.
FOLDER/moods.json says how each engine behaves, and `*` stands for the rest. Requests go to FOLDER/asked.jsonl.
A mood is a word, or maps queries to the rows that answer them at once; for other queries that engine works.
"""

import json
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
import sites  # noqa: E402

FOLDER = Path(sys.argv[1])
DELAY_SECONDS = 0.3


def titled(engine, title, count):
    site = engine.replace(" ", "-")
    return [{"url": f"https://{site}.example/{n}", "title": title, "content": title} for n in range(count)]


def answer(request):
    query, engine, host = request.read_query(), request.engine(), request.headers["Host"]
    moods = json.loads((FOLDER / "moods.json").read_text())
    mood = moods.get(engine, moods["*"])
    if mood != "hangs" and request.send_preamble(query):
        return None
    with (FOLDER / "asked.jsonl").open("a") as log:
        log.write(json.dumps([engine, query]) + "\n")
    if isinstance(mood, dict):
        if query in mood:
            return request.answer(200, sites.results_page(engine, mood[query]))
        mood = "works"
    if mood.startswith("only at ") and not mood.endswith(host):
        return request.answer(302, "", Location=f"https://{mood.split()[-1]}{request.path}")
    if mood == "hangs":
        return time.sleep(60)
    if mood == "blocked":
        return request.answer(429, "")
    if mood == "captcha":
        return request.answer(200, sites.DUCKDUCKGO_CAPTCHA)
    time.sleep(DELAY_SECONDS)
    title = "Cheap flights" if mood == "junk" else f"All about {query}"
    return request.answer(200, sites.results_page(engine, titled(engine, title, 0 if mood == "empty" else 10)))


sites.serve(answer, FOLDER)
print("ready", flush=True)
sys.stdin.read()
