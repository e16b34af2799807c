"""Loads SearXNG, unmodified, and turns any failure into one line with its fix."""

import contextlib
import errno
import functools
import importlib
import io
import logging
import os
import sys
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bing
import compat
import speed
import starts

Order = dict[str, Any]

# Healthy starts log these, and they only send people looking for a fault.
NOISE = ("missing config file: ", "X-Forwarded-For nor X-Real-IP")
# A first search loads these.
LATE_IMPORTS = ("httpcore", "anyio._backends._asyncio", "h2.connection", "encodings.idna", "serve")


class StartError(Exception):
    def __init__(self, code: str, message: str, hint: str, remedy: str | None = "repair") -> None:
        super().__init__(message)
        self.fields = {"code": code, "message": " ".join(message.split()), "hint": hint, "remedy": remedy}


class Log(logging.StreamHandler):  # type: ignore[type-arg]
    """Writes to stderr, and remembers the errors of the start for the diagnosis."""

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] | None = []
        self.setFormatter(logging.Formatter("%(levelname)s %(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if any(noise in message for noise in NOISE):
            return
        if record.levelno >= logging.ERROR and self.errors is not None:
            self.errors.append(message)
        super().emit(record)


def load(order: Order) -> Any:
    """Returns SearXNG's WSGI application once it is seen to answer, with JSON on."""
    with explained(order), speed.shortcuts(searx_folder(order)):
        import caches
        import derive

        caches.discard_damaged()
        compat.before_import()
        declare_version(order["commit"], order["date"])
        derived = Path("derived-settings.yml").absolute()
        bind, port = order.get("bind", "127.0.0.1"), order.get("port", 8888)
        adjust = functools.partial(complete_settings, order)
        derive.write(Path(order["settings"]), searx_folder(order), derived, order["secret"], bind, port, adjust)
        os.environ["SEARXNG_SETTINGS_PATH"] = str(derived)
        starts.watch()
        app = importlib.import_module("searx.webapp").app
        compat.after_import()
        bing.follow_redirects()
        # Without a query, SearXNG answers 400 when JSON is on and 403 when it is off, and asks no engine.
        for path, query, wanted in (("/healthz", "", "200"), ("/search", "format=json", "400")):
            status, _ = get(app, path, query)
            if not status.startswith(wanted):
                raise RuntimeError(f"{path} answered {status}")
        return app


def complete_settings(order: Order, settings: dict[str, Any]) -> None:
    import proxy

    add_candidates(order, settings)
    proxy.apply(settings, order.get("proxy"))


def add_candidates(order: Order, settings: dict[str, Any]) -> None:
    import candidates

    candidates.load(settings, speed.defaults(searx_folder(order)), Path(order["engineKeys"]))


def loaded_engines() -> list[str]:
    return starts.working(list(sys.modules["searx.engines"].engines))


def prove(order: Order) -> None:
    """Loads a fresh runtime with no engine, so that nothing is contacted."""
    settings = Path("no-engines.yml").absolute()
    settings.write_text("use_default_settings: {engines: {keep_only: []}}\n")
    try:
        load({**order, "settings": str(settings)})
    except StartError as failure:
        hint = (
            "this revision does not run on this Python; nothing was switched. Try another --ref, --manifest or --python"
        )
        raise StartError("start_failed", str(failure), hint, "retry") from failure
    for name in LATE_IMPORTS:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def catalogue_of(order: Order) -> object:
    with explained(order), speed.shortcuts(searx_folder(order)):
        import catalogue

        return catalogue.describe(
            Path(order["settings"]), searx_folder(order), functools.partial(add_candidates, order)
        )


@contextlib.contextmanager
def explained(order: Order) -> Iterator[None]:
    log = Log()
    logging.root.addHandler(log)
    try:
        yield
    except BaseException as error:  # SearXNG reports some faults with sys.exit
        logged = log.errors or []
        traceback.print_exc()
        diagnosis = tor_fault = None
        # In a damaged runtime the diagnosis itself may not load.
        with contextlib.suppress(Exception):
            import diagnose

            diagnosis = diagnose.explain(error, logged, Path(order["settings"]), searx_folder(order))
            tor_fault = diagnose.tor_fault(error, Path(order["settings"]))
        # Not a fault of the settings, or the supervisor would go on with earlier ones that may lack Tor.
        if tor_fault:
            raise StartError("start_failed", *tor_fault, "start") from error
        if diagnosis:
            line, problem, hint = diagnosis
            place = str(order.get("settingsName", order["settings"])) + (f", line {line}" if line else "")
            remedy = "repair" if "--repair" in hint else "edit_settings"
            raise StartError("invalid_settings", f"{place}: {problem}", hint, remedy) from error
        raise failure_of("SearXNG could not start", error, logged) from error
    finally:
        log.errors = None


def failure_of(what: str, error: BaseException, logged: list[str]) -> StartError:
    """SearXNG often logs an exception and then exits, so the exit itself says nothing."""
    said = logged[-1:] if isinstance(error, SystemExit) else []
    cause = (error.__context__ or error) if isinstance(error, SystemExit) else error
    if not (said and cause is error):
        said.append(f"{type(cause).__name__}: {cause}")
    message = f"{what}: {': '.join(said)}"
    if getattr(cause, "errno", None) == errno.ENOSPC or "disk is full" in str(cause):
        return StartError("disk_full", message, "free some space, then run the command again", None)
    return StartError("start_failed", message, "run `searxng-bootstrap --repair`; `searxng-bootstrap logs` shows more")


def searx_folder(order: Order) -> Path:
    return Path(order["runtime"], "searxng", "searx")


def declare_version(commit: str, date: str) -> None:
    """Without this module SearXNG asks git, and crashes where there is none."""
    version = ".".join(part.lstrip("0") for part in date.split("-")) + "+" + commit[:9]
    module = types.ModuleType("searx.version_frozen")
    vars(module).update(VERSION_STRING=version, VERSION_TAG=version, DOCKER_TAG=version.replace("+", "-"))
    vars(module).update(GIT_URL="https://github.com/searxng/searxng", GIT_BRANCH="master")
    sys.modules[module.__name__] = module


def get(app: Any, path: str, query: str) -> tuple[str, bytes]:
    statuses: list[str] = []
    request = {
        "REQUEST_METHOD": "GET",
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "SERVER_NAME": "127.0.0.1",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REMOTE_ADDR": "127.0.0.1",
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(),
        "wsgi.errors": sys.stderr,
    }
    body = b"".join(app(request, lambda status, *_: statuses.append(status)))
    return statuses[0], body
