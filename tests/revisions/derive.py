"""usage: derive.py KIND BUNDLE TARGET

Packs a revision of SearXNG that is derived from the pinned one, as a forge would. BUNDLE holds the carrier wheel.
"""

import hashlib
import json
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))
from private_mirror import PINS, pack_searxng  # noqa: E402


def substitute(files, pattern, replacement):
    changed = {
        name: re.sub(pattern, replacement, text) for name, text in files.items() if name.endswith((".py", ".yml"))
    }
    assert any(files[name] != text for name, text in changed.items()), pattern
    files.update(changed)


def refuse_without(files, setting, *engines):
    setup = f"""

def setup(_):
    from searx import get_setting

    if not get_setting("{setting}"):
        raise ValueError("{setting} is not set")
    return True
"""
    for engine in engines:
        files[f"searx/engines/{engine}.py"] += setup.encode()


def curl(files):
    """On curl_cffi, with upstream's requirements of November 2026 and its demand for a contact."""
    files["requirements.txt"] = (HERE / "november.txt").read_bytes()
    refuse_without(files, "general.contact_url", "wikipedia", "wikidata", "openstreetmap")
    substitute(files, rb"(?m)^import anyio$", b"")
    substitute(files, rb"(?m)^import httpx$", b"from searx import curl_client as httpx")
    substitute(files, rb"(?m)^from httpx import", b"from searx.curl_client import")
    files["searx/curl_client.py"] = (HERE / "curl_client.py").read_bytes()
    files["searx/network/client.py"] = b"from searx.curl_client import AsyncHTTPTransportNoHttp, get_loop, new_client\n"


def curl_next(files):
    """The same on curl_cffi 0.18, which no longer takes a proxy's authorities from `verify`."""
    curl(files)
    files["requirements.txt"] = re.sub(rb"curl_cffi==.*", b"curl_cffi==0.18.0", files["requirements.txt"])


def demanding(files):
    """Two engines need a setting that nobody has, and one is gone."""
    refuse_without(files, "general.privacypolicy_url", "wikipedia", "xpath")
    substitute(files, rb"(?m)^  - name: github$", rb"\g<0>\n    inactive: true")


def unsatisfiable(files):
    """Needs a package that no index has."""
    files["requirements.txt"] = re.sub(rb"flask==.*", b"flask==999.0", files["requirements.txt"])


def late(files):
    """Loads and is healthy, and fails every request to an engine."""
    substitute(files, rb"await client\.request\(", b"await client.no_such_method(")


def unproxied(files):
    """Searches, but past any proxy."""
    substitute(files, rb"in proxies\.items\(\):", b"in ():")


def raising(files):
    """Asks an engine at 127.0.0.1 over HTTPS as the trial does, and fails with any other."""
    substitute(
        files, rb"(?m)^(def request\(query, params\):.*)", rb"\1\n    assert search_url.startswith('https://127.')"
    )


def configless(files):
    """Searches, but its /config fails."""
    substitute(files, rb"(?m)^def config\(\):", b"def config():\n    raise RuntimeError('no configuration')")


def renamed(files):
    """Without the private names that the launcher uses where it finds them."""
    for name in (b"result_templates", b"get_static_file_list", b"register_processor", b"SXNGPlugin"):
        substitute(files, rb"\b" + name + rb"\b(?![/'\"])", name + b"2")
    substitute(files, rb"(?m)^categories = ", b"categories = [] + ")


def main():
    kind, bundle, target = sys.argv[1:]
    searxng = json.loads(PINS.read_text())["searxng"]
    searxng["commit"] = hashlib.sha1(kind.encode()).hexdigest()
    pack_searxng(Path(target), Path(bundle, searxng["carrier"]["name"]), searxng, globals()[kind])


if __name__ == "__main__":
    main()
