"""Has SearXNG trust the same certificate authorities, whichever HTTP library its revision uses."""

import contextlib
import hashlib
import importlib
import importlib.util
import os
import ssl
import sys
from pathlib import Path
from typing import Any

Settings = dict[str, Any]


def apply(derived: Settings) -> None:
    """For the settings that SearXNG is about to load."""
    if importlib.util.find_spec("curl_cffi"):
        move_to_settings(derived)
        trust_proxies_alike()


def move_to_settings(derived: Settings) -> None:
    """With curl_cffi, SSL_CERT_FILE overrules every `verify`, and does not count for an https:// proxy."""
    bundle = openable(os.environ.pop("SSL_CERT_FILE", "") or importlib.import_module("certifi").where())
    # For a network that has `verify: true` of its own.
    os.environ["CURL_CA_BUNDLE"] = bundle
    outgoing = derived.setdefault("outgoing", {})
    verify = outgoing.get("verify", True)
    is_folder = isinstance(verify, str) and os.path.isdir(verify)
    if is_folder:
        os.environ["SSL_CERT_DIR"] = verify
    if verify is True or is_folder:
        outgoing["verify"] = bundle

    engines = derived.get("engines", [])
    networks = [*(outgoing.get("networks") or {}).values(), *(engine.get("network") for engine in engines)]
    for options in [outgoing, *engines, *networks]:
        if isinstance(options, dict) and isinstance(options.get("verify"), str):
            options["verify"] = openable(options["verify"])


def trust_proxies_alike() -> None:
    """From 0.18, curl_cffi checks an https:// proxy against `proxy_verify`, for which SearXNG has no setting."""
    with contextlib.suppress(ImportError, AttributeError):
        session = importlib.import_module("curl_cffi.requests.session").BaseSession
        initialise = session.__init__

        def initialise_for_proxy(self: Any, *arguments: Any, **options: Any) -> None:
            initialise(self, *arguments, **options)
            if getattr(self, "proxy_verify", False) is None and isinstance(getattr(self, "verify", None), str):
                self.proxy_verify = self.verify

        session.__init__ = initialise_for_proxy


def openable(certificates: str) -> str:
    """On Windows, curl cannot open a path with letters outside ASCII. A copy in the working folder has none."""
    if sys.platform != "win32" or certificates.isascii() or not os.path.isfile(certificates):
        return certificates
    content = Path(certificates).read_bytes()
    # Named by its content, because a server that is being replaced may still be reading its own.
    copy = Path(f"authorities-{hashlib.sha256(content).hexdigest()[:16]}.pem")
    if not copy.exists() or copy.read_bytes() != content:
        copy.write_bytes(content)
    return copy.name


def accept_company_authorities() -> None:
    """From 3.13, Python refuses certificates that curl and browsers take, as many company proxies issue them."""
    create_strict = ssl.create_default_context

    def create(*arguments: Any, **options: Any) -> ssl.SSLContext:
        context = create_strict(*arguments, **options)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context

    ssl.create_default_context = create
