"""Reports an engine that did not load, or whose `init` failed. SearXNG only logs that, and then skips the engine.

This uses SearXNG's internals, and steps aside in a revision that lacks them.
"""

import contextlib
import importlib
import json
import logging
import re
import sys
import threading
import time
from pathlib import Path
from typing import Any

REASON = "failed to start"
# The start may have failed only because the network was not up yet.
RETRY_SECONDS = 60
WAIT_SECONDS = 0.3
# In the working folder. src/server/failed_engines.rs reads it.
FAILURES_FILE = "failed-engines.json"
MAX_REASON = 300

failed: set[str] = set()


def watch() -> None:
    """Call it before SearXNG loads its engines."""
    failures = Failures()
    logging.root.addHandler(failures)
    watch_loading(failures)
    watch_inits(failures)


class Failures(logging.Handler):
    """Keeps the file of failed engines. The reason for each is what its thread logged while it worked on it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.engines: dict[str, object] = {}
        self.thread = threading.local()
        self.writing = threading.Lock()
        self.save()

    def emit(self, record: logging.LogRecord) -> None:
        message = re.sub(r"^\(PID \d+\) ", "", record.getMessage())
        error = record.exc_info and record.exc_info[1]
        if error and str(error) not in message:
            message += f": {type(error).__name__}: {error}"
        vars(self.thread).setdefault("first_complaint", message)

    def take_reason(self) -> str | None:
        complaint: str | None = vars(self.thread).pop("first_complaint", None)
        # An address may hold a login or a key.
        return complaint and " ".join(re.sub(r"(?<=//)\S*@|(?<=\w)\?\w+=\S*", "", complaint).split())[:MAX_REASON]

    def add(self, name: str, reason: str, is_enabled: bool, is_loaded: bool) -> None:
        self.engines[name] = {"reason": reason, "isEnabled": is_enabled, "isLoaded": is_loaded}
        self.save()

    def save(self) -> None:
        with self.writing, contextlib.suppress(OSError):
            Path(FAILURES_FILE).write_text(json.dumps(dict(self.engines)))


def watch_loading(failures: Failures) -> None:
    try:
        engines = vars(importlib.import_module("searx.engines"))
        load = engines["load_engine"]
    except (ImportError, KeyError):
        return

    def load_or_report(entry: Any, *more: Any, **options: Any) -> Any:
        failures.take_reason()
        engine = load(entry, *more, **options)
        # One that SearXNG skips without a complaint, such as an onion engine without Tor, has not failed.
        if not engine and (reason := failures.take_reason()):
            with contextlib.suppress(AttributeError):
                failures.add(str(entry.get("name")), reason, not entry.get("disabled"), is_loaded=False)
        return engine

    engines["load_engine"] = load_or_report


def watch_inits(failures: Failures) -> None:
    try:
        processors = importlib.import_module("searx.search.processors").PROCESSORS
        register = processors.register_processor
    except (ImportError, AttributeError):
        return

    def register_or_report(processor: Any, has_started: bool, *more: Any, **options: Any) -> Any:
        outcome = register(processor, has_started, *more, **options)
        with contextlib.suppress(AttributeError):
            if has_started:
                failed.discard(processor.engine.name)
                vars(processor).pop("extend_container_if_suspended", None)
            else:
                failed.add(processor.engine.name)
                reason = failures.take_reason() or REASON
                failures.add(processor.engine.name, reason, not processor.engine.disabled, is_loaded=True)
                if hasattr(processor, "extend_container_if_suspended"):
                    processor.extend_container_if_suspended = Refusal(processor, register_or_report)
                    processors[processor.engine.name] = processor
        return outcome

    processors.register_processor = register_or_report


class Refusal:
    """Takes the place of the check that SearXNG makes before it asks an engine."""

    def __init__(self, processor: Any, register: Any) -> None:
        self.processor = processor
        self.register = register
        self.retry_at = time.monotonic() + RETRY_SECONDS

    def __call__(self, results: Any) -> bool:
        with contextlib.suppress(AttributeError, KeyError, TypeError):
            sys.modules["searx.webutils"].exception_classname_to_text[REASON] = REASON
            results.add_unresponsive_engine(self.processor.engine.name, REASON)
            if time.monotonic() >= self.retry_at:
                self.retry_at = float("inf")
                self.processor.initialize(self.register)
        return True


def working(names: list[str]) -> list[str]:
    """Each `init` runs in a thread. One that lacks a key fails at once, and a slow one counts as working."""
    registered = getattr(sys.modules.get("searx.search.processors"), "PROCESSORS", names)
    deadline = time.monotonic() + WAIT_SECONDS
    while any(name not in registered and name not in failed for name in names) and time.monotonic() < deadline:
        time.sleep(0.01)
    return [name for name in names if name not in failed]
