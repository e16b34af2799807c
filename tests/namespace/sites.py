"""The engines' own sites, as much like each as SearXNG's code for it needs."""

import html
import json
import socket
import ssl
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs, quote, urlsplit

Rows = list[dict[str, str]]

HOSTS_FILE = Path(__file__).with_name("hosts")
LINES = [line.split(" # ") for line in HOSTS_FILE.read_text().splitlines() if " # " in line]
ENGINE_AT = {host: engine for hosts, engine in LINES for host in hosts.split()[1:]}
HTML_ROWS = {
    "bing": '<ol id="b_results"><li class="b_algo"><h2><a href="{url}">{title}</a></h2><p>{content}</p></li></ol>',
    "brave": '<div class="snippet "><a href="{url}"><div class="title">{title}</div></a>'
    '<div class="content"><p>{content}</p></div></div>',
    "duckduckgo": '<div id="links"><div class="web-result"><h2><a href="{url}">{title}</a></h2>'
    '<a class="result__snippet">{content}</a></div></div>',
    "mojeek": '<ul class="results-standard"><li><a class="ob" href="{url}"></a><h2><a>{title}</a></h2>'
    '<p class="s">{content}</p></li></ul>',
    "sogou": '<div class="rb"><h3 class="pt"><a href="{url}">{title}</a></h3><div class="ft">{content}</div></div>',
    "yahoo": '<div class="algo-sr"><div class="compTitle"><a href="{url}"><h3><span>{title}</span></h3></a></div>'
    '<div class="compText">{content}</div></div>',
    "yandex": '<li class="serp-item"><h3 class="b-serp-item__title"><a class="b-serp-item__title-link" href="{url}">'
    '<span>{title}</span></a></h3><div class="b-serp-item__content"><div class="b-serp-item__text">{content}</div>'
    "</div></li>",
}
# The names of a row's address, title and text, and the keys that lead to the rows.
JSON_ROWS = {
    "braveapi": ("url title description", "web results"),
    "duckduckgo web": ("u t a", "results"),
    "gmx": ("u t s", "results hits"),
    "google cse": ("unescapedUrl titleNoFormatting contentNoFormatting", "results"),
    "keenable": ("url title description", "results"),
    "swisscows": ("url name description", "items"),
    "github": ("", "items"),
    "stackoverflow": ("", "items"),
}
DUCKDUCKGO_CAPTCHA = '<html><body><form id="challenge-form"></form>'


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def read_query(self) -> str:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if body.startswith("{"):
            return str(json.loads(body)["query"])
        fields = parse_qs(urlsplit(self.path).query) | parse_qs(body)
        return next((fields[key][0] for key in ("q", "query", "text", "p", "wd", "s") if key in fields), "")

    def engine(self) -> str | None:
        return "google cse" if self.path.startswith("/cse/") else ENGINE_AT.get(self.headers["Host"])

    def send_preamble(self, query: str) -> bool:
        """Some engines first load a page for a token. Says whether this was such a request."""
        link = f"https://links.duckduckgo.com/d.js?q={quote(query)}"
        preambles = {
            ("google cse", "/cse/cse.js"): '({"cse_token": "token"});',
            ("duckduckgo web", "/"): f'<html><link id="deep_preload_link" href="{link}">',
            ("gmx", "/web/result"): "<html>&h=token&t=",
        }
        text = preambles.get((str(self.engine()), urlsplit(self.path).path))
        if text:
            self.answer(200, text)
        return bool(text)

    def answer(self, status: int, content: str | bytes, **headers: str) -> None:
        body = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def results_page(engine: str, rows: Rows) -> str:
    if engine == "mwmbl":
        return json.dumps([{"url": row["url"], "title": [{"value": row["title"]}]} for row in rows])
    if engine in HTML_ROWS:
        escaped = ({name: html.escape(text) for name, text in row.items()} for row in rows)
        return "<html><body>" + "".join(HTML_ROWS[engine].format(**row) for row in escaped)
    names, keys = (words.split() for words in JSON_ROWS[engine])
    values = ([row["url"], row["title"], row["content"]] for row in rows if names)
    reply: object = [{"type": "WebPage", "snippet": "", **dict(zip(names, row, strict=True))} for row in values]
    for key in reversed(keys):
        reply = {key: reply}
    return json.dumps(reply)


def serve(answer: Callable[[Request], None], folder: Path, other_names: Iterable[str] = ()) -> None:
    """On port 443, in the background, with the certificate in `folder`/ca.pem."""

    class Handler(Request):
        def do_GET(self) -> None:
            answer(self)

        do_POST = do_GET

    class Server(ThreadingHTTPServer):
        request_queue_size = 512

        def handle_error(self, request: object, client_address: object) -> None:
            # A client that has enough hangs up.
            if not isinstance(sys.exc_info()[1], OSError):
                traceback.print_exc()

    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this inside tests/namespace/enter"
    names = ",".join(f"DNS:{host}" for host in [*ENGINE_AT, *other_names])
    certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    authority = ["-subj", "/CN=Mock authority", "-addext", "keyUsage=critical,keyCertSign"]
    site = ["-subj", "/CN=Mock sites", "-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    for arguments in (
        [*authority, "-keyout", "ca-key.pem", "-out", "ca.pem"],
        [*site, "-CA", "ca.pem", "-CAkey", "ca-key.pem", "-keyout", "key.pem", "-out", "sites.pem"],
    ):
        subprocess.run([*certify.split(), *arguments], cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "sites.pem", folder / "key.pem")
    server = Server(("", 443), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    Thread(target=server.serve_forever, daemon=True).start()
