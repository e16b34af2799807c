"""Gives SearXNG the proxy that was picked up from the environment, and keeps exempt hosts off the proxy.

SearXNG has no setting for exempt hosts, so its HTTP library is told. Where that fails, they take the proxy.
"""

import contextlib
import fnmatch
import importlib
import importlib.util
import ipaddress
import os
from typing import Any
from urllib.parse import urlsplit

from guard import is_loopback

Settings = dict[str, Any]

LOOPBACK = ["localhost", "127.0.0.0/8", "::1"]


def apply(derived: Settings, picked_up: dict[str, Any] | None) -> None:
    """For the settings that SearXNG is about to load. Their own proxy comes first."""
    own = derived.get("outgoing", {}).get("proxies") or {}
    own = {"all://": own} if isinstance(own, str) else own
    if not isinstance(own, dict):
        return
    if picked_up and not any(str(pattern).rstrip(":/") in ("all", "http", "https") for pattern in own):
        derived.setdefault("outgoing", {})["proxies"] = {**picked_up["routes"], **own}
        exempt(picked_up["patterns"], picked_up["networks"], picked_up["noProxy"])
    elif own and not any(is_on_this_machine(address) for address in own.values()):
        # A proxy elsewhere would reach its own loopback, not ours.
        exempt([], [], [])


def is_on_this_machine(addresses: object) -> bool:
    first = addresses[0] if isinstance(addresses, list) and addresses else addresses
    with contextlib.suppress(ValueError):
        return is_loopback(urlsplit(str(first)).hostname or "")
    return False


def exempt(patterns: list[str], networks: list[str], no_proxy: list[str]) -> None:
    if importlib.util.find_spec("curl_cffi"):
        os.environ["no_proxy"] = ",".join([*LOOPBACK, *no_proxy])
    with contextlib.suppress(ImportError, AttributeError):
        client = importlib.import_module("httpx").AsyncClient
        choose = client._transport_for_url

        def transport_for(self: Any, url: Any) -> Any:
            chosen = choose(self, url)
            # SearXNG refuses plain HTTP with a transport that has no connections.
            is_proxy = hasattr(chosen, "_pool")
            return self._transport if is_proxy and is_exempt(url, patterns, networks) else chosen

        client._transport_for_url = transport_for


def is_exempt(url: Any, patterns: list[str], networks: list[str]) -> bool:
    """The patterns are those of exemptions.rs."""
    name = url.raw_host.decode().rstrip(".")
    host = f"[{name}]" if ":" in name else name
    with_port = f"{host}:{url.port or (443 if url.scheme == 'https' else 80)}"
    if is_loopback(name) or ("<local>" in patterns and "." not in host and ":" not in host):
        return True
    if any(fnmatch.fnmatch(text, pattern.replace("[", "[[]")) for pattern in patterns for text in (host, with_port)):
        return True
    with contextlib.suppress(ValueError):
        return any(ipaddress.ip_address(name) in ipaddress.ip_network(network, False) for network in networks)
    return False
