"""usage: engines.py FOLDER, inside tests/namespace/enter

Answers on port 443 for the engines' own hosts, with the certificate in FOLDER/ca.pem, until its stdin closes.
FOLDER/moods.json says how each engine behaves, and `*` stands for the rest. Requests go to FOLDER/asked.jsonl.
A mood is a word, or maps queries to the rows that answer them at once; for other queries that engine works.
"""

import html
import json
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER = Path(sys.argv[1])
DELAY_SECONDS = 0.3
LINES = [line.split(" # ") for line in Path(__file__).with_name("hosts").read_text().splitlines() if " # " in line]
ENGINE_AT = {host: engine for hosts, engine in LINES for host in hosts.split()[1:]}
# One result, as much like the site's as SearXNG needs.
ROWS = {
    "bing": '<ol id="b_results"><li class="b_algo"><h2><a href="{url}">{title}</a></h2><p>{content}</p></li></ol>',
    "yahoo": '<div class="algo-sr"><div class="compTitle"><a href="{url}"><h3><span>{title}</span></h3></a></div>'
    '<div class="compText">{content}</div></div>',
    "sogou": '<div class="rb"><h3 class="pt"><a href="{url}">{title}</a></h3><div class="ft">{content}</div></div>',
}


def titled(engine, title, count):
    site = engine.replace(" ", "-")
    return [{"url": f"https://{site}.example/{n}", "title": title, "content": title} for n in range(count)]


def page(engine, rows):
    if engine == "mwmbl":
        return json.dumps([{"url": row["url"], "title": [{"value": row["title"]}]} for row in rows])
    if engine in ("stackoverflow", "github"):
        return json.dumps({"items": []})
    escaped = ({name: html.escape(text) for name, text in row.items()} for row in rows)
    return "<html><body>" + "".join(ROWS[engine].format(**row) for row in escaped)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        fields = parse_qs(urlsplit(self.path).query) | parse_qs(body)
        query = next((fields[key][0] for key in ("q", "p", "query", "wd", "s") if key in fields), "")
        host = self.headers["Host"]
        engine = ENGINE_AT[host]
        with (FOLDER / "asked.jsonl").open("a") as log:
            log.write(json.dumps([engine, query]) + "\n")
        moods = json.loads((FOLDER / "moods.json").read_text())
        mood = moods.get(engine, moods["*"])
        if isinstance(mood, dict):
            if query in mood:
                return self.answer(200, page(engine, mood[query]))
            mood = "works"
        if mood.startswith("only at ") and not mood.endswith(host):
            return self.answer(302, "", Location=f"https://{mood.split()[-1]}{self.path}")
        if mood == "hangs":
            return time.sleep(60)
        if mood == "blocked":
            return self.answer(429, "")
        time.sleep(DELAY_SECONDS)
        title = "Cheap flights" if mood == "junk" else f"All about {query}"
        self.answer(200, page(engine, titled(engine, title, 0 if mood == "empty" else 10)))

    do_POST = do_GET

    def answer(self, status, text, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(text.encode()))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this inside tests/namespace/enter"
    names = ",".join(f"DNS:{host}" for host in ENGINE_AT)
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem"
    subject = ["-subj", "/CN=Mock engines", "-addext", f"subjectAltName={names}"]
    subprocess.run([*certify.split(), *subject], cwd=FOLDER, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(FOLDER / "ca.pem", FOLDER / "key.pem")
    server = Server(("127.0.0.1", 443), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print("ready", flush=True)
    sys.stdin.read()


main()
