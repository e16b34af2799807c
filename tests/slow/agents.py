"""usage: agents.py BINARY MIRROR TOOLS WORK [AGENT...]

Each real agent searches and reads with a mock model: after `connect`, over HTTP, and by the skill. What it sends
to that model is checked against what the models' APIs refuse. Run it with loopback as the only network.
"""

import json
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

from models import DONE, model
from product import SETTINGS, User, passed, serve

PROMPT = "Look it up."
QUERY = "oolong"
SENTENCE = "Oolong is steeped at ninety degrees"
# As models write them, and no plain schema admits them.
SLOPPY = {"count": "2", "engines": "mock", "language": None, "read": False}
# They refuse a call that the schema does not admit, so they are given choices of types.
VALIDATING = {"gemini", "qwen"}
# The tool that `connect` mentions, and the setting that it says switches that off.
OWN_SEARCH = {
    "claude": ("WebSearch", ".claude/settings.json", {"permissions": {"deny": ["WebSearch"]}}),
    "codex": ('"type": "web_search"', ".codex/config.toml", 'web_search = "disabled"\n'),
    "gemini": ('"name": "google_web_search"', ".gemini/settings.json", {"tools": {"exclude": ["google_web_search"]}}),
}


def claude(modules, url, user):
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "mock"}
    program = modules / "@anthropic-ai/claude-code-linux-x64/claude"
    return [program, "--print", PROMPT, "--allowedTools", "mcp__searxng"], variables


def codex(modules, url, user):
    provider = f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
    user.write(".codex/config.toml", f'# Mine\nmodel = "mock"\nmodel_provider = "mock"\n\n{provider}')
    return [modules / ".bin/codex", "exec", "--skip-git-repo-check", PROMPT], {}


def gemini(modules, url, user):
    user.write(".gemini/settings.json", json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}))
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "mock", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    return [modules / ".bin/gemini", "--model", "mock", "--yolo", "--prompt", PROMPT], variables


def qwen(modules, url, user):
    variables = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "mock", "OPENAI_MODEL": "mock"}
    return [modules / ".bin/qwen", "--auth-type", "openai", "--yolo", "--prompt", PROMPT], variables


def opencode(modules, url, user):
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"mock": {}}}
    settings = json.dumps({"model": "mock/mock", "provider": {"mock": provider}}, indent=2)
    user.write(".config/opencode/opencode.json", settings)
    return [modules / "opencode-linux-x64/bin/opencode", "run", PROMPT], {}


AGENTS = {agent.__name__: agent for agent in (claude, codex, gemini, qwen, opencode)}


class Page(BaseHTTPRequestHandler):
    """A long page, and an engine that finds it under another address for each query."""

    def do_GET(self):
        for query in parse_qs(urlsplit(self.path).query).get("q", []):
            result = {
                "url": f"http://{self.headers['Host']}/{quote(query)}",
                "title": f"About {query}",
                "content": "Tea.",
            }
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(json.dumps({"results": [result]}).encode())
        if self.path.endswith("/gone"):
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        paragraphs = "".join(f"<p>{SENTENCE}, and infusion {n} takes {n + 20} seconds.</p>" for n in range(2000))
        self.wfile.write(f"<title>Tea</title><article>{paragraphs}</article>".encode())

    def log_message(self, *_):
        pass


class Agent:
    """One agent of one user, with a mock model that searches and then reads a page longer than any reply."""

    def __init__(self, name, tools, user, page):
        self.name, self.user, self.requests = name, user, []
        search = ("web_search", {"query": QUERY, **SLOPPY}, f"About {QUERY}")
        self.script = [
            search,
            ("web_read", {"url": page, "max_chars": 500_000}, SENTENCE),
            ("web_search", {"queries": ["sencha", "matcha"]}, "About matcha"),
            ("web_read", {"find": "INFUSION 1999", "urls": [page, f"{page}/gone"]}, "takes 2019 seconds"),
        ]
        self.command, self.variables = AGENTS[name](
            tools / "node_modules", serve(model(self.script, self.requests)), user
        )
        self.variables["PATH"] = f"{tools}/env/bin:/usr/bin:/bin"

    def converse(self, **variables):
        """All that the model was sent, as JSON."""
        self.requests.clear()
        done = self.user.start(*self.command, **self.variables, **variables)
        seen = json.dumps(self.requests)
        missing = [tool for tool, _, proof in self.script if proof not in seen]
        assert done.returncode == 0 and DONE in done.stdout and not missing, (missing, done, seen[-2000:])
        self.check_schema()
        self.check_page()
        assert "About sencha" in seen and "page_failed" in seen and re.search(r"1 match\b|matches\W+1\b", seen)
        return seen

    def check_schema(self):
        schemas = [node for node in nodes(self.requests) if isinstance(node, dict) and "exclude_sites" in node]
        assert schemas, "the model was not given the schema"
        for name, argument in (pair for schema in schemas for pair in schema.items()):
            # Gemini CLI adds that one itself.
            if self.name in VALIDATING and name != "wait_for_previous":
                assert list(argument) == ["anyOf"], argument
                assert all(isinstance(choice["type"], str) for choice in argument["anyOf"]), argument
            else:
                assert isinstance(argument["type"], str) and "anyOf" not in argument, argument

    def check_page(self):
        """The model has each paragraph up to the place from which it is told to go on."""
        text = max((node for node in nodes(self.requests) if isinstance(node, str) and SENTENCE in node), key=len)
        numbers = [int(number) for number in re.findall(r"infusion (\d+) takes", text)]
        assert len(numbers) > 100 and numbers == list(range(len(numbers))), (len(numbers), text[-500:])
        assert re.search(r"offset=\d|nextOffset", text), text[-500:]


