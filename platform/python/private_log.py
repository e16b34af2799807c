"""Keeps queries out of the server's log.

A query can reach a message in any encoding, or as the address of a result, so nothing is filtered out. From the first
request on, a message keeps only the words that stand in the source code, and an exception its class and place.
"""

import linecache
import logging
import os
import re
import ssl
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any

LEFT_OUT = "…"
PLACEHOLDER = re.compile(r"%(\(\w+\))?[-#0 +\d.]*[a-zA-Z]")
MAX_WORDS = 40
MAX_CAUSES = 8


def applied(app: Any) -> Any:
    """Until a request comes there is no query, and the reasons why engines fail to start are logged whole."""
    is_private = False

    def with_private_log(environ: dict[str, Any], start_response: Callable[..., object]) -> Iterable[bytes]:
        nonlocal is_private
        if not is_private:
            begin()
            is_private = True
        environ["wsgi.errors"] = sys.stderr
        response: Iterable[bytes] = app(environ, start_response)
        return response

    return with_private_log


def begin() -> None:
    for handler in logging.root.handlers:
        handler.setFormatter(PrivateFormatter())
    # The handlers keep the real stream. Warnings, prints and the tracebacks of threads have values in them.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        template = PLACEHOLDER.sub(LEFT_OUT, as_in_source(str(record.msg), record.pathname))
        # SearXNG reports an engine's failure while it handles the exception, without passing it on.
        error = record.exc_info[1] if record.exc_info else sys.exc_info()[1]
        lines = [f"{record.levelname} {record.name}: {template}{f' ({describe(error)})' if error else ''}"]
        if error and record.exc_info:
            lines += [f"  in {place(frame)}" for frame in traceback.extract_tb(error.__traceback__)]
        return "\n".join(lines)


def as_in_source(text: str, file: str) -> str:
    """The words with which a text begins, as far as they are written so in that file."""
    source = "".join(linecache.getlines(file))
    words = text.split(" ")
    for count in range(min(len(words), MAX_WORDS), 0, -1):
        start = " ".join(words[:count])
        if f'"{start}' in source or f"'{start}" in source:
            return start if count == len(words) else f"{start} {LEFT_OUT}"
    return LEFT_OUT


def describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    facts = [type(error).__name__ + (f" in {place(frames[-1])}" if frames else "")]
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(status, int):
        facts.append(f"HTTP {status}")
    return ", ".join([*facts, *system_reason(error)])


def system_reason(error: BaseException | None) -> list[str]:
    """Why a connection failed, in the words of the system, which know no more of an address than its host."""
    for _ in range(MAX_CAUSES):
        if error is None:
            break
        if isinstance(error, ssl.SSLError):
            return [str(getattr(error, "verify_message", None) or getattr(error, "reason", "TLS failed"))]
        if isinstance(error, OSError) and isinstance(error.errno, int):
            return [os.strerror(error.errno) if error.errno > 0 else type(error).__name__]
        error = error.__cause__ or error.__context__
    return []


def place(frame: traceback.FrameSummary) -> str:
    return f"{'/'.join(PurePath(frame.filename).parts[-2:])}:{frame.lineno}"
