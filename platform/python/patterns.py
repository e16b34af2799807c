"""Keeps the regular expressions that a start compiles, which `re` does in slow Python."""

import contextlib
import marshal
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# In the runtime's root: the exact Python, and the matcher's arguments for each pattern and flags.
KEPT = "patterns.marshal"
# Python 3.10 has no such module, and compiles as usual.
COMPILER: Any = getattr(re, "_compiler", None)


@contextlib.contextmanager
def reused(root: Path) -> Iterator[None]:
    kept = read(root)
    if not kept:
        yield
        return
    plain_compile = COMPILER.compile

    def compile_kept(pattern: Any, flags: int = 0) -> Any:
        arguments = kept.get((type(pattern) is str and pattern, flags))
        return COMPILER._sre.compile(*arguments) if arguments else plain_compile(pattern, flags)

    COMPILER.compile = compile_kept
    try:
        yield
    finally:
        COMPILER.compile = plain_compile


def read(root: Path) -> dict[tuple[object, int], Any]:
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        python, entries = marshal.loads((root / KEPT).read_bytes())
        if python == sys.version:
            return dict(entries)
    return {}


@contextlib.contextmanager
def recorded(root: Path) -> Iterator[None]:
    """For a runtime that is being built. It notes what `re` hands to the matcher, and interprets none of it."""
    if not hasattr(COMPILER, "_sre"):
        yield
        return
    plain_compile, plain_build = COMPILER.compile, COMPILER._sre.compile
    built: dict[object, list[Any]] = {}
    entries: dict[tuple[str, int], list[Any]] = {}

    def build(*arguments: Any) -> Any:
        matcher = plain_build(*arguments)
        built[matcher] = [plain(argument) for argument in arguments]
        return matcher

    def compile_noted(pattern: Any, flags: int = 0) -> Any:
        matcher = plain_compile(pattern, flags)
        if type(pattern) is str and matcher in built:
            entries[pattern, int(flags)] = built[matcher]
        return matcher

    COMPILER.compile, COMPILER._sre.compile = compile_noted, build
    try:
        yield
    finally:
        COMPILER.compile, COMPILER._sre.compile = plain_compile, plain_build
    with contextlib.suppress(ValueError):
        (root / KEPT).write_bytes(marshal.dumps((sys.version, entries)))


def plain(value: Any) -> Any:
    """Opcodes and flags are subclasses of int, which marshal refuses."""
    if isinstance(value, list):
        return list(map(int, value))
    return int(value) if isinstance(value, int) else value
