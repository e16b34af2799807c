"""Shortcuts for the start. None edits a file, and each gives way where a revision does not fit it.

One is worth keeping only if it saves 20 ms, as the median of 30 pairs of starts.
"""

import contextlib
import gc
import importlib.util
import marshal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# In the runtime's root: upstream's default settings, and their parsed value.
PARSED_DEFAULTS = "defaults.marshal"


@contextlib.contextmanager
def shortcuts(searx: Path) -> Iterator[None]:
    # Nearly all that a start allocates lives for ever, so collecting it is wasted work.
    gc.disable()
    skip_httpx_command_line()
    try:
        with quick_yaml(searx):
            yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def quick_yaml(searx: Path) -> Iterator[None]:
    import yaml

    plain_load = yaml.safe_load

    def safe_load(stream: Any) -> Any:
        is_defaults = getattr(stream, "name", None) == str(searx / "settings.yml")
        return defaults(searx) if is_defaults else parse(stream)

    yaml.safe_load = safe_load
    try:
        yield
    finally:
        yaml.safe_load = plain_load


def defaults(searx: Path) -> Any:
    """A fresh copy of upstream's default settings."""
    text = (searx / "settings.yml").read_bytes()
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        parsed_text, value = marshal.loads((searx.parent.parent / PARSED_DEFAULTS).read_bytes())
        if parsed_text == text:
            return value
    return parse(text)


def keep_defaults(searx: Path) -> None:
    """For a runtime that is being built. Defaults that marshal cannot hold are parsed at each start."""
    text = (searx / "settings.yml").read_bytes()
    with contextlib.suppress(ValueError):
        (searx.parent.parent / PARSED_DEFAULTS).write_bytes(marshal.dumps((text, parse(text))))


def parse(stream: Any) -> Any:
    import yaml

    return yaml.load(stream, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)


def skip_httpx_command_line() -> None:
    """It brings in rich and click, and httpx is written to do without it."""
    httpx = importlib.util.find_spec("httpx")
    optional = b"try:\n    from ._main import main\nexcept ImportError:"
    if httpx and httpx.origin and optional in Path(httpx.origin).read_bytes():
        sys.modules["httpx._main"] = None  # type: ignore[assignment]