def nodes(value):
    """Every value inside a JSON value, and inside the JSON that a text holds after a label."""
    yield value
    if isinstance(value, str) and '"exclude_sites"' in value:
        for start in re.finditer(r'"properties":\s*', value):
            yield from nodes(json.JSONDecoder().raw_decode(value, start.end())[0])
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else []:
        yield from nodes(inner)


def check_stdio(agent, binary):
    name, user = agent.name, agent.user
    connected = user.start(binary, "connect", name)
    assert connected.returncode == 0 and ("own web search" in connected.stderr) == (name in OWN_SEARCH), connected
    # The first search must start the server, from the agent's own environment.
    user.run(binary, "--json", "stop")
    seen = agent.converse()
    passed(f"{name} searched, read, made batches and found a text")
    if name in OWN_SEARCH:
        tool, file, setting = OWN_SEARCH[name]
        before = (user.home / file).read_text() if (user.home / file).exists() else "{}"
        user.write(file, setting + before if isinstance(setting, str) else json.dumps(json.loads(before) | setting))
        assert tool in seen and tool not in agent.converse()
        passed(f"{name} has its own search until that is switched off as connect says")
    # The agent may have rewritten its file by now.
    assert user.run(binary, "--json", "disconnect", name)["agents"] == []


def check_http(agent, binary):
    """Pastes the line that `mcp --listen` prints for this agent."""
    user = agent.user
    token = user.run(binary, "--json", "mcp", "--print-token")["token"]
    options = {"env": {"HOME": str(user.home)}, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([binary, "mcp", "--listen", "0"], **options) as server:
        try:
            line = next(line for line in server.stdout if line.startswith(f"  {agent.name} mcp add"))
            path = f"{agent.command[0].parent}:{agent.variables['PATH']}"
            added = user.start("sh", "-c", line, PATH=path, SEARXNG_BOOTSTRAP_TOKEN=token)
            assert added.returncode == 0, added
            assert token not in agent.converse(SEARXNG_BOOTSTRAP_TOKEN=token)
        finally:
            server.terminate()
    assert server.returncode == 0
    assert user.start("sh", "-c", f"{agent.name} mcp remove searxng", PATH=path).returncode == 0
    passed(f"{agent.name} searched and read over HTTP")


def check_skill(tools, user, binary, page):
    """With no MCP server, Claude Code loads the skill from where docs/mcp.md puts it, and runs each of its commands."""
    skill = user.start(binary, "skill").stdout
    user.write(".claude/skills/searxng/SKILL.md", skill)
    commands = [line.replace("https://example.org/guide", page) for line in re.findall(r"```sh\n(.*)", skill)]
    proofs = ["About tokio", "About actix-web", "Not on the page: ", "0 matches"]
    script = [("Skill", {"skill": "searxng"}, "Search and read the web")]
    script += [("Bash", {"command": command}, proof) for command, proof in zip(commands, proofs, strict=True)]
    requests = []
    command, variables = claude(tools / "node_modules", serve(model(script, requests)), user)
    done = user.start(*command, "Skill", "Bash", **variables)
    missing = [proof for _, _, proof in script if proof not in json.dumps(requests)]
    assert done.returncode == 0 and DONE in done.stdout and not missing, (missing, done, json.dumps(requests)[-2000:])
    assert "to check a quotation" in json.dumps(requests[:2]), "the skill was not offered"
    passed("claude followed the skill")


def main(binary, mirror, tools, work, *names):
    user, site = User(Path(work)), serve(Page)
    page = f"{site}/tea"
    user.write("searxng.yml", SETTINGS.replace("ENGINE", site))
    user.run(binary, "--json", *user.install_flags(mirror))
    user.run(binary, "--json", "config", "set", "allowHosts", "127.0.0.1")
    for name in names or AGENTS:
        agent = Agent(name, Path(tools), user, page)
        check_stdio(agent, binary)
        if name in ("claude", "codex"):
            check_http(agent, binary)
        if name == "claude":
            check_skill(Path(tools), user, binary, page)


if __name__ == "__main__":
    main(*sys.argv[1:])
