"""Shortcuts for the start."""

import contextlib
import gc
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def shortcuts(searx: Path) -> Iterator[None]:
    import yaml

    gc.disable()
    yaml.safe_load = lambda stream: yaml.load(stream, yaml.CSafeLoader)
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
